//! What an instance and a template have in common: its defaults, and its rules.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::compute::write::{check_labels, refresh_fingerprint};
use crate::google::compute::{errors, link};
use crate::google::error::Result;
use crate::google::id;

const MOST_TAGS: usize = 64;
const LONGEST_METADATA_KEY: usize = 128;
const LONGEST_METADATA_VALUE: usize = 256 * 1024;

pub fn admit(cloud: &Cloud, project: &str, body: &mut Value) -> Result<()> {
    check_labels(body)?;
    check_tags(body)?;
    admit_metadata(body)?;
    admit_scheduling(body)?;
    admit_disks(body)?;
    if body.items("networkInterfaces").is_empty() {
        let why = "At least one network interface is required.";
        return Err(errors::invalid("networkInterfaces", &Value::Null, why));
    }
    let mut interfaces = body.items_mut("networkInterfaces").iter_mut().enumerate();
    interfaces.try_for_each(|(index, nic)| admit_interface(cloud, project, index, nic))
}

fn check_tags(body: &Value) -> Result<()> {
    let tags = body.texts("tags.items");
    if tags.len() > MOST_TAGS || tags.iter().any(|tag| !id::is_label(tag, 63)) {
        let why = "At most 64 tags, each a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'";
        return Err(errors::invalid("tags.items", body.at("tags.items"), why));
    }
    Ok(())
}

fn admit_metadata(body: &mut Value) -> Result<()> {
    let mut keys = HashSet::new();
    for item in body.items("metadata.items") {
        let key = item.text("key");
        let is_plain =
            key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let why = if !is_plain || !(1..=LONGEST_METADATA_KEY).contains(&key.len()) {
            "A key must be a match of regex '[a-zA-Z0-9-_]{1,128}'"
        } else if !keys.insert(key) {
            "Metadata has duplicate keys."
        } else if item.text("value").len() > LONGEST_METADATA_VALUE {
            "Its value is too large: maximum size 262144 character(s)."
        } else {
            continue;
        };
        return Err(errors::invalid("metadata.items.key", &key.into(), why));
    }
    body.set("metadata.kind", "compute#metadata");
    refresh_fingerprint(&mut body["metadata"]);
    Ok(())
}

fn admit_scheduling(body: &mut Value) -> Result<()> {
    let is_spot = body.text("scheduling.provisioningModel") == "SPOT";
    let is_preemptible = is_spot || body.flag("scheduling.preemptible");
    body.fill_all(&json!({
        "scheduling.automaticRestart": !is_preemptible,
        "scheduling.onHostMaintenance": if is_preemptible { "TERMINATE" } else { "MIGRATE" },
        "scheduling.preemptible": is_preemptible,
        "scheduling.provisioningModel": "STANDARD",
    }));
    if is_spot {
        body.fill("scheduling.instanceTerminationAction", "STOP");
    }
    let migrates = body.text("scheduling.onHostMaintenance") == "MIGRATE";
    let why = if is_preemptible && (migrates || body.flag("scheduling.automaticRestart")) {
        "A preemptible instance must have onHostMaintenance TERMINATE and automaticRestart false."
    } else if is_spot && !body.flag("scheduling.preemptible") {
        "For provisioning model SPOT, preemptible cannot be false."
    } else if migrates && body.has("guestAccelerators") {
        "Instances with guest accelerators do not support live migration."
    } else {
        return Ok(());
    };
    Err(errors::invalid("scheduling", &body["scheduling"], why))
}

fn admit_disks(body: &mut Value) -> Result<()> {
    if !body.items("disks").first().is_some_and(|first| first.flag("boot")) {
        return Err(errors::invalid("disks", &Value::Null, "The first disk must be a boot disk."));
    }
    let mut devices = HashSet::new();
    for (index, disk) in body.items_mut("disks").iter_mut().enumerate() {
        disk.set("index", index);
        disk.fill_all(&json!({
            "deviceName": format!("persistent-disk-{index}"),
            "kind": "compute#attachedDisk",
            "mode": "READ_WRITE",
            "type": "PERSISTENT",
        }));
        check_labels(&disk["initializeParams"])?;
        let why = if index > 0 && disk.flag("boot") {
            "Only one disk can be a boot disk."
        } else if !devices.insert(disk.text("deviceName").to_owned()) {
            "Device names must be unique."
        } else if disk["type"] == "PERSISTENT" && disk.has("source") == disk.has("initializeParams")
        {
            "Exactly one of source and initializeParams must be specified."
        } else {
            continue;
        };
        return Err(errors::invalid(&format!("disks[{index}]"), &disk["deviceName"], why));
    }
    Ok(())
}

fn admit_interface(cloud: &Cloud, project: &str, index: usize, nic: &mut Value) -> Result<()> {
    nic.set("kind", "compute#networkInterface");
    nic.set("name", format!("nic{index}"));
    let invalid = |field: &str, nic: &Value, why| {
        Err(errors::invalid(&format!("networkInterfaces[{index}].{field}"), nic.at(field), why))
    };
    if let Some(subnetwork) = cloud.get(id::from_link(nic.text("subnetwork"))) {
        let network = subnetwork.given("network").map(|network| link(id::from_link(network)));
        nic.fill("network", network.clone());
        if network.is_some_and(|network| nic["network"] != network) {
            return invalid("subnetwork", nic, "The subnetwork does not belong to the network.");
        }
    } else {
        nic.fill("network", link(&format!("projects/{project}/global/networks/default")));
        let network = cloud.get(id::from_link(nic.text("network")));
        if !network.is_some_and(|network| network.flag("autoCreateSubnetworks")) {
            return invalid(
                "network",
                nic,
                "Subnetwork should be specified for custom subnetmode network",
            );
        }
    }
    if nic.items("accessConfigs").len() > 1 {
        return invalid("accessConfigs", nic, "At most one access config is supported.");
    }
    for config in nic.items_mut("accessConfigs") {
        config.fill_all(&json!({
            "kind": "compute#accessConfig",
            "name": "external-nat",
            "networkTier": "PREMIUM",
            "type": "ONE_TO_ONE_NAT",
        }));
    }
    Ok(())
}
