//! Second phase: which record belongs to which desired resource.
//!
//! The id decides before the address does, so renaming a block or reordering a `count` moves
//! records and replaces nothing.

use std::{collections::BTreeMap, mem};

use super::{Held, Mode, Planner};
use crate::{Address, Birth, Claim, Desired, Disposal, Marking, Problem, Record, ResourceId};

impl<'a> Planner<'a> {
    pub(super) fn pair(&mut self) {
        if self.inputs.options.mode != Mode::Apply {
            return;
        }
        self.gather_wanted();
        let mut held = mem::take(&mut self.held);
        let mut pool: BTreeMap<_, _> = mem::take(&mut self.ledger.records)
            .into_iter()
            .filter_map(|(address, record)| Some((held.remove(&address)?, address, record)))
            .map(|(held, address, record)| (address, (record, held)))
            .collect();

        let (scaffolds, lasting): (Vec<&Desired>, Vec<_>) =
            self.wanted.values().partition(|desired| is_scaffold(desired));
        // A scaffold may bear the name of a pool that the user declares. It is never that pool.
        for scaffold in scaffolds {
            if let Some((record, held)) = pool.remove(&scaffold.address) {
                self.file(scaffold.address.clone(), record, held);
            }
        }

        let mut by_id: BTreeMap<ResourceId, Vec<Address>> = BTreeMap::new();
        for (address, (record, _)) in &pool {
            by_id.entry(record.id.clone()).or_default().push(address.clone());
        }
        let mut unpaired = Vec::new();
        for desired in lasting {
            let namesakes = desired.id.as_ref().and_then(|id| by_id.remove(id)).unwrap_or_default();
            let found = namesakes.into_iter().filter_map(|address| pool.remove_entry(&address));
            // Two declarations of one grant can each have left a record. The stronger stands.
            let best = found.max_by_key(|(address, (record, _))| {
                (record.claim != Claim::Shared, *address == desired.address)
            });
            let Some((address, (record, held))) = best else {
                unpaired.push(desired);
                continue;
            };
            if address != desired.address && !self.is_shareable(&record) {
                self.moved_from.insert(desired.address.clone(), address);
            }
            self.file(desired.address.clone(), Record { covers: None, ..record }, held);
        }

        for desired in unpaired {
            let entry = pool.get(&desired.address);
            if entry.is_some_and(|(record, held)| self.is_predecessor(desired, record, held))
                && let Some((record, held)) = pool.remove(&desired.address)
            {
                self.file(desired.address.clone(), record, held);
            }
        }

        for (address, (record, held)) in pool {
            if self.wanted.contains_key(&address) {
                let outgoing = address.outgoing(&record.id);
                self.file(outgoing, Record { covers: Some(address), ..record }, held);
            } else {
                self.file(address, record, held);
            }
        }
    }

    fn gather_wanted(&mut self) {
        let mut first_with_id: BTreeMap<&ResourceId, &Desired> = BTreeMap::new();
        for desired in self.inputs.desired {
            let id = desired.id.as_ref().filter(|_| !is_scaffold(desired));
            let first = id.map_or(desired, |id| *first_with_id.entry(id).or_insert(desired));
            if first.address == desired.address {
                self.wanted.insert(desired.address.clone(), desired);
            } else if self.model(&desired.kind).marking() == Marking::Shareable {
                self.aliases.insert(desired.address.clone(), first.address.clone());
            } else if let Some(id) = id {
                let message = format!(
                    "{} and {} ({}) both declare {id}",
                    desired.address, first.address, first.place
                );
                let problem = Problem::new(message).hint("give one of them another name");
                self.errors.push(problem.at(&desired.place));
            }
        }
    }

    /// Whether `desired` replaces what `record` names, as against leaving it to be removed.
    fn is_predecessor(&self, desired: &Desired, record: &Record, held: &Held) -> bool {
        let disposal = self.model(&record.kind).disposal(&record.applied);
        // With no id to go by, the address is all that says which one has gone missing.
        let is_missed = desired.is_server_named() && matches!(held, Held::Missing);
        record.kind == desired.kind
            && (matches!(held, Held::Ours { .. }) || is_missed)
            && !self.is_shareable(record)
            && !matches!(disposal, Disposal::Abandon(_))
    }

    fn is_shareable(&self, record: &Record) -> bool {
        self.model(&record.kind).marking() == Marking::Shareable
    }

    fn file(&mut self, address: Address, record: Record, held: Held<'a>) {
        self.ledger.records.insert(address.clone(), record);
        self.held.insert(address, held);
    }
}

pub(super) fn is_scaffold(desired: &Desired) -> bool {
    matches!(desired.birth, Birth::Scaffold { .. })
}
