//! From YAML to objects that each have a whole id.

use std::collections::BTreeMap;

use moorage_core::Json;
use moorage_engine::CloudError;
use moorage_kube::ObjectId;

use super::{Text, refusal};

/// Kubernetes's own kinds that have no namespace, and those of the catalogue's addons that other
/// addons use. A kind that the rendering defines says so itself.
const CLUSTER_WIDE: &str = "APIService CSIDriver CSINode CertificateSigningRequest CiliumCIDRGroup \
    CiliumClusterwideNetworkPolicy CiliumEgressGatewayPolicy CiliumLoadBalancerIPPool ClusterIssuer \
    ClusterRole ClusterRoleBinding ClusterTrustBundle CustomResourceDefinition DeviceClass \
    EC2NodeClass FlowSchema GatewayClass IPAddress IngressClass IngressClassParams \
    MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace \
    Node NodePool PersistentVolume PriorityClass PriorityLevelConfiguration RuntimeClass \
    ServiceCIDR StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
    ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass VolumeSnapshotClass";

/// As kubectl reads it: a repeated key is no error, and `0644` is octal.
pub(super) fn parse(Text { name, yaml }: &Text) -> Result<Vec<Json>, CloudError> {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        // It would quote the lines around a fault, which may be a Secret's.
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 5_000_000, max_events: 10_000_000, max_depth: 128, max_documents: 10_000 },
    };
    let documents: Vec<Json> =
        serde_saphyr::from_multiple_with_options(yaml.trim_start_matches('\u{feff}'), options)
            .map_err(|error| refusal(format!("{name} is not valid YAML: {error}")))?;
    let mut objects = Vec::new();
    for (index, mut document) in documents.into_iter().enumerate() {
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        let items = match document.get_mut("items").filter(|_| is_list).map(Json::take) {
            Some(Json::Array(items)) => items,
            Some(Json::Null) => continue,
            _ if document.is_null() || document.as_object().is_some_and(|it| it.is_empty()) => {
                continue;
            }
            _ => vec![document],
        };
        if items.iter().any(|it| {
            !(it["apiVersion"].is_string() && it["kind"].is_string() && it["metadata"].is_object())
        }) {
            let message = format!("document {} of {name} is no Kubernetes object", index + 1);
            return Err(refusal(message).hint("each needs an apiVersion, a kind and metadata"));
        }
        objects.extend(items);
    }
    Ok(objects)
}

/// Gives each object a namespace if its kind has one, and takes away what only the server sets.
pub(super) fn complete(mut objects: Vec<Json>, namespace: &str) -> Result<Vec<Json>, CloudError> {
    let definitions = objects.iter().filter(|object| object["kind"] == "CustomResourceDefinition");
    let scopes: BTreeMap<_, _> = definitions
        .filter_map(|definition| {
            let spec = &definition["spec"];
            let of =
                (spec["group"].as_str()?.to_owned(), spec["names"]["kind"].as_str()?.to_owned());
            Some((of, spec["scope"] == "Cluster"))
        })
        .collect();
    let mut by_id = BTreeMap::new();
    for mut object in objects.drain(..) {
        let Some(mut id) = ObjectId::of(&object) else {
            return Err(refusal(format!("an object of the kind {} has no name", object["kind"])));
        };
        let defined = scopes.get(&(id.group.clone(), id.kind.clone())).copied();
        if defined.unwrap_or_else(|| CLUSTER_WIDE.split(' ').any(|kind| kind == id.kind)) {
            id.namespace.clear();
        } else if id.namespace.is_empty() {
            namespace.clone_into(&mut id.namespace);
        }
        object["metadata"]["namespace"] =
            Some(id.namespace.as_str()).filter(|it| !it.is_empty()).into();
        drop_what_is_not_ours(&mut object);
        if by_id.get(&id).is_some_and(|earlier| *earlier != object) {
            return Err(refusal(format!("it has two objects that are both {id}")));
        }
        by_id.insert(id, object);
    }
    // An empty rendering is more likely a wrong path than a wish to remove everything.
    if by_id.is_empty() {
        return Err(refusal("it has no objects").hint("check its path and values, or turn it off"));
    }
    Ok(by_id.into_values().collect())
}

fn drop_what_is_not_ours(object: &mut Json) {
    const SERVERS: [&str; 5] =
        ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.retain(|key, value| !value.is_null() && !SERVERS.contains(&key.as_str()));
    }
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(yaml: &str) -> Result<Vec<Json>, String> {
        let objects = parse(&Text { name: "a.yaml".to_owned(), yaml: yaml.to_owned() });
        objects.and_then(|objects| complete(objects, "home")).map_err(|error| error.message)
    }

    const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: r, namespace: x}\n";
    const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\nmode: 0644\n";

    #[test]
    fn namespaces_follow_scope_and_a_file_reads_as_kubectl_reads_it() {
        let yaml = format!("\u{feff}---\n# nothing\n---\n{ROLE}---\n{SETTINGS}---\n")
            .replace('\n', "\r\n");
        let objects = read(&yaml).unwrap();
        let ids: Vec<_> = objects.iter().map(|it| ObjectId::of(it).unwrap().to_string()).collect();
        assert_eq!(ids, ["core/ConfigMap/home/c", "rbac.authorization.k8s.io/ClusterRole//r"]);
        assert_eq!(objects[0]["mode"], 420);
    }

    #[test]
    fn what_is_no_set_of_objects_is_refused() {
        assert_eq!(read("a: b").unwrap_err(), "document 1 of a.yaml is no Kubernetes object");
        assert_eq!(read("# nothing").unwrap_err(), "it has no objects");
        let twice = format!("{SETTINGS}---\n{SETTINGS}data: {{}}");
        assert_eq!(
            read(&twice).unwrap_err(),
            "it has two objects that are both core/ConfigMap/home/c"
        );
        assert!(!read("data: {key: hunter2}\n\tx").unwrap_err().contains("hunter2"));
    }
}
