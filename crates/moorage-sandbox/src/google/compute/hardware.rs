//! What a zone offers: types of machine, accelerator and disk.

use serde_json::{Value, json};

use super::{errors, link, links, read};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::error::Result;
use crate::google::id;

pub const MACHINE_TYPES: &str = "machineTypes";
pub const ACCELERATOR_TYPES: &str = "acceleratorTypes";
pub const DISK_TYPES: &str = "diskTypes";

/// Each type of disk, with the settings of its performance that can be provisioned.
const DISKS: [(&str, &[&str]); 10] = [
    ("hyperdisk-balanced", &PERFORMANCE),
    ("hyperdisk-balanced-high-availability", &PERFORMANCE),
    ("hyperdisk-extreme", &[IOPS]),
    ("hyperdisk-ml", &[THROUGHPUT]),
    ("hyperdisk-throughput", &[THROUGHPUT]),
    ("local-ssd", &[]),
    ("pd-balanced", &[]),
    ("pd-extreme", &[IOPS]),
    ("pd-ssd", &[]),
    ("pd-standard", &[]),
];
pub const IOPS: &str = "provisionedIops";
pub const THROUGHPUT: &str = "provisionedThroughput";
pub const PERFORMANCE: [&str; 2] = [IOPS, THROUGHPUT];

/// Name, processors and MB of memory.
const SHARED_CORE: [(&str, u32, u32); 5] = [
    ("e2-medium", 2, 4096),
    ("e2-micro", 2, 1024),
    ("e2-small", 2, 2048),
    ("f1-micro", 1, 614),
    ("g1-small", 1, 1740),
];
const ARM_FAMILIES: [&str; 4] = ["a4x", "c4a", "n4a", "t2a"];

/// A list shows a sample. Every other well-formed name exists too.
const LISTED_FAMILIES: [&str; 5] = ["c4", "e2", "n1", "n2", "t2a"];
const LISTED_ACCELERATORS: [&str; 3] = ["nvidia-l4", "nvidia-tesla-a100", "nvidia-tesla-t4"];

pub fn handle(call: &Call) -> Result<Outcome> {
    if call.verb() == "get" {
        return describe(&call.path)
            .map(Outcome::read)
            .ok_or_else(|| errors::not_found(&call.path));
    }
    let names: Vec<String> = match id::name(&call.path) {
        DISK_TYPES => DISKS.map(|(name, _)| name.to_owned()).into(),
        ACCELERATOR_TYPES => LISTED_ACCELERATORS.map(str::to_owned).into(),
        _ => (LISTED_FAMILIES.iter())
            .flat_map(|family| [2, 4, 8, 16, 32].map(|cpus| format!("{family}-standard-{cpus}")))
            .chain(SHARED_CORE.map(|(name, ..)| name.to_owned()))
            .collect(),
    };
    let ids = names.iter().map(|name| (format!("{}/{name}", call.path), ()));
    read::listing(call, ids.collect(), |id, ()| describe(id).unwrap_or_default())
}

fn describe(id: &str) -> Option<Value> {
    let mut body = specification(id::collection(id), id::name(id))?;
    if id::collection(id) == MACHINE_TYPES {
        body.set("zone", id::place(id));
    }
    Some(read::identified(id, body))
}

fn specification(collection: &str, name: &str) -> Option<Value> {
    match collection {
        MACHINE_TYPES => machine(name),
        ACCELERATOR_TYPES => (name.starts_with("nvidia-") && id::is_label(name, 63))
            .then(|| json!({ "maximumCardsPerInstance": 8 })),
        _ => provisionable(name).map(|_| json!({ "defaultDiskSizeGb": default_size(name) })),
    }
}

pub fn provisionable(disk_type: &str) -> Option<&'static [&'static str]> {
    DISKS.iter().find(|(name, _)| *name == disk_type).map(|&(_, settings)| settings)
}

pub fn default_size(disk_type: &str) -> &'static str {
    match disk_type {
        "pd-standard" => "500",
        "local-ssd" => "375",
        _ => "100",
    }
}

fn machine(name: &str) -> Option<Value> {
    let shared = SHARED_CORE.iter().find(|(shared, ..)| *shared == name);
    let (cpus, memory) = shared.map(|&(_, cpus, memory)| (cpus, memory)).or_else(|| size(name))?;
    let is_arm = name.split('-').next().is_some_and(|family| ARM_FAMILIES.contains(&family));
    Some(json!({
        "architecture": if is_arm { "ARM64" } else { "X86_64" },
        "description": format!("{cpus} vCPUs, {} GB RAM", f64::from(memory) / 1024.0),
        "guestCpus": cpus,
        "isSharedCpu": shared.is_some(),
        "maximumPersistentDisks": if shared.is_some() { 16 } else { 128 },
        "memoryMb": memory,
    }))
}

/// The processors and MB of memory that a machine type's name stands for.
fn size(name: &str) -> Option<(u32, u32)> {
    let count = |text: &str| text.parse::<u16>().ok().filter(|&count| count > 0).map(u32::from);
    let is_family = |word: &str| {
        id::is_label(word, 4) && word.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
    };
    match name.split('-').collect::<Vec<_>>()[..] {
        ["custom", cpus, memory, ..] => Some((count(cpus)?, memory.parse().ok()?)),
        [family, ..] if !is_family(family) => None,
        [_, "custom", cpus, memory, ..] => Some((count(cpus)?, memory.parse().ok()?)),
        [_, class, cards, ..] if class.ends_with("gpu") => {
            let cards = count(cards.strip_suffix('g')?)?;
            Some((12 * cards, 87_040 * cards))
        }
        [family, class, cpus, ..] => {
            let each = match (family, class) {
                ("n1" | "c4", "standard") => 3840,
                (_, "standard") => 4096,
                (_, "highcpu") => 1024,
                (_, "highmem") => 8192,
                (_, "megamem" | "ultramem" | "hypermem") => 16_384,
                _ => return None,
            };
            count(cpus).map(|cpus| (cpus, cpus * each))
        }
        _ => None,
    }
}

/// A template belongs to no zone, so it gives a type by name alone.
pub fn check_name(body: &Value, field: &str, collection: &str) -> Result<()> {
    let name = body.given(field).ok_or_else(|| errors::required(field))?;
    match specification(collection, name).filter(|_| id::is_label(name, 63)) {
        Some(_) => Ok(()),
        None => Err(errors::invalid(field, body.at(field), "Must be the name of a known type.")),
    }
}

/// Turns the type at `field` into a full URL, if it is one that the zone of `user` offers.
pub fn resolve(body: &mut Value, field: &str, collection: &str, user: &str) -> Result<()> {
    let reference = body.given(field).ok_or_else(|| errors::required(field))?;
    let id = links::qualify(reference, id::project(user));
    if id::collection(&id) != collection || id::place(&id) != id::place(user) {
        return Err(errors::invalid(field, body.at(field), "The URL is malformed."));
    }
    if specification(collection, id::name(&id)).is_none() {
        let why = format!("Type '{}' does not exist in zone '{}'.", id::name(&id), id::place(user));
        return Err(errors::invalid(field, body.at(field), &why));
    }
    body.set(field, link(&id));
    Ok(())
}
