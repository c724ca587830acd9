//! Stamps as evidence, for a deployment whose state is lost.
//!
//! What takes no stamp counts if the files declare it and the cloud ties it to what has one: the
//! network that a stamped cluster is in, or a pool inside that cluster.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{
    Address, Claim, Field, Marking, Mutability, Problem, Record, ResourceId, Tie, Uid,
};

use crate::{Evidence, Found, Inquiry};

/// Why each resource that an inquiry found is a deployment's, where that can be proved.
pub struct Stamps(BTreeMap<Address, String>);

impl Stamps {
    /// The inquiry's ledger has the owner whose state is lost. It is an error if nothing bears
    /// that stamp.
    pub fn of(inquiry: &Inquiry) -> Result<Self, Problem> {
        let (ledger, found) = (inquiry.ledger(), inquiry.found());
        let mut proved = BTreeMap::new();
        for stamped in found.iter().filter(|found| found.live.stamp.as_ref() == Some(&ledger.owner))
        {
            proved.insert(stamped.desired.address.clone(), "it has the stamp".to_owned());
        }
        if proved.is_empty() && ledger.is_empty() {
            return Err(no_stamp(&ledger.owner, found));
        }
        let recorded = ledger.records.iter().map(|(address, record)| (&record.id, address));
        let mut ours: BTreeMap<&ResourceId, &Address> = recorded.collect();
        let mut held: BTreeMap<ResourceId, &Address> = BTreeMap::new();
        let mut taken_in = BTreeSet::new();
        loop {
            let is_news = |found: &&Found| {
                proved.contains_key(&found.desired.address)
                    && taken_in.insert(found.desired.address.clone())
            };
            for found @ Found { desired, record, .. } in
                Vec::from_iter(found.iter().filter(is_news))
            {
                ours.insert(&record.id, &desired.address);
                let firm = ties(found).into_iter().filter(|(_, tie)| *tie == Tie::Holds);
                held.extend(firm.map(|(id, _)| (id, &desired.address)));
            }
            let unproved =
                found.iter().filter(|found| !proved.contains_key(&found.desired.address));
            let tied: Vec<_> = unproved
                .filter_map(|found| {
                    Some((found.desired.address.clone(), tie(found, &ours, &held)?))
                })
                .collect();
            if tied.is_empty() {
                return Ok(Self(proved));
            }
            proved.extend(tied);
        }
    }

    /// For [`Inquiry::weigh`].
    pub fn evidence(&self, found: &Found) -> Evidence {
        match (self.0.get(&found.desired.address), found.model.marking()) {
            (Some(because), _) => Evidence::Proof(because.clone()),
            (None, Marking::Shareable) => {
                Evidence::Shared("nothing tells whether this deployment made it".to_owned())
            }
            (None, _) if found.can_stamp => {
                Evidence::Likely("it has the name that the files give, but no stamp".to_owned())
            }
            (None, _) => {
                Evidence::Likely("it takes no stamp, and nothing stamped is tied to it".to_owned())
            }
        }
    }
}

impl Inquiry<'_> {
    /// Those of `candidates` that have the stamp, and are neither found nor on record. No file
    /// declares them, so they are recorded as they are.
    pub async fn stamped_among(
        &self,
        candidates: BTreeMap<Address, Record>,
    ) -> Result<Vec<(Address, Record)>, Problem> {
        let known = self.custody.ledger();
        let mut stamped = Vec::new();
        for (address, mut record) in candidates {
            if known.records.contains_key(&address)
                || known.records.values().any(|r| r.id == record.id)
            {
                continue;
            }
            let live = self.custody.find(&record).await?;
            let live = live.filter(|live| live.stamp.as_ref() == Some(&known.owner));
            let Some((live, model)) = live.zip(self.custody.catalogue().get(&record.kind)) else {
                continue;
            };
            (record.claim, record.applied) = (Claim::Owned(live.server_id), live.fields);
            let is_settable = |row: &Field| row.mutability != Mutability::Computed;
            record.applied.retain(|path, _| model.schema().row(path).is_some_and(is_settable));
            // With no file to say which are secret, every map may hold one.
            let maps = record.applied.iter().filter(|(_, value)| value.as_map().is_some());
            record.sensitive = maps.map(|(path, _)| path.clone()).collect();
            record.needs = model.references(&record.applied).into_iter().map(|it| it.id).collect();
            stamped.push((address, record));
        }
        Ok(stamped)
    }
}

fn ties(found: &Found) -> Vec<(ResourceId, Tie)> {
    let references = found.model.references(&found.record.applied).into_iter();
    // The files' word is no evidence where the cloud has something else.
    let is_true =
        found.desired.compare(found.model.schema(), &found.record, &found.live).drift.is_empty();
    let references = references.filter(|reference| is_true || reference.tie == Tie::Within);
    references.map(|reference| (reference.id, reference.tie)).collect()
}

/// What ties `found`, which has no stamp, to something that is proved ours.
fn tie(
    found: &Found,
    ours: &BTreeMap<&ResourceId, &Address>,
    held: &BTreeMap<ResourceId, &Address>,
) -> Option<String> {
    let Found { desired, model, live, record, can_stamp } = found;
    if model.marking() == Marking::Recorded {
        return Some("it exists by being recorded".to_owned());
    }
    // A create would have stamped it.
    if *can_stamp {
        return None;
    }
    if let Some(holder) = held.get(&record.id) {
        return Some(format!("it takes no stamp, and {holder} is using it"));
    }
    let to_ours = ties(found).into_iter().find_map(|(id, tie)| {
        let relation = if tie == Tie::Within { "is inside" } else { "uses" };
        Some(format!("it takes no stamp, and {relation} {}", ours.get(&id)?))
    });
    // A DNS record names no resource, and yet has the very address of one.
    let points_at_ours = || {
        let comparison = desired.compare(model.schema(), record, live);
        let is_as_written = comparison.updates.is_empty() && comparison.drift.is_empty();
        let target = record.needs.iter().find_map(|id| ours.get(id));
        let target = target.filter(|_| is_as_written && model.marking() == Marking::Unmarked)?;
        Some(format!("it takes no stamp, and is as the files make it from {target}"))
    };
    to_ours.or_else(points_at_ours)
}

fn no_stamp(owner: &Uid, found: &[Found]) -> Problem {
    let others: BTreeSet<_> = found.iter().filter_map(|found| found.live.stamp.as_ref()).collect();
    let hint = match Vec::from_iter(others.into_iter().map(Uid::as_str)).join(" or ") {
        others if others.is_empty() => {
            "check the files, their variables and the project".to_owned()
        }
        others => format!("what they declare has the stamp {others}"),
    };
    Problem::new(format!("nothing that the files declare has the stamp {owner}")).hint(hint)
}
