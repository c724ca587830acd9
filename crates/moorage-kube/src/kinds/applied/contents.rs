//! What would be lost with an object: a definition's objects, a namespace's, a claim's data.

use futures::future::try_join_all;
use moorage_core::{Json, ResourceId};

use super::ObjectId;
use crate::{
    ApiError, ClusterApi, Collection,
    api::{Path, found, items},
};

/// Enough to tell whether all are ours, without listing a large cluster's objects at every plan.
const SAMPLE: &str = "100";

/// Kubernetes's own kinds that people keep in a namespace, by API version.
const KEPT_IN_NAMESPACES: &[(&str, &[&str])] = &[
    ("v1", &["ConfigMap", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"]),
    ("v1", &["LimitRange", "ReplicationController", "ResourceQuota"]),
    ("apps/v1", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("networking.k8s.io/v1", &["Ingress", "NetworkPolicy"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", &["Role", "RoleBinding"]),
];

/// What Kubernetes puts in every namespace.
const FURNITURE: [(&str, &str); 2] =
    [("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default")];

pub(super) async fn of(api: &ClusterApi, id: &ObjectId) -> Result<Vec<ResourceId>, ApiError> {
    if id.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        of_definition(api, id).await
    } else if id.is("", "Namespace") {
        of_namespace(api, &id.name).await
    } else if id.is("", "PersistentVolumeClaim") {
        let claim = api.find(&Collection::CLAIMS, &id.namespace, &id.name).await?;
        let volume = claim.as_ref().and_then(|claim| claim["spec"]["volumeName"].as_str());
        let volume = volume.map(|name| ResourceId::new(format!("core/PersistentVolume//{name}")));
        Ok(volume.into_iter().collect())
    } else {
        Ok(Vec::new())
    }
}

async fn of_definition(api: &ClusterApi, id: &ObjectId) -> Result<Vec<ResourceId>, ApiError> {
    let Some((kind, collection)) = defined_by(api, &id.name).await? else { return Ok(Vec::new()) };
    sample(api, &collection, &kind, collection.all(), |_| true).await
}

async fn defined_by(
    api: &ClusterApi,
    definition: &str,
) -> Result<Option<(String, Collection)>, ApiError> {
    let Some((plural, group)) = definition.split_once('.') else { return Ok(None) };
    api.discover_plural(group, plural).await
}

async fn of_namespace(api: &ClusterApi, namespace: &str) -> Result<Vec<ResourceId>, ApiError> {
    let kinds = namespaced_kinds(api).await?;
    // What has an owner of one of these kinds goes with that owner, which is judged in its place.
    let is_judged = |owner: &Json| kinds.iter().any(|(kind, _)| owner["kind"] == *kind);
    let of_kind = async |(kind, collection): &(String, Collection)| {
        let counts = |item: &Json| {
            let name = item["metadata"]["name"].as_str().unwrap_or_default();
            let owners = items(&item["metadata"]["ownerReferences"]);
            !owners.iter().any(is_judged) && !FURNITURE.contains(&(kind, name))
        };
        sample(api, collection, kind, collection.within(namespace), counts).await
    };
    Ok(try_join_all(kinds.iter().map(of_kind).collect::<Vec<_>>()).await?.concat())
}

/// Kubernetes's own, and every custom one.
async fn namespaced_kinds(api: &ClusterApi) -> Result<Vec<(String, Collection)>, ApiError> {
    let mut kinds = Vec::new();
    for (version, names) in KEPT_IN_NAMESPACES {
        for kind in *names {
            kinds.extend(api.discover(version, kind).await?.map(|it| ((*kind).to_owned(), it)));
        }
    }
    if let Some(all) = api.discover("apiextensions.k8s.io/v1", "CustomResourceDefinition").await? {
        let definitions = api.get(&all.all().metadata_of_each()).await?;
        let mut custom = Vec::new();
        for definition in items(&definitions["items"]) {
            custom
                .push(defined_by(api, definition["metadata"]["name"].as_str().unwrap_or_default()));
        }
        kinds.extend(try_join_all(custom).await?.into_iter().flatten());
    }
    kinds.retain(|(_, collection)| collection.is_namespaced);
    Ok(kinds)
}

/// One that is terminating counts too: its finalizers would hold up the deletion.
async fn sample(
    api: &ClusterApi,
    collection: &Collection,
    kind: &str,
    path: Path,
    counts: impl Fn(&Json) -> bool,
) -> Result<Vec<ResourceId>, ApiError> {
    let page = match api.get(&path.metadata_of_each().query("limit", SAMPLE)).await {
        Err(error) if error.code() == Some(404) => return Ok(Vec::new()),
        // Its conversion webhook may be down. What cannot be listed is not thereby absent.
        Err(error) if error.code().is_some_and(|code| code >= 500) => {
            return Ok(vec![ResourceId::new(format!("any object of the kind {kind}"))]);
        }
        page => found(page)?.unwrap_or_default(),
    };
    let present = items(&page["items"]).iter().filter(|it| counts(it));
    let ids = present.filter_map(|item| ObjectId::of_item(&collection.api_version, kind, item));
    let mut ids: Vec<_> = ids.map(|id| ResourceId::from(&id)).collect();
    if page["metadata"]["continue"].as_str().is_some_and(|token| !token.is_empty()) {
        ids.push(ResourceId::new(format!("more objects of the kind {kind}")));
    }
    Ok(ids)
}
