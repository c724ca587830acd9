//! The methods that list a group's members.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::member::Seat;
use super::roster::Member;
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::Cloud;
use crate::google::compute::filter::Filter;
use crate::google::compute::read::{MAX_RESULTS, identified};
use crate::google::compute::{errors, link};
use crate::google::error::Result;
use crate::google::page::{self, Page};
use crate::google::{id, token};

pub const READS: [&str; 4] =
    ["listErrors", "listInstances", "listManagedInstances", "listPerInstanceConfigs"];

pub fn read(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let id = id::parent(&call.path);
    let group = cloud.get(id).ok_or_else(|| errors::not_found(id))?;
    let manager = format!("{}/instanceGroupManagers/{}", id::scope(id), id::name(id));
    let filter = Filter::parse(call.parameter("filter").unwrap_or_default())?;
    let entry = |(id, member): (String, Member)| {
        let instance = cloud.get(&id).map(|body| identified(&id, body.into_owned()));
        let seat = Seat { id: &id, policy: group.at("statefulPolicy.preservedState") };
        match call.verb() {
            "listErrors" => error(&id, &member),
            "listInstances" => instance
                .filter(|it| call.body["instanceState"] != "RUNNING" || it["status"] == "RUNNING")
                .map(|it| present(json!({ "instance": link(&id), "namedPorts": group["namedPorts"], "status": it["status"] }))),
            "listPerInstanceConfigs" => config(&id, &member),
            _ => Some(managed(cloud, &seat, &member, &instance.unwrap_or_default())),
        }
        .filter(|entry| filter.admits(entry))
    };
    let is_managed = call.verb() == "listManagedInstances";
    let size = match is_managed && group["listManagedInstancesResults"] != "PAGINATED" {
        true => usize::MAX,
        false => page::size(call, "maxResults", MAX_RESULTS, MAX_RESULTS)?,
    };
    let keyed = roll(cloud, &manager).into_iter().map(|(id, member)| (id.clone(), (id, member)));
    let page = Page::sifted(call, size, keyed, entry)?;
    Ok(Outcome::read(page.into_body(if is_managed { "managedInstances" } else { "items" })))
}

/// The ids of a manager's instances that exist.
pub fn members(cloud: &Cloud, manager: &str) -> impl Iterator<Item = String> {
    roll(cloud, manager)
        .into_iter()
        .filter(|(_, member)| member.failure.is_none())
        .map(|(id, _)| id)
}

/// A node pool's manager has no roster. Its instances name it.
fn roll(cloud: &Cloud, manager: &str) -> BTreeMap<String, Member> {
    if let Some(roster) = cloud.rosters.get(manager) {
        return roster.members.clone();
    }
    let template = cloud.get(manager).unwrap_or_default()["instanceTemplate"].clone();
    let member = Member { version: json!({ "instanceTemplate": template }), ..Member::default() };
    let names_it = |item: &Value| item["key"] == "created-by" && item["value"] == manager;
    (cloud.list(id::scope(manager), "instances").into_iter())
        .filter(|(_, instance)| instance.items("metadata.items").iter().any(names_it))
        .map(|(id, _)| (id, member.clone()))
        .collect()
}

fn managed(cloud: &Cloud, seat: &Seat, member: &Member, instance: &Value) -> Value {
    present(json!({
        "currentAction": if instance.is_null() { "CREATING" } else { "NONE" },
        "id": instance["id"],
        "instance": link(seat.id),
        "instanceStatus": instance["status"],
        "lastAttempt.errors.errors": member.failure.as_ref().map(|failure| [failure]),
        "name": id::name(seat.id),
        "preservedStateFromConfig": member.applied,
        "preservedStateFromPolicy": seat.kept_by_policy(cloud),
        "targetStatus": "RUNNING",
        "version": member.version,
    }))
}

fn config(id: &str, member: &Member) -> Option<Value> {
    let state = member.config.as_ref().or(member.applied.as_ref())?;
    let status = match &member.config {
        None => "UNAPPLIED_DELETION",
        _ if member.config == member.applied => "EFFECTIVE",
        _ if member.failure.is_some() => "APPLYING",
        _ => "UNAPPLIED",
    };
    let fingerprint = config_fingerprint(state);
    Some(
        json!({ "fingerprint": fingerprint, "name": id::name(id), "preservedState": state, "status": status }),
    )
}

pub(super) fn config_fingerprint(state: &Value) -> String {
    token::fingerprint(state)
}

fn error(id: &str, member: &Member) -> Option<Value> {
    let details = json!({ "action": "CREATING", "instance": link(id), "version": member.version });
    Some(json!({ "error": member.failure.as_ref()?, "instanceActionDetails": details }))
}

/// An object of those paths that have a value.
fn present(paths: Value) -> Value {
    let mut body = json!({});
    body.fill_all(&paths);
    body
}
