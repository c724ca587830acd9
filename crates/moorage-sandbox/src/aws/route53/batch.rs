//! Changing record sets: all of a batch, or none of it.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::Value;

use super::record::{self, LIST, key};
use super::zone::Zone;
use super::{INVALID, change, name};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::elbv2;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const MAX_CHANGES: usize = 1000;

pub fn apply(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut zone = Zone::find(cloud, call, "HostedZoneId")?;
    let changes = call.input.items("ChangeBatch.Changes");
    holds(
        changes.len() <= MAX_CHANGES,
        format!("Number of records limit of {MAX_CHANGES} exceeded."),
    )?;
    for change in changes {
        let record = record::canonical(change.at("ResourceRecordSet"));
        check_form(&record)?;
        let records = changed(cloud, &zone, change.text("Action"), record)?;
        zone.body.set_items(LIST, records);
    }
    cloud.edit(&zone.arn, |stored| stored.set(LIST, zone.body.at(LIST).clone()));
    Ok(change::submit(cloud, call, call.input.given("ChangeBatch.Comment")))
}

/// The zone's stored records after one change.
fn changed(cloud: &Cloud, zone: &Zone, action: &str, record: Value) -> Result<Vec<Value>> {
    let (current, wanted) = (record::all(zone), key(&record));
    let existing = current.iter().find(|other| key(other) == wanted);
    let mut stored = zone.body.items(LIST).to_vec();
    let position = stored.iter().position(|other| key(other) == wanted);
    let tried = format!(
        "Tried to {} resource record set [name='{}', type='{}'] but",
        action.to_lowercase(),
        record.text("Name"),
        record.text("Type")
    );
    if action == "DELETE" {
        let existing = existing.ok_or_else(|| refusal(format!("{tried} it was not found")))?;
        let message = format!("{tried} the values provided do not match the current values");
        holds(unordered(existing) == unordered(&record), message)?;
        holds(!record::is_required(zone, &record), format!("{tried} a zone must have it"))?;
        stored.retain(|other| key(other) != wanted);
        return Ok(stored);
    }
    holds(action == "UPSERT" || existing.is_none(), format!("{tried} it already exists"))?;
    check_place(zone, &current, &record)?;
    check_values(&record)?;
    check_alias(cloud, zone, &current, &record)?;
    match position {
        Some(index) => stored[index] = record,
        None => stored.push(record),
    }
    Ok(stored)
}

fn unordered(record: &Value) -> Value {
    let mut record = record.clone();
    record.items_mut("ResourceRecords").sort_by_key(Value::to_string);
    record
}

fn check_form(record: &Value) -> Result<()> {
    let has_values = !record.items("ResourceRecords").is_empty();
    let is_alias = record.has("AliasTarget");
    let message = "Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and \
                   ResourceRecords]]";
    require(is_alias != has_values && is_alias != record.has("TTL"), INVALID, message)?;
    let policies = ["Weight", "Region", "Failover", "MultiValueAnswer"];
    let policies = policies.iter().filter(|policy| record.has(policy)).count();
    let message = "Invalid request: SetIdentifier goes with exactly one routing policy";
    require(policies == usize::from(record.has("SetIdentifier")), INVALID, message)
}

fn check_place(zone: &Zone, current: &[Value], record: &Value) -> Result<()> {
    let (name, kind) = (record.text("Name"), record.text("Type"));
    holds(name::is_valid(name), format!("Invalid DNS name: {name}"))?;
    let message = format!("RRSet with DNS name {name} is not permitted in zone {}", zone.name());
    holds(name::is_within(name, zone.name()), message)?;
    let conflicts = |other: &Value| match other.text("Type") {
        same if same == kind => other.has("SetIdentifier") != record.has("SetIdentifier"),
        other => other == "CNAME" || kind == "CNAME",
    };
    let message = format!(
        "RRSet of type {kind} with DNS name {name} is not permitted as it conflicts with other \
         records with the same DNS name in zone {}",
        zone.name()
    );
    holds(!current.iter().any(|other| other.text("Name") == name && conflicts(other)), message)
}

fn check_values(record: &Value) -> Result<()> {
    let values = record.items("ResourceRecords");
    for (index, value) in values.iter().enumerate() {
        let text = value.text("Value");
        let is_valid = match record.text("Type") {
            "A" => text.parse::<Ipv4Addr>().is_ok(),
            "AAAA" => text.parse::<Ipv6Addr>().is_ok(),
            "TXT" | "SPF" => text.len() >= 2 && text.starts_with('"') && text.ends_with('"'),
            "CNAME" => index == 0,
            _ => !text.is_empty(),
        };
        holds(is_valid, format!("Invalid Resource Record: '{text}'"))?;
        holds(!values[..index].contains(value), format!("Duplicate Resource Record: '{text}'"))?;
    }
    Ok(())
}

/// Only a target in the same zone, or a load balancer, is known well enough to be checked.
fn check_alias(cloud: &Cloud, zone: &Zone, current: &[Value], record: &Value) -> Result<()> {
    let Some(target) = record.given("AliasTarget.DNSName") else { return Ok(()) };
    let target_zone = record.text("AliasTarget.HostedZoneId");
    let tried =
        format!("Tried to create an alias that targets {target} in zone {target_zone}, but");
    if target_zone == zone.id() {
        let is_target = |it: &Value| it.text("Name") == target && it["Type"] == record["Type"];
        return holds(current.iter().any(is_target), format!("{tried} that target was not found"));
    }
    let host = target.trim_start_matches("dualstack.").trim_end_matches('.');
    holds(
        elbv2::zone_of_host(cloud, host).is_none_or(|actual| actual == target_zone),
        format!("{tried} the alias target name does not lie within the target zone"),
    )
}

fn holds(condition: bool, otherwise: String) -> Result<()> {
    if condition { Ok(()) } else { Err(refusal(otherwise)) }
}

fn refusal(message: String) -> ApiError {
    ApiError::new("InvalidChangeBatch", format!("[{message}]"))
}
