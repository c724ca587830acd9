//! Moves the pods of one pool of nodes to another, as fast as their disruption budgets allow.
//!
//! Every step can be repeated, so a drain that stops is resumed by starting it again.

use std::{collections::BTreeSet, time::Duration};

use futures::future::try_join_all;
use moorage_core::Json;
use moorage_engine::{CloudError, Fate};
use serde_json::json;

use crate::{
    ApiError, ClusterApi, Collection,
    api::{found, is_terminating, items, uid_of},
    is_ready,
    patience::Patience,
};

/// The annotation that tells our cordon from one that somebody else had a reason for.
pub(crate) const CORDONED: &str = "moorage-cordoned";
const MOST_NAMED: usize = 10;

pub struct Drain<'a> {
    /// The label whose value is the name of a node's pool.
    pub label: &'a str,
    pub pool: &'a str,
    pub successor: &'a str,
    /// How many nodes of the successor must be ready first.
    pub successor_size: usize,
    /// How long to wait while nothing progresses.
    pub patience: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum DrainError {
    /// The API did not answer the first request, or these credentials may not drain.
    #[error(transparent)]
    Barred(ApiError),
    /// Going on could take a workload down.
    #[error(transparent)]
    Stopped(CloudError),
}

impl From<ApiError> for DrainError {
    fn from(error: ApiError) -> Self {
        if error.is_denied() {
            return Self::Barred(error);
        }
        blocked(format!("the drain was cut short: {error}"), "see that the cluster's API answers")
    }
}

/// Cordons the whole pool, then empties one node at a time, so that a workload with no budget does
/// not lose all its pods at once.
pub async fn drain(api: &ClusterApi, drain: &Drain<'_>) -> Result<(), DrainError> {
    let mut nodes = match drain.nodes_of(api, drain.pool).await {
        Err(error) if error.is_unreachable() => return Err(DrainError::Barred(error)),
        nodes => nodes?,
    };
    drain.wait_for_successor(api).await?;
    drain.refuse_pinned_pods(api, &nodes).await?;
    let mut emptied = BTreeSet::new();
    while !nodes.is_empty() {
        let open = nodes.iter().filter(|node| node["spec"]["unschedulable"] != true);
        try_join_all(open.map(|node| set_cordon(api, node, true))).await?;
        for node in &nodes {
            drain.empty(api, node).await?;
            emptied.insert(uid_of(node).to_owned());
        }
        // An autoscaler may have added to the pool, to make room for the evicted.
        nodes = drain.nodes_of(api, drain.pool).await?;
        nodes.retain(|node| !emptied.contains(uid_of(node)));
    }
    Ok(())
}

impl Drain<'_> {
    async fn nodes_of(&self, api: &ClusterApi, pool: &str) -> Result<Vec<Json>, ApiError> {
        let selector = format!("{}={pool}", self.label);
        api.list_at(Collection::NODES.all().query("labelSelector", selector)).await
    }

    async fn wait_for_successor(&self, api: &ClusterApi) -> Result<(), DrainError> {
        // If a replacement was called off halfway, what was being drained is now the successor.
        let nodes = self.nodes_of(api, self.successor).await?;
        let ours =
            nodes.iter().filter(|node| node["metadata"]["annotations"][CORDONED].is_string());
        try_join_all(ours.map(|node| set_cordon(api, node, false))).await?;

        let (mut patience, mut most) = (Patience::of(self.patience), 0);
        loop {
            let nodes = self.nodes_of(api, self.successor).await?;
            let ready = nodes.iter().filter(|node| takes_pods(node)).count();
            if ready >= self.successor_size {
                return Ok(());
            }
            if ready > most {
                most = ready;
                patience.renew();
            }
            if !patience.pause().await {
                let Self { successor, successor_size, .. } = self;
                return Err(blocked(
                    format!(
                        "only {ready} of the {successor_size} nodes of {successor}, which is to \
                         take its pods, are ready"
                    ),
                    "see why with `kubectl describe nodes`",
                ));
            }
        }
    }

    async fn refuse_pinned_pods(&self, api: &ClusterApi, nodes: &[Json]) -> Result<(), DrainError> {
        let all = api.list(&Collection::NODES).await?;
        let pools = all.iter().filter_map(|node| node["metadata"]["labels"][self.label].as_str());
        let others = pools.filter(|pool| *pool != self.pool).chain([self.successor]).collect();
        let pods = try_join_all(nodes.iter().map(|node| movable_pods(api, node))).await?.concat();
        let pinned =
            pods.iter().filter(|p| !is_terminating(p) && is_pinned(p, self.label, &others));
        let pinned: Vec<_> = pinned.map(name_of).collect();
        if pinned.is_empty() {
            return Ok(());
        }
        Err(blocked(
            format!(
                "these pods select the pool {} by name, and would have nowhere to run: {}",
                self.pool,
                some_of(&pinned, ", ")
            ),
            &format!("have them select a node label of your own instead of {}", self.label),
        ))
    }

    async fn empty(&self, api: &ClusterApi, node: &Json) -> Result<(), DrainError> {
        let (mut patience, mut fewest) = (Patience::of(self.patience), usize::MAX);
        loop {
            let pods = movable_pods(api, node).await?;
            if pods.is_empty() {
                return Ok(());
            }
            // A pod that tolerates the cordon can come back for ever. That is no progress.
            if pods.len() < fewest {
                fewest = pods.len();
                patience.renew();
            }
            let obstacles = try_join_all(pods.iter().map(|pod| evict(api, pod))).await?;
            if !patience.pause().await {
                return Err(blocked(
                    format!(
                        "the drain of node {} made no progress for {} s: {}",
                        name_of(node),
                        self.patience.as_secs(),
                        some_of(&obstacles, "; ")
                    ),
                    "the pool's nodes stay cordoned; let these pods move",
                ));
            }
        }
    }
}

