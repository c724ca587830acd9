//! The document itself.

use std::{collections::BTreeMap, net::IpAddr};

use moorage_core::Problem;
use moorage_manifest::{self as manifest, InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};

use crate::{
    Architecture, Download, EtcdMember, Facts, Host, Kubeadm, Kubelet, Unreadable, Version,
    downloads, etcd, format, kubelet,
};

/// All that one group's machines need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    pub cluster: Cluster,
    pub group: String,
    pub role: Role,
    pub architecture: Architecture,
    /// The SHA-256 of the build of moorage that sets the machine up.
    pub build: String,
    pub kubernetes_version: Version,
    pub api: Api,
    pub join: Join,
    /// The certificate of the cluster's authority, as PEM.
    pub authority: String,
    pub downloads: Vec<Download>,
    pub host: Host,
    pub kubelet: Kubelet,
    /// The written labels that a kubelet may not set. The join service gives them to new nodes
    /// alone, from the roster: they are here so that a change to them outdates the machines.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reserved_labels: BTreeMap<String, String>,
    /// Absent for workers.
    pub control_plane: Option<ControlPlane>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cluster {
    pub name: String,
    pub uid: String,
    pub cloud: Cloud,
    pub region: String,
    /// Always there on GCE.
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cloud {
    Aws,
    Gce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    ControlPlane,
    /// Runs an API server, and neither etcd nor controllers.
    ApiServer,
    Worker,
}

/// How this group's machines reach the Kubernetes API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Api {
    /// `api.internal.CLUSTER`.
    pub name: String,
    pub port: u16,
    /// What the name stands for in `/etc/hosts`: loopback, on a machine that runs an API server.
    /// Empty if DNS tells.
    pub addresses: Vec<IpAddr>,
}

/// Where the join service listens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    /// Names or addresses, to be tried in turn.
    pub hosts: Vec<String>,
    pub port: u16,
}

/// What a machine that runs an API server needs beside the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ControlPlane {
    /// The member's fixed address. Absent in an API server group.
    pub address: Option<IpAddr>,
    /// On AWS, the network interface that has that address, which the machine attaches.
    pub interface: Option<String>,
    /// The members that run on this machine.
    pub etcd: Vec<EtcdMember>,
    pub kubeadm: Kubeadm,
}

/// What only the machine knows.
#[derive(Clone, Debug)]
pub struct Machine {
    pub node_name: String,
    pub address: IpAddr,
    pub provider_id: String,
}

impl Blueprint {
    /// Fails for a bastion, and if `facts` lacks an address or a disk that the group needs.
    pub fn of(
        manifests: &Manifests,
        group: &InstanceGroup,
        facts: &Facts,
    ) -> Result<Self, Problem> {
        let role = Role::of(group).ok_or_else(|| {
            Problem::new(format!("`{}` is a bastion, not a node", group.name)).at(&group.place)
        })?;
        let api = Api::of(manifests, role, facts);
        let mut downloads = downloads(manifests, group, &facts.version, facts.architecture);
        for download in downloads.iter_mut().filter(|download| download.sha256.is_none()) {
            download.sha256 = facts.checksums.get(&download.url).cloned();
        }
        let (control_plane, files) = match role {
            Role::Worker => (None, Vec::new()),
            Role::ControlPlane | Role::ApiServer => {
                let (kubeadm, files) = Kubeadm::of(manifests, group, &api, facts)?;
                (Some(ControlPlane::of(manifests, group, facts, kubeadm)?), files)
            }
        };
        Ok(Self {
            cluster: Cluster::of(manifests, &facts.uid),
            group: group.name.to_string(),
            role,
            architecture: facts.architecture,
            build: facts.build.clone(),
            kubernetes_version: facts.version.clone(),
            join: Join::of(role, &api, facts),
            api,
            authority: facts.authority.clone(),
            downloads,
            host: Host::of(manifests, group, &facts.version, files),
            kubelet: Kubelet::of(manifests, group, &facts.version),
            reserved_labels: kubelet::written_reserved_labels(group),
            control_plane,
        })
    }

    /// The same blueprint always gives the same bytes.
    pub fn to_json(&self) -> Vec<u8> {
        format::write(self)
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, Unreadable> {
        format::read("blueprint", bytes)
    }

    /// The file for `kubeadm --config`. `None` for a worker, which does not run kubeadm.
    pub fn kubeadm_documents(&self, machine: &Machine) -> Option<String> {
        Some(self.control_plane.as_ref()?.kubeadm.documents(&self.kubelet, machine))
    }
}

impl Cluster {
    pub(crate) fn of(manifests: &Manifests, uid: &str) -> Self {
        let cluster = &manifests.cluster;
        Self {
            name: cluster.name.to_string(),
            uid: uid.to_owned(),
            cloud: match *cluster.cloud {
                manifest::Cloud::Aws => Cloud::Aws,
                manifest::Cloud::Gce => Cloud::Gce,
            },
            region: cluster.region.to_string(),
            project: cluster.project.as_ref().map(ToString::to_string),
        }
    }
}

impl Role {
    /// `None` for a bastion, which is not a node and has no blueprint.
    pub fn of(group: &InstanceGroup) -> Option<Self> {
        match *group.role {
            manifest::Role::ControlPlane => Some(Self::ControlPlane),
            manifest::Role::ApiServer => Some(Self::ApiServer),
            manifest::Role::Node => Some(Self::Worker),
            manifest::Role::Bastion => None,
        }
    }
}

impl Api {
    pub const PORT: u16 = 443;

    fn of(manifests: &Manifests, role: Role, facts: &Facts) -> Self {
        let addresses = match role {
            Role::Worker => facts.api_addresses.clone(),
            Role::ControlPlane | Role::ApiServer => vec![IpAddr::from([127, 0, 0, 1])],
        };
        let name = format!("api.internal.{}", manifests.cluster.name);
        Self { name, port: Self::PORT, addresses }
    }

    pub fn url(&self) -> String {
        format!("https://{}:{}", self.name, self.port)
    }
}

impl Join {
    pub const PORT: u16 = 3988;

    fn of(role: Role, api: &Api, facts: &Facts) -> Self {
        let hosts = match &facts.join_hosts[..] {
            hosts @ [_, ..] if role == Role::Worker => hosts.to_vec(),
            _ => vec![api.name.clone()],
        };
        Self { hosts, port: Self::PORT }
    }
}

impl ControlPlane {
    fn of(
        manifests: &Manifests,
        group: &InstanceGroup,
        facts: &Facts,
        kubeadm: Kubeadm,
    ) -> Result<Self, Problem> {
        let member = facts.members.get(group.name.as_str());
        Ok(Self {
            address: member.map(|member| member.address),
            interface: member.and_then(|member| member.interface.clone()),
            etcd: etcd::members(manifests, group, facts)?,
            kubeadm,
        })
    }
}
