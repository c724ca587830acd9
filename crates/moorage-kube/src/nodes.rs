//! Takes one node out of service, a step at a time. Every step can be repeated, and a node that is
//! gone is no error.

use futures::future::try_join_all;
use moorage_core::Json;
use serde_json::json;

use crate::{
    ApiError, ClusterApi, Collection,
    api::{found, is_terminating, items, pin, uid_of},
    drain::{CORDONED, evict, movable_pods},
};

/// kOps's taint, which turns new pods away from a node whose turn is yet to come.
const SCHEDULED: &str = "kops.k8s.io/scheduled-for-update";
const NO_BALANCERS: &str = "node.kubernetes.io/exclude-from-external-load-balancers";
/// The value of that label where we are the ones who set it.
const OURS: &str = "moorage";

/// What can be done to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeOrder {
    /// Have new pods prefer other nodes.
    Schedule,
    /// Keep new pods, and load balancers' traffic, away.
    Cordon,
    /// Undo both of those. Somebody else's cordon stays.
    Restore,
    Delete,
}

/// Whether a node bears the marks of [`NodeOrder::Schedule`] and of [`NodeOrder::Cordon`].
pub fn node_marks(node: &Json) -> (bool, bool) {
    let is_scheduled = items(&node["spec"]["taints"]).iter().any(|it| it["key"] == SCHEDULED);
    let is_cordoned = node["metadata"]["annotations"][CORDONED].is_string();
    (is_scheduled, is_cordoned && node["spec"]["unschedulable"] == true)
}

pub fn is_ready(node_or_pod: &Json) -> bool {
    let mut conditions = items(&node_or_pod["status"]["conditions"]).iter();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

impl ClusterApi {
    pub async fn order_node(&self, name: &str, order: NodeOrder) -> Result<(), ApiError> {
        loop {
            let Some(node) = self.find(&Collection::NODES, "", name).await? else { return Ok(()) };
            let path = Collection::NODES.path_of(&node);
            let Some(mut patch) = patch_for(&node, order) else {
                return self.delete(&path, uid_of(&node)).await;
            };
            // The patch replaces the whole list of taints, which others write too.
            pin(&mut patch, &node);
            match found(self.merge(path, &patch).await) {
                Err(error) if error.is_stale() => {}
                outcome => return outcome.map(drop),
            }
        }
    }

    /// Asks once for the eviction of each pod that can move, and says what keeps each there.
    /// Nothing is returned for a node that is empty.
    pub async fn evict_from(&self, name: &str) -> Result<Vec<String>, ApiError> {
        let Some(node) = self.find(&Collection::NODES, "", name).await? else {
            return Ok(Vec::new());
        };
        let mut pods = movable_pods(self, &node).await?;
        // Only a kubelet can report that a pod has ended.
        pods.retain(|pod| is_ready(&node) || !is_terminating(pod));
        try_join_all(pods.iter().map(|pod| evict(self, pod))).await
    }
}

fn patch_for(node: &Json, order: NodeOrder) -> Option<Json> {
    let mut taints = items(&node["spec"]["taints"]).to_vec();
    taints.retain(|taint| taint["key"] != SCHEDULED);
    let label = &node["metadata"]["labels"][NO_BALANCERS];
    let mut patch = json!({});
    match order {
        NodeOrder::Schedule => {
            taints.push(json!({"key": SCHEDULED, "effect": "PreferNoSchedule"}));
            patch["spec"]["taints"] = taints.into();
        }
        NodeOrder::Cordon => {
            patch["spec"]["unschedulable"] = true.into();
            patch["metadata"]["annotations"][CORDONED] = "true".into();
            if label.is_null() {
                patch["metadata"]["labels"][NO_BALANCERS] = OURS.into();
            }
        }
        NodeOrder::Restore => {
            patch["spec"]["taints"] = taints.into();
            if node["metadata"]["annotations"][CORDONED].is_string() {
                patch["spec"]["unschedulable"] = Json::Null;
                patch["metadata"]["annotations"][CORDONED] = Json::Null;
            }
            if label == OURS {
                patch["metadata"]["labels"][NO_BALANCERS] = Json::Null;
            }
        }
        NodeOrder::Delete => return None,
    }
    Some(patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restoring_a_node_leaves_what_others_put_on_it() {
        let gpu = json!({"key": "gpu", "effect": "NoSchedule"});
        let node = json!({
            "metadata": {"labels": {NO_BALANCERS: ""}},
            "spec": {"unschedulable": true, "taints": [gpu, {"key": SCHEDULED}]},
        });
        assert_eq!(patch_for(&node, NodeOrder::Restore), Some(json!({"spec": {"taints": [gpu]}})));
    }
}
