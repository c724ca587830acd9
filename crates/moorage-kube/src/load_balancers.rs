//! Has a cluster's own controllers remove the load balancers that they made.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use moorage_core::Json;
use tokio::time::timeout;

use crate::{
    ApiError, ClusterApi, Collection,
    api::{is_terminating, items, uid_of},
    patience::Patience,
};

/// Of the finalizers that load balancers' controllers put on a Service.
const FINALIZER_PREFIXES: [&str; 2] =
    ["service.kubernetes.io/load-balancer-cleanup", "gke.networking.io/l4-"];

/// Whether a Service asks for a load balancer, or has one that is yet to be removed.
pub fn has_load_balancer(service: &Json) -> bool {
    let mut finalizers = items(&service["metadata"]["finalizers"]).iter().filter_map(Json::as_str);
    service["spec"]["type"] == "LoadBalancer"
        || finalizers.any(|name| FINALIZER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

/// Deletes every Ingress and every Service with a load balancer, and waits for them to go: for
/// `limit` at most, and for half of that while none does. Running out of time is no error.
///
/// `seen` gains the uid of each such Service, whatever the outcome. One that appears meanwhile, as
/// a managed one does when it is deleted, is only noted there.
pub async fn remove_load_balancers(
    api: &ClusterApi,
    limit: Duration,
    seen: &mut BTreeSet<String>,
) -> Result<(), ApiError> {
    timeout(limit, remove(api, Patience::of(limit / 2), seen)).await.unwrap_or(Ok(()))
}

async fn remove(
    api: &ClusterApi,
    mut patience: Patience,
    seen: &mut BTreeSet<String>,
) -> Result<(), ApiError> {
    let doomed = list(api, seen).await?;
    let outcomes = join_all(doomed.iter().map(|(collection, object)| async move {
        if !is_terminating(object) {
            api.delete(&collection.path_of(object), uid_of(object)).await?;
        }
        Ok(uid_of(object))
    }))
    .await;
    // One refusal is no reason not to wait for the others.
    let mut awaited: BTreeSet<_> = outcomes.iter().flatten().copied().collect();
    while !awaited.is_empty() && patience.pause().await {
        let (present, before) = (list(api, seen).await?, awaited.len());
        let present: BTreeSet<_> = present.iter().map(|(_, object)| uid_of(object)).collect();
        awaited.retain(|uid| present.contains(uid));
        if awaited.len() < before {
            patience.renew();
        }
    }
    outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
}

async fn list(
    api: &ClusterApi,
    seen: &mut BTreeSet<String>,
) -> Result<Vec<(Collection, Json)>, ApiError> {
    let mut services = api.list(&Collection::SERVICES).await?;
    services.retain(has_load_balancer);
    seen.extend(services.iter().map(|service| uid_of(service).to_owned()));
    let ingresses = api.list(&Collection::INGRESSES).await?;
    let ingresses = ingresses.into_iter().map(|ingress| (Collection::INGRESSES, ingress));
    Ok(ingresses.chain(services.into_iter().map(|s| (Collection::SERVICES, s))).collect())
}
