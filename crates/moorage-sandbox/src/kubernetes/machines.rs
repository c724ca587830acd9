//! The machines of a self-managed cluster, on either cloud.

use serde_json::{Value, json};

use super::sync::ready_status;
use crate::document::{Document, entries};
use crate::simulation::World;

const STATIC_PODS: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

#[derive(Clone, PartialEq)]
pub struct Machine {
    pub name: String,
    pub is_control_plane: bool,
    /// A machine that is made again under its name has another.
    id: String,
    provider_id: String,
    zone: String,
    address: String,
}

/// A bastion is no node, and is left out.
pub fn of(world: &World, cluster: &str) -> Vec<Machine> {
    let on_aws = world.aws.list("").filter_map(|(_, body)| on_aws(body, cluster));
    let on_google = world.google.stored().filter_map(|(id, body)| on_google(id, body, cluster));
    on_aws.chain(on_google).collect()
}

fn on_aws(instance: &Value, cluster: &str) -> Option<Machine> {
    let tag = |key: &str| {
        instance.items("Tags").iter().find(|tag| tag["Key"] == key).map(|tag| tag.text("Value"))
    };
    let has_role = |role: &str| tag(&format!("k8s.io/role/{role}")).is_some();
    let (name, zone) = (instance.given("InstanceId")?, instance.text("Placement.AvailabilityZone"));
    let is_node = instance.text("State.Name") == "running"
        && tag("KubernetesCluster")? == cluster
        && !has_role("bastion");
    is_node.then(|| Machine {
        name: name.to_owned(),
        is_control_plane: has_role("control-plane") || has_role("master"),
        id: name.to_owned(),
        provider_id: format!("aws:///{zone}/{name}"),
        zone: zone.to_owned(),
        address: instance.text("PrivateIpAddress").to_owned(),
    })
}

fn on_google(id: &str, instance: &Value, cluster: &str) -> Option<Machine> {
    let ["projects", project, "zones", zone, "instances", name] =
        id.split('/').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let has_role = |role: &str| {
        entries(&instance["labels"]).any(|(key, _)| key.strip_prefix("k8s-io-role-") == Some(role))
    };
    let names_it = |item: &Value| item["key"] == "cluster-name" && item["value"] == cluster;
    (instance.items("metadata.items").iter().any(names_it) && !has_role("bastion")).then(|| {
        Machine {
            name: name.to_owned(),
            is_control_plane: has_role("control-plane") || has_role("master"),
            id: instance.text("id").to_owned(),
            provider_id: format!("gce://{project}/{zone}/{name}"),
            zone: zone.to_owned(),
            address: instance["networkInterfaces"][0].text("networkIP").to_owned(),
        }
    })
}

impl Machine {
    pub fn node(&self) -> Value {
        let role = format!(
            "node-role.kubernetes.io/{}",
            if self.is_control_plane { "control-plane" } else { "node" }
        );
        let taints = Vec::from_iter(
            self.is_control_plane.then(|| json!({ "key": role, "effect": "NoSchedule" })),
        );
        let labels = json!({
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/hostname": self.name,
            "kubernetes.io/os": "linux",
            "topology.kubernetes.io/zone": self.zone,
            role: "",
        });
        let mut status = ready_status(&self.name, &self.address, "110");
        status.set("nodeInfo.machineID", self.id.as_str());
        json!({
            "metadata": { "name": self.name, "labels": labels },
            "spec": { "providerID": self.provider_id, "taints": taints },
            "status": status,
        })
    }

    /// Whether this very machine registered `node`.
    pub fn is(&self, node: &Value) -> bool {
        node.text("metadata.name") == self.name
            && node
                .at("status.nodeInfo.machineID")
                .as_str()
                .is_none_or(|id| id == self.id || id.is_empty())
    }

    /// What its kubelet would show of the control plane's static pods.
    pub fn mirror_pods(&self, node: &Value) -> Vec<Value> {
        let owner = json!({
            "apiVersion": "v1", "kind": "Node", "name": self.name,
            "uid": node.at("metadata.uid"), "controller": true,
        });
        let pod = |component: &str| {
            json!({
                "metadata": {
                    "name": format!("{component}-{}", self.name),
                    "namespace": "kube-system",
                    "labels": { "component": component, "tier": "control-plane" },
                    "annotations": { "kubernetes.io/config.mirror": self.id },
                    "ownerReferences": [owner],
                },
                "spec": {
                    "nodeName": self.name,
                    "hostNetwork": true,
                    "priorityClassName": "system-node-critical",
                    "containers": [{ "name": component, "image": format!("registry.k8s.io/{component}") }],
                },
            })
        };
        STATIC_PODS.into_iter().filter(|_| self.is_control_plane).map(pod).collect()
    }
}
