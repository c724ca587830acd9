//! A listing for those who have no ledger. Each resource is read for the cluster that it speaks
//! of, and whatever could not be read is said.

use crate::{Identity, KindName, Nature, ResourceId, Scope, ServerId, Sighting, Uid};

/// All that could be seen of a project or a region.
#[derive(Clone, Debug)]
pub struct Inventory {
    pub scope: Scope,
    pub entries: Vec<Entry>,
    pub pools: Vec<Pool>,
    pub gaps: Vec<Gap>,
    /// Why a cluster of this tool may live although nothing shows it.
    pub doubts: Vec<(Tool, String)>,
    /// Clusters that are listed elsewhere may use its networks.
    pub is_shared: bool,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub sighting: Sighting,
    /// As its own service spells it.
    pub name: String,
    /// In RFC 3339, or in seconds since 1970.
    pub created: Option<String>,
    pub stamp: Option<Uid>,
    pub traces: Vec<Trace>,
    /// It is attached to a machine, or sends traffic to one.
    pub serves_machines: bool,
    /// Whether a cloud deletes it on the strength of a sighting.
    pub is_removable: bool,
}

/// What one resource says of one cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub tool: Tool,
    pub name: Option<String>,
    /// As much of the cluster's own id as all its marks have. No other cluster has it.
    pub uid: Option<String>,
    /// Where the resource says so.
    pub mark: Identity,
    pub bond: Bond,
}

/// What made a cluster, from the least that can be told to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    Unknown,
    Kops,
    Eks,
    Gke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bond {
    /// The resource is the cluster, a machine of it, or what keeps its machines running.
    Life,
    /// It was made for the cluster or by it.
    Made,
    /// As `Made`, but the name is a controller's own setting, and need not be the cluster's.
    Alias,
}

/// Nodes that share their kubelet's settings.
#[derive(Clone, Debug)]
pub struct Pool {
    /// The cluster's own, if the service manages its pools.
    pub id: ResourceId,
    pub cluster: ResourceId,
    pub created: Option<String>,
    pub read_only_port: Option<bool>,
}

/// A listing that failed.
#[derive(Clone, Debug)]
pub struct Gap {
    pub id: ResourceId,
    pub because: String,
    pub hint: Option<String>,
    /// What it hides could hold something that was listed.
    pub hides_holders: bool,
}

impl Entry {
    /// Of something that no controller signed, and that holds nothing.
    pub fn plain(kind: KindName, id: ResourceId, name: impl Into<String>) -> Self {
        let (ties, vouches_for, holds) = Default::default();
        let (server_id, nature) = (ServerId::new(id.as_str()), Nature::Leftover);
        let signature = None;
        Self::of(
            Sighting { kind, id, server_id, signature, ties, vouches_for, holds, nature },
            name,
        )
    }

    /// With nothing known of it yet but the sighting.
    pub fn of(sighting: Sighting, name: impl Into<String>) -> Self {
        Self {
            sighting,
            name: name.into(),
            created: None,
            stamp: None,
            traces: Vec::new(),
            serves_machines: false,
            is_removable: false,
        }
    }
}

/// A role that kOps made for one service account. Roles belong to no region, and so to no inventory.
#[derive(Clone, Debug)]
pub struct Role {
    pub id: ResourceId,
    pub created: Option<String>,
    pub cluster: String,
    /// As `NAMESPACE/NAME`.
    pub service_account: String,
    /// The names of those inside it, and the ARNs of those attached to it.
    pub policies: Vec<String>,
}
