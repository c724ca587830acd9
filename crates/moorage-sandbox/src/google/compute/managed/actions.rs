//! A manager's own methods that write.

use serde_json::{Value, json};

use super::listing::config_fingerprint;
use super::roster::{Member, Order, Roster};
use crate::document::{Document, entries, merge_patch};
use crate::google::call::Call;
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::collection::Draft;
use crate::google::compute::write::valid_name;
use crate::google::compute::{errors, link, links};
use crate::google::error::Result;
use crate::google::id;

pub fn act(cloud: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    let (body, request) = (&mut draft.body, &call.body);
    match call.verb() {
        "resize" => body.set("targetSize", call.integer_parameter("size")),
        "setTargetPools" => body.set("targetPools", request["targetPools"].clone()),
        "setInstanceTemplate" => {
            body.unset("versions");
            body.set("instanceTemplate", request["instanceTemplate"].clone());
        }
        _ => {
            let roster = cloud.rosters.get(draft.id).cloned().unwrap_or_default();
            let mut action = Action { cloud, call, id: draft.id, roster };
            let growth = action.take(body)?;
            body.set("targetSize", body.integer("targetSize").saturating_add(growth));
            draft.parts.push(Change::Enrol { id: draft.id.to_owned(), roster: action.roster });
        }
    }
    Ok(())
}

/// A call on some of a manager's members.
struct Action<'a> {
    cloud: &'a Cloud,
    call: &'a Call,
    id: &'a str,
    roster: Roster,
}

impl Action<'_> {
    /// Returns by how much the group's size changes.
    fn take(&mut self, manager: &Value) -> Result<i64> {
        match self.call.verb() {
            "createInstances" => self.create(),
            "abandonInstances" => self.order(Order::Abandon).map(|count| -count),
            "deleteInstances" => self.order(Order::Delete).map(|count| -count),
            "recreateInstances" => self.order(Order::Recreate).and(Ok(0)),
            "applyUpdatesToInstances" => self.apply_updates(manager).and(Ok(0)),
            "updatePerInstanceConfigs" | "patchPerInstanceConfigs" => self.configure().and(Ok(0)),
            "deletePerInstanceConfigs" => {
                for name in self.call.body.texts("names") {
                    self.member(name)?.config = None;
                }
                Ok(0)
            }
            _ => Err(self.call.unhandled()),
        }
    }

    fn instance(&self, name: &str) -> String {
        format!("{}/instances/{name}", id::scope(self.id))
    }

    fn member(&mut self, name: &str) -> Result<&mut Member> {
        let (id, group) = (self.instance(name), id::name(self.id));
        self.roster.members.get_mut(&id).ok_or_else(|| {
            let why = format!("The instance is not a member of '{group}'.");
            errors::invalid("instances", &id.as_str().into(), &why)
        })
    }

    /// The names of the members that the request lists by URL.
    fn listed(&self) -> Result<Vec<String>> {
        let request = &self.call.body;
        let mut names = Vec::new();
        for reference in request.texts("instances") {
            let id = links::qualify(reference, id::project(self.id));
            if id != self.instance(id::name(&id)) {
                return Err(errors::invalid(
                    "instances",
                    &reference.into(),
                    "The URL is malformed.",
                ));
            }
            let is_skipped = request.flag("skipInstancesOnValidationError")
                && !self.roster.members.contains_key(&id);
            names.extend((!is_skipped).then(|| id::name(&id).to_owned()));
        }
        if request.items("instances").is_empty() {
            return Err(errors::required("instances"));
        }
        Ok(names)
    }

    /// Returns how many members got the order.
    fn order(&mut self, order: Order) -> Result<i64> {
        let mut count = 0;
        for name in self.listed()? {
            count += i64::from(self.member(&name)?.order.replace(order).is_none());
        }
        Ok(count)
    }

    fn create(&mut self) -> Result<i64> {
        let mut count = 0;
        for config in self.call.body.items("instances") {
            let id = self.instance(valid_name(config, "name")?);
            if self.roster.members.contains_key(&id) || self.cloud.get(&id).is_some() {
                return Err(errors::already_exists(&id));
            }
            let config = Some(self.admit_state(config["preservedState"].clone())?);
            self.roster.members.insert(id, Member { config, ..Member::default() });
            count += 1;
        }
        if count == 0 { Err(errors::required("instances")) } else { Ok(count) }
    }

    fn configure(&mut self) -> Result<()> {
        for config in self.call.body.items("perInstanceConfigs") {
            let name = config.text("name");
            let mut state = self.member(name)?.config.clone().unwrap_or_default();
            if config.given("fingerprint").is_some_and(|sent| sent != config_fingerprint(&state)) {
                return Err(errors::stale_fingerprint());
            }
            if self.call.verb() == "updatePerInstanceConfigs" {
                state = Value::Null;
            }
            if config.has("preservedState") {
                merge_patch(&mut state, &config["preservedState"]);
            }
            self.member(name)?.config = Some(self.admit_state(state)?);
        }
        Ok(())
    }

    fn apply_updates(&mut self, manager: &Value) -> Result<()> {
        let request = &self.call.body;
        let names = match request.flag("allInstances") {
            true => self.roster.members.keys().map(|id| id::name(id).to_owned()).collect(),
            false => self.listed()?,
        };
        let (outdated, limit) = (self.roster.outdated(manager), "mostDisruptiveAllowedAction");
        for name in names {
            let is_replaced =
                request["minimalAction"] == "REPLACE" || outdated.contains(&self.instance(&name));
            if is_replaced && request.given(limit).is_some_and(|limit| limit != "REPLACE") {
                let why = format!("The update of '{name}' needs the action REPLACE.");
                return Err(errors::invalid(limit, &request[limit], &why));
            }
            self.member(&name)?.order =
                Some(if is_replaced { Order::Recreate } else { Order::Refresh });
        }
        Ok(())
    }

    /// A `preservedState` with its defaults, and with full URLs of things that exist.
    fn admit_state(&self, state: Value) -> Result<Value> {
        let mut admitted = json!({});
        admitted.set("metadata", state["metadata"].clone());
        for (kind, field, collection) in [
            ("disks", "source", "disks"),
            ("internalIPs", "ipAddress.address", "addresses"),
            ("externalIPs", "ipAddress.address", "addresses"),
        ] {
            for (key, entry) in entries(&state[kind]) {
                let mut entry = entry.clone();
                entry.fill("autoDelete", "NEVER");
                entry.fill("mode", (kind == "disks").then_some("READ_WRITE"));
                if !entry.has("ipAddress.literal") {
                    let reference = entry.given(field).ok_or_else(|| errors::required(field))?;
                    let id = links::qualify(reference, id::project(self.id));
                    if id::collection(&id) != collection {
                        return Err(errors::invalid(
                            field,
                            entry.at(field),
                            "The URL is malformed.",
                        ));
                    }
                    self.cloud.get(&id).ok_or_else(|| errors::not_found(&id))?;
                    entry.set(field, link(&id));
                }
                admitted[kind][key] = entry;
            }
        }
        Ok(admitted)
    }
}
