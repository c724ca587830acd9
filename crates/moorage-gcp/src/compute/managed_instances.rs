//! The machines of a managed group.
//!
//! A machine is covered by adding one whose name follows from its own. So the group itself shows
//! which of its machines are a surge, and a repeated order adds no second one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::try_join_all;
use moorage_core::{Json, Proof};
use moorage_engine::{Freshness, Machine, MachineOrder, MachineState, Muster, RollCall, Template};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{calls::members, group_manager::MACHINES};
use crate::{
    client::{Api, ApiError, Client, Request},
    names::{last_segment, relative},
};

const LONGEST_NAME: usize = 63;
/// The keys of metadata whose values a machine runs.
const SCRIPTS: [&str; 2] = ["startup-script", "user-data"];

pub(crate) async fn muster(client: &Client, call: &RollCall<'_>) -> Result<Muster, ApiError> {
    let (group, manager) = (call.proof.id(), &call.live.body);
    let listed = listed(manager);
    let current = manager["instanceTemplate"].as_str();
    let links: BTreeSet<_> = listed.iter().filter_map(template_link).chain(current).collect();
    let read = async |link| Ok::<_, ApiError>((link, template(client, link).await?));
    let templates = BTreeMap::from_iter(try_join_all(links.into_iter().map(read)).await?);
    let template_at = |link: Option<&str>| templates.get(link?)?.clone();

    let mut behind = Vec::new();
    if manager["status"]["stateful"]["perInstanceConfigs"]["allEffective"] == false {
        behind = members(client, group, "listPerInstanceConfigs", "items").await?;
        behind.retain(|config| config["status"] == "UNAPPLIED");
    }
    let (covers, place) = (covers(manager), place_of(group.as_str()));
    let machine = |instance: &Json| {
        let (name, template) = (name_of(instance), template_at(template_link(instance)));
        let is_covered = covers.contains_key(name);
        let is_behind = behind.iter().any(|config| config["name"] == name);
        let machine_type = template.as_ref().and_then(|it| it.settings["machineType"].as_str());
        Machine {
            id: instance["id"].as_str().unwrap_or_default().to_owned(),
            name: name.to_owned(),
            provider_id: format!("gce://{}/{}/{name}", place.project, place.zone),
            state: state_of(instance),
            is_covered,
            is_cover: covers.values().any(|cover| cover == name),
            passes_on_name: true,
            overdue: (is_behind.then_some("its disks or addresses have changed"))
                .or(is_covered.then_some("its replacement has been made")),
            fault: instance["lastAttempt"]["errors"]["errors"][0]["message"]
                .as_str()
                .map(String::from),
            zone: place.zone.to_owned(),
            machine_type: machine_type.unwrap_or_default().to_owned(),
            template,
            ..Machine::default()
        }
    };
    let mut machines: Vec<_> = listed.iter().map(machine).collect();
    if call.with_addresses {
        try_join_all(machines.iter_mut().map(|it| add_addresses(client, &place, it))).await?;
    }
    // Not `targetSize`, which is read a moment apart from the list.
    let target = listed.iter().filter(|instance| stays(instance)).count() - covers.len();
    Ok(Muster { target, template: template_at(current), machines })
}

pub(crate) async fn order(
    client: &Client,
    group: &Proof,
    machine: &Machine,
    order: MachineOrder,
) -> Result<(), ApiError> {
    let group = group.id().as_str();
    let named = json!({"instances": [place_of(group).instance(&machine.name)]});
    let (method, body) = match order {
        MachineOrder::Cover => {
            ("createInstances", json!({"instances": [{"name": name_of_cover(&machine.name)}]}))
        }
        MachineOrder::End if machine.is_covered => ("deleteInstances", named),
        MachineOrder::End => ("recreateInstances", named),
    };
    let request = Request::post(Api::Compute, group, body).segment(method);
    client.operate(request.with_fresh_token()).await.map(drop)
}

/// The name of each covered machine of a group, with that of its cover.
pub(super) fn covers(manager: &Json) -> BTreeMap<&str, String> {
    let names: BTreeSet<_> = listed(manager).iter().filter(|it| stays(it)).map(name_of).collect();
    let pairs = names.iter().map(|&name| (name, name_of_cover(name)));
    pairs.filter(|(name, cover)| cover != name && names.contains(cover.as_str())).collect()
}

