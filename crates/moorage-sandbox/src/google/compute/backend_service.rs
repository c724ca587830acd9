//! Backend services, regional and global.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint};
use super::errors;
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{geography, id};

pub const BACKEND_SERVICES: Collection = Collection {
    links: &[
        ("backends.group", "instanceGroups|networkEndpointGroups"),
        ("healthChecks", "healthChecks|httpHealthChecks|httpsHealthChecks"),
        ("network", "networks"),
    ],
    fixed: &["loadBalancingScheme", "network"],
    output: &["usedBy"],
    fingerprint: Fingerprint::Required,
    ..Collection::plain("backendServices", admit)
};

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let (id, body) = (draft.id, &mut draft.body);
    body.fill_all(&json!({
        "affinityCookieTtlSec": 0,
        "connectionDraining.drainingTimeoutSec": 0,
        "description": "",
        "loadBalancingScheme": "EXTERNAL",
        "sessionAffinity": "NONE",
        "timeoutSec": 30,
    }));
    let is_regional = id::segment(id, 2) == "regions";
    let is_passthrough =
        is_regional && matches!(body.text("loadBalancingScheme"), "INTERNAL" | "EXTERNAL");
    body.fill("protocol", if is_passthrough { "TCP" } else { "HTTP" });
    for backend in body.items_mut("backends") {
        backend.fill("balancingMode", if is_passthrough { "CONNECTION" } else { "UTILIZATION" });
    }
    let fault = fault(id, body).or_else(|| passthrough_fault(body).filter(|_| is_passthrough));
    fault.map_or(Ok(()), |(field, why)| Err(errors::invalid(field, body.at(field), why)))
}

/// The field that is wrong, and why.
fn fault(id: &str, body: &Value) -> Option<(&'static str, &'static str)> {
    let backends = body.items("backends");
    let groups: HashSet<_> =
        backends.iter().filter_map(|backend| backend.given("group")).map(id::from_link).collect();
    let is_regional = id::segment(id, 2) == "regions";
    let is_elsewhere = |group: &&str| geography::region_of(id::place(group)) != id::place(id);
    let has_machines = groups.iter().any(|group| id::collection(group) == "instanceGroups");
    if groups.len() < backends.len() {
        Some(("backends", "Each backend must name a group of its own."))
    } else if is_regional && groups.iter().any(is_elsewhere) {
        Some(("backends", "A group must be in the region of the backend service."))
    } else if !is_regional && body["loadBalancingScheme"] == "INTERNAL" {
        Some(("loadBalancingScheme", "An INTERNAL backend service must be regional."))
    } else if body.items("healthChecks").len() > 1 {
        Some(("healthChecks", "At most one health check can be specified."))
    } else if has_machines && !body.has("healthChecks") {
        Some(("healthChecks", "At least one health check needs to be specified."))
    } else {
        None
    }
}

fn passthrough_fault(body: &Value) -> Option<(&'static str, &'static str)> {
    let is_global = |check: &str| id::segment(id::from_link(check), 2) == "global";
    if !matches!(body.text("protocol"), "TCP" | "UDP" | "UNSPECIFIED") {
        Some(("protocol", "A passthrough load balancer takes TCP, UDP or UNSPECIFIED."))
    } else if body.items("backends").iter().any(|backend| backend["balancingMode"] != "CONNECTION")
    {
        Some(("backends", "Balancing mode must be CONNECTION for a passthrough load balancer."))
    } else if body["loadBalancingScheme"] == "EXTERNAL"
        && body.texts("healthChecks").into_iter().any(is_global)
    {
        Some((
            "healthChecks",
            "An external passthrough load balancer needs a regional health check.",
        ))
    } else {
        None
    }
}
