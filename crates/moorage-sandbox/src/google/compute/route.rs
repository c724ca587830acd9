//! Routes: those that clients make, and those that come and go with a network's ranges.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::{errors, link};
use crate::document::{Document, entries};
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{id, ranges, token};

pub(super) const ROUTES: Collection = Collection {
    links: &[("network", "networks")],
    output: &["nextHopNetwork", "nextHopPeering", "routeStatus", "routeType", "warnings"],
    check_deletable,
    ..Collection::plain("routes", admit)
};

pub const GENERATED_PREFIX: &str = "default-route-";

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.fill_all(&json!({
        "description": "",
        "network": link(&format!("{}/networks/default", id::scope(draft.id))),
        "priority": 1000,
    }));
    if body.text("destRange").parse::<IpNet>().is_err() {
        return Err(errors::invalid("destRange", body.at("destRange"), "Must be a CIDR range."));
    }
    if entries(body).filter(|(field, _)| field.starts_with("nextHop")).count() != 1 {
        return Err(errors::invalid("nextHop", &Value::Null, "Exactly one next hop must be set."));
    }
    Ok(())
}

fn check_deletable(_: &Cloud, id: &str, body: &Value) -> Result<()> {
    if body.has("nextHopNetwork") {
        return Err(errors::invalid_parameter("route", id, "The local route cannot be deleted."));
    }
    Ok(())
}

/// One route to the internet for each of a project's networks, and one for each range of a
/// subnetwork. They hold nothing.
pub fn generated(cloud: &Cloud, project: &str) -> Vec<(String, Value)> {
    let global = format!("projects/{project}/global");
    let named = |origin: &str, body: &Value, route: Value| {
        let seed = format!("{origin} {} {}", body["id"], route["destRange"]);
        (format!("{global}/routes/{GENERATED_PREFIX}{}", &token::hex(&seed)[..16]), route)
    };
    let mut routes = Vec::new();
    for (id, network) in cloud.list_stored(&global, "networks") {
        let route = json!({
            "description": "Default route to the Internet.",
            "destRange": "0.0.0.0/0",
            "network": link(&id),
            "nextHopGateway": link(&format!("{global}/gateways/default-internet-gateway")),
            "priority": 1000,
        });
        routes.push(named(&id, &network, route));
    }
    for (id, subnetwork) in cloud.list_stored(&format!("projects/{project}/regions"), "subnetworks")
    {
        for range in ranges::of_subnetwork(&subnetwork).filter(|_| subnetwork.has("network")) {
            let route = json!({
                "description": format!("Default local route to the subnetwork {range}."),
                "destRange": range.to_string(),
                "network": subnetwork["network"],
                "nextHopNetwork": subnetwork["network"],
                "priority": 0,
            });
            routes.push(named(&id, &subnetwork, route));
        }
    }
    routes
}
