//! First phase: what became of each record.

use std::collections::BTreeSet;

use super::Planner;
use crate::{Address, Claim, Live, Phase, Problem, Record, ResourceId, Verdict, judge};

#[derive(Clone, Debug)]
pub(super) enum Held<'a> {
    /// `unfinished`: no run has yet seen its creation through.
    Ours {
        live: &'a Live,
        unfinished: bool,
    },
    Shared,
    Missing,
    /// Something is there, and it is not proved ours.
    Lost(Verdict),
}

impl<'a> Planner<'a> {
    pub(super) fn take_stock(&mut self) -> Result<(), Problem> {
        let include = &self.inputs.options.include;
        let mut records: Vec<_> = self.inputs.ledger.records.iter().collect();
        // Wholes first: a part's intent counts only inside a whole that is proved ours.
        records.sort_by_key(|(_, record)| record.within.is_some());
        for (address, record) in records {
            let Some(live) = self.observed(&record.id)? else {
                self.held.insert(address.clone(), Held::Missing);
                continue;
            };
            let marking = self.model(&record.kind).marking();
            let verdict = judge(&self.ledger, Some(record), marking, live);
            let held = match verdict {
                _ if record.claim == Claim::Shared => Held::Shared,
                Verdict::Owned(_) => self.claim(address, live),
                Verdict::Likely(_)
                    if include.contains(live.assigned.as_ref().unwrap_or(&record.id)) =>
                {
                    self.claim(address, live)
                }
                verdict => Held::Lost(verdict),
            };
            self.held.insert(address.clone(), held);
        }
        Ok(())
    }

    /// An id that names nothing is more likely a slip than a wish to delete nothing.
    pub(super) fn check_included(&mut self) {
        if self.scopes().keys().any(|scope| !self.inputs.listings.contains_key(scope)) {
            return;
        }
        let recorded = self.ledger.records.values().map(|record| &record.id);
        let sighted = self.leftovers.iter().map(|leftover| &leftover.sighting.id);
        let known: BTreeSet<_> = recorded.chain(sighted).collect();
        let stray = self.inputs.options.include.iter().filter(|id| !known.contains(id));
        let stray = stray.map(|id| {
            Problem::new(format!("--include {id} names no likely resource"))
                .hint("it takes an id that the plan lists as kept, with the verdict likely")
        });
        self.errors.extend(stray.collect::<Vec<_>>());
    }

    /// Takes over what an `import` names. The files' values count as the last applied, so an
    /// import never replaces anything.
    pub(super) fn import(&mut self) {
        for (address, desired) in self.wanted.clone() {
            let Some(place) = &desired.lifecycle.import else { continue };
            let whole = desired.birth.whole();
            if self.ours(&address).is_some() || whole.is_some_and(|w| !self.imported.contains(w)) {
                continue;
            }
            let refusal =
                |why: &str| Problem::new(format!("cannot import {address}: {why}")).at(place);
            let found = desired
                .id
                .as_ref()
                .map(|id| (id, self.inputs.observed.get(id).and_then(Option::as_ref)));
            match found {
                Some((_, None)) if whole.is_some() => {}
                None => self.errors.push(refusal("its name is not known until apply")),
                Some((id, None)) => {
                    let hint = "check the name, or remove the import block to create it";
                    self.errors.push(refusal(&format!("{id} does not exist")).hint(hint));
                }
                Some((id, Some(live)))
                    if live.stamp.as_ref().is_some_and(|s| *s != self.ledger.owner) =>
                {
                    self.errors.push(refusal(&format!("{id} has the stamp of another deployment")));
                }
                Some((id, Some(live))) => {
                    let claim = Claim::Owned(live.server_id.clone());
                    let record = Record::new(self.model(&desired.kind), desired, id.clone(), claim);
                    self.ledger.records.insert(address.clone(), record);
                    self.held.insert(address.clone(), Held::Ours { live, unfinished: false });
                    self.imported.insert(address);
                }
            }
        }
    }

    fn claim(&mut self, address: &Address, live: &'a Live) -> Held<'a> {
        let mut unfinished = live.phase == Phase::Creating;
        if let Some(record) = self.ledger.records.get_mut(address) {
            unfinished |= record.token().is_some() || record.awaits_commands;
            record.confirm(live);
        }
        Held::Ours { live, unfinished }
    }

    /// Something that was not read is not thereby gone.
    pub(super) fn observed(&self, id: &ResourceId) -> Result<Option<&'a Live>, Problem> {
        match self.inputs.observed.get(id) {
            Some(live) => Ok(live.as_ref()),
            None => Err(Problem::new(format!("cannot plan for {id}, which was not read"))),
        }
    }

    /// The live resource at `address`, if it is ours.
    pub(super) fn ours(&self, address: &Address) -> Option<&'a Live> {
        if let Some(Held::Ours { live, .. }) = self.held.get(address) { Some(live) } else { None }
    }
}
