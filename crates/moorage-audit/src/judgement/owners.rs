//! Ties each resource to a cluster: by its own marks, by what vouches for those, by a stamp, and
//! last by the name that kOps would have given it.

use std::collections::HashMap;

use moorage_core::{Identity, STAMP_KEY, Uid, inventory::Tool, names};

use super::{At, ClusterId, Judgement, Life, Owner};
use crate::kops_names;

type Known<'a> = HashMap<&'a Identity, Owner>;

impl<'a> Judgement<'a> {
    pub(super) fn find_owners(&mut self) {
        let known = self.known_identities();
        self.owners = self.all().map(|at| self.by_marks(at, &known)).collect();
        self.claim_by_stamp();
        self.claim_by_name();
    }

    /// Of two claims, that of a cluster which may live wins, however weak it is.
    fn weight(&self, owner: &Owner) -> (u8, bool) {
        let life = match self.clusters[owner.cluster].life {
            Life::Gone => 0,
            Life::Unknown(_) => 1,
            Life::Alive(_) => 2,
        };
        (life, owner.is_unique)
    }

    fn by_traces(&self, at: At) -> impl Iterator<Item = (&'a Identity, Owner)> {
        self.entries[at].traces.iter().filter_map(|trace| {
            let (cluster, mark) = (self.clusters.find(trace)?, trace.mark.clone());
            let is_unique = trace.uid.is_some();
            Some((&trace.mark, Owner { cluster, mark, voucher: None, is_unique }))
        })
    }

    fn by_marks(&self, at: At, known: &Known) -> Option<Owner> {
        let tied = self.entries[at].sighting.ties.iter().filter_map(|tie| known.get(tie).cloned());
        // Of equals the last is taken, and what it says itself is the plainest evidence.
        let claims = tied.chain(self.by_traces(at).map(|(_, owner)| owner));
        claims.max_by_key(|owner| self.weight(owner))
    }

    /// Follows the chain from what is tied to a cluster to what that vouches for.
    fn known_identities(&self) -> Known<'a> {
        let unique = self.all().flat_map(|at| self.by_traces(at)).filter(|(_, it)| it.is_unique);
        let mut known: Known = unique.collect();
        let vouches_for = |at: At| &self.entries[at].sighting.vouches_for;
        let vouchers: Vec<_> = self.all().filter(|at| !vouches_for(*at).is_empty()).collect();
        let mut has_learnt = true;
        while std::mem::take(&mut has_learnt) {
            for &at in &vouchers {
                let Some(owner) = self.by_marks(at, &known) else { continue };
                for mark in vouches_for(at) {
                    if known.get(mark).is_none_or(|other| self.weight(other) < self.weight(&owner))
                    {
                        known
                            .insert(mark, Owner { mark: mark.clone(), voucher: Some(at), ..owner });
                        has_learnt = true;
                    }
                }
            }
        }
        known
    }

    /// The deployment of a kOps cluster is that cluster and no more, unlike one of Terraform files.
    fn claim_by_stamp(&mut self) {
        let mut stamps: HashMap<&Uid, ClusterId> = HashMap::new();
        for at in self.all() {
            if let Some((stamp, id)) = self.entries[at].stamp.as_ref().zip(self.cluster_id(at))
                && self.clusters[id].tool == Tool::Kops
                && stamps.get(stamp).is_none_or(|other| self.clusters[*other].is_gone())
            {
                stamps.insert(stamp, id);
            }
        }
        for (entry, owner) in self.entries.iter().zip(&mut self.owners) {
            if let (None, Some(stamp)) = (&owner, &entry.stamp) {
                let mark = format!("the stamp {STAMP_KEY}={stamp}");
                *owner = stamps.get(stamp).map(|cluster| Owner::by_likeness(*cluster, mark));
            }
        }
    }

    fn claim_by_name(&mut self) {
        let mut by_ending = HashMap::new();
        for (id, name) in self.clusters.of_kops() {
            let dashed = names::dashed(name);
            by_ending.insert(names::hash(&dashed), (id, dashed.clone()));
            by_ending.insert(dashed.clone(), (id, dashed));
        }
        let is_open = |at: &At| self.owners[*at].is_none() && self.entries[*at].stamp.is_none();
        let named = self.all().filter(is_open).filter_map(|at| {
            let mut endings = kops_names::endings(&self.entries[at].name);
            Some((at, endings.find_map(|ending| by_ending.get(ending))?))
        });
        let named: Vec<_> = named.collect();
        // A forwarding rule follows from its backend service, and its address from the rule.
        for _ in 0..3 {
            for &(at, &(cluster, ref dashed)) in &named {
                let (kind, name) = (self.kind(at), &self.entries[at].name);
                let is_beside_own = || {
                    let mut beside = self.held_by(at).chain(self.holders_of(at));
                    beside.any(|other| self.cluster_id(other) == Some(cluster))
                };
                if kops_names::is_given(kind, name, dashed)
                    || kops_names::could_be_given(kind, name) && is_beside_own()
                {
                    let mark = "the name that kOps gives to one of the cluster's";
                    self.owners[at] = Some(Owner::by_likeness(cluster, mark));
                }
            }
        }
    }
}

impl Owner {
    pub(super) fn by_likeness(cluster: ClusterId, mark: impl Into<String>) -> Self {
        Self { cluster, mark: Identity::new(mark.into()), voucher: None, is_unique: false }
    }
}
