//! What the cloud holds now.

use std::collections::BTreeMap;

use crate::{Fields, Json, ResourceId, ServerId, Token, Uid};

/// What was found at each id that was read. `None` is a definite "not there": a read that failed
/// has no entry.
pub type Observed = BTreeMap<ResourceId, Option<Live>>;

#[derive(Clone, Debug)]
pub struct Live {
    /// For an entry or a pool, which have none of their own, that of their container.
    pub server_id: ServerId,
    /// Its real id, if it was found by a [provisional](ResourceId::provisional) one.
    pub assigned: Option<ResourceId>,
    pub stamp: Option<Uid>,
    /// The token of the create that made this very resource, where the server vouches for it.
    pub token: Option<Token>,
    pub phase: Phase,
    /// Without the stamp.
    pub fields: Fields,
    /// What would stop this resource's deletion, or be lost with it, as far as its reply shows.
    pub holders: Vec<ResourceId>,
    /// The reply itself, for the etags and neighbouring values that an update must carry along.
    pub body: Json,
}

impl Live {
    pub fn new(server_id: ServerId, fields: Fields, body: Json) -> Self {
        let (assigned, holders, phase) = (None, Vec::new(), Phase::Ready);
        Self { server_id, assigned, stamp: None, token: None, phase, fields, holders, body }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Creating,
    /// Also while the service upgrades or repairs it.
    Ready,
    Deleting,
    /// With the server's reason.
    Failed(String),
}
