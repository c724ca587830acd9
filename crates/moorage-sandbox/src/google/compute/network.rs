//! VPC networks.

use serde_json::{Value, json};

use super::collection::{Collection, Draft, InUse};
use super::{errors, link, subnetwork};
use crate::document::Document;
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::{geography, id, token};

pub const NETWORKS: Collection = Collection {
    fixed: &["autoCreateSubnetworks", "description", "networkProfile"],
    output: &["firewallPolicy", "gatewayIPv4", "peerings", "selfLinkWithId", "subnetworks"],
    in_use: InUse::InTheOperation,
    parts,
    ..Collection::plain("networks", admit)
};

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    if draft.before.is_none() && (body.has("IPv4Range") || !body.has("autoCreateSubnetworks")) {
        let why = "Creation of legacy mode networks is deprecated. Set autoCreateSubnetworks to true or false.";
        return Err(errors::invalid("autoCreateSubnetworks", &Value::Null, why));
    }
    if body.has("mtu") && !(1300..=8896).contains(&body.integer("mtu")) {
        return Err(errors::invalid(
            "mtu",
            body.at("mtu"),
            "The MTU must be between 1300 and 8896.",
        ));
    }
    if body.unset("routingConfig.deleteBgpAlwaysCompareMed") == Some(true.into()) {
        body.unset("routingConfig.bgpAlwaysCompareMed");
    }
    if let Some(profile) = body.given("networkProfile") {
        body.set("networkProfile", link(id::from_link(profile)));
    }
    if body.flag("enableUlaInternalIpv6") {
        let hex = token::random_hex();
        body.fill("internalIpv6Range", format!("fd20:{}:{}:0:0:0:0:0/48", &hex[..3], &hex[3..6]));
    } else {
        body.unset("enableUlaInternalIpv6");
    }
    fill_defaults(draft.id, body);

    if draft.before.is_none() && body.flag("autoCreateSubnetworks") {
        for region in geography::regions() {
            let id = auto_subnetwork_id(draft.id, region);
            draft.parts.push(Change::put(&id, subnetwork::automatic(&id, draft.id, body)));
        }
    }
    Ok(())
}

pub fn fill_defaults(id: &str, body: &mut Value) {
    body.fill_all(&json!({
        "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
        "routingConfig.routingMode": "REGIONAL",
        "routingConfig.bgpBestPathSelectionMode": "LEGACY",
        "selfLinkWithId": link(&format!("{}/{}", id::parent(id), body.text("id"))),
    }));
}

pub fn auto_subnetwork_id(network: &str, region: &str) -> String {
    format!("projects/{}/regions/{region}/subnetworks/{}", id::project(network), id::name(network))
}

fn parts(cloud: &Cloud, network: &str) -> Vec<String> {
    let subnetworks = subnetwork::all_in(cloud, network).into_iter();
    subnetworks
        .filter(|(id, body)| subnetwork::is_automatic(cloud, id, body))
        .map(|(id, _)| id)
        .collect()
}
