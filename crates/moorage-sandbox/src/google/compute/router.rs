//! Cloud Routers, and the NATs inside them.

use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::errors;
use super::write::valid_name;
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;

pub const ROUTERS: Collection = Collection {
    links: &[
        ("network", "networks"),
        ("nats.natIps", "addresses"),
        ("nats.drainNatIps", "addresses"),
        ("nats.subnetworks.name", "subnetworks"),
        ("nats.nat64Subnetworks.name", "subnetworks"),
        ("nats.rules.action.sourceNatActiveIps", "addresses"),
        ("nats.rules.action.sourceNatDrainIps", "addresses"),
        ("nats.rules.action.sourceNatActiveRanges", "subnetworks"),
        ("nats.rules.action.sourceNatDrainRanges", "subnetworks"),
    ],
    fixed: &["encryptedInterconnectRouter", "network"],
    ..Collection::plain("routers", admit)
};

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    if draft.before.is_none() && !body.has("network") && !body.has("nccGateway") {
        return Err(errors::required("network"));
    }
    body.fill("encryptedInterconnectRouter", false);
    if body.has("bgp.asn") {
        body.fill_all(&json!({ "bgp.advertiseMode": "DEFAULT", "bgp.keepaliveInterval": 20 }));
    }
    let mut names = Vec::new();
    for (index, nat) in body.items_mut("nats").iter_mut().enumerate() {
        let name = valid_name(nat, "name")?.to_owned();
        if names.contains(&name) {
            return Err(errors::invalid(
                &format!("nats[{index}].name"),
                nat.at("name"),
                "NAT names must be unique.",
            ));
        }
        names.push(name);
        nat.unset("initialNatIps");
        fill_nat_defaults(nat);
        if let Some((field, why)) = nat_fault(nat) {
            return Err(errors::invalid(&format!("nats[{index}].{field}"), nat.at(field), why));
        }
    }
    Ok(())
}

fn fill_nat_defaults(nat: &mut Value) {
    nat.fill_all(&json!({
        "enableEndpointIndependentMapping": false,
        "endpointTypes": ["ENDPOINT_TYPE_VM"],
        "type": "PUBLIC",
    }));
    if nat.text("type") == "PUBLIC" {
        nat.fill("autoNetworkTier", "PREMIUM");
    } else {
        nat.fill("enableDynamicPortAllocation", true);
    }
    let time_wait = nat.at("tcpTimeWaitTimeoutSec").as_i64().unwrap_or(120);
    nat.set("effectiveTcpTimeWaitTimeoutSec", time_wait);
}

/// The field that is wrong, and why.
fn nat_fault(nat: &Value) -> Option<(&'static str, &'static str)> {
    let listed = nat.text("sourceSubnetworkIpRangesToNat") == "LIST_OF_SUBNETWORKS";
    if !nat.has("sourceSubnetworkIpRangesToNat") && !nat.has("sourceSubnetworkIpRangesToNat64") {
        Some(("sourceSubnetworkIpRangesToNat", "The ranges to translate must be specified."))
    } else if nat.has("subnetworks") && !listed {
        Some(("subnetworks", "Subnetworks can only be listed with LIST_OF_SUBNETWORKS."))
    } else if nat.text("natIpAllocateOption") == "AUTO_ONLY" && nat.has("natIps") {
        Some(("natIps", "NAT IPs cannot be specified with AUTO_ONLY."))
    } else if nat.flag("enableDynamicPortAllocation")
        && nat.flag("enableEndpointIndependentMapping")
    {
        Some((
            "enableDynamicPortAllocation",
            "It cannot be enabled together with endpoint-independent mapping.",
        ))
    } else {
        None
    }
}
