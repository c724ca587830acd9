//! Whose a resource is. A name is never proof.

use std::collections::BTreeSet;

use crate::{
    Claim, Desired, Estate, Identity, Ledger, Live, Marking, Problem, Record, ResourceId, ServerId,
    Sighting, Uid,
};

/// The label, tag or line of a description that carries a deployment's [`crate::Uid`].
pub const STAMP_KEY: &str = "moorage-owner";

#[derive(Clone, Debug)]
pub enum Verdict {
    Owned(Proof),
    /// Made by a cluster of ours.
    Derived(Proof),
    /// Some evidence, short of proof.
    Likely(String),
    Foreign(String),
}

impl Verdict {
    pub fn proof(&self) -> Option<&Proof> {
        if let Self::Owned(proof) | Self::Derived(proof) = self { Some(proof) } else { None }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Owned(_) => "owned",
            Self::Derived(_) => "derived",
            Self::Likely(_) => "likely",
            Self::Foreign(_) => "foreign",
        }
    }

    pub fn because(&self) -> &str {
        match self {
            Self::Owned(proof) | Self::Derived(proof) => &proof.because,
            Self::Likely(because) | Self::Foreign(because) => because,
        }
    }
}

/// Leave to change or delete one resource. Only this module can make one.
#[derive(Clone, Debug)]
pub struct Proof {
    id: ResourceId,
    server_id: ServerId,
    because: String,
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
    let likely = |because: &str| Verdict::Likely(because.to_owned());
    let foreign = |because: &str| Verdict::Foreign(because.to_owned());
    let stamped = live.stamp.as_ref() == Some(&ledger.owner);
    let Some(record) = record else {
        return match &live.stamp {
            Some(_) if stamped => likely("it has our stamp, but stamps can be copied"),
            Some(_) => foreign("it has the stamp of another deployment"),
            None => foreign("this deployment did not make it"),
        };
    };
    let owned = |because: &str| {
        let id = live.assigned.as_ref().unwrap_or(&record.id).clone();
        let server_id = live.server_id.clone();
        Verdict::Owned(Proof { id, server_id, because: because.to_owned() })
    };
    match &record.claim {
        Claim::Owned(_) if marking == Marking::Recorded => owned("the ledger records it"),
        Claim::Owned(id) if *id == live.server_id => owned("its id is in the ledger"),
        Claim::Owned(_) => foreign("ours is gone, and this was made under its name since"),
        Claim::Shared => foreign("it was there before this deployment declared it"),
        Claim::Intent(token) if live.token.as_ref() == Some(token) => {
            owned("the server ties it to the token of our intent")
        }
        Claim::Intent(_) if stamped => owned("it has our stamp, and we meant to create it"),
        Claim::Intent(_) if live.stamp.is_some() => {
            foreign("it has the stamp of another deployment")
        }
        Claim::Intent(_) if marking == Marking::Marked => {
            likely("we meant to create this name, but it has neither our stamp nor token")
        }
        Claim::Intent(_) if in_lost_container(ledger, record, live) => {
            foreign("what contains it is not ours")
        }
        Claim::Intent(_) => owned("it was absent when we recorded our intent to create it"),
    }
}

/// Judges something that a listing showed, and no record speaks of, against one cluster.
/// `include` has the likely resources that the user vouches for.
pub fn judge_sighting(
    estate: &Estate,
    sighting: &Sighting,
    include: &BTreeSet<ResourceId>,
) -> Verdict {
    let Estate { address, traits, .. } = estate;
    let derived = |because| {
        let (id, server_id) = (sighting.id.clone(), sighting.server_id.clone());
        Verdict::Derived(Proof { id, server_id, because })
    };
    if let Some((signature, tie)) = estate.proves(sighting) {
        return derived(format!("made by {address} {signature}, and tied to it by {tie}"));
    }
    let bears = |marks: &BTreeSet<Identity>| sighting.ties.intersection(marks).next().cloned();
    let because = match (bears(&traits.identities), bears(&traits.likenesses), &sighting.signature)
    {
        (Some(tie), ..) => format!("it bears {tie} of {address}, but no controller's signature"),
        (_, Some(like), _) => {
            format!("it bears {like}, as {address} does, but another cluster could too")
        }
        (.., Some(signature)) => {
            return Verdict::Foreign(format!(
                "a controller made it {signature}, but nothing ties it to {address}"
            ));
        }
        _ => return Verdict::Foreign(format!("nothing says that {address} made it")),
    };
    if include.contains(&sighting.id) {
        return derived(format!("--include names it; {because}"));
    }
    Verdict::Likely(because)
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
    .hint("choose another name; if Terraform or kOps made it for you, `moorage adopt` takes it up")
    .at(desired.place_of("name"))
}

/// The one error for all the declared resources, at least one, that bear the stamp of `owner`.
pub fn stamped_by_another(owner: &Uid, stamped: &[&Desired]) -> Problem {
    const NAMED: usize = 3;
    let mut addresses = stamped.iter().map(|desired| desired.address.as_str());
    let first = addresses.next().unwrap_or_default();
    let named = Vec::from_iter(addresses.by_ref().take(NAMED)).join(", ");
    let others = match (stamped.len(), addresses.count()) {
        (..=1, _) => String::new(),
        (_, 0) => format!("; so it is with {named}"),
        (_, more) => format!("; so it is with {named} and {more} more"),
    };
    Problem::new(format!(
        "{first} already exists, and has the stamp of another deployment, {owner}{others}"
    ))
    .hint(format!(
        "check --state and the workspace; if that deployment is this one, and its state is lost \
         for good, `moorage adopt --owner {owner}` rebuilds it"
    ))
    .at(stamped.first().map(|desired| &desired.place))
}
