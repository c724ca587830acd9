//! What clusters that are gone, or about to go, have made.

use std::collections::{BTreeMap, BTreeSet};

use super::{Exit, Planner};
use crate::{
    Address, Claim, ConnectionName, Estate, KindName, Ledger, Nature, ResourceId, Scope, ServerId,
    Sighting, Verdict, judge_sighting,
};

/// A cluster whose estate this plan winds up.
pub(super) struct Ending {
    pub cluster: ServerId,
    /// Its record, if the cluster is still there.
    pub alive: Option<Address>,
}

pub(super) struct Leftover<'a> {
    pub cluster: ServerId,
    pub sighting: &'a Sighting,
    pub verdict: Verdict,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Deleted,
    /// The service deletes it with the cluster.
    Carried,
    Kept,
}

impl<'a> Planner<'a> {
    /// Gives every cluster of ours an estate, before a record that is about to be dropped takes
    /// the cluster's id with it.
    pub(super) fn open_estates(&mut self) {
        for (address, record) in self.ledger.records.clone() {
            let live = self.ours(&address);
            let server_id = match (&record.claim, live) {
                (_, Some(live)) => &live.server_id,
                (Claim::Owned(server_id), None) => server_id,
                _ => continue,
            };
            if live.is_some() && matches!(self.exits.get(&address), Some(Exit::Forget { .. })) {
                self.ledger.estates.remove(server_id);
            } else {
                let fields = live.map_or(&record.applied, |live| &live.fields);
                let traits = self.model(&record.kind).traits(fields, server_id);
                traits
                    .into_iter()
                    .for_each(|traits| self.ledger.note_traits(&address, server_id, traits));
            }
        }
    }

    pub(super) fn endings(&self) -> Vec<Ending> {
        let targets = &self.inputs.options.targets;
        let ending = |(cluster, estate): (&ServerId, &Estate)| {
            // What was not read is not gone, and a cluster that lives on keeps what it made.
            let live = self.inputs.observed.get(&estate.id)?.as_ref();
            if live.is_some_and(|live| live.server_id == *cluster) {
                let is_ending = self.ours(&estate.address).is_some() && self.goes(&estate.address);
                return is_ending.then(|| Ending {
                    cluster: cluster.clone(),
                    alive: Some(estate.address.clone()),
                });
            }
            let is_targeted =
                targets.is_empty() || targets.iter().any(|t| estate.address.is_within(t));
            is_targeted.then(|| Ending { cluster: cluster.clone(), alive: None })
        };
        self.ledger.estates.iter().filter_map(ending).collect()
    }

    /// The listings that this plan depends on, each with a connection that can make it.
    pub(super) fn scopes(&self) -> BTreeMap<Scope, (ConnectionName, KindName)> {
        let mut scopes = BTreeMap::new();
        for Ending { cluster, .. } in self.endings() {
            let Estate { traits, connection, kind, .. } = &self.ledger.estates[&cluster];
            scopes.extend(
                traits.scopes.iter().map(|s| (s.clone(), (connection.clone(), kind.clone()))),
            );
        }
        for (_, record) in self.ledger.records.iter().filter(|(address, _)| self.goes(address)) {
            let scope = self.model(&record.kind).holders_scope(&record.applied);
            scopes.extend(
                scope.map(|scope| (scope, (record.connection.clone(), record.kind.clone()))),
            );
        }
        scopes
    }