/// It keeps the group's base name, by which an autoscaler finds the group. Where there is room,
/// its ending is longer than the four characters that Compute Engine chooses at random.
fn name_of_cover(name: &str) -> String {
    let base = name.rsplit_once('-').map_or(name, |(base, _)| base);
    let length = LONGEST_NAME.saturating_sub(base.len() + 1).min(8);
    format!("{base}-{}", &hex::encode(Sha256::digest(name))[..length])
}

fn listed(manager: &Json) -> &[Json] {
    manager[MACHINES.1].as_array().map_or(&[], Vec::as_slice)
}

fn name_of(instance: &Json) -> &str {
    let name = instance["name"].as_str().or(instance["instance"].as_str().map(last_segment));
    name.unwrap_or_default()
}

fn template_link(instance: &Json) -> Option<&str> {
    instance["version"]["instanceTemplate"].as_str()
}

/// Whether it counts towards the group's size.
fn stays(instance: &Json) -> bool {
    !matches!(instance["currentAction"].as_str(), Some("DELETING" | "ABANDONING"))
}

fn state_of(instance: &Json) -> MachineState {
    match instance["currentAction"].as_str() {
        _ if !stays(instance) => MachineState::Ending,
        Some("NONE" | "REFRESHING") if instance["instanceStatus"] == "RUNNING" => {
            MachineState::Running
        }
        _ => MachineState::Starting,
    }
}

async fn template(client: &Client, link: &str) -> Result<Option<Arc<Template>>, ApiError> {
    let found = client.find(Request::get(Api::Compute, relative(link)), Freshness::Survey).await?;
    Ok(found.map(|template| {
        let (mut settings, mut scripts) = (template["properties"].clone(), BTreeMap::new());
        if let Some(metadata) = settings.get_mut("metadata") {
            let mut items = metadata["items"].as_array().cloned().unwrap_or_default();
            for key in SCRIPTS {
                let taken = items.extract_if(.., |item| item["key"] == key);
                let texts = taken.filter_map(|item| item["value"].as_str().map(String::from));
                scripts.extend(texts.map(|text| (format!("metadata.{key}"), text)));
            }
            // Its fingerprint differs whenever an item does.
            *metadata = items.into();
        }
        Arc::new(Template { settings, scripts })
    }))
}

struct Place<'a> {
    project: &'a str,
    zone: &'a str,
}

/// Of `projects/P/zones/Z/instanceGroupManagers/N`.
fn place_of(group: &str) -> Place<'_> {
    let segment = |index| group.split('/').nth(index).unwrap_or_default();
    Place { project: segment(1), zone: segment(3) }
}

impl Place<'_> {
    fn instance(&self, name: &str) -> String {
        format!("projects/{}/zones/{}/instances/{name}", self.project, self.zone)
    }
}

async fn add_addresses(
    client: &Client,
    place: &Place<'_>,
    machine: &mut Machine,
) -> Result<(), ApiError> {
    let request = Request::get(Api::Compute, &place.instance(&machine.name));
    let instance = client.find(request, Freshness::Fresh).await?.unwrap_or_default();
    let interface = &instance["networkInterfaces"][0];
    machine.internal_address = interface["networkIP"].as_str().map(String::from);
    machine.external_address = interface["accessConfigs"][0]["natIP"].as_str().map(String::from);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cover_keeps_the_base_name_and_fits_the_limit() {
        let cover = name_of_cover("nodes-a-x7k2");
        assert!(cover.starts_with("nodes-a-") && cover.len() == 16, "{cover}");
        assert_eq!(name_of_cover(&cover).len(), cover.len());
        assert_eq!(name_of_cover(&format!("{}-x7k2", "n".repeat(58))).len(), LONGEST_NAME);
    }

    #[test]
    fn a_machine_that_is_being_deleted_neither_covers_nor_is_covered() {
        let group = |old: &str, new: &str| {
            json!({"managedInstances": [
                {"name": "nodes-x7k2", "currentAction": old},
                {"name": name_of_cover("nodes-x7k2"), "currentAction": new},
            ]})
        };
        assert_eq!(Vec::from_iter(covers(&group("NONE", "CREATING")).into_keys()), ["nodes-x7k2"]);
        assert!(covers(&group("DELETING", "NONE")).is_empty());
        assert!(covers(&group("NONE", "DELETING")).is_empty());
    }
}
