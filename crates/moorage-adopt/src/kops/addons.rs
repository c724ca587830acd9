//! The addons that kOps has installed, whether or not the manifests still ask for them.
//!
//! Each object has two labels that name its addon, and `channels` notes each addon that it applied
//! in an annotation of `kube-system`. The annotation is left alone: while it is there, `channels`
//! takes the addon for installed, and does not put back what moorage removes.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use moorage_core::{
    Address, Claim, ConnectionName, Fields, Json, KindName, Problem, ResourceId, STAMP_KEY,
    ServerId,
};
use moorage_kops::{
    address_of_addon,
    adopted::{ADDONS, KopsAddon, in_phases},
};
use moorage_manifest::Manifests;

use super::search::{Reader, Search, keyed, record};
use crate::{Evidence, Standing};

const LABEL: &str = "addon.kops.k8s.io/name";
/// Selects the objects of kOps's addons. One that Helm has taken over may keep the second label.
pub const ADDON_SELECTOR: &str = "app.kubernetes.io/managed-by=kops,addon.kops.k8s.io/name";
const SYSTEM: &str = "kube-system";
const LEFT_TO_THE_USER: &str = "the manifests say that you install it yourself";

/// The kinds in kOps's addons, other than those that an addon defines itself. Pods and endpoints
/// copy the labels of what makes them, and go with that.
const KINDS: [(&str, &[&str]); 14] = [
    ("", &["ConfigMap", "Namespace", "Secret", "Service", "ServiceAccount"]),
    (
        "admissionregistration.k8s.io",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
    ),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", &["APIService"]),
    ("apps", &["DaemonSet", "Deployment", "StatefulSet"]),
    ("autoscaling", &["HorizontalPodAutoscaler"]),
    ("batch", &["CronJob", "Job"]),
    ("cert-manager.io", &["Certificate", "ClusterIssuer", "Issuer"]),
    ("flowcontrol.apiserver.k8s.io", &["FlowSchema"]),
    ("networking.k8s.io", &["IngressClass", "NetworkPolicy"]),
    ("policy", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("scheduling.k8s.io", &["PriorityClass"]),
    ("storage.k8s.io", &["CSIDriver", "StorageClass"]),
];

pub(super) struct Found {
    pub installed: BTreeSet<String>,
    /// Those that may be running in objects that are not adopted. Nothing of theirs is removed.
    pub doubted: BTreeSet<String>,
}

/// All objects of one kind, or with `selector` those that have these labels.
pub(super) async fn list(
    api: &Reader,
    group: &str,
    kind: &str,
    selector: Option<&str>,
) -> Result<Vec<Json>, Problem> {
    let mut arguments = Fields::new().with("group", group).with("kind", kind);
    arguments.extend(selector.map(|selector| ("selector".to_owned(), selector.into())));
    let answer =
        api.ask("kube.objects", &format!("the cluster's {kind} objects"), arguments).await?;
    serde_json::from_str(answer.text("items").unwrap_or_default())
        .map_err(|error| Problem::new(format!("cannot read the cluster's {kind} objects: {error}")))
}

/// `channel` has kOps's names of the addons that `channels` still applies.
pub(super) async fn search(
    search: &mut Search,
    api: &Reader,
    manifests: &Manifests,
    cluster: &ResourceId,
    channel: &BTreeSet<String>,
) -> Result<Found, Problem> {
    let labelled = labelled(api).await?;
    let system = api.read("kube.object", format!("core/Namespace//{SYSTEM}")).await?;
    let annotations = system.map(|it| it.live.body["metadata"]["annotations"].clone());
    let annotations = annotations.unwrap_or_default();

    let mut found = Found { installed: BTreeSet::new(), doubted: BTreeSet::new() };
    for addon in &ADDONS {
        let objects = labelled.get(addon.kops_name);
        let is_the_users = is_left_to_the_user(addon, manifests);
        let account = anothers_account(api, addon, objects.map_or(&[], Vec::as_slice)).await?;
        if is_the_users || account.is_some() {
            found.doubted.insert(addon.name.to_owned());
            warn_of_kept_parts(search, addon, manifests, account.as_deref());
        }
        let Some(objects) = objects else { continue };
        let (whole, id) =
            (address_of_addon(addon.name), format!("addons.k8s.io/{}", addon.kops_name));
        let (address, count) = (Address::new(format!("{whole}.rendering")), objects.len());
        let evidence = match (is_the_users, account, annotations[&id].is_string()) {
            (true, ..) => Evidence::Against(LEFT_TO_THE_USER.into()),
            (_, Some(because), _) => {
                Evidence::Likely(format!("{count} objects have its labels, but {because}"))
            }
            (.., true) => Evidence::Proof(format!(
                "{count} objects have its labels, and {SYSTEM} its annotation"
            )),
            _ => Evidence::Likely(format!(
                "{count} objects have its labels, but {SYSTEM} lacks its annotation"
            )),
        };
        let id = ResourceId::new(id);
        let (mut standing, mut because) = match search.ledger.records.contains_key(&address) {
            true => (Standing::Ours, "the ledger has it".to_owned()),
            false => search.weigh(&id, evidence),
        };
        if matches!(standing, Standing::Adopt | Standing::Ours) {
            let is_on = addon.is_on(manifests);
            let unlabelled = issued(api, addon, objects, channel.contains(addon.kops_name)).await?;
            if take(search, api, addon, &[objects.clone(), unlabelled].concat(), cluster) {
                standing = Standing::Adopt;
            }
            if !is_on && !found.doubted.contains(addon.name) {
                because += "; the manifests have it off, so the next update removes it";
            }
            found.installed.insert(addon.name.to_owned());
        } else {
            found.doubted.insert(addon.name.to_owned());
        }
        search.list(whole, &KindName::new("addon"), Some(&id), standing, because);
    }
    Ok(found)
}

fn is_left_to_the_user(addon: &KopsAddon, Manifests { cluster, .. }: &Manifests) -> bool {
    match addon.name {
        "aws-ebs-csi-driver" => !*cluster.addons.ebs_csi_driver,
        "cert-manager" => cluster.addons.cert_manager.as_ref().is_some_and(|it| !*it.managed),
        _ => false,
    }
}

/// Says so if the addon's service account exists, and is not among kOps's `objects`. Whoever made
/// it may be running the addon with kOps's role.
async fn anothers_account(
    api: &Reader,
    addon: &KopsAddon,
    objects: &[Json],
) -> Result<Option<String>, Problem> {
    let Some(name) = addon.service_account else { return Ok(None) };
    let is_account = |object: &Json| {
        let metadata = &object["metadata"];
        object["kind"] == "ServiceAccount"
            && metadata["namespace"] == SYSTEM
            && metadata["name"] == name
    };
    if objects.iter().any(is_account) {
        return Ok(None);
    }
    let account = api.read("kube.object", format!("core/ServiceAccount/{SYSTEM}/{name}")).await?;
    Ok(account.map(|_| format!("its service account {SYSTEM}/{name} is not kOps's")))
}

fn warn_of_kept_parts(
    search: &mut Search,
    addon: &KopsAddon,
    manifests: &Manifests,
    because: Option<&str>,
) {
    let whole = address_of_addon(addon.name);
    if !addon.is_on(manifests) && search.taken.keys().any(|address| address.is_within(&whole)) {
        let (name, because) = (addon.name, because.unwrap_or(LEFT_TO_THE_USER));
        search.warnings.push(Problem::new(format!(
            "{name} is off, but keeps what it has in the cloud: {because}"
        )));
    }
}

/// By kOps's name of their addon.
async fn labelled(api: &Reader) -> Result<BTreeMap<String, Vec<Json>>, Problem> {
    let of_kinds = async |kinds: Vec<(&str, &str)>| {
        let lists =
            kinds.into_iter().map(|(group, kind)| list(api, group, kind, Some(ADDON_SELECTOR)));
        Ok::<_, Problem>(try_join_all(lists).await?.concat())
    };
    let usual: Vec<_> =
        KINDS.iter().flat_map(|(group, kinds)| kinds.iter().map(|it| (*group, *it))).collect();
    let objects = of_kinds(usual.clone()).await?;
    let definitions = objects.iter().filter(|object| object["kind"] == "CustomResourceDefinition");
    let defined = definitions
        .filter_map(|it| it["spec"]["group"].as_str().zip(it["spec"]["names"]["kind"].as_str()));
    let custom = of_kinds(defined.filter(|kind| !usual.contains(kind)).collect()).await?;

    let mut by_addon: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for object in objects.into_iter().chain(custom) {
        let metadata = &object["metadata"];
        let is_anothers = metadata["ownerReferences"].is_array()
            || metadata["annotations"][STAMP_KEY].is_string();
        let is_system = object["kind"] == "Namespace" && metadata["name"] == SYSTEM;
        if let Some(addon) =
            metadata["labels"][LABEL].as_str().filter(|_| !is_anothers && !is_system)
        {
            by_addon.entry(addon.to_owned()).or_default().push(object.clone());
        }
    }
    Ok(by_addon)
}

/// What an addon's certificates come with, none of which has its labels: their secrets, and the
/// issuer that `channels` makes for it. That is made again for as long as the channel has the addon.
async fn issued(
    api: &Reader,
    addon: &KopsAddon,
    objects: &[Json],
    is_in_channel: bool,
) -> Result<Vec<Json>, Problem> {
    let mut wanted = BTreeSet::new();
    for certificate in objects.iter().filter(|object| object["kind"] == "Certificate") {
        let (namespace, spec) =
            (certificate["metadata"]["namespace"].as_str(), &certificate["spec"]);
        let secret = namespace.zip(spec["secretName"].as_str());
        wanted.extend(secret.map(|(namespace, name)| ("v1", "Secret", namespace, name.to_owned())));
        if spec["issuerRef"]["name"] == addon.kops_name && !is_in_channel {
            wanted.insert(("cert-manager.io/v1", "Issuer", SYSTEM, addon.kops_name.to_owned()));
            wanted.insert(("v1", "Secret", SYSTEM, format!("{}-ca", addon.kops_name)));
        }
    }
    let mut found = Vec::new();
    for (version, kind, namespace, name) in wanted {
        let group = version.split_once('/').map_or("core", |(group, _)| group);
        if let Some(object) =
            api.read("kube.object", format!("{group}/{kind}/{namespace}/{name}")).await?
        {
            let metadata = &object.live.body["metadata"];
            found.push(
                serde_json::json!({"apiVersion": version, "kind": kind, "metadata": metadata}),
            );
        }
    }
    Ok(found)
}

/// Records an addon so that it goes as one of ours does: each object before those that it would
/// have been installed after, and its cloud resources last. True if any of it is new.
fn take(
    search: &mut Search,
    api: &Reader,
    addon: &KopsAddon,
    objects: &[Json],
    cluster: &ResourceId,
) -> bool {
    let whole = address_of_addon(addon.name);
    let in_cluster = || Fields::new().with("_cluster", cluster.as_str());
    let [rendering, object] = ["addon.rendering", "kube.object"].map(|kind| search.model(kind));
    let in_cloud = search.taken.iter().filter(|(address, _)| address.is_within(&whole));
    let mut previous: Vec<_> = in_cloud.map(|(_, taken)| taken.id.clone()).collect();
    let mut is_news = false;
    let mut put = |address: String,
                   model: &dyn moorage_core::Model,
                   connection: &ConnectionName,
                   fields: Fields,
                   uid: &str,
                   needs: &[ResourceId]| {
        let id = model.identify(&fields)?;
        let claim = Claim::Owned(ServerId::new(uid));
        let mut new = record(model, connection, id.clone(), claim, fields.clone(), &fields);
        new.needs.extend(needs.iter().cloned());
        let old = search.ledger.records.insert(Address::new(address), new.clone());
        is_news |= old.is_none_or(|old| old.claim != new.claim);
        Some(id)
    };

    let fields = in_cluster().with("name", addon.name).with("version", "kOps's");
    let charts = ConnectionName::new("charts");
    let first = Vec::from_iter(put(
        format!("{whole}.rendering"),
        rendering,
        &charts,
        fields,
        "recorded",
        &previous,
    ));
    previous.clear();
    for phase in in_phases(objects) {
        let needs = [first.clone(), previous].concat();
        let adopt = |(id, body): (moorage_kube::ObjectId, &Json)| {
            let fields = in_cluster()
                .with("_id", id.to_string())
                .with("_api_version", body["apiVersion"].as_str()?);
            let address = keyed(&format!("{whole}.object"), &id);
            put(address, object, &api.name, fields, body["metadata"]["uid"].as_str()?, &needs)
        };
        previous = phase.into_iter().filter_map(adopt).collect();
    }
    is_news
}
