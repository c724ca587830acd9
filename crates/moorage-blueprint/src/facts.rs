//! What a blueprint needs that no manifest says.

use std::{collections::BTreeMap, net::IpAddr};

use crate::{Architecture, Disk, Version};

/// What only the cloud or the ledger knows, for one group.
#[derive(Clone, Debug)]
pub struct Facts {
    pub uid: String,
    /// What this group is to run. Workers stay behind the manifest during an upgrade.
    pub version: Version,
    pub architecture: Architecture,
    /// The SHA-256 of the pinned build of moorage for that architecture.
    pub build: String,
    /// The certificate of the cluster's authority, as PEM.
    pub authority: String,
    /// SHA-256 in hex, by [`Download::url`](crate::Download::url).
    pub checksums: BTreeMap<String, String>,
    /// Where workers reach `api.internal.CLUSTER`. Empty if DNS tells them.
    pub api_addresses: Vec<IpAddr>,
    /// Where workers reach the join service. If empty, at `api.internal.CLUSTER`.
    pub join_hosts: Vec<String>,
    /// The names and addresses of load balancers, for the API server's certificate.
    pub api_names: Vec<String>,
    /// The URL at which the service account issuer's documents are published, if they are.
    pub issuer: Option<String>,
    /// By control-plane group. A worker's blueprint needs none.
    pub members: BTreeMap<String, MemberFacts>,
}

/// What a control-plane group keeps when its machine is replaced.
#[derive(Clone, Debug)]
pub struct MemberFacts {
    pub address: IpAddr,
    /// On AWS, the network interface that has the address.
    pub interface: Option<String>,
    /// By etcd cluster. Only those of the blueprint's own group are needed.
    pub disks: BTreeMap<String, Disk>,
}
