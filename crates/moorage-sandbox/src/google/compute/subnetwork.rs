//! Subnetworks.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint};
use super::write::{refresh_fingerprint, valid_name};
use super::{default_network, errors, link, read};
use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{container, geography, id, ranges, token};

pub(super) const SUBNETWORKS: Collection = Collection {
    links: &[("network", "networks")],
    fixed: &["description", "ipCidrRange", "network"],
    output: &["gatewayAddress", "ipv6CidrRange", "state", "utilizationDetails"],
    fingerprint: Fingerprint::Required,
    act,
    check_deletable,
    ..Collection::plain("subnetworks", admit)
};

const SECONDARY: &str = "secondaryIpRanges";

fn act(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    match call.verb() {
        "expandIpCidrRange" => expand(&mut draft.body, call.body.at("ipCidrRange"))?,
        "setPrivateIpGoogleAccess" => {
            draft.body.set("privateIpGoogleAccess", call.body.flag("privateIpGoogleAccess"));
        }
        _ => return Err(call.unhandled()),
    }
    Ok(())
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    if draft.before.is_none() && !draft.body.has("network") {
        return Err(errors::required("network"));
    }
    check_ranges(cloud, draft)?;
    if let Some(before) = draft.before {
        check_range_changes(cloud, draft, before)?;
    }
    let body = &mut draft.body;
    if body.has("logConfig") {
        body.set("enableFlowLogs", body.flag("logConfig.enable"));
    }
    if body.flag("logConfig.enable") {
        body.fill_all(&json!({
            "logConfig.aggregationInterval": "INTERVAL_5_SEC",
            "logConfig.flowSampling": 0.5,
            "logConfig.metadata": "EXCLUDE_ALL_METADATA",
        }));
    }
    fill_defaults(body);
    Ok(())
}

fn fill_defaults(body: &mut Value) {
    body.fill_all(&json!({
        "allowSubnetCidrRoutesOverlap": false,
        "privateIpGoogleAccess": false,
        "privateIpv6GoogleAccess": "DISABLE_GOOGLE_ACCESS",
        "purpose": "PRIVATE",
    }));
    if body.text("purpose") == "PRIVATE" {
        body.fill("stackType", "IPV4_ONLY");
    }
    let gateway = ranges::parse(body.text("ipCidrRange")).and_then(|range| range.hosts().next());
    body.fill("gatewayAddress", gateway.map(|address| address.to_string()));
}

fn check_ranges(cloud: &Cloud, draft: &Draft) -> Result<()> {
    let network = id::from_link(draft.body.text("network"));
    let mut taken: Vec<(Ipv4Net, &str)> = Vec::new();
    let neighbours = all_in(cloud, network);
    for (id, body) in neighbours.iter().filter(|(id, _)| *id != draft.id) {
        taken.extend(ranges::of_subnetwork(body).map(|range| (range, id.as_str())));
    }

    let secondary = draft.body.items(SECONDARY).iter().enumerate();
    let secondary =
        secondary.map(|(index, holder)| (format!("{SECONDARY}[{index}].ipCidrRange"), holder));
    for (field, holder) in [("ipCidrRange".to_owned(), &draft.body)].into_iter().chain(secondary) {
        let invalid = |why: &str| errors::invalid(&field, holder.at("ipCidrRange"), why);
        let range = ranges::parse(holder.text("ipCidrRange"))
            .ok_or_else(|| invalid("Must be a CIDR address range."))?;
        if !(4..=29).contains(&range.prefix_len()) {
            return Err(invalid("The prefix length must be between 4 and 29."));
        }
        if let Some((_, other)) = taken.iter().find(|(other, _)| ranges::overlap(*other, range)) {
            let (name, region) = (id::name(other), id::place(other));
            return Err(invalid(&format!(
                "Invalid IPCidrRange: {range} conflicts with existing subnetwork '{name}' in region '{region}'."
            )));
        }
        taken.push((range, draft.id));
    }

    let mut names = Vec::new();
    for range in draft.body.items(SECONDARY) {
        let name = valid_name(range, "rangeName")?;
        if names.contains(&name) {
            return Err(errors::invalid(
                SECONDARY,
                &name.into(),
                "Secondary range names must be unique.",
            ));
        }
        names.push(name);
    }
    Ok(())
}

