//! The etcd members of a control-plane machine.

use std::{fmt, net::IpAddr};

use moorage_core::Problem;
use moorage_manifest::{EtcdCluster, InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};

use crate::{Facts, Version};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct EtcdMember {
    /// `main`, `events`, `cilium` or `leases`.
    pub cluster: String,
    pub name: String,
    pub disk: Disk,
    pub client_port: u16,
    pub peer_port: u16,
    /// Every member, this one included, sorted by name.
    pub peers: Vec<EtcdPeer>,
    /// Without a `v`. The machine's download of etcd is of this version.
    pub version: String,
    pub backups: Backups,
    /// More flags for etcd, each as `--name=value`.
    pub flags: Vec<String>,
    /// `ETCD_…` variables for it.
    pub environment: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disk {
    /// The id of an EBS volume, which the machine attaches.
    AwsVolume(String),
    /// The device name of a disk that is attached already: `/dev/disk/by-id/google-NAME`.
    GceDevice(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EtcdPeer {
    pub name: String,
    pub address: IpAddr,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backups {
    pub interval_seconds: u64,
    /// How long one backup of each hour is kept.
    pub hourly_retention_seconds: u64,
    /// How long one backup of each day is kept.
    pub daily_retention_seconds: u64,
}

// A variable may hold a secret.
impl fmt::Debug for EtcdMember {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("EtcdMember");
        shown.field("cluster", &self.cluster).field("name", &self.name).finish_non_exhaustive()
    }
}

/// The ports for clients and for peers, which are kOps's.
pub(crate) fn ports(cluster: &str) -> (u16, u16) {
    match cluster {
        "main" => (4001, 2380),
        "events" => (4002, 2381),
        "cilium" => (4003, 2382),
        _ => (4004, 2383),
    }
}

/// etcd too moves one minor version at a time, which its default does as Kubernetes moves.
pub(crate) fn version(manifests: &Manifests, kubernetes: &Version) -> String {
    let main = manifests.cluster.etcd_clusters.iter().find(|etcd| *etcd.name == "main");
    let written = main.and_then(|main| main.settings.version.as_ref()).map(|it| it.as_str());
    written.unwrap_or(if kubernetes.minor < 34 { "3.5.31" } else { "3.6.12" }).to_owned()
}

pub(crate) fn peers(etcd: &EtcdCluster, facts: &Facts) -> Result<Vec<EtcdPeer>, Problem> {
    let mut peers = Vec::new();
    for member in &etcd.members {
        let known = facts.members.get(member.instance_group.as_str()).ok_or_else(|| {
            Problem::new(format!("the address of `{}` is not known", member.instance_group))
                .at(&member.place)
        })?;
        peers.push(EtcdPeer { name: member.name.to_string(), address: known.address });
    }
    peers.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(peers)
}

pub(crate) fn members(
    manifests: &Manifests,
    group: &InstanceGroup,
    facts: &Facts,
) -> Result<Vec<EtcdMember>, Problem> {
    let mut members = Vec::new();
    for etcd in &manifests.cluster.etcd_clusters {
        let Some(member) = etcd.members.iter().find(|it| *it.instance_group == *group.name) else {
            continue;
        };
        let own = facts.members.get(group.name.as_str());
        let disk = own.and_then(|own| own.disks.get(etcd.name.as_str())).ok_or_else(|| {
            let message = format!("the disk of `{}` in `{}` is not known", member.name, etcd.name);
            Problem::new(message).at(&member.place)
        })?;
        let (client_port, peer_port) = ports(&etcd.name);
        let (settings, variables) = (&etcd.settings, etcd.settings.environment.iter());
        members.push(EtcdMember {
            cluster: etcd.name.to_string(),
            name: member.name.to_string(),
            disk: disk.clone(),
            client_port,
            peer_port,
            peers: peers(etcd, facts)?,
            version: version(manifests, &facts.version),
            backups: Backups {
                interval_seconds: settings.backup_interval.as_secs(),
                hourly_retention_seconds: settings.hourly_retention.as_secs(),
                daily_retention_seconds: settings.daily_retention.as_secs(),
            },
            flags: settings.flags.iter().map(|(name, value)| format!("--{name}={value}")).collect(),
            environment: variables.map(|(name, value)| (name.clone(), value.0.clone())).collect(),
        });
    }
    members.sort_by(|a, b| a.cluster.cmp(&b.cluster));
    Ok(members)
}
