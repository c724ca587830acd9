//! First phase: what became of each record.

use super::Planner;
use crate::{Address, Claim, Live, Phase, Problem, ResourceId, Verdict, judge};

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
        let mut unclaimed = self.inputs.options.include.clone();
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
                Verdict::Likely(_) if unclaimed.remove(&record.id) => self.claim(address, live),
                verdict => Held::Lost(verdict),
            };
            self.held.insert(address.clone(), held);
        }
        match unclaimed.first() {
            None => Ok(()),
            Some(id) => Err(Problem::new(format!("--include {id} names no likely resource"))
                .hint("it takes an id that the plan lists as kept, with the verdict likely")),
        }
    }

    fn claim(&mut self, address: &Address, live: &'a Live) -> Held<'a> {
        let mut unfinished = live.phase == Phase::Creating;
        if let Some(record) = self.ledger.records.get_mut(address) {
            unfinished |= record.token().is_some();
            // A failed create keeps its intent, which is what marks it for replacement.
            if !matches!(live.phase, Phase::Failed(_)) {
                record.claim = Claim::Owned(live.server_id.clone());
            }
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
