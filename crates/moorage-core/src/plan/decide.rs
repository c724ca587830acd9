//! Third phase: what becomes of each desired resource, and of each record that nothing desires.

use std::collections::BTreeMap;

use super::{Held, Planner, pairing::is_scaffold};
use crate::{
    Address, Birth, Comparison, Desired, Disposal, Fields, KindName, Live, Marking, Phase, Problem,
    Record, ResourceId, Succession, Tie, Verdict, judge,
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

#[derive(Clone, Debug)]
pub(super) enum Exit {
    Delete,
    Forget {
        kept: Option<&'static str>,
        because: String,
    },
    /// Likely ours. Its record stays, as the evidence for `--include`.
    Linger(String),
}

impl Planner<'_> {
    pub(super) fn decide(&mut self) {
        let scope = self.scope();
        for address in self.ledger.records.keys() {
            let wanted = self.wanted.get(address).is_some_and(|desired| !is_scaffold(desired));
            if !wanted && scope.contains(address) {
                self.exits.insert(address.clone(), self.exit(address));
            }
        }
        let wanted = self.wanted.values().filter(|desired| scope.contains(&desired.address));
        let wanted: Vec<&Desired> =
            wanted.copied().filter(|d| !self.is_off_limits(&d.kind)).collect();
        for desired in wanted.iter().filter(|desired| !is_scaffold(desired)) {
            match self.decision(desired) {
                Ok(decision) => _ = self.decisions.insert(desired.address.clone(), decision),
                Err(problem) => self.errors.push(problem),
            }
        }
        while self.spread_replacements() {}
        for desired in wanted {
            self.remake_if_carried_off(desired);
            self.settle_birth(desired);
            self.check_name_is_free(desired);
        }
        let left_alone = self.exits.keys().filter(|address| {
            self.is_off_limits(&self.ledger.records[*address].kind)
                && self.carrier(address).is_none()
        });
        for address in left_alone.cloned().collect::<Vec<_>>() {
            self.exits.remove(&address);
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

    /// Why the record at `address` is to be left in the cloud: for its own sake, or its container's.
    fn abandonment(&self, address: &Address) -> Option<String> {
        if let Some(place) = self.inputs.released.get(address) {
            return Some(format!("{place} says to leave it"));
        }
        if let Disposal::Abandon(because) = self.disposal(address) {
            return Some(because.to_owned());
        }
        let record = &self.ledger.records[address];
        let is_part =
            self.declaration_of(address).map_or(record.is_part, |d| d.birth.whole().is_some());
        let container = record.within.as_ref().filter(|_| is_part)?;
        let (whole, _) = self.ledger.records.iter().find(|(_, record)| record.id == *container)?;
        self.abandonment(whole).filter(|_| !self.wanted.contains_key(whole))
    }

    fn exit(&self, address: &Address) -> Exit {
        let forget = |kept, because: &str| Exit::Forget { kept, because: because.to_owned() };
        match &self.held[address] {
            Held::Missing => forget(None, "it is not in the cloud"),
            Held::Shared => {
                forget(Some("foreign"), "it was there before we declared it, and stays")
            }
            Held::Lost(Verdict::Likely(because)) => Exit::Linger(because.clone()),
            Held::Lost(verdict) => forget(Some("foreign"), verdict.because()),
            Held::Ours { .. } => match self.abandonment(address) {
                Some(because) => forget(Some("owned"), &because),
                None => Exit::Delete,
            },
        }
    }

    /// What the files say now counts over what they said at the last apply.
    pub(super) fn disposal(&self, address: &Address) -> Disposal {
        let record = &self.ledger.records[address];
        let declared = self.declaration_of(address).map(|desired| &desired.declared.fields);
        self.model(&record.kind).disposal(declared.unwrap_or(&record.applied))
    }

    /// The block that declares the record at `address`, also in a destroy.
    pub(super) fn declaration_of(&self, address: &Address) -> Option<&Desired> {
        let record = self.ledger.records.get(address)?;
        let of_kind = || self.inputs.desired.iter().filter(|desired| desired.kind == record.kind);
        let by_id = || of_kind().find(|desired| desired.id.as_ref() == Some(&record.id));
        let by_address = || of_kind().find(|desired| desired.address == *address);
        self.wanted.get(address).copied().or_else(by_id).or_else(by_address)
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
            _ => match &desired.id {
                Some(id) if *id != record.id => return Err(moved_unasked(desired, record, id)),
                _ => return Ok(Decision::Keep { comparison, unfinished }),
            },
        };
        let succession = self.succession(desired, record)?;
        Ok(Decision::Replace { comparison, cause, succession })
    }

    fn succession(&self, desired: &Desired, record: &Record) -> Result<Succession, Problem> {
        let (model, fields) = (self.model(&desired.kind), &desired.declared.fields);
        let same_name = desired.id.as_ref() == Some(&record.id);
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

    /// One round of replacing what cannot outlive something replaced. True if anything changed.
    fn spread_replacements(&mut self) -> bool {
        let mut going = BTreeMap::new();
        for (address, decision) in &self.decisions {
            if let Decision::Replace { succession, .. } = decision {
                going.insert(&self.ledger.records[address].id, (address, *succession));
            }
        }
        let mut revised = Vec::new();
        for (address, decision) in &self.decisions {
            let Some(live) = self.ours(address) else { continue };
            let desired = self.wanted[address];
            for tie in self.model(&desired.kind).references(&live.fields) {
                let Some(&(other, order)) = going.get(&tie.id) else { continue };
                let vacated = order == Succession::DeleteFirst;
                match decision {
                    Decision::Keep { comparison, .. }
                        if tie.tie != Tie::Uses && self.follows(desired, other, &tie.id) =>
                    {
                        let (comparison, cause) =
                            (comparison.clone(), Cause::Follows(other.clone()));
                        let succession = Succession::DeleteFirst;
                        revised
                            .push((address, Decision::Replace { comparison, cause, succession }));
                    }
                    Decision::Replace {
                        comparison,
                        cause,
                        succession: Succession::CreateFirst,
                    } if tie.tie == Tie::Holds
                        && vacated
                        && desired.lifecycle.create_before_destroy.is_none() =>
                    {
                        let (comparison, cause) = (comparison.clone(), cause.clone());
                        let succession = Succession::DeleteFirst;
                        revised
                            .push((address, Decision::Replace { comparison, cause, succession }));
                    }
                    _ => {}
                }
            }
        }
        let revised: Vec<_> = revised.into_iter().map(|(a, d)| (a.clone(), d)).collect();
        let changed = !revised.is_empty();
        self.decisions.extend(revised);
        changed
    }

    /// Whether `desired` is to be tied to the successor of `other`, under the same `id`.
    fn follows(&self, desired: &Desired, other: &Address, id: &ResourceId) -> bool {
        self.wanted[other].id.as_ref().is_none_or(|next| next == id)
            && self.names(desired, &desired.declared.fields, id)
    }

    pub(super) fn names(&self, desired: &Desired, fields: &Fields, id: &ResourceId) -> bool {
        self.model(&desired.kind).references(fields).iter().any(|reference| reference.id == *id)
    }

    /// What is inside something already being deleted has to be made again. So has a shared entry
    /// inside something replaced.
    fn remake_if_carried_off(&mut self, desired: &Desired) {
        let address = &desired.address;
        let Some(container) = self.carrier(address) else { return };
        let is_lost = match self.decisions.get(container) {
            Some(Decision::Create(_)) => true,
            Some(Decision::Replace { .. }) => matches!(self.held[address], Held::Shared),
            _ => false,
        };
        if is_lost && self.decisions.contains_key(address) {
            let decision = Decision::Create("declares it, and it goes with what contains it");
            self.decisions.insert(address.clone(), decision);
        }
    }

    /// A part that comes only with its whole is made when the whole is, and not otherwise.
    fn settle_birth(&mut self, desired: &Desired) {
        let address = &desired.address;
        let Some(whole) = desired.birth.whole() else { return };
        let whole_decision = self.decisions.get(whole);
        let whole_is_new = matches!(whole_decision, Some(Decision::Create(_)));
        if whole_is_new && !is_scaffold(desired) {
            self.decisions.insert(address.clone(), Decision::Create("declares it"));
        }
        let whole_stays = matches!(self.decisions.get(whole), Some(Decision::Keep { .. }));
        let is_missing = matches!(self.decisions.get(address), Some(Decision::Create(_)));
        let half_replaced =
            self.ledger.records.values().any(|r| r.covers.as_ref() == Some(address));
        if matches!(desired.birth, Birth::Implied(_)) && whole_stays && is_missing && !half_replaced
        {
            self.decisions.remove(address);
            if self.ledger.records.contains_key(address) {
                self.exits.insert(address.clone(), self.exit(address));
            }
        }
    }

    fn check_name_is_free(&mut self, desired: &Desired) {
        let address = &desired.address;
        let Some(id) = &desired.id else { return };
        let is_new_name = match self.decisions.get(address) {
            Some(Decision::Create(_)) => self.ours(address).is_none(),
            Some(Decision::Replace { .. }) => self.ledger.records[address].id != *id,
            _ => false,
        };
        if !is_new_name {
            return;
        }
        let live = match self.observed(id) {
            Ok(Some(live)) => live,
            Ok(None) => return,
            Err(problem) => return self.errors.push(problem),
        };
        let model = self.model(&desired.kind);
        let references = model.references(&desired.declared.fields);
        let container = references.iter().find(|reference| reference.tie == Tie::Within);
        if self.is_going(id) || container.is_some_and(|container| self.is_going(&container.id)) {
            return;
        }
        // If its whole has lost its name, that is the one thing to tell.
        if desired.birth.whole().is_some_and(|whole| self.ours(whole).is_none()) {
            return;
        }
        if model.marking() == Marking::Shareable {
            self.decisions.insert(address.clone(), Decision::Share);
        } else {
            self.errors.push(self.name_taken(desired, id, live));
        }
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
