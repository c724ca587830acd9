//! Changes: deletions and additions of record sets that take effect together, or not at all.

use std::collections::BTreeMap;

use http::StatusCode;
use serde_json::{Value, json};

use super::zone::{self, Zone};
use super::{already_exists, listing, not_found, record, refusal};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};
use crate::google::{id, token};

pub fn handle(cloud: &Cloud, call: &Call, zone: &Zone) -> Result<Outcome> {
    // By the zone's number too, so that a later zone of the same name starts afresh.
    let history = format!("{}/{}/changes", zone.id, zone.body.text("id"));
    let past = cloud.operations().filter(|(id, _)| id::parent(id) == history);
    let past: BTreeMap<_, _> = past.map(|(_, change)| (change.integer("id"), change)).collect();
    match call.verb() {
        "get" => {
            let name = id::name(&call.path);
            let found = cloud.operation(&format!("{history}/{name}")).cloned();
            found.map(Outcome::read).ok_or_else(|| not_found("parameters.changeId", name))
        }
        "list" => {
            let is_descending = call.parameter("sortOrder") == Some("descending");
            let key =
                |number| format!("{:020}", if is_descending { i64::MAX - number } else { number });
            let keyed = past.into_iter().map(|(number, change)| (key(number), change.clone()));
            listing(call, "changes", keyed.collect::<BTreeMap<_, _>>())
        }
        _ => create(call, zone, &history, past.keys().last().map_or(1, |last| last + 1)),
    }
}

fn create(call: &Call, zone: &Zone, history: &str, number: i64) -> Result<Outcome> {
    let admitted = |field: &str| {
        let sent = call.body.items(field).iter().enumerate();
        sent.map(|(index, it)| {
            record::admit(zone, it.clone(), &format!("entity.change.{field}[{index}]"))
        })
        .collect::<Result<Vec<_>>>()
    };
    let (deletions, additions) = (admitted("deletions")?, admitted("additions")?);
    if deletions.is_empty() && additions.is_empty() {
        let message = "The 'entity.change' parameter is required but was missing.";
        return Err(refusal("required", message.to_owned()));
    }
    let changes = apply(zone, &deletions, &additions)?;
    let mut shown = json!({ "id": number.to_string(), "kind": "dns#change", "startTime": token::time(call.now) });
    shown.set_items("additions", additions);
    shown.set_items("deletions", deletions);
    Ok(Outcome::start(zone::pending(call, zone, format!("{history}/{number}"), shown), changes))
}

/// A deletion must repeat the record set exactly, so that it cannot remove another's edit.
pub fn apply(zone: &Zone, deletions: &[Value], additions: &[Value]) -> Result<Vec<Change>> {
    let (mut records, mut changes) = (zone.records.clone(), Vec::new());
    let title = |record: &Value| format!("{} ({})", record.text("name"), record.text("type"));
    for (index, record) in deletions.iter().enumerate() {
        let (id, place) = (zone.id_of(record), format!("entity.change.deletions[{index}]"));
        let old = records.remove(&id).ok_or_else(|| not_found(&place, &title(record)))?;
        if content(&old) != content(record) {
            let message = format!("Precondition not met for '{place}'");
            return Err(ApiError::classic(
                StatusCode::PRECONDITION_FAILED,
                "conditionNotMet",
                message,
            ));
        }
        changes.push(Change::remove(&id));
    }
    for (index, record) in additions.iter().enumerate() {
        let (id, place) = (zone.id_of(record), format!("entity.change.additions[{index}]"));
        if records.contains_key(&id) {
            return Err(already_exists(&place, &title(record)));
        }
        let mut namesakes = records.values().filter(|other| other["name"] == record["name"]);
        if namesakes.any(|other| other["type"] == "CNAME" || record["type"] == "CNAME") {
            let message = format!(
                "The name '{}' may have a CNAME or other types, but not both.",
                record.text("name")
            );
            return Err(refusal("cnameResourceRecordSetConflict", message));
        }
        changes.push(Change::put(&id, record.clone()));
        records.insert(id, record.clone());
    }
    match zone.apex().iter().find(|record| !records.contains_key(&zone.id_of(record))) {
        Some(record) => Err(refusal(
            "invalidZoneApex",
            format!("A zone must contain exactly one {}.", title(record)),
        )),
        None => Ok(changes),
    }
}

fn content(record: &Value) -> (i64, Vec<&str>, &Value) {
    let mut data = record.texts("rrdatas");
    data.sort_unstable();
    (record.integer("ttl"), data, &record["routingPolicy"])
}
