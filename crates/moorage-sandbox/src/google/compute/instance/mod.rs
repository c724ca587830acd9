//! Instances. Nothing runs on them, but they take disks and addresses as real ones do.

mod addressing;
pub mod properties;

use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint};
use super::disk::DISKS;
use super::hardware::{self, ACCELERATOR_TYPES, MACHINE_TYPES};
use super::write::{
    admitted, check_fingerprint, label_fingerprint, refresh_fingerprint, valid_name,
};
use super::{errors, link, made};
use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::id;

pub const INSTANCES: Collection = Collection {
    links: &[
        ("disks.source", "disks"),
        ("networkInterfaces.network", "networks"),
        ("networkInterfaces.subnetwork", "subnetworks"),
    ],
    output: &["cpuPlatform", "startRestricted", "status"],
    fingerprint: Fingerprint::Required,
    act,
    check_deletable,
    parts,
    ..Collection::plain("instances", admit)
};

/// What a new disk takes from `initializeParams`, and under which name.
const NEW_DISK: [(&str, &str); 9] = [
    ("architecture", "architecture"),
    ("description", "description"),
    ("diskSizeGb", "sizeGb"),
    ("diskType", "type"),
    ("labels", "labels"),
    ("provisionedIops", "provisionedIops"),
    ("provisionedThroughput", "provisionedThroughput"),
    ("resourcePolicies", "resourcePolicies"),
    ("sourceImage", "sourceImage"),
];

fn act(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    let (body, request) = (&mut draft.body, &call.body);
    match call.verb() {
        "start" => body.set("status", "RUNNING"),
        "stop" => body.set("status", "TERMINATED"),
        "setDeletionProtection" => {
            body.set("deletionProtection", call.flag("deletionProtection").unwrap_or(true));
        }
        "setMetadata" | "setTags" => {
            let field = if call.verb() == "setTags" { "tags" } else { "metadata" };
            check_fingerprint(request, "fingerprint", body.at(field))?;
            body.set(field, request.clone());
        }
        "attachDisk" if request.has("source") => body.push("disks", request.clone()),
        "attachDisk" => return Err(errors::required("source")),
        "detachDisk" | "setDiskAutoDelete" => {
            let (device, mut disks) =
                (call.parameter("deviceName").unwrap_or_default(), body.items("disks").to_vec());
            let index =
                disks.iter().position(|disk| disk["deviceName"] == device).ok_or_else(|| {
                    errors::invalid_parameter(
                        "disk",
                        device,
                        "No attached disk has this device name.",
                    )
                })?;
            match call.verb() {
                "detachDisk" => drop(disks.remove(index)),
                _ => disks[index].set("autoDelete", call.flag("autoDelete")),
            }
            body.set_items("disks", disks);
        }
        _ => return Err(call.unhandled()),
    }
    Ok(())
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let (id, body) = (draft.id, &mut draft.body);
    hardware::resolve(body, "machineType", MACHINE_TYPES, id)?;
    for accelerator in body.items_mut("guestAccelerators") {
        hardware::resolve(accelerator, "acceleratorType", ACCELERATOR_TYPES, id)?;
    }
    properties::admit(cloud, id::project(id), body)?;
    for nic in body.items_mut("networkInterfaces") {
        addressing::connect(cloud, id, nic)?;
    }
    let created = body.text("creationTimestamp").to_owned();
    for disk in body.items_mut("disks") {
        disk.fill_all(&json!({ "autoDelete": false, "boot": false, "interface": "SCSI" }));
        let new = disk.unset("initializeParams");
        if disk["type"] == "PERSISTENT" {
            draft.parts.extend(attach(cloud, id, disk, new.as_ref(), &created)?);
        }
    }
    body.fill_all(&json!({
        "cpuPlatform": "Unknown CPU Platform",
        "deletionProtection": false,
        "startRestricted": false,
        "status": "RUNNING",
        "tags": {},
    }));
    body.set("labelFingerprint", label_fingerprint(body));
    refresh_fingerprint(&mut body["tags"]);
    Ok(())
}

/// Attaches a disk, which is made from `new` unless one of its name exists.
fn attach(
    cloud: &Cloud,
    instance: &str,
    attached: &mut Value,
    new: Option<&Value>,
    created: &str,
) -> Result<Option<Change>> {
    if let Some(new) = new {
        let name = match attached.integer("index") {
            _ if new.has("diskName") => valid_name(new, "diskName")?.to_owned(),
            0 => id::name(instance).to_owned(),
            index => format!("{}-{index}", id::name(instance)),
        };
        attached.set("source", link(&format!("{}/disks/{name}", id::scope(instance))));
    }
    let id = id::from_link(attached.text("source")).to_owned();
    if let Some(disk) = cloud.get(&id) {
        check_attachable(cloud, instance, attached, &id)?;
        attached.set("diskSizeGb", disk["sizeGb"].clone());
        return Ok(None);
    }
    let new = new.ok_or_else(|| errors::not_found(&id))?;
    let mut disk = json!({});
    NEW_DISK.iter().for_each(|(from, to)| disk.set(to, new.at(from).clone()));
    disk.set("diskEncryptionKey", attached["diskEncryptionKey"].clone());
    let disk = admitted(cloud, &DISKS, Draft::new(&id, made(&id, disk, created)))?.body;
    attached.set("diskSizeGb", disk["sizeGb"].clone());
    Ok(Some(Change::put(&id, disk)))
}

fn check_attachable(cloud: &Cloud, instance: &str, attached: &Value, disk: &str) -> Result<()> {
    if id::segment(disk, 2) == "zones" && id::place(disk) != id::place(instance) {
        let why = "The disk must be in the same zone as the instance.";
        return Err(errors::invalid("disks.source", &attached["source"], why));
    }
    let conflicts = |other: &Value| {
        id::from_link(other.text("source")) == disk
            && (other["mode"] != "READ_ONLY" || attached["mode"] != "READ_ONLY")
    };
    let mut others = cloud
        .stored()
        .filter(|(other, _)| *other != instance && id::collection(other) == INSTANCES.name);
    match others.find(|(_, body)| body.items("disks").iter().any(conflicts)) {
        Some((user, _)) => Err(errors::in_use(disk, user)),
        None => Ok(()),
    }
}

fn check_deletable(_: &Cloud, id: &str, body: &Value) -> Result<()> {
    if body.flag("deletionProtection") {
        let why = "Resource cannot be deleted if it's protected against deletion.";
        return Err(errors::invalid_parameter("instance", id, why));
    }
    Ok(())
}

fn parts(cloud: &Cloud, id: &str) -> Vec<String> {
    let Some(instance) = cloud.get(id) else { return Vec::new() };
    let going = instance.items("disks").iter().filter(|disk| disk.flag("autoDelete"));
    going
        .filter_map(|disk| disk.given("source"))
        .map(|disk| id::from_link(disk).to_owned())
        .collect()
}
