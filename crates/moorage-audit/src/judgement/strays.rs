//! What a controller signed, and nothing ties to a cluster.
//!
//! The parts of a load balancer are judged together. They are left over only if one of them is,
//! or if no cluster that lives could have made them.

use std::collections::{HashMap, HashSet};

use super::{At, Judgement, Owner, Standing};

/// Sets that can be joined, each known by one of its members.
struct Sets(Vec<At>);

impl Sets {
    fn find(&mut self, mut at: At) -> At {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, one: At, other: At) {
        let (one, other) = (self.find(one), self.find(other));
        self.0[one.max(other)] = one.min(other);
    }
}

impl Judgement<'_> {
    pub(super) fn place_strays(&mut self) {
        let wholes = self.wholes();
        let (mut inhabited, mut located) = (HashSet::new(), HashSet::new());
        for at in self.all().filter(|at| self.standings[*at] == Standing::InUse) {
            let networks = self.networks(at);
            located.extend(networks.first().and(self.cluster_id(at)));
            inhabited.extend(networks);
        }
        let any_lives = self.standings.contains(&Standing::InUse);
        let is_unlocated = |id| !self.clusters[id].is_gone() && !located.contains(&id);
        let could_be_anywhere = self.inventory.is_shared
            || !self.inventory.doubts.is_empty()
            || self.clusters.ids().any(is_unlocated);

        for parts in wholes {
            let is_stray = |at: &At| self.standings[*at] == Standing::Undecided;
            let strays: Vec<_> = parts.iter().copied().filter(is_stray).collect();
            if strays.is_empty() {
                continue;
            }
            let with = |standing| {
                let parts = parts.iter().copied().filter(|at| self.standings[*at] == standing);
                parts.max_by_key(|at| self.owners[*at].is_some())
            };
            let (standing, owner) = match with(Standing::InUse).or_else(|| with(Standing::Leftover))
            {
                Some(part) => {
                    let mark = format!("a place in the same load balancer as {}", self.id(part));
                    let owner = self.cluster_id(part).map(|id| Owner::by_likeness(id, mark));
                    (self.standings[part], owner)
                }
                None => {
                    let networks: Vec<_> = parts.iter().flat_map(|at| self.networks(*at)).collect();
                    let is_near_life = match networks.is_empty() {
                        true => any_lives,
                        false => networks.iter().any(|id| inhabited.contains(id)),
                    };
                    if could_be_anywhere || is_near_life {
                        continue;
                    }
                    (Standing::Leftover, None)
                }
            };
            for at in strays {
                (self.standings[at], self.owners[at]) = (standing, owner.clone());
            }
        }
    }

    /// What is signed, in sets that hold one another or share a tie.
    fn wholes(&self) -> Vec<Vec<At>> {
        let signed = || self.all().filter(|at| self.is_signed(*at));
        let (mut sets, mut bearers) = (Sets(self.all().collect()), HashMap::new());
        for at in signed() {
            for held in self.held_by(at).filter(|held| self.is_signed(*held)) {
                sets.join(at, held);
            }
            let sighting = &self.entries[at].sighting;
            for tie in sighting.ties.iter().chain(&sighting.vouches_for) {
                sets.join(at, *bearers.entry(tie).or_insert(at));
            }
        }
        let mut wholes = vec![Vec::new(); self.entries.len()];
        signed().for_each(|at| wholes[sets.find(at)].push(at));
        wholes
    }
}