    /// All that the listings show, less what the ledger owns.
    pub(super) fn sightings(&self) -> Vec<&'a Sighting> {
        let owned = self.ledger.records.iter().filter(|(address, _)| self.ours(address).is_some());
        let owned: BTreeSet<_> = owned.map(|(_, record)| &record.id).collect();
        self.inputs.listings.values().flatten().filter(|s| !owned.contains(&s.id)).collect()
    }

    pub(super) fn find_leftovers(&mut self, spared: &BTreeSet<ResourceId>) {
        let (sightings, options) = (self.sightings(), self.inputs.options);
        let endings = self.endings();
        self.ledger
            .estates
            .values_mut()
            .for_each(|estate| _ = estate.learn_from(sightings.iter().copied()));

        let mut leftovers = Vec::new();
        for sighting in sightings {
            let Some((cluster, verdict)) = attribute(&self.ledger, sighting, &options.include)
            else {
                continue;
            };
            let Some(ending) = endings.iter().find(|ending| ending.cluster == *cluster) else {
                continue;
            };
            let fate = match (&verdict, sighting.nature) {
                (Verdict::Derived(_), _) if spared.contains(&sighting.id) => Fate::Kept,
                (Verdict::Derived(_), Nature::Fixture) if ending.alive.is_some() => Fate::Carried,
                (Verdict::Derived(_), _) if options.may_delete(sighting) => Fate::Deleted,
                _ => Fate::Kept,
            };
            leftovers.push(Leftover { cluster: cluster.clone(), sighting, verdict, fate });
        }
        self.leftovers = holders_first(leftovers);
    }

    /// The estates with work to do. That of a living cluster always has: more may appear.
    pub(super) fn sweeps(&self) -> Vec<Ending> {
        let has_work = |ending: &Ending| {
            let mut leftovers = self.leftovers.iter();
            ending.alive.is_some()
                || leftovers.any(|l| l.cluster == ending.cluster && l.fate == Fate::Deleted)
        };
        self.endings().into_iter().filter(has_work).collect()
    }

    /// The estates of clusters that are gone, and of which the listings show nothing.
    pub(super) fn empty_estates(&self) -> Vec<ServerId> {
        let is_empty = |ending: &Ending| {
            let scopes = &self.ledger.estates[&ending.cluster].traits.scopes;
            ending.alive.is_none()
                && scopes.iter().all(|scope| self.inputs.listings.contains_key(scope))
                && self.leftovers.iter().all(|leftover| leftover.cluster != ending.cluster)
        };
        self.endings().into_iter().filter(is_empty).map(|ending| ending.cluster).collect()
    }
}

/// The order in which a sweep deletes them, which is the order for a plan to show.
fn holders_first(mut left: Vec<Leftover>) -> Vec<Leftover> {
    let mut ordered = Vec::new();
    while !left.is_empty() {
        ordered.extend(take_next_wave(&mut left, |leftover| leftover.sighting));
    }
    ordered
}

/// Takes out what none of the rest holds. What vouches for others goes last, so that a run with
/// an older ledger could still prove them.
pub fn take_next_wave<'s, T>(left: &mut Vec<T>, sighting: impl Fn(&T) -> &'s Sighting) -> Vec<T> {
    let held: BTreeSet<_> = left.iter().flat_map(|item| &sighting(item).holds).collect();
    let rank =
        |item: &T| (held.contains(&sighting(item).id), !sighting(item).vouches_for.is_empty());
    let first = left.iter().map(rank).min();
    left.extract_if(.., |item| Some(rank(item)) == first).collect()
}

/// The cluster that `sighting` is derived from, or else one that it likely is. What is proved one
/// cluster's is never likely another's, though the two had one name. A cluster may inherit the
/// network of one that has ended, and what both then prove is the living one's.
pub fn attribute<'e>(
    Ledger { estates, records, .. }: &'e Ledger,
    sighting: &Sighting,
    include: &BTreeSet<ResourceId>,
) -> Option<(&'e ServerId, Verdict)> {
    if sighting.ties.is_empty() {
        return None;
    }
    let has_ended = |cluster: &ServerId| {
        !records.values().any(|record| matches!(&record.claim, Claim::Owned(id) if id == cluster))
    };
    let proving = estates.iter().filter(|(_, estate)| estate.proves(sighting).is_some());
    let proved = proving.min_by_key(|(cluster, _)| has_ended(cluster));
    let verdicts =
        proved.into_iter().chain(estates).map(|(id, e)| (id, judge_sighting(e, sighting, include)));
    verdicts.into_iter().find(|(_, verdict)| !matches!(verdict, Verdict::Foreign(_)))
}
