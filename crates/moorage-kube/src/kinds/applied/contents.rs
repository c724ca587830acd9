//! What would be lost with an object: a definition's objects, a namespace's, a claim's data.

use futures::future::try_join_all;
use moorage_core::{Json, ResourceId};

use super::ObjectId;
use crate::{
    ApiError, ClusterApi, Collection,
    api::{Path, found, is_terminating, items},
};

/// Enough to tell whether all are ours, without listing a large cluster's objects at every plan.
const SAMPLE: &str = "100";

/// What people keep in a namespace, by API version.
const KEPT_IN_NAMESPACES: &[(&str, &[&str])] = &[
    ("v1", &["ConfigMap", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"]),
    ("apps/v1", &["DaemonSet", "Deployment", "StatefulSet"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("networking.k8s.io/v1", &["Ingress", "NetworkPolicy"]),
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
    let Some((plural, group)) = id.name.split_once('.') else { return Ok(Vec::new()) };
    let Some((kind, collection)) = api.discover_plural(group, plural).await? else {
        return Ok(Vec::new());
    };
    match sample(api, &collection, &kind, collection.all(), |_| true).await {
        // Its conversion webhook may be down. What cannot be listed is not thereby absent.
        Err(error) if error.code().is_some_and(|code| code >= 500) => {
            Ok(vec![ResourceId::new(format!("{group}/{kind}/*/*"))])
        }
        sampled => sampled,
    }
}

async fn of_namespace(api: &ClusterApi, namespace: &str) -> Result<Vec<ResourceId>, ApiError> {
    let of_kind = async |(api_version, kind): (&str, &str)| {
        let Some(collection) = api.discover(api_version, kind).await? else {
            return Ok(Vec::new());
        };
        // What has an owner goes with that owner, which is judged in its place.
        let counts = |item: &Json| {
            let name = item["metadata"]["name"].as_str().unwrap_or_default();
            item["metadata"]["ownerReferences"].is_null() && !FURNITURE.contains(&(kind, name))
        };
        sample(api, &collection, kind, collection.within(namespace), counts).await
    };
    let kinds = KEPT_IN_NAMESPACES.iter();
    let kinds = kinds.flat_map(|&(version, kinds)| kinds.iter().map(move |&kind| (version, kind)));
    Ok(try_join_all(kinds.map(of_kind).collect::<Vec<_>>()).await?.concat())
}

async fn sample(
    api: &ClusterApi,
    collection: &Collection,
    kind: &str,
    path: Path,
    counts: impl Fn(&Json) -> bool,
) -> Result<Vec<ResourceId>, ApiError> {
    let page = match api.get(&path.metadata_of_each().query("limit", SAMPLE)).await {
        Err(error) if error.code() == Some(404) => return Ok(Vec::new()),
        page => found(page)?.unwrap_or_default(),
    };
    let present = items(&page["items"]).iter().filter(|it| counts(it) && !is_terminating(it));
    let ids = present.filter_map(|item| ObjectId::of_item(&collection.api_version, kind, item));
    let mut ids: Vec<_> = ids.map(|id| ResourceId::from(&id)).collect();
    if page["metadata"]["continue"].as_str().is_some_and(|token| !token.is_empty()) {
        ids.push(ResourceId::new(format!("more objects of the kind {kind}")));
    }
    Ok(ids)
}
