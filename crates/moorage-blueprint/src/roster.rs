//! The groups whose machines may join, and the members that etcd is to have.

use std::collections::BTreeMap;

use moorage_manifest::{EtcdCluster, InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};

use crate::{Cluster, Role, Unreadable, format, kubelet};

/// What the join service checks a machine against. It is apart from the control plane's
/// blueprints, so that a new group rolls nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    pub cluster: Cluster,
    pub groups: Vec<Admitted>,
    /// The names of each etcd cluster's members. A blueprint has those of its own day.
    pub etcd_members: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Admitted {
    /// The instance group's name.
    pub name: String,
    pub role: Role,
    /// Empty if Karpenter makes its machines.
    pub cloud_groups: Vec<CloudGroup>,
    /// The labels that its nodes are to have, and that a kubelet may not set on itself.
    pub labels: BTreeMap<String, String>,
}

/// An auto-scaling group, or a managed instance group.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CloudGroup {
    pub name: String,
    /// Only on GCE.
    pub zone: Option<String>,
}

impl Roster {
    pub fn new(manifests: &Manifests, uid: &str, groups: Vec<Admitted>) -> Self {
        let members = |etcd: &EtcdCluster| {
            (etcd.name.to_string(), etcd.members.iter().map(|it| it.name.to_string()).collect())
        };
        let etcd_members = manifests.cluster.etcd_clusters.iter().map(members).collect();
        Self { cluster: Cluster::of(manifests, uid), groups, etcd_members }
    }

    pub fn to_json(&self) -> Vec<u8> {
        format::write(self)
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, Unreadable> {
        format::read("roster", bytes)
    }
}

impl Admitted {
    /// `None` for a bastion.
    pub fn of(group: &InstanceGroup, cloud_groups: Vec<CloudGroup>) -> Option<Self> {
        let (name, labels) = (group.name.to_string(), kubelet::reserved_labels(group));
        Some(Self { name, role: Role::of(group)?, cloud_groups, labels })
    }
}
