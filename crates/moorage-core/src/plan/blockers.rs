//! What stays, and holds something of ours that should go.

use std::collections::{BTreeMap, BTreeSet};

use super::{Blocker, Decision, Fate, Held, Planner};
use crate::{Address, Live, Nature, Phase, Record, ResourceId, Tie, Verdict};

impl Planner<'_> {
    /// With `--skip-blocked`, what is held stays too, and so holds others in its turn.
    pub(super) fn find_blockers(&mut self) {
        let mut spared = BTreeSet::new();
        loop {
            self.find_leftovers(&spared);
            let found = self.blockers_in_the_way();
            let before = spared.len();
            spared.extend(found.iter().map(|blocker| blocker.holds.clone()));
            // A chain of consequences would bury the cause.
            if before == 0 {
                self.blockers = found;
            }
            if !self.inputs.options.skip_blocked || spared.len() == before {
                return;
            }
            self.spare(&mut spared);
        }
    }

    /// Keeps what is in `spared`, with all that it needs and contains.
    fn spare(&mut self, spared: &mut BTreeSet<ResourceId>) {
        let fixtures = self
            .leftovers
            .iter()
            .filter(|l| l.sighting.nature == Nature::Fixture && l.fate == Fate::Carried);
        let held = fixtures.filter(|fixture| spared.contains(&fixture.sighting.id));
        spared.extend(
            held.map(|fixture| self.ledger.estates[&fixture.cluster].id.clone())
                .collect::<Vec<_>>(),
        );
        let mut before = 0;
        while spared.len() > std::mem::replace(&mut before, spared.len()) {
            for record in self.ledger.records.values() {
                if spared.contains(&record.id)
                    || record.within.as_ref().is_some_and(|id| spared.contains(id))
                {
                    spared.extend(record.needs.iter().chain([&record.id]).cloned());
                }
            }
        }
        let records = &self.ledger.records;
        self.exits.retain(|address, _| !spared.contains(&records[address].id));
    }

    fn blockers_in_the_way(&self) -> Vec<Blocker> {
        let ours =
            self.ledger.records.iter().filter_map(|(a, record)| Some((a, record, self.ours(a)?)));
        let (going, staying): (Vec<_>, Vec<_>) = ours.partition(|(address, ..)| self.goes(address));
        let swept =
            self.leftovers.iter().filter(|l| matches!(l.fate, Fate::Deleted | Fate::Carried));
        let going_ids: BTreeSet<&ResourceId> = going
            .iter()
            .map(|(_, record, _)| &record.id)
            .chain(swept.map(|l| &l.sighting.id))
            .collect();

        let mut blockers = BTreeMap::new();
        let mut blocks = |id: &ResourceId, held: &ResourceId, because: &str| {
            if going_ids.contains(held) && !going_ids.contains(id) {
                blockers.entry((id.clone(), held.clone())).or_insert_with(|| because.to_owned());
            }
        };
        for (address, record, live) in &staying {
            let model = self.model(&record.kind);
            for tie in model.references(&live.fields) {
                let binds = match tie.tie {
                    // The cloud would allow it, and leave nodes running as an account that is gone.
                    Tie::Uses => {
                        going_ids.contains(&tie.id)
                            && !self.is_remade(&tie.id)
                            && !self.lets_go(address, &tie.id)
                    }
                    Tie::Holds => !self.lets_go(address, &tie.id),
                    Tie::Within => !self.exits.contains_key(*address) && !model.is_in_cluster(),
                };
                if binds {
                    blocks(&record.id, &tie.id, &format!("{address} is to stay"));
                }
            }
        }
        for leftover in &self.leftovers {
            let because = match &leftover.verdict {
                Verdict::Likely(_) => "it is only likely ours (--include removes it)",
                _ => "it is to stay",
            };
            leftover
                .sighting
                .holds
                .iter()
                .for_each(|held| blocks(&leftover.sighting.id, held, because));
        }
        for sighting in self.sightings() {
            sighting.holds.iter().for_each(|held| blocks(&sighting.id, held, "it is not ours"));
        }
        let staying_ids: BTreeSet<_> = staying.iter().map(|(_, record, _)| &record.id).collect();
        // The read of something doomed waits for its end, so what it held may have been read sooner.
        let just_gone = self.ledger.records.iter().filter(|(address, record)| {
            record.delete_sent && matches!(self.held.get(*address), Some(Held::Missing))
        });
        let just_gone: BTreeSet<_> = just_gone.map(|(_, record)| &record.id).collect();
        // What is half made or half deleted already has nothing in it to save.
        let is_whole = |record: &Record, live: &Live| {
            record.token().is_none() && live.phase != Phase::Deleting
        };
        let going = going.iter().filter(|(_, r, _)| !self.model(&r.kind).stays_while_held());
        for (_, record, live) in going.filter(|(_, record, live)| is_whole(record, live)) {
            let holders = live.holders.iter();
            let holders = holders.filter(|id| !staying_ids.contains(id) && !just_gone.contains(id));
            holders.for_each(|holder| blocks(holder, &record.id, "it is not ours"));
        }
        blockers.into_iter().map(|((id, holds), because)| Blocker { id, holds, because }).collect()
    }

    /// Whether what is at `id` is replaced by something that has, or may have, the same id.
    fn is_remade(&self, id: &ResourceId) -> bool {
        self.wanted.iter().any(|(address, desired)| match desired.lasting_id() {
            Some(wanted) => wanted == id,
            None => self.ledger.records.get(address).is_some_and(|record| record.id == *id),
        })
    }

    /// Whether an update of the resource at `address` ends its hold on `id`.
    pub(super) fn lets_go(&self, address: &Address, id: &ResourceId) -> bool {
        let (Some(Decision::Keep { comparison, .. }), Some(live)) =
            (self.decisions.get(address), self.ours(address))
        else {
            return false;
        };
        let mut after = live.fields.clone();
        after.extend(
            comparison.updates.iter().map(|update| (update.path.clone(), update.to.clone())),
        );
        !self.names(self.wanted[address], &after, id)
    }
}
