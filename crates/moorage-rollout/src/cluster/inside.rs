//! What a cluster's API shows of its machines.

use futures::future::try_join;
use moorage_core::{Json, Problem};
use moorage_engine::Machine;
use moorage_kube::{ClusterApi, Collection, is_ready, node_marks};

use crate::{AilingPod, Component, Member, Node, View};

const WANTS_UPDATE: &str = "kops.k8s.io/needs-update";

pub(crate) struct Inside {
    nodes: Vec<Json>,
    /// Only the critical ones, and the static pods of the control plane.
    pods: Vec<Json>,
}

impl Inside {
    pub async fn read(api: &ClusterApi) -> Result<Self, Problem> {
        let lists = try_join(api.list(&Collection::NODES), api.list(&Collection::PODS)).await;
        let (nodes, mut pods) = lists.map_err(|error| Problem::new(error.to_string()))?;
        pods.retain(|pod| is_for_cluster(pod).is_some() || component(pod).is_some());
        Ok(Self { nodes, pods })
    }

    pub fn check<'a>(&self, mut ours: impl Iterator<Item = &'a Member>) -> Result<(), Problem> {
        if ours.any(|member| self.node_of(&member.machine).is_some()) {
            return Ok(());
        }
        Err(Problem::new(match self.nodes.is_empty() {
            true => "the cluster has no node yet",
            false => "the API is another cluster's: none of its nodes is a machine of this one",
        }))
    }

    pub fn add_to(&self, view: &mut View) {
        for member in view.groups.iter_mut().flat_map(|group| &mut group.members) {
            member.node = self.node_of(&member.machine);
        }
        view.has_nodes = true;
        view.ailing_pods = self.pods.iter().filter_map(ailment).collect();
    }

    pub fn node_of(&self, machine: &Machine) -> Option<Node> {
        let is_its = |node: &&Json| match node["spec"]["providerID"].as_str() {
            Some(id) if !id.is_empty() => id == machine.provider_id,
            // The cloud controller has yet to see it.
            _ => name_of(node).split('.').next() == Some(&machine.name),
        };
        let node = self.nodes.iter().find(is_its)?;
        let runs_here = |pod: &&Json| {
            // A mirror pod may outlive its node, and the next node may have the same name.
            let owner = &pod["metadata"]["ownerReferences"][0];
            pod["spec"]["nodeName"] == name_of(node)
                && (owner["kind"] != "Node" || owner["uid"] == node["metadata"]["uid"])
                && is_ready(pod)
        };
        let (is_scheduled, is_cordoned) = node_marks(node);
        let mut conditions = node["status"]["conditions"].as_array().into_iter().flatten();
        let is_cut_off =
            conditions.any(|it| it["type"] == "NetworkUnavailable" && it["status"] == "True");
        Some(Node {
            name: name_of(node).to_owned(),
            is_ready: is_ready(node) && !is_cut_off,
            wants_update: node["metadata"]["annotations"][WANTS_UPDATE].is_string(),
            is_scheduled,
            is_cordoned,
            components: self.pods.iter().filter(runs_here).filter_map(component).collect(),
        })
    }
}

fn name_of(object: &Json) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

/// kubeadm and kOps label their static pods differently.
fn component(pod: &Json) -> Option<Component> {
    let metadata = &pod["metadata"];
    let labels = ["component", "k8s-app"].map(|key| metadata["labels"][key].as_str());
    let is_static = metadata["namespace"] == "kube-system"
        && metadata["annotations"]["kubernetes.io/config.mirror"].is_string();
    Component::ALL.into_iter().find(|it| is_static && labels.contains(&Some(it.name())))
}

/// `None` for a pod that is not critical.
fn is_for_cluster(pod: &Json) -> Option<bool> {
    match pod["spec"]["priorityClassName"].as_str()? {
        "system-cluster-critical" => Some(true),
        "system-node-critical" => Some(false),
        _ => None,
    }
}

/// A pod that has ended or is ending has been replaced, and it is the replacement that counts.
fn ailment(pod: &Json) -> Option<AilingPod> {
    let is_over = pod["metadata"]["deletionTimestamp"].is_string()
        || matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    if is_over || is_ready(pod) || component(pod).is_some() {
        return None;
    }
    let containers = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
    let unready = containers.filter(|it| it["ready"] != true).filter_map(|it| it["name"].as_str());
    let trouble = match (pod["status"]["phase"].as_str(), Vec::from_iter(unready).join(", ")) {
        (Some("Pending"), _) => "is pending".to_owned(),
        (_, unready) if unready.is_empty() => "is not ready".to_owned(),
        (_, unready) => format!("is not ready ({unready})"),
    };
    let namespace = pod["metadata"]["namespace"].as_str().unwrap_or_default();
    Some(AilingPod {
        name: format!("{namespace}/{}", name_of(pod)),
        node: pod["spec"]["nodeName"].as_str().map(String::from),
        is_for_cluster: is_for_cluster(pod)?,
        trouble,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ready() -> Json {
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
    }

    #[test]
    fn a_namesake_in_another_project_is_not_our_node_nor_is_an_earlier_nodes_pod_its_own() {
        let node = json!({
            "metadata": {"name": "control", "uid": "new"},
            "spec": {"providerID": "gce://shop/a/control"},
            "status": ready(),
        });
        let pod = |component: &str, owner: &str| {
            json!({
                "metadata": {
                    "namespace": "kube-system",
                    "labels": {"component": component},
                    "annotations": {"kubernetes.io/config.mirror": "1"},
                    "ownerReferences": [{"kind": "Node", "uid": owner}],
                },
                "spec": {"nodeName": "control"},
                "status": ready(),
            })
        };
        let pods = vec![pod("kube-apiserver", "old"), pod("kube-scheduler", "new")];
        let inside = Inside { nodes: vec![node], pods };
        let in_project = |project: &str| {
            let provider_id = format!("gce://{project}/a/control");
            inside.node_of(&Machine { name: "control".into(), provider_id, ..Machine::default() })
        };
        assert!(in_project("blog").is_none());
        assert_eq!(in_project("shop").unwrap().components, [Component::Scheduler]);
    }

    #[test]
    fn only_a_critical_pod_that_should_be_running_can_ail() {
        let trouble = |class: &str, status: Json| {
            let pod = json!({"spec": {"priorityClassName": class}, "status": status});
            ailment(&pod).map(|it| it.trouble)
        };
        let (critical, pending) = ("system-cluster-critical", json!({"phase": "Pending"}));
        let crashing = json!({"phase": "Running", "containerStatuses": [{"name": "dns"}]});
        assert_eq!(trouble(critical, pending.clone()).unwrap(), "is pending");
        assert_eq!(trouble(critical, crashing).unwrap(), "is not ready (dns)");
        assert_eq!(trouble(critical, ready()), None);
        assert_eq!(trouble(critical, json!({"phase": "Failed"})), None);
        assert_eq!(trouble("batch", pending), None);
    }
}
