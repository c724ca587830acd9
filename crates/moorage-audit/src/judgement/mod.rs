//! Whose each resource is, and whether that cluster lives. Every step is linear in the inventory.

mod clusters;
mod owners;
mod strays;

use std::collections::{BTreeSet, HashMap, HashSet};

use moorage_core::{
    Identity, ResourceId,
    inventory::{Entry, Inventory},
};

pub(crate) use self::clusters::{Cluster, ClusterId, Clusters, Life};
use crate::network::{is_network, is_subnet};

/// An entry's place in the inventory.
pub(crate) type At = usize;

/// All that a cluster of another project makes in a shared network's own.
const IN_HOST_PROJECT: [&str; 3] =
    ["gcp.compute.firewall", "gcp.compute.route", "gcp.compute.subnetwork"];

#[derive(Clone)]
pub(crate) struct Owner {
    pub cluster: ClusterId,
    pub mark: Identity,
    /// What says that the mark is the cluster's, if the mark itself does not.
    pub voucher: Option<At>,
    /// No other cluster could have the mark.
    pub is_unique: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Standing {
    /// Of a cluster that is gone. It has no owner if nothing says which.
    Leftover,
    /// Of a cluster that lives or may, or used by one or by machines.
    InUse,
    /// A controller made it, and may be a living cluster's.
    Undecided,
    Foreign,
}

pub(crate) struct Judgement<'a> {
    pub inventory: &'a Inventory,
    pub entries: &'a [Entry],
    pub clusters: Clusters<'a>,
    pub owners: Vec<Option<Owner>>,
    pub standings: Vec<Standing>,
    places: HashMap<&'a ResourceId, At>,
    holders: Vec<Vec<At>>,
}

impl<'a> Judgement<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let entries = &inventory.entries[..];
        let mut judgement = Self {
            inventory,
            entries,
            clusters: Clusters::of(inventory),
            owners: vec![None; entries.len()],
            standings: vec![Standing::Foreign; entries.len()],
            places: entries.iter().zip(0..).map(|(entry, at)| (&entry.sighting.id, at)).collect(),
            holders: vec![Vec::new(); entries.len()],
        };
        for holder in judgement.all() {
            for held in judgement.held_by(holder).collect::<Vec<_>>() {
                judgement.holders[held].push(holder);
            }
        }
        judgement.find_owners();
        judgement.doubt_by_members();
        judgement.stand_by_owner();
        judgement.spare_what_is_used();
        judgement.place_strays();
        judgement.spare_what_is_used();
        judgement
    }

    pub fn all(&self) -> std::ops::Range<At> {
        0..self.entries.len()
    }

    pub fn place_of(&self, id: &ResourceId) -> Option<At> {
        self.places.get(id).copied()
    }

    pub fn id(&self, at: At) -> &'a ResourceId {
        &self.entries[at].sighting.id
    }

    pub fn kind(&self, at: At) -> &'a str {
        self.entries[at].sighting.kind.as_str()
    }

    pub fn is_signed(&self, at: At) -> bool {
        self.entries[at].sighting.signature.is_some()
    }

    pub fn is_leftover(&self, at: At) -> bool {
        self.standings[at] == Standing::Leftover
    }

    /// A controller's signature, and a tie that only one cluster has.
    pub fn is_derived(&self, at: At) -> bool {
        self.is_signed(at) && self.owners[at].as_ref().is_some_and(|owner| owner.is_unique)
    }

    pub fn cluster_id(&self, at: At) -> Option<ClusterId> {
        self.owners[at].as_ref().map(|owner| owner.cluster)
    }

    pub fn cluster(&self, at: At) -> Option<&Cluster> {
        self.cluster_id(at).map(|id| &self.clusters[id])
    }

    pub fn held_by(&self, at: At) -> impl Iterator<Item = At> {
        let held = self.entries[at].sighting.holds.iter().filter_map(|id| self.place_of(id));
        held.filter(move |held| *held != at)
    }

    pub fn holders_of(&self, at: At) -> impl Iterator<Item = At> {
        self.holders[at].iter().copied()
    }

    /// Those that it is in, by itself or by a subnet.
    pub fn networks(&self, at: At) -> BTreeSet<&'a ResourceId> {
        let subnets = self.held_by(at).filter(|held| is_subnet(self.id(*held)));
        let held = subnets.chain([at]).flat_map(|at| &self.entries[at].sighting.holds);
        held.filter(|id| is_network(id)).collect()
    }

    /// `starts`, and all that `next` leads to from them.
    pub fn reach<Next: Iterator<Item = At>>(
        starts: impl IntoIterator<Item = At>,
        next: impl Fn(At) -> Next,
    ) -> BTreeSet<At> {
        let mut reached = BTreeSet::from_iter(starts);
        let mut pending = Vec::from_iter(reached.iter().copied());
        while let Some(at) = pending.pop() {
            pending.extend(next(at).filter(|at| reached.insert(*at)));
        }
        reached
    }

    /// Some clusters look gone only because what shows them alive is elsewhere, or spelt otherwise.
    fn doubt_by_members(&mut self) {
        let is_living = |at: &At| self.cluster(*at).is_some_and(|cluster| !cluster.is_gone());
        let inhabited: HashSet<_> =
            self.all().filter(is_living).flat_map(|at| self.networks(at)).collect();
        let (mut local, mut has_network, mut has_company) = <[HashSet<_>; 3]>::default().into();
        for (at, cluster) in self.all().filter_map(|at| Some((at, self.cluster_id(at)?))) {
            let networks = self.networks(at);
            local.extend((!IN_HOST_PROJECT.contains(&self.kind(at))).then_some(cluster));
            has_network.extend(networks.first().map(|_| cluster));
            has_company.extend(networks.iter().any(|id| inhabited.contains(id)).then_some(cluster));
        }
        let any_lives = self.clusters.all.iter().any(|cluster| !cluster.is_gone());
        for id in self.clusters.ids() {
            let cluster = &mut self.clusters.all[id.0];
            let is_near_life = has_company.contains(&id) || any_lives && !has_network.contains(&id);
            let doubt = if self.inventory.is_shared && !local.contains(&id) {
                "it may be in another project that shares this one's networks"
            } else if cluster.is_alias && is_near_life {
                "only a controller's setting has this name, which may be that of a living cluster"
            } else {
                continue;
            };
            if cluster.is_gone() {
                cluster.life = Life::Unknown(doubt.to_owned());
            }
        }
    }

    fn stand_by_owner(&mut self) {
        for at in self.all() {
            self.standings[at] = match self.cluster(at) {
                Some(cluster) if cluster.is_gone() => Standing::Leftover,
                Some(_) => Standing::InUse,
                None if self.is_signed(at) => Standing::Undecided,
                None => Standing::Foreign,
            };
        }
    }

    /// Whoever made it, nothing is left over that serves a machine or that a living cluster holds.
    fn spare_what_is_used(&mut self) {
        let is_of_a_cluster = |at: &At| self.standings[*at] != Standing::Foreign;
        let serving = self.all().filter(|at| self.entries[*at].serves_machines);
        let in_front = |at| self.holders_of(at).filter(|holder| self.is_signed(*holder));
        let serving = Self::reach(serving.filter(is_of_a_cluster), in_front);
        let living = self.all().filter(|at| self.standings[*at] == Standing::InUse);
        let used = Self::reach(living.chain(serving), |at| self.held_by(at));
        for at in used.into_iter().filter(is_of_a_cluster).collect::<Vec<_>>() {
            self.standings[at] = Standing::InUse;
        }
    }
}
