//! Fourth phase: what must not be deleted, what cannot be, and what takes consent.

use std::collections::BTreeSet;

use super::{Action, Blocker, Decision, Exit, Mode, Plan, Planner};
use crate::{Address, Disposal, Problem, ResourceId, Tie};

/// A replacement or deletion that an apply makes only if the user names its address.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub address: Address,
    pub action: Action,
    pub because: &'static str,
}

impl Gate {
    pub fn is_opened_by(&self, consent: &Consent) -> bool {
        let named = if self.action == Action::Replace { &consent.replace } else { &consent.delete };
        named.contains(&self.address)
    }

    pub fn flag(&self) -> &'static str {
        if self.action == Action::Replace { "--allow-replace" } else { "--allow-delete" }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Consent {
    pub replace: BTreeSet<Address>,
    pub delete: BTreeSet<Address>,
}

/// A plan with no blocker in its way and no gate shut. The executor takes nothing else.
pub struct Approved<'a>(&'a Plan);

impl<'a> Approved<'a> {
    pub fn plan(&self) -> &'a Plan {
        self.0
    }
}

impl Plan {
    pub fn approve(&self, consent: &Consent) -> Result<Approved<'_>, Vec<Problem>> {
        let shut = self.gates.iter().filter(|gate| !gate.is_opened_by(consent));
        let mut refusals: Vec<_> = shut
            .map(|gate @ Gate { address, action, because }| {
                Problem::new(format!("the plan would {} {address}, {because}", action.as_str()))
                    .hint(format!("if that is what you want, add {} '{address}'", gate.flag()))
            })
            .collect();
        let blockers = self.blockers.iter().filter(|_| !self.skips_blocked);
        refusals.extend(blockers.map(|Blocker { id, holds, because }| {
            Problem::new(format!("cannot delete {holds}: {id} holds it, and {because}"))
                .hint("remove what holds it; or destroy with --skip-blocked, which leaves both")
        }));
        if refusals.is_empty() { Ok(Approved(self)) } else { Err(refusals) }
    }
}

impl Planner<'_> {
    pub(super) fn find_blockers(&mut self) {
        loop {
            let found = self.blockers_in_the_way();
            let blocked: BTreeSet<_> = found.iter().map(|blocker| blocker.holds.clone()).collect();
            self.blockers.extend(found);
            if !self.inputs.options.skip_blocked {
                return;
            }
            // What is skipped stays, and so holds others in its turn.
            let (records, before) = (&self.ledger.records, self.exits.len());
            self.exits.retain(|address, _| !blocked.contains(&records[address].id));
            if self.exits.len() == before {
                return;
            }
        }
    }

    fn blockers_in_the_way(&self) -> Vec<Blocker> {
        let (going, staying): (Vec<_>, Vec<_>) =
            self.ledger.records.iter().partition(|(address, _)| self.goes(address));
        let going_ids: BTreeSet<&ResourceId> = going.iter().map(|(_, record)| &record.id).collect();
        let mut blockers = Vec::new();
        for (address, record) in &staying {
            let Some(live) = self.ours(address) else { continue };
            for tie in self.model(&record.kind).references(&live.fields) {
                let binds = match tie.tie {
                    Tie::Uses => false,
                    Tie::Holds => !self.lets_go(address, &tie.id),
                    Tie::Within => !self.exits.contains_key(*address),
                };
                if binds && going_ids.contains(&tie.id) {
                    let because = format!("{address} is to stay");
                    blockers.push(Blocker { id: record.id.clone(), holds: tie.id, because });
                }
            }
        }
        for (address, record) in going {
            let holders = self.ours(address).into_iter().flat_map(|live| &live.holders);
            let is_staying_of_ours = |id: &ResourceId| {
                staying.iter().any(|(other, record)| record.id == *id && self.ours(other).is_some())
            };
            for holder in holders.filter(|id| !going_ids.contains(id) && !is_staying_of_ours(id)) {
                let because = "it is not ours".to_owned();
                blockers.push(Blocker { id: holder.clone(), holds: record.id.clone(), because });
            }
        }
        blockers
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

    pub(super) fn enforce_protections(&mut self) {
        let mut refusals = Vec::new();
        for (address, action) in self.losses() {
            let declared = self.declaration_of(address);
            let refusal = |why: &str| {
                Problem::new(format!("the plan would {} {address}, but {why}", action.as_str()))
            };
            if let Some(place) = declared.and_then(|d| d.lifecycle.prevent_destroy.as_ref()) {
                let hint = "if you mean to lose it, remove prevent_destroy";
                refusals.push(refusal("it has prevent_destroy").hint(hint).at(place));
            }
            match (self.disposal(address), declared) {
                (Disposal::Protected(path), Some(desired)) => refusals.push(
                    refusal(&format!("{path} is on"))
                        .hint(format!("if you mean to lose it, write {path} = false"))
                        .at(desired.place_of(path)),
                ),
                (Disposal::Protected(path), None) => {
                    refusals.push(refusal(&format!("{path} is on")).hint(format!(
                        "if you mean to lose it, declare it again with {path} = false and apply; \
                         to leave it running, `moorage state rm` it"
                    )));
                }
                (Disposal::Abandon(why), _) => {
                    refusals.push(refusal(why).at(declared.map(|desired| &desired.place)));
                }
                (Disposal::Delete, _) => {}
            }
        }
        self.errors.extend(refusals);
    }

    /// A destroy has none: it is itself the request to lose everything.
    pub(super) fn gates(&self) -> Vec<Gate> {
        if self.inputs.options.mode == Mode::Destroy {
            return Vec::new();
        }
        let gate = |(address, action): (&Address, Action)| {
            let record = &self.ledger.records[address];
            let because = if self.model(&record.kind).is_stateful() {
                "which holds state that cannot be made again"
            } else if record.prevent_destroy && !self.wanted.contains_key(address) {
                "which had prevent_destroy when it was last applied"
            } else {
                return None;
            };
            // The second half of an interrupted replacement takes the consent that began it.
            Some(match &record.covers {
                Some(successor) => {
                    Gate { address: successor.clone(), action: Action::Replace, because }
                }
                None => Gate { address: address.clone(), action, because },
            })
        };
        self.losses().into_iter().filter_map(gate).collect()
    }

    /// Everything of ours that this plan deletes, by itself or to replace it.
    fn losses(&self) -> Vec<(&Address, Action)> {
        let deleted = self.exits.iter().filter(|(_, exit)| matches!(exit, Exit::Delete));
        let replaced = self.decisions.iter().filter(|(_, d)| matches!(d, Decision::Replace { .. }));
        let deleted = deleted.map(|(address, _)| (address, Action::Delete));
        deleted.chain(replaced.map(|(address, _)| (address, Action::Replace))).collect()
    }
}