/// Asks for a pod's eviction, and says what to blame should the pod still be there later.
pub(crate) async fn evict(api: &ClusterApi, pod: &Json) -> Result<String, ApiError> {
    let name = name_of(pod);
    if is_terminating(pod) {
        return Ok(format!("pod {name} is still terminating"));
    }
    let eviction = json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod["metadata"]["name"], "namespace": pod["metadata"]["namespace"]},
        "deleteOptions": {"preconditions": {"uid": uid_of(pod)}},
    });
    match api.post(Collection::PODS.path_of(pod).join("eviction"), &eviction).await {
        Ok(_) => Ok(format!("pod {name} was evicted, and keeps coming back or is slow to go")),
        Err(error) if error.is_denied() && error.cause("NamespaceTerminating").is_none() => {
            Err(error)
        }
        Err(error) => Ok(match error.cause("DisruptionBudget") {
            Some(budget) => format!("pod {name} cannot be evicted: {budget}"),
            None => format!("pod {name} cannot be evicted: {error}"),
        }),
    }
}

async fn set_cordon(api: &ClusterApi, node: &Json, cordoned: bool) -> Result<(), ApiError> {
    let patch = json!({
        "metadata": {"uid": uid_of(node), "annotations": {CORDONED: cordoned.then_some("true")}},
        "spec": {"unschedulable": cordoned.then_some(true)},
    });
    found(api.merge(Collection::NODES.path_of(node), &patch).await).map(drop)
}

/// The pods of a node, but for those that have ended and those that belong to the node itself.
pub(crate) async fn movable_pods(api: &ClusterApi, node: &Json) -> Result<Vec<Json>, ApiError> {
    let selector = format!("spec.nodeName={}", name_of(node));
    let mut pods = api.list_at(Collection::PODS.all().query("fieldSelector", selector)).await?;
    pods.retain(|pod| {
        let mut owners = items(&pod["metadata"]["ownerReferences"]).iter();
        !owners.any(|owner| owner["kind"] == "DaemonSet" && owner["controller"] == true)
            && pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null()
            && !matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
    });
    Ok(pods)
}

fn takes_pods(node: &Json) -> bool {
    node["spec"]["unschedulable"] != true && is_ready(node)
}

/// Whether a pod of the old pool asks for pools by name, and for none of the `others`.
fn is_pinned(pod: &Json, label: &str, others: &BTreeSet<&str>) -> bool {
    let is_other = |pool: &Json| pool.as_str().is_some_and(|pool| others.contains(pool));
    let excludes_others = |test: &Json| {
        test["key"] == label
            && test["operator"] == "In"
            && !items(&test["values"]).iter().any(is_other)
    };
    let affinity = &pod["spec"]["affinity"]["nodeAffinity"];
    let required = &affinity["requiredDuringSchedulingIgnoredDuringExecution"];
    // A node need only meet one of the terms, but all the tests of that term.
    let terms = items(&required["nodeSelectorTerms"]);
    let closed = |term: &Json| items(&term["matchExpressions"]).iter().any(excludes_others);
    pod["spec"]["nodeSelector"].get(label).is_some_and(|pool| !is_other(pool))
        || (!terms.is_empty() && terms.iter().all(closed))
}

fn name_of(object: &Json) -> String {
    let parts = ["namespace", "name"].map(|key| object["metadata"][key].as_str());
    parts.into_iter().flatten().collect::<Vec<_>>().join("/")
}

fn some_of(all: &[String], separator: &str) -> String {
    let named = all[..all.len().min(MOST_NAMED)].join(separator);
    match all.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named}{separator}and {more} more"),
    }
}

fn blocked(message: String, remedy: &str) -> DrainError {
    let hint = format!("{remedy}, then run the same command again to go on from here");
    DrainError::Stopped(CloudError::new(Fate::Refused, message).hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_pinned_only_if_no_other_pool_would_do() {
        let one_of = |pools: &[&str]| json!({"matchExpressions": [{"key": "pool", "operator": "In", "values": pools}]});
        let by_zone = json!({"matchExpressions": [{"key": "zone", "operator": "In"}]});
        let requiring = |terms: &[Json]| {
            json!({"affinity": {"nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms},
            }}})
        };
        for (spec, pinned) in [
            (json!({}), false),
            (json!({"nodeSelector": {"pool": "old"}}), true),
            (json!({"nodeSelector": {"disk": "old"}}), false),
            (requiring(&[one_of(&["old"])]), true),
            (requiring(&[one_of(&["old", "long-gone"])]), true),
            (requiring(&[one_of(&["old", "new"])]), false),
            (requiring(&[one_of(&["old"]), by_zone]), false),
        ] {
            let pod = json!({"spec": spec});
            assert_eq!(is_pinned(&pod, "pool", &BTreeSet::from(["new"])), pinned, "{pod}");
        }
    }
}
