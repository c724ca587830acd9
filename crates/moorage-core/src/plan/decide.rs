//! Third phase: what becomes of each desired resource, and of each record that nothing desires.

use std::collections::BTreeMap;

use super::{Exit, Held, Planner, pairing::is_scaffold};
use crate::{
    Address, Comparison, Desired, KindName, Live, Marking, Phase, Problem, Record, ResourceId,
    Succession, Tie, judge, stamped_by_another,
};

#[derive(Clone, Debug)]
pub(super) enum Decision {
    Create(&'static str),
    /// A grant that is already there, and is only recorded.
    Share,
    /// It stays, with whatever updates the comparison has.
    Keep {
        comparison: Comparison,
        unfinished: bool,
    },
    Replace {
        comparison: Comparison,
        cause: Cause,
        succession: Succession,
    },
}

/// Why something is replaced. Each goes back to something that the user wrote or asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// An immutable field was edited. If its value is unknown, the executor checks again.
    Edited,
    Asked,
    FailedCreate(String),
    /// It is inside, or holds, the resource at this address, which is replaced.
    Follows(Address),
}

impl<'a> Planner<'a> {
    pub(super) fn decide(&mut self) {
        let scope = self.scope();
        for address in self.ledger.records.keys() {
            let wanted = self.wanted.get(address).is_some_and(|desired| !is_scaffold(desired));
            if !wanted && scope.contains(address) {
                self.exits.insert(address.clone(), self.exit(address));
            }
        }
        let wanted = self.wanted.values().filter(|desired| scope.contains(&desired.address));
        let wanted: Vec<&'a Desired> =
            wanted.copied().filter(|d| !self.is_off_limits(&d.kind)).collect();
        for desired in wanted.iter().filter(|desired| !is_scaffold(desired)) {
            match self.decision(desired) {
                Ok(decision) => _ = self.decisions.insert(desired.address.clone(), decision),
                Err(problem) => self.errors.push(problem),
            }
        }
        while self.spread_replacements() {}
        let mut taken = Vec::new();
        for desired in wanted {
            self.remake_if_carried_off(desired);
            self.settle_birth(desired);
            taken.extend(self.namesake(desired).map(|(id, live)| (desired, id, live)));
        }
        self.refuse_taken_names(&taken);
        for address in self.exits.keys().cloned().collect::<Vec<_>>() {
            let is_off_limits = self.is_off_limits(&self.ledger.records[&address].kind);
            if is_off_limits && self.carrier(&address).is_none() {
                self.put_off(&address);
            } else if self.is_ignored_part(&address) {
                self.exits.remove(&address);
            }
        }
        for asked in &self.inputs.options.replace {
            if !self.decisions.contains_key(asked) && self.errors.is_empty() {
                let problem = Problem::new(format!("-replace {asked} names no declared resource"));
                self.errors.push(problem.hint("write an address as the plan prints it"));
            }
        }
    }

    fn is_off_limits(&self, kind: &KindName) -> bool {
        self.inputs.options.cloud_only && self.model(kind).is_in_cluster()
    }

    fn decision(&self, desired: &Desired) -> Result<Decision, Problem> {
        let address = &desired.address;
        let (live, unfinished) = match self.held.get(address) {
            None | Some(Held::Lost(_)) => return Ok(Decision::Create("declares it")),
            Some(Held::Missing) if self.ledger.records[address].token().is_some() => {
                return Ok(Decision::Create("declares it"));
            }
            Some(Held::Missing) => return Ok(Decision::Create("declares it, and it is gone")),
            Some(Held::Shared) => {
                return Ok(Decision::Keep { comparison: Comparison::default(), unfinished: false });
            }
            Some(Held::Ours { live, unfinished }) => (*live, *unfinished),
        };
        if live.phase == Phase::Deleting {
            return Ok(Decision::Create("declares it, and it is being deleted"));
        }
        let (model, record) = (self.model(&desired.kind), &self.ledger.records[address]);
        let comparison = desired.compare(model.schema(), record, live);
        let cause = match &live.phase {
            Phase::Failed(why) if record.token().is_some() => Cause::FailedCreate(why.clone()),
            _ if self.inputs.options.replace.contains(address) => Cause::Asked,
            _ if !comparison.causes.is_empty() => Cause::Edited,
            _ => match desired.lasting_id() {
                Some(id) if *id != record.id => return Err(moved_unasked(desired, record, id)),
                _ => return Ok(Decision::Keep { comparison, unfinished }),
            },
        };
        let succession = self.succession(desired, record)?;
        Ok(Decision::Replace { comparison, cause, succession })
    }

