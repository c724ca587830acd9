//! VPC firewall rules.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::{errors, link};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::id;

pub(super) const FIREWALLS: Collection = Collection {
    links: &[("network", "networks")],
    fixed: &["direction", "network"],
    ..Collection::plain("firewalls", admit)
};

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    draft.body.fill("network", link(&format!("{}/networks/default", id::scope(draft.id))));
    fill_defaults(&mut draft.body);
    check(&draft.body)
}

pub fn fill_defaults(body: &mut Value) {
    body.fill_all(&json!({
        "description": "",
        "direction": "INGRESS",
        "disabled": false,
        "logConfig.enable": false,
        "priority": 1000,
    }));
    if body.flag("logConfig.enable") {
        body.fill("logConfig.metadata", "INCLUDE_ALL_METADATA");
    }
    if body.text("direction") == "EGRESS" {
        body.fill("destinationRanges", json!(["0.0.0.0/0"]));
    } else if !body.has("sourceTags") && !body.has("sourceServiceAccounts") {
        body.fill("sourceRanges", json!(["0.0.0.0/0"]));
    }
}

fn check(body: &Value) -> Result<()> {
    let invalid = |field, why| Err(errors::invalid(field, body.at(field), why));
    if body.has("allowed") == body.has("denied") {
        return invalid("allowed", "Exactly one of allowed and denied must be specified.");
    }
    if !(0..=65535).contains(&body.integer("priority")) {
        return invalid("priority", "Must be between 0 and 65535.");
    }
    if (body.has("sourceTags") || body.has("targetTags"))
        && (body.has("sourceServiceAccounts") || body.has("targetServiceAccounts"))
    {
        return invalid(
            "targetServiceAccounts",
            "Service accounts and tags cannot be used in the same rule.",
        );
    }
    for field in ["sourceRanges", "destinationRanges"] {
        if body
            .texts(field)
            .iter()
            .any(|range| range.parse::<IpNet>().is_err() && range.parse::<IpAddr>().is_err())
        {
            return invalid(field, "Must be a CIDR address range.");
        }
    }
    for field in ["allowed", "denied"] {
        for rule in body.items(field) {
            let protocol = rule
                .given("IPProtocol")
                .ok_or_else(|| errors::required(&format!("{field}.IPProtocol")))?;
            if rule.has("ports")
                && !matches!(&*protocol.to_lowercase(), "tcp" | "udp" | "sctp" | "6" | "17" | "132")
            {
                return invalid(
                    field,
                    "Ports may only be specified on rules whose protocol is one of [TCP, UDP, SCTP].",
                );
            }
            if rule
                .texts("ports")
                .iter()
                .any(|ports| ports.splitn(2, '-').any(|port| port.parse::<u16>().is_err()))
            {
                return invalid(field, "A port must be a number up to 65535, or a range of them.");
            }
        }
    }
    Ok(())
}
