//! The routes to each node's pods, in a cluster that does not use alias ranges.

use serde_json::{Value, json};

use super::{Part, Site};
use crate::document::Document;
use crate::google::compute::link;
use crate::google::container::marks;

pub const OWNER: &str = "routes";

pub fn parts(site: &Site, nodes: &[Value]) -> Vec<Part> {
    let route = |node: &Value| {
        let machine = site.machines.iter().find(|it| it.name() == node.text("metadata.name"))?;
        let name = format!("{:.26}-{}", marks::prefix(&site.cluster), node.text("metadata.uid"));
        let body = json!({
            "description": "k8s-node-route",
            "destRange": node.given("spec.podCIDR")?,
            "network": link(&site.network),
            "nextHopInstance": link(&machine.id),
            "priority": 1000,
        });
        Some(Part::new(site.global("routes", &name), body))
    };
    let uses_routes = !site.cluster.flag("ipAllocationPolicy.useIpAliases");
    nodes.iter().filter(|_| uses_routes).filter_map(route).collect()
}