    fn succession(&self, desired: &Desired, record: &Record) -> Result<Succession, Problem> {
        let (model, fields) = (self.model(&desired.kind), &desired.declared.fields);
        // The search for a provisional id would find the old one, and take it for a namesake.
        let same_name = desired.is_server_named() || desired.id.as_ref() == Some(&record.id);
        let can_overlap = !same_name || model.stand_in(fields, &self.ledger.owner).is_some();
        match &desired.lifecycle.create_before_destroy {
            Some(_) if can_overlap => Ok(Succession::CreateFirst),
            // Nothing is in service, so there is no gap to avoid.
            Some(_) if model.marking() == Marking::Recorded => Ok(Succession::DeleteFirst),
            Some(place) => Err(Problem::new(format!(
                "{} is to be replaced, and two cannot have its name at once",
                desired.address
            ))
            .hint("give it a new name too, or remove create_before_destroy")
            .at(place)),
            None if can_overlap => Ok(model.succession(fields)),
            None => Ok(Succession::DeleteFirst),
        }
    }

    /// What stays, and has the name that `desired` is to be made under. A grant is shared instead.
    fn namesake(&mut self, desired: &'a Desired) -> Option<(&'a ResourceId, &'a Live)> {
        let (address, id) = (&desired.address, desired.id.as_ref()?);
        let is_new_name = match self.decisions.get(address) {
            Some(Decision::Create(_)) => self.ours(address).is_none(),
            Some(Decision::Replace { .. }) => {
                desired.lasting_id().is_some_and(|id| self.ledger.records[address].id != *id)
            }
            _ => false,
        };
        if !is_new_name {
            return None;
        }
        let live = match self.observed(id) {
            Ok(live) => live?,
            // It is read once the files are known to need a new one.
            Err(_) if desired.is_server_named() => return None,
            Err(problem) => {
                self.errors.push(problem);
                return None;
            }
        };
        let (model, id) = (self.model(&desired.kind), live.assigned.as_ref().unwrap_or(id));
        let references = model.references(&desired.declared.fields);
        let container = references.iter().find(|reference| reference.tie == Tie::Within);
        if self.is_going(id) || container.is_some_and(|container| self.is_going(&container.id)) {
            return None;
        }
        // If its whole has lost its name, that is the one thing to tell.
        if desired.birth.whole().is_some_and(|whole| self.ours(whole).is_none()) {
            return None;
        }
        if model.marking() == Marking::Shareable {
            self.decisions.insert(address.clone(), Decision::Share);
            return None;
        }
        Some((id, live))
    }

    /// With nothing on record, another's stamps most likely mean a state that is lost or
    /// misplaced. That is then the one thing to tell, of the unstamped too.
    fn refuse_taken_names(&mut self, taken: &[(&Desired, &ResourceId, &Live)]) {
        let mut by_owner: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (desired, _, live) in taken.iter().filter(|_| self.ledger.is_empty()) {
            if let Some(owner) = live.stamp.as_ref().filter(|uid| **uid != self.ledger.owner) {
                by_owner.entry(owner).or_default().push(*desired);
            }
        }
        let errors: Vec<_> = if by_owner.is_empty() {
            taken.iter().map(|(desired, id, live)| self.name_taken(desired, id, live)).collect()
        } else {
            by_owner.iter().map(|(owner, stamped)| stamped_by_another(owner, stamped)).collect()
        };
        self.errors.extend(errors);
    }

    fn name_taken(&self, desired: &Desired, id: &ResourceId, live: &Live) -> Problem {
        let verdict = match self.held.get(&desired.address) {
            Some(Held::Lost(verdict)) => verdict.clone(),
            _ => judge(&self.ledger, None, Marking::Marked, live),
        };
        crate::verdict::name_taken(desired, id, verdict.because())
    }

    /// Whether something of ours at `id` will be deleted, or is being deleted already.
    pub(super) fn is_going(&self, id: &ResourceId) -> bool {
        self.ledger.records.iter().any(|(address, record)| record.id == *id && self.goes(address))
    }

    pub(super) fn goes(&self, address: &Address) -> bool {
        match (self.exits.get(address), self.decisions.get(address)) {
            (Some(Exit::Delete), _) | (_, Some(Decision::Replace { .. })) => true,
            (_, Some(Decision::Create(_))) => self.ours(address).is_some(),
            _ => false,
        }
    }

    /// The address of the container whose deletion takes the record at `address` along.
    pub(super) fn carrier(&self, address: &Address) -> Option<&Address> {
        let container = self.ledger.records.get(address)?.within.as_ref()?;
        let mut records = self.ledger.records.iter();
        records.find(|(a, record)| record.id == *container && self.goes(a)).map(|(a, _)| a)
    }
}

fn moved_unasked(desired: &Desired, record: &Record, id: &ResourceId) -> Problem {
    let message = format!(
        "{} is {}, but a default now makes it {id}, and no line of the files says to move it",
        desired.address, record.id
    );
    Problem::new(message)
        .hint("check the project, region and zone in the environment, or write them in the files")
        .at(&desired.place)
}
