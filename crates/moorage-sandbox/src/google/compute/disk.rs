//! Persistent disks, zonal and regional.

use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::hardware::{self, DISK_TYPES, IOPS, PERFORMANCE, THROUGHPUT};
use super::write::label_fingerprint;
use super::{errors, image, link};
use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{id, update_mask};

pub const DISKS: Collection = Collection {
    output: &["lastAttachTimestamp", "lastDetachTimestamp", "sourceImageId", "status", "users"],
    act,
    ..Collection::plain("disks", admit)
};

pub const DEFAULT_TYPE: &str = "pd-standard";
const LARGEST_GB: i64 = 65_536;

fn act(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    let mask = match call.verb() {
        "resize" => "sizeGb".to_owned(),
        "update" => {
            let paths = call.parameters("paths").chain(call.parameters("updateMask"));
            paths.collect::<Vec<_>>().join(",")
        }
        _ => return Err(call.unhandled()),
    };
    let (size, editable) =
        (draft.body.integer("sizeGb"), ["accessMode", "sizeGb", IOPS, THROUGHPUT]);
    update_mask::apply(&mut draft.body, &call.body, Some(&mask), &editable)?;
    let least = if call.verb() == "resize" { size.saturating_add(1) } else { size };
    if draft.body.integer("sizeGb") < least {
        let why = format!("The new size must be larger than the existing size of {size} GB.");
        return Err(errors::invalid("sizeGb", call.body.at("sizeGb"), &why));
    }
    Ok(())
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.set("labelFingerprint", label_fingerprint(body));
    if draft.before.is_none() {
        body.fill("type", link(&format!("{}/{DISK_TYPES}/{DEFAULT_TYPE}", id::scope(draft.id))));
        hardware::resolve(body, "type", DISK_TYPES, draft.id)?;
        take_image(cloud, id::project(draft.id), body)?;
        if id::segment(draft.id, 2) == "regions" && body.items("replicaZones").len() != 2 {
            let why = "A regional disk must have exactly two replica zones.";
            return Err(errors::invalid("replicaZones", body.at("replicaZones"), why));
        }
    }
    let disk_type = body.given("type").map_or(DEFAULT_TYPE, id::name).to_owned();
    body.fill_all(&json!({
        "physicalBlockSizeBytes": "4096",
        "sizeGb": hardware::default_size(&disk_type),
        "status": "READY",
    }));
    let size = body.integer("sizeGb");
    if !(1..=LARGEST_GB).contains(&size) {
        let why = format!("Must be at least 1, and at most {LARGEST_GB}.");
        return Err(errors::invalid("sizeGb", body.at("sizeGb"), &why));
    }
    check_performance(body, &disk_type)?;
    for &setting in hardware::provisionable(&disk_type).unwrap_or_default() {
        let default = match setting {
            IOPS => (3000 + 6 * size).min(160_000),
            _ => (140 + 3 * size / 2).min(2400),
        };
        body.fill(setting, default.to_string());
    }
    Ok(())
}

pub fn check_performance(body: &Value, disk_type: &str) -> Result<()> {
    let allowed = hardware::provisionable(disk_type).unwrap_or_default();
    match PERFORMANCE.into_iter().find(|setting| body.has(setting) && !allowed.contains(setting)) {
        Some(setting) => {
            let why = format!("It cannot be specified with disk type {disk_type}.");
            Err(errors::invalid(setting, body.at(setting), &why))
        }
        None => Ok(()),
    }
}

/// A disk names the image itself, even if it was asked for by its family.
fn take_image(cloud: &Cloud, project: &str, body: &mut Value) -> Result<()> {
    let Some(reference) = body.given("sourceImage") else { return Ok(()) };
    let image = image::find(cloud, reference, project)?;
    body.set("sourceImage", image["selfLink"].clone());
    body.fill_all(&json!({
        "architecture": image["architecture"],
        "guestOsFeatures": image["guestOsFeatures"],
        "sizeGb": image["diskSizeGb"],
        "sourceImageId": image["id"],
    }));
    let least = image.integer("diskSizeGb");
    if body.integer("sizeGb") < least {
        let why = format!("Requested disk size cannot be smaller than the image size ({least} GB)");
        return Err(errors::invalid("sizeGb", body.at("sizeGb"), &why));
    }
    Ok(())
}
