//! The firewall rules that GKE makes with a cluster, and removes with it.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{marks, networks_of};
use crate::document::Document;
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::{firewall, link, made};
use crate::google::id;

const PURPOSES: [&str; 5] = ["all", "exkubelet", "inkubelet", "master", "vms"];

/// The ids of the rules that a cluster may have.
pub fn ids(id: &str, cluster: &Value) -> [String; 5] {
    let [network, _] = networks_of(id, cluster);
    let prefix = format!("{}/firewalls/{}", id::scope(&network), marks::prefix(cluster));
    PURPOSES.map(|purpose| format!("{prefix}-{purpose}"))
}

/// The subnetwork may be among the `pending` changes.
pub fn create(cloud: &Cloud, id: &str, cluster: &Value, pending: &[Change]) -> Vec<Change> {
    let [network, subnetwork] = networks_of(id, cluster);
    let new = pending.iter().find_map(|change| match change {
        Change::Put { id, body } if *id == subnetwork => Some(Cow::Borrowed(body)),
        _ => None,
    });
    let subnetwork = new.or_else(|| cloud.get(&subnetwork)).unwrap_or_default();
    let nodes = subnetwork.text("ipCidrRange");
    let (pods, tag) = (cluster.text("clusterIpv4Cidr"), marks::node_tag(cluster));
    let kubelet = json!([{ "IPProtocol": "tcp", "ports": ["10255"] }]);
    let protocols =
        ["ah", "esp", "icmp", "sctp", "tcp", "udp"].map(|name| json!({ "IPProtocol": name }));
    let rules = [
        Some(json!({ "allowed": protocols, "sourceRanges": [pods] })),
        Some(json!({ "denied": kubelet, "sourceRanges": ["0.0.0.0/0"] })),
        Some(json!({ "allowed": kubelet, "priority": 999, "sourceRanges": [pods], "sourceTags": [tag] })),
        cluster.given("privateClusterConfig.masterIpv4CidrBlock").map(|range| {
            json!({ "allowed": [{ "IPProtocol": "tcp", "ports": ["10250", "443"] }], "sourceRanges": [range] })
        }),
        Some(json!({
            "allowed": [
                { "IPProtocol": "icmp" },
                { "IPProtocol": "tcp", "ports": ["1-65535"] },
                { "IPProtocol": "udp", "ports": ["1-65535"] },
            ],
            "sourceRanges": [nodes],
        })),
    ];
    let put = |(id, rule): (String, Option<Value>)| {
        let mut rule = rule?;
        rule.fill_all(&json!({ "network": link(&network), "targetTags": [tag] }));
        firewall::fill_defaults(&mut rule);
        Some(Change::put(&id, made(&id, rule, cluster.text("createTime"))))
    };
    ids(id, cluster).into_iter().zip(rules).filter_map(put).collect()
}
