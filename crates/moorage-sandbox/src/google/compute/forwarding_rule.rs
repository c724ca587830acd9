//! Forwarding rules, regional and global: the front of every load balancer.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint};
use super::write::label_fingerprint;
use super::{address, errors, link};
use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::id;

pub const FORWARDING_RULES: Collection = Collection {
    links: &[
        ("backendService", "backendServices"),
        ("network", "networks"),
        ("subnetwork", "subnetworks"),
        ("target", "targetPools|targetHttpProxies|targetHttpsProxies"),
    ],
    fixed: &[
        "IPAddress",
        "IPProtocol",
        "allPorts",
        "backendService",
        "description",
        "loadBalancingScheme",
        "network",
        "portRange",
        "ports",
        "subnetwork",
        "target",
    ],
    // Only `setLabels` sets labels.
    output: &["labels", "serviceName"],
    fingerprint: Fingerprint::Required,
    act,
    ..Collection::plain("forwardingRules", admit)
};

const MOST_PORTS: usize = 5;

fn act(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    match call.verb() {
        "setTarget" => draft.body.set("target", call.body["target"].clone()),
        _ => return Err(call.unhandled()),
    }
    Ok(())
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.set("labelFingerprint", label_fingerprint(body));
    if body.has("target") == body.has("backendService") {
        let why = "Exactly one of target and backendService must be specified.";
        return Err(errors::invalid("target", body.at("target"), why));
    }
    if draft.before.is_some() {
        return Ok(());
    }
    body.fill_all(&json!({
        "IPProtocol": "TCP",
        "description": "",
        "loadBalancingScheme": "EXTERNAL",
        "networkTier": "PREMIUM",
    }));
    if body.text("loadBalancingScheme").starts_with("INTERNAL") {
        let network = body.given("network").map_or("default", id::name);
        body.fill("subnetwork", link(&format!("{}/subnetworks/{network}", id::scope(draft.id))));
        let subnetwork = id::from_link(body.text("subnetwork"));
        let subnetwork = cloud.get(subnetwork).ok_or_else(|| errors::required("subnetwork"))?;
        body.fill("network", subnetwork.at("network").clone());
    }
    if let Some((field, why)) = fault(cloud, body) {
        return Err(errors::invalid(field, body.at(field), why));
    }
    let is_open = !body.has("ports") && !body.flag("allPorts");
    if let [range] = &ports(body)[..]
        && is_open
    {
        body.set("portRange", format!("{}-{}", range.start(), range.end()));
    }
    let address = take_address(cloud, draft.id, body)?;
    body.set("IPAddress", address.to_string());
    Ok(())
}

/// The field that is wrong, and why.
fn fault(cloud: &Cloud, body: &Value) -> Option<(&'static str, &'static str)> {
    let service = cloud.get(id::from_link(body.text("backendService"))).unwrap_or_default();
    let scheme = body.text("loadBalancingScheme");
    let forms = [body.has("ports"), body.has("portRange"), body.flag("allPorts")];
    let listed = body.items("ports").len();
    if service.given("loadBalancingScheme").is_some_and(|theirs| theirs != scheme) {
        Some(("backendService", "Its load balancing scheme must be that of the forwarding rule."))
    } else if forms.iter().filter(|&&given| given).count() > 1 {
        Some(("ports", "Only one of ports, portRange and allPorts can be specified."))
    } else if scheme == "INTERNAL" && !body.has("ports") && !body.flag("allPorts") {
        Some(("ports", "An INTERNAL forwarding rule takes ports or allPorts, and no portRange."))
    } else if body.has("target") && (body.has("ports") || body.flag("allPorts")) {
        Some(("ports", "A forwarding rule with a target takes a portRange."))
    } else if listed > MOST_PORTS || ports(body).len() < listed.max(1) {
        Some((
            if listed > 0 { "ports" } else { "portRange" },
            "Must be up to five ports, or one range.",
        ))
    } else if scheme == "EXTERNAL" && body.has("network") {
        Some(("network", "An EXTERNAL forwarding rule takes no network."))
    } else {
        None
    }
}

/// The well-formed ranges of ports that a rule forwards.
fn ports(body: &Value) -> Vec<RangeInclusive<u16>> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
    };
    match body.has("ports") {
        true => body.texts("ports").into_iter().filter_map(range).collect(),
        false => Vec::from_iter(range(body.given("portRange").unwrap_or("1-65535"))),
    }
}

fn take_address(cloud: &Cloud, id: &str, body: &Value) -> Result<IpAddr> {
    let invalid = |why| errors::invalid("IPAddress", &body["IPAddress"], why);
    let subnetwork = body.given("subnetwork").map(id::from_link);
    let Some(wanted) = body.given("IPAddress") else {
        return address::free(cloud, subnetwork)
            .ok_or_else(|| invalid("The IP space is exhausted."));
    };
    let wanted = address::literal(cloud, id, wanted)?;
    let reserved = address::reservation(cloud, id, subnetwork, wanted);
    match subnetwork {
        Some(subnetwork) if !address::fits(cloud, subnetwork, wanted) => {
            return Err(invalid(
                "Requested internal IP address is outside the subnetwork's range.",
            ));
        }
        None if reserved.is_none() => {
            return Err(invalid("The specified external IP address was not found in this scope."));
        }
        _ => {}
    }
    let is_shared = subnetwork.is_none()
        || reserved.is_some_and(|it| it["purpose"] == "SHARED_LOADBALANCER_VIP");
    let collides = |other: &Value| {
        let meet = |a: &RangeInclusive<u16>, b: &RangeInclusive<u16>| {
            a.start() <= b.end() && b.start() <= a.end()
        };
        other["IPProtocol"] == body["IPProtocol"]
            && ports(other).iter().any(|theirs| ports(body).iter().any(|ours| meet(ours, theirs)))
    };
    let mut others = address::occupants(cloud, subnetwork, wanted);
    if others
        .any(|(other, body)| !is_shared || id::collection(other) == "instances" || collides(body))
    {
        return Err(invalid("Specified IP address is in-use and would result in a conflict."));
    }
    Ok(wanted)
}
