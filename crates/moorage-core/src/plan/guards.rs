//! What must not be deleted, and what takes consent.

use std::collections::BTreeSet;

use super::{Action, Blocker, Decision, Exit, Mode, Plan, Planner};
use crate::{Address, Disposal, Problem};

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
        let unlisted = self.unlisted.keys();
        refusals.extend(
            unlisted
                .map(|scope| Problem::new(format!("the plan was made without listing {scope}"))),
        );
        if refusals.is_empty() { Ok(Approved(self)) } else { Err(refusals) }
    }
}

impl Planner<'_> {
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
                (Disposal::Protected { path, off }, Some(desired)) => refusals.push(
                    refusal(&format!("{path} protects it"))
                        .hint(format!("if you mean to lose it, write {path} = {off}"))
                        .at(desired.place_of(path)),
                ),
                (Disposal::Protected { path, off }, None) => {
                    refusals.push(refusal(&format!("{path} protects it")).hint(format!(
                        "if you mean to lose it, declare it again with {path} = {off} and apply; \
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
            let because = if self.model(&record.kind).is_stateful(&record.applied) {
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