fn check_range_changes(cloud: &Cloud, draft: &Draft, before: &Value) -> Result<()> {
    let invalid = |name: &str, why| errors::invalid(SECONDARY, &name.into(), why);
    let adds = draft
        .body
        .items(SECONDARY)
        .iter()
        .any(|new| secondary_range(before, new.text("rangeName")).is_none());
    for old in before.items(SECONDARY) {
        let name = old.text("rangeName");
        match secondary_range(&draft.body, name) {
            Some(range) if range == old.text("ipCidrRange") => {}
            Some(_) => return Err(invalid(name, "Existing secondary range cannot be modified.")),
            None if adds => {
                return Err(invalid(
                    name,
                    "Cannot add and remove secondary IP ranges in the same request.",
                ));
            }
            None => {
                if let Some(cluster) = container::user_of_range(cloud, draft.id, name) {
                    return Err(errors::in_use(draft.id, cluster));
                }
            }
        }
    }
    Ok(())
}

fn expand(body: &mut Value, wanted: &Value) -> Result<()> {
    let (old, new) =
        (ranges::parse(body.text("ipCidrRange")), wanted.as_str().and_then(ranges::parse));
    if !old.zip(new).is_some_and(|(old, new)| new != old && new.contains(&old)) {
        return Err(errors::invalid(
            "ipCidrRange",
            wanted,
            "The new range must be a strict superset of the current one.",
        ));
    }
    body.set("ipCidrRange", wanted.clone());
    Ok(())
}

fn check_deletable(cloud: &Cloud, id: &str, body: &Value) -> Result<()> {
    if is_automatic(cloud, id, body) {
        let why = "Cannot delete auto subnetwork from an auto subnet mode network.";
        return Err(errors::invalid_parameter("subnetwork", id, why));
    }
    Ok(())
}

pub(super) fn is_automatic(cloud: &Cloud, id: &str, body: &Value) -> bool {
    let network = id::from_link(body.text("network"));
    id::name(id) == id::name(network)
        && cloud.get(network).is_some_and(|body| body.flag("autoCreateSubnetworks"))
}

/// The subnetwork that an auto-mode network has in one region.
pub(super) fn automatic(id: &str, network: &str, network_body: &Value) -> Value {
    let range = geography::auto_mode_range(id::place(id)).unwrap_or_default();
    made_by_google(id, network, &range, network_body.text("creationTimestamp"))
}

pub fn made_by_google(id: &str, network: &str, range: &str, created: &str) -> Value {
    let body = json!({
        "id": token::numeric_id(&format!("{id} {created}")),
        "creationTimestamp": created,
        "network": link(network),
        "ipCidrRange": range,
    });
    let mut body = read::identified(id, body);
    fill_defaults(&mut body);
    refresh_fingerprint(&mut body);
    body
}

/// A network's subnetworks, by id.
pub fn all_in<'a>(cloud: &'a Cloud, network: &str) -> BTreeMap<String, Cow<'a, Value>> {
    let list = if default_network::is_named(network) { Cloud::list } else { Cloud::list_stored };
    let mut subnetworks =
        list(cloud, &format!("projects/{}/regions", id::project(network)), SUBNETWORKS.name);
    subnetworks.retain(|_, body| id::from_link(body.text("network")) == network);
    subnetworks
}

/// The addresses of the secondary range called `name`.
pub fn secondary_range<'a>(body: &'a Value, name: &str) -> Option<&'a str> {
    body.items(SECONDARY)
        .iter()
        .find(|range| range.text("rangeName") == name)
        .map(|range| range.text("ipCidrRange"))
}

pub fn add_range(body: &mut Value, range: Value) {
    set_ranges(body, [body.items(SECONDARY), &[range]].concat());
}

pub fn remove_range(body: &mut Value, range: &Value) {
    let kept =
        body.items(SECONDARY).iter().filter(|other| other["rangeName"] != range["rangeName"]);
    set_ranges(body, kept.cloned().collect());
}

fn set_ranges(body: &mut Value, ranges: Vec<Value>) {
    body.set_items(SECONDARY, ranges);
    // A planted subnetwork without one must end up as it was.
    if body.has("fingerprint") {
        refresh_fingerprint(body);
    }
}
