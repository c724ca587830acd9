//! The network endpoint groups of a Service's port, one in each zone.

use serde_json::{Value, json};

use super::{Part, Site, annotation, key, names};
use crate::document::{Document, entries};
use crate::google::id;

pub const KIND: &str = "endpoints";

pub fn owner(service: &Value) -> String {
    format!("{KIND}/{}", key(service))
}

fn wishes(service: &Value) -> Option<Value> {
    serde_json::from_str(annotation(service, "cloud.google.com/neg")).ok()
}

/// Whether an Ingress reaches the Service's pods directly, and not through a port on the nodes.
pub(super) fn serves_ingress(site: &Site, service: &Value) -> bool {
    let by_default = site.cluster.flag("ipAllocationPolicy.useIpAliases")
        && !site.cluster.flag("networkPolicy.enabled")
        && id::project(&site.network) == site.project();
    wishes(service).map_or(by_default, |wishes| wishes.flag("ingress"))
}

/// The ports that have groups whether or not an Ingress uses them.
pub fn exposed_ports(service: &Value) -> Vec<i64> {
    let wishes = wishes(service).unwrap_or_default();
    let exists = |port: &i64| service.items("spec.ports").iter().any(|it| it["port"] == *port);
    entries(&wishes["exposed_ports"])
        .filter_map(|(port, _)| port.parse().ok())
        .filter(exists)
        .collect()
}

pub fn name(site: &Site, service: &Value, port: i64) -> String {
    let wishes = wishes(service).unwrap_or_default();
    let chosen = wishes["exposed_ports"][port.to_string()].given("name");
    let chosen = chosen.filter(|name| id::is_label(name, 63));
    chosen.map_or_else(|| names::endpoint_group(site, service, port), str::to_owned)
}

pub fn parts(site: &Site, service: &Value, port: i64) -> Vec<Part> {
    let description = names::endpoint_group_description(site, service, port);
    site.in_each_zone("networkEndpointGroups", &name(site, service, port), |_| {
        json!({ "description": description, "networkEndpointType": "GCE_VM_IP_PORT", "size": 0 })
    })
}
