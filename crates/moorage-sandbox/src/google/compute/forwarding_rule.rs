//! Forwarding rules, regional and global: the front of every load balancer.

use std::net::IpAddr;

use serde_json::json;

use super::collection::{Collection, Draft};
use super::write::label_fingerprint;
use super::{address, errors, link, links};
use crate::document::Document;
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
    output: &["serviceName"],
    fingerprinted: true,
    ..Collection::plain("forwardingRules", admit)
};

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    if body.has("target") == body.has("backendService") {
        let why = "Exactly one of target and backendService must be specified.";
        return Err(errors::invalid("target", body.at("target"), why));
    }
    body.fill_all(&json!({
        "IPProtocol": "TCP",
        "description": "",
        "labelFingerprint": label_fingerprint(body),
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
    let address = match body.given("IPAddress") {
        Some(literal) if literal.parse::<IpAddr>().is_ok() => literal.to_owned(),
        Some(reference) => {
            let id = links::qualify(reference, id::project(draft.id));
            let reserved = cloud.get(&id).filter(|_| id::collection(&id) == "addresses");
            reserved.ok_or_else(|| errors::not_found(&id))?.text("address").to_owned()
        }
        None => address::free(cloud, body.given("subnetwork").map(id::from_link))
            .ok_or_else(|| errors::invalid("IPAddress", &"".into(), "The IP space is exhausted."))?
            .to_string(),
    };
    body.set("IPAddress", address);
    Ok(())
}
