//! Whose a resource is. A name is never proof.

use crate::{Claim, Desired, Ledger, Live, Marking, Problem, Record, ResourceId, ServerId};

/// The label, tag or line of a description that carries a deployment's [`crate::Uid`].
pub const STAMP_KEY: &str = "moorage-owner";

#[derive(Clone, Debug)]
pub enum Verdict {
    Owned(Proof),
    /// Some evidence, short of proof.
    Likely(&'static str),
    Foreign(&'static str),
}

impl Verdict {
    pub fn proof(&self) -> Option<&Proof> {
        if let Self::Owned(proof) = self { Some(proof) } else { None }
    }

    pub fn because(&self) -> &'static str {
        match self {
            Self::Owned(proof) => proof.because,
            Self::Likely(because) | Self::Foreign(because) => because,
        }
    }
}

/// Leave to change or delete one resource. Only [`judge`] can make one.
#[derive(Clone, Debug)]
pub struct Proof {
    id: ResourceId,
    server_id: ServerId,
    because: &'static str,
}

impl Proof {
    pub fn id(&self) -> &ResourceId {
        &self.id
    }

    pub fn server_id(&self) -> &ServerId {
        &self.server_id
    }
}

/// Judges `live`, found at the id of `record`, or at an id that the ledger does not know.
pub fn judge(ledger: &Ledger, record: Option<&Record>, marking: Marking, live: &Live) -> Verdict {
    let stamped = live.stamp.as_ref() == Some(&ledger.owner);
    let Some(record) = record else {
        return match &live.stamp {
            Some(_) if stamped => Verdict::Likely("it has our stamp, but stamps can be copied"),
            Some(_) => Verdict::Foreign("it has the stamp of another deployment"),
            None => Verdict::Foreign("this deployment did not make it"),
        };
    };
    let owned = |because| {
        Verdict::Owned(Proof { id: record.id.clone(), server_id: live.server_id.clone(), because })
    };
    match &record.claim {
        Claim::Owned(id) if *id == live.server_id => owned("its id is in the ledger"),
        Claim::Owned(_) => Verdict::Foreign("ours is gone, and this was made under its name since"),
        Claim::Shared => Verdict::Foreign("it was there before this deployment declared it"),
        Claim::Intent(token) if live.token.as_ref() == Some(token) => {
            owned("the server ties it to the token of our intent")
        }
        Claim::Intent(_) if stamped => owned("it has our stamp, and we meant to create it"),
        Claim::Intent(_) if live.stamp.is_some() => {
            Verdict::Foreign("it has the stamp of another deployment")
        }
        Claim::Intent(_) if marking == Marking::Marked => {
            Verdict::Likely("we meant to create this name, but it has neither our stamp nor token")
        }
        Claim::Intent(_) if in_lost_container(ledger, record, live) => {
            Verdict::Foreign("what contains it is not ours")
        }
        Claim::Intent(_) => owned("it was absent when we recorded our intent to create it"),
    }
}

/// An unmarked part is only as much ours as its whole: someone else may have won the whole's name.
fn in_lost_container(ledger: &Ledger, part: &Record, live: &Live) -> bool {
    let mut wholes = ledger.records.values().filter(|r| part.within.as_ref() == Some(&r.id));
    wholes.any(|whole| !matches!(&whole.claim, Claim::Owned(id) if *id == live.server_id))
}

/// The error for a desired resource whose name something else bears.
pub fn name_taken(desired: &Desired, id: &ResourceId, because: &str) -> Problem {
    Problem::new(format!(
        "{} cannot be created: {id} already exists, and {because}",
        desired.address
    ))
    .hint(
        "choose another name, or point --state at the deployment that made it; \
             moorage does not adopt a resource by its name",
    )
    .at(desired.place_of("name"))
}
