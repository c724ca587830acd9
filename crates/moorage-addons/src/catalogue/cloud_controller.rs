//! What the two clouds' controller managers share.

use moorage_core::Json;
use moorage_manifest::Networking;
use serde_json::json;

use super::{
    site::Site,
    values::{entries, spelt},
};

pub(super) const BLOCK: &str = "cloudControllerManager";

const FLAGS: [(&str, &str); 9] = [
    ("allocateNodeCIDRs", "allocate-node-cidrs"),
    ("allowUntaggedCloud", "allow-untagged-cloud"),
    ("cidrAllocatorType", "cidr-allocator-type"),
    ("clusterCIDR", "cluster-cidr"),
    ("concurrentNodeSyncs", "concurrent-node-syncs"),
    ("configureCloudRoutes", "configure-cloud-routes"),
    ("controllers", "controllers"),
    ("logLevel", "v"),
    ("nodeStatusUpdateFrequency", "node-status-update-frequency"),
];

/// `own` are the flags of one cloud, which the manifest's override.
pub(super) fn flags(site: &Site, own: Json) -> Json {
    let cluster = site.cluster;
    site.values(BLOCK, own)
        .set("cloud-provider", cluster.cloud.as_str())
        .set("cloud-config", format!("{}/config", Config::FOLDER))
        .set("allocate-node-cidrs", !cluster.is_ipv6_only())
        .set("cluster-cidr", cluster.network.pod_cidr.as_ref().map(ToString::to_string))
        .set("configure-cloud-routes", *cluster.networking == Networking::Kubenet)
        .set("leader-elect", true)
        .set("v", 2)
        .pass(&FLAGS)
        .into_flags()
}

/// The file behind `--cloud-config`. It is an annotation of the pod, so a change restarts it.
pub(super) struct Config {
    pub annotations: Json,
    pub volume: Json,
    pub mount: Json,
}

impl Config {
    const FOLDER: &str = "/etc/cloud-provider";

    /// A list gives a line for each item.
    pub fn new(global: &Json) -> Self {
        let mut text = "[global]\n".to_owned();
        for (key, value) in entries(global) {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            text.extend(items.iter().map(|item| format!("{key} = {}\n", spelt(item))));
        }
        let source = json!({"fieldPath": "metadata.annotations['cloud-config']"});
        let items = json!([{"path": "config", "fieldRef": source}]);
        Self {
            annotations: json!({"cloud-config": text}),
            volume: json!({"name": "cloud-config", "downwardAPI": {"items": items}}),
            mount: json!({"name": "cloud-config", "mountPath": Self::FOLDER, "readOnly": true}),
        }
    }
}

/// Whether the controller manager makes a load balancer for `service`.
pub(super) fn serves(service: &Json) -> bool {
    service["spec"]["type"] == "LoadBalancer" && service["spec"]["loadBalancerClass"].is_null()
}
