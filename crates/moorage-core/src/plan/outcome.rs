//! A plan: the changes that a person reviews, and the steps that the executor runs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cause, Gate};
use crate::{
    Address, ConnectionName, KindName, Ledger, Nature, Place, Problem, ResourceId, Scope, ServerId,
    Sighting, Value, Verdict,
};

#[derive(Clone, Debug)]
pub struct Plan {
    /// In an order in which they can happen.
    pub changes: Vec<Change>,
    pub kept: Vec<Kept>,
    pub blockers: Vec<Blocker>,
    pub notes: Vec<Note>,
    /// What may not be done without the user's explicit consent.
    pub gates: Vec<Gate>,
    /// The desired resources that will not stay as they are.
    pub standings: BTreeMap<Address, Standing>,
    /// Each comes after all that it waits for.
    pub steps: Vec<Step>,
    /// The ledger that the steps start from: records moved, proved, or dropped as forgotten.
    pub ledger: Ledger,
    /// The listings that it needed and was not given, each with a connection and a kind that
    /// reach it. While there are any, the plan is incomplete and cannot be approved.
    pub unlisted: BTreeMap<Scope, (ConnectionName, KindName)>,
    /// The living clusters that it deletes, whose identities are worth asking for.
    pub ending_clusters: Vec<Address>,
    /// Each leftover that it deletes, and the cluster that made it.
    pub leftovers: BTreeMap<ResourceId, ServerId>,
    pub(super) skips_blocked: bool,
}

impl Plan {
    pub fn drops_anything(&self) -> bool {
        self.changes.iter().any(|change| matches!(change.action, Action::Delete | Action::Forget))
    }

    /// Why the resource at `address` is replaced, if it is.
    pub fn cause_of(&self, address: &Address) -> Option<&Cause> {
        self.steps.iter().find_map(|step| match &step.work {
            Work::Make { cause, .. } if step.address == *address => cause.as_ref(),
            _ => None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub address: Address,
    pub kind: KindName,
    pub action: Action,
    pub id: Option<ResourceId>,
    pub fields: Vec<FieldChange>,
    pub because: String,
}

impl Change {
    /// The deletion of something that a cluster made. It has no address but its id.
    pub fn sweeping(sighting: &Sighting, verdict: &Verdict) -> Self {
        Self {
            address: Address::new(sighting.id.as_str()),
            kind: sighting.kind.clone(),
            action: Action::Delete,
            id: Some(sighting.id.clone()),
            fields: Vec::new(),
            because: verdict.because().to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
    /// Drop the record, and send nothing.
    Forget,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Forget => "forget",
        }
    }
}

#[derive(Clone, Debug)]
pub struct FieldChange {
    pub path: String,
    pub from: Option<Value>,
    pub to: Value,
    /// Neither value may be shown.
    pub sensitive: bool,
    /// `None` where nobody wrote the value: a default, or a reset.
    pub place: Option<Place>,
    /// The files changed it since the last apply, as against the cloud having drifted.
    pub edited: bool,
    pub causes_replacement: bool,
}

/// Something that stays in the cloud though the files no longer ask for it.
#[derive(Clone, Debug)]
pub struct Kept {
    pub id: ResourceId,
    /// `owned`, `derived`, `likely` or `foreign`.
    pub verdict: &'static str,
    pub because: String,
}

impl Kept {
    /// Something that a cluster made, or likely made, and that does not go with it.
    pub fn leftover(sighting: &Sighting, verdict: &Verdict) -> Self {
        let evidence = verdict.because();
        let because = match (verdict, sighting.nature) {
            (Verdict::Likely(_), _) => format!("{evidence} (--include removes it)"),
            (_, Nature::Data) => format!("it holds data (--delete-data removes it); {evidence}"),
            _ => format!("a blocker holds it; {evidence}"),
        };
        Self { id: sighting.id.clone(), verdict: verdict.name(), because }
    }
}

/// Something that stays, and that holds one of ours which should go.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub id: ResourceId,
    pub holds: ResourceId,
    pub because: String,
}

/// A warning about one resource.
#[derive(Clone, Debug)]
pub struct Note {
    pub address: Address,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Updated,
    /// Created or replaced: what the server will fill in is unknown.
    Renewed,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub address: Address,
    pub work: Work,
    /// Indexes of earlier steps.
    pub after: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// Nothing to send: bring the record up to date.
    Keep,
    /// Create or update the desired resource. Only with a cause may that replace it.
    Make { cause: Option<Cause>, parts: BTreeSet<Address> },
    /// Delete what is at a desired address, so that its replacement can be made. If the plan
    /// has no cause to replace it, it is being deleted already, and this only waits.
    Vacate(Cause),
    /// Delete what is recorded at an address that nothing desires.
    Remove,
    /// Delete what a cluster made, once it is gone. The `last` one closes its estate.
    Sweep { cluster: ServerId, last: bool },
}
