//! Instance templates. One never changes, and holds nothing that it names.

use serde_json::Value;

use super::collection::{Collection, Draft};
use super::hardware::{self, ACCELERATOR_TYPES, DISK_TYPES, MACHINE_TYPES};
use super::instance::properties;
use super::{disk, errors, image, link};
use crate::document::{Document, each_mut};
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::id;

pub const TEMPLATES: Collection = Collection {
    links: &[
        ("properties.networkInterfaces.network", "networks"),
        ("properties.networkInterfaces.subnetwork", "subnetworks"),
    ],
    ..Collection::plain("instanceTemplates", admit)
};

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let project = id::project(draft.id);
    draft.body.fill("description", "");
    let body = draft.body.at_mut("properties").ok_or_else(|| errors::required("properties"))?;
    hardware::check_name(body, "machineType", MACHINE_TYPES)?;
    for accelerator in body.items("guestAccelerators") {
        hardware::check_name(accelerator, "acceleratorType", ACCELERATOR_TYPES)?;
    }
    properties::admit(cloud, project, body)?;
    for attached in body.items("disks") {
        if attached.text("source").contains('/') {
            let why = "A template gives a disk by name, not by URL.";
            return Err(errors::invalid("properties.disks.source", &attached["source"], why));
        }
        let new = &attached["initializeParams"];
        if new.has("diskType") {
            hardware::check_name(new, "diskType", DISK_TYPES)?;
        }
        disk::check_performance(new, new.given("diskType").unwrap_or(disk::DEFAULT_TYPE))?;
        if let Some(reference) = new.given("sourceImage") {
            image::find(cloud, reference, project)?;
        }
    }
    Ok(())
}

/// The request for an instance in `zone`, such as `projects/P/zones/Z`.
pub fn instantiate(template: &Value, zone: &str) -> Value {
    let mut body = template["properties"].clone();
    body.unset("resourceManagerTags");
    for (path, collection) in [
        ("machineType", MACHINE_TYPES),
        ("guestAccelerators.acceleratorType", ACCELERATOR_TYPES),
        ("disks.initializeParams.diskType", DISK_TYPES),
        ("disks.source", "disks"),
    ] {
        for name in each_mut(&mut body, path) {
            *name =
                link(&format!("{zone}/{collection}/{}", name.as_str().unwrap_or_default())).into();
        }
    }
    body
}
