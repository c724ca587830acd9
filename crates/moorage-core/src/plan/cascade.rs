//! What one resource's creation or replacement means for those that hold it or are inside it.

use std::collections::BTreeMap;

use super::{Cause, Decision, Held, Planner, pairing::is_scaffold};
use crate::{Address, Birth, Desired, Fields, ResourceId, Succession, Tie};

impl Planner<'_> {
    /// One round of replacing what cannot outlive something replaced. True if anything changed.
    pub(super) fn spread_replacements(&mut self) -> bool {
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
                        if tie.tie != Tie::Uses
                            && self.follows(desired, other, &tie.id, vacated) =>
                    {
                        let (comparison, cause) =
                            (comparison.clone(), Cause::Follows(other.clone()));
                        let succession = Succession::DeleteFirst;
                        revised
                            .push((address, Decision::Replace { comparison, cause, succession }));
                    }
                    // What is unknown is the successor's id, which only comes once this has gone.
                    Decision::Replace { comparison, cause: Cause::Edited, .. }
                        if tie.tie != Tie::Uses
                            && vacated
                            && self.wanted[other].lasting_id().is_none()
                            && desired.depends_on.contains(other)
                            && desired.lifecycle.create_before_destroy.is_none()
                            && comparison.causes.iter().all(|cause| !cause.to.is_known()) =>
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

    /// Whether `desired` is to be tied to the successor of `other`, which is now at `id`, with no
    /// moment at which both exist for it to change over.
    fn follows(&self, desired: &Desired, other: &Address, id: &ResourceId, vacated: bool) -> bool {
        let names = |id| self.names(desired, &desired.declared.fields, id);
        match self.wanted[other].lasting_id() {
            Some(next) => names(next) && (vacated || next == id),
            None => names(id) || (vacated && desired.depends_on.contains(other)),
        }
    }

    pub(super) fn names(&self, desired: &Desired, fields: &Fields, id: &ResourceId) -> bool {
        self.model(&desired.kind).references(fields).iter().any(|reference| reference.id == *id)
    }

    /// What is inside something already being deleted has to be made again. So has a shared entry
    /// inside something replaced.
    pub(super) fn remake_if_carried_off(&mut self, desired: &Desired) {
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

    pub(super) fn comes_only_with_whole(&self, part: &Desired) -> bool {
        match &part.birth {
            Birth::Implied(_) => true,
            Birth::Inline(whole) => {
                self.wanted.get(whole).is_some_and(|whole| whole.lifecycle.ignores_parts)
            }
            Birth::Alone | Birth::Scaffold { .. } => false,
        }
    }

    /// Whether the record at `address` is a part that its whole, which stays, says to ignore.
    pub(super) fn is_ignored_part(&self, address: &Address) -> bool {
        let record = &self.ledger.records[address];
        let ignores_it = |whole: &&Desired| {
            whole.lifecycle.ignores_parts && whole.id.is_some() && whole.id == record.within
        };
        record.is_part
            && record.covers.is_none()
            && !self.wanted.contains_key(address)
            && self.ours(address).is_some()
            && self.carrier(address).is_none()
            && self.wanted.values().any(ignores_it)
    }

    /// A part that comes only with its whole is made when the whole is, and not otherwise.
    pub(super) fn settle_birth(&mut self, desired: &Desired) {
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
        if self.comes_only_with_whole(desired) && whole_stays && is_missing && !half_replaced {
            self.decisions.remove(address);
            if self.ledger.records.contains_key(address) {
                self.exits.insert(address.clone(), self.exit(address));
            }
        }
    }
}
