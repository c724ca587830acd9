//! The Kubernetes versions on offer, and their release channels.

use serde_json::{Value, json};

use crate::google::error::{ApiError, Result};

/// Newest first.
const VERSIONS: [&str; 8] = [
    "1.35.6-gke.1250000",
    "1.35.5-gke.1241004",
    "1.34.9-gke.1065000",
    "1.34.8-gke.1278000",
    "1.33.12-gke.1116000",
    "1.33.11-gke.1074000",
    "1.32.13-gke.1258000",
    "1.32.12-gke.1127000",
];

struct Channel {
    name: &'static str,
    default: &'static str,
    versions: &'static [&'static str],
}

const NO_CHANNEL: Channel = Channel { name: "", default: VERSIONS[1], versions: &VERSIONS };

/// In the order in which a cluster that names a version, but no channel, is offered to them.
const CHANNELS: [Channel; 4] = [
    Channel { name: "STABLE", default: VERSIONS[3], versions: VERSIONS.split_at(2).1 },
    Channel { name: "REGULAR", ..NO_CHANNEL },
    Channel { name: "RAPID", default: VERSIONS[0], versions: VERSIONS.split_at(6).0 },
    Channel { name: "EXTENDED", ..NO_CHANNEL },
];

pub fn server_config() -> Value {
    let channels = CHANNELS.iter().rev().map(|channel| {
        json!({
            "channel": channel.name,
            "defaultVersion": channel.default,
            "upgradeTargetVersion": channel.default,
            "validVersions": channel.versions,
        })
    });
    json!({
        "channels": channels.collect::<Vec<_>>(),
        "defaultClusterVersion": NO_CHANNEL.default,
        "defaultImageType": "COS_CONTAINERD",
        "validImageTypes": super::node_config::IMAGE_TYPES,
        "validMasterVersions": VERSIONS,
        "validNodeVersions": VERSIONS,
    })
}

/// The channel of a new cluster that names none.
pub fn implied_channel(asked: &str) -> &'static str {
    let offers = |channel: &&Channel| {
        !matches!(asked, "" | "-" | "latest") && pick(asked, channel.versions).is_some()
    };
    CHANNELS.iter().find(offers).map_or("REGULAR", |channel| channel.name)
}

pub fn for_master(asked: &str, channel: &str) -> Result<&'static str> {
    let channel = CHANNELS.iter().find(|known| known.name == channel).unwrap_or(&NO_CHANNEL);
    if matches!(asked, "" | "-") {
        return Ok(channel.default);
    }
    pick(asked, channel.versions).ok_or_else(|| match channel.name {
        "" => ApiError::invalid(format!("Master version \"{asked}\" is unsupported.")),
        name => ApiError::invalid(format!(
            "Master version \"{asked}\" is unsupported in the {name} channel."
        )),
    })
}

pub fn for_master_upgrade(asked: &str, channel: &str, current: &str) -> Result<&'static str> {
    let target = for_master(asked, channel)?;
    let refuse = |why| {
        Err(ApiError::invalid(format!(
            "Master cannot be upgraded to \"{target}\" from \"{current}\": {why}."
        )))
    };
    if numbers(target) < numbers(current) {
        return refuse("it cannot be downgraded");
    }
    if !current.is_empty() && minor(target) > minor(current).saturating_add(1) {
        return refuse("it cannot skip a minor version");
    }
    Ok(target)
}

/// Nodes follow the control plane unless told otherwise, and are never ahead of it.
pub fn for_nodes<'a>(asked: &str, master: &'a str) -> Result<&'a str> {
    let master = if master.is_empty() { NO_CHANNEL.default } else { master };
    if matches!(asked, "" | "-") {
        return Ok(master);
    }
    let allowed: Vec<_> = [master]
        .into_iter()
        .chain(VERSIONS)
        .filter(|version| numbers(version) <= numbers(master))
        .collect();
    pick(asked, &allowed).ok_or_else(|| match pick(asked, &VERSIONS) {
        Some(_) => ApiError::invalid(format!(
            "Node version \"{asked}\" must not be greater than master version \"{master}\"."
        )),
        None => ApiError::invalid(format!("Node version \"{asked}\" is unsupported.")),
    })
}

/// The newest version that `latest`, `1.X`, `1.X.Y` or a full version stands for.
fn pick<'a>(asked: &str, versions: &[&'a str]) -> Option<&'a str> {
    versions.iter().copied().find(|version| {
        let rest = version.strip_prefix(asked).filter(|_| asked.contains('.'));
        asked == "latest"
            || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
    })
}

pub fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-']).filter_map(|part| part.parse().ok()).collect()
}

pub fn minor(version: &str) -> u64 {
    numbers(version).get(1).copied().unwrap_or_default()
}
