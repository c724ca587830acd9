//! What depends on what, and so what `-target` takes in.

use std::collections::{BTreeMap, BTreeSet};

use super::{Mode, Planner, pairing::is_scaffold};
use crate::{Address, Problem, ResourceId};

impl Planner<'_> {
    /// For each desired resource, what its references and `depends_on` put before it. To wait for
    /// a whole is to wait for its parts too.
    pub(super) fn written_dependencies(&self) -> BTreeMap<&Address, BTreeSet<&Address>> {
        let parts = self.parts();
        let mut all = BTreeMap::new();
        for (address, desired) in &self.wanted {
            let mut needs: BTreeSet<_> = desired.birth.whole().into_iter().collect();
            for other in &desired.depends_on {
                let other = self.aliases.get(other).unwrap_or(other);
                needs.insert(other);
                if desired.birth.whole() != Some(other) {
                    needs.extend(parts.get(other).into_iter().flatten());
                }
            }
            needs.retain(|other| *other != address && self.wanted.contains_key(*other));
            all.insert(address, needs);
        }
        all
    }

    /// Pairs of a desired resource and another that it names, be it by a plain string.
    pub(super) fn named_dependencies(&self) -> Vec<(&Address, &Address)> {
        let lasting = self.wanted.values().filter(|desired| !is_scaffold(desired));
        let by_id: BTreeMap<_, _> =
            lasting.filter_map(|desired| Some((desired.id.as_ref()?, &desired.address))).collect();
        let mut pairs = Vec::new();
        for (address, desired) in &self.wanted {
            let references = self.model(&desired.kind).references(&desired.declared.fields);
            pairs.extend(references.iter().filter_map(|r| Some((address, *by_id.get(&r.id)?))));
        }
        pairs
    }

    pub(super) fn parts(&self) -> BTreeMap<&Address, BTreeSet<&Address>> {
        let mut parts: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (address, desired) in &self.wanted {
            if let Some(whole) = desired.birth.whole() {
                parts.entry(whole).or_default().insert(address);
            }
        }
        parts
    }

    /// The addresses that this plan may change.
    pub(super) fn scope(&mut self) -> BTreeSet<Address> {
        if self.inputs.options.mode == Mode::Sweep {
            return BTreeSet::new();
        }
        let known = || self.wanted.keys().chain(self.ledger.records.keys());
        let targets = &self.inputs.options.targets;
        if targets.is_empty() {
            return known().cloned().collect();
        }
        let declared = self.inputs.desired.iter().map(|desired| &desired.address);
        let declared = declared.chain(self.ledger.estates.values().map(|estate| &estate.address));
        let stray = targets.iter().filter(|target| {
            !known().chain(declared.clone()).any(|address| address.is_within(target))
        });
        let stray: Vec<_> = stray.map(|target| format!("-target {target} names nothing")).collect();

        let mut takes_in = self.written_dependencies();
        for (address, named) in self.named_dependencies() {
            takes_in.entry(address).or_default().insert(named);
        }
        for (whole, parts) in self.parts() {
            takes_in.entry(whole).or_default().extend(parts);
        }
        // What is removed takes in what needs it.
        let unwanted = || self.ledger.records.iter().filter(|(a, _)| !self.wanted.contains_key(*a));
        let by_id: BTreeMap<&ResourceId, _> = unwanted().map(|(a, r)| (&r.id, a)).collect();
        for (address, record) in unwanted() {
            for needed in record.needs.iter().filter_map(|id| by_id.get(id)) {
                takes_in.entry(needed).or_default().insert(address);
            }
        }

        let named = known().chain(self.aliases.keys());
        let named = named.filter(|address| targets.iter().any(|target| address.is_within(target)));
        let mut pending: Vec<_> = named.map(|a| self.aliases.get(a).unwrap_or(a)).collect();
        let mut scope = BTreeSet::new();
        while let Some(address) = pending.pop() {
            if scope.insert(address.clone()) {
                pending.extend(takes_in.get(address).into_iter().flatten());
            }
        }
        let hint = "write an address as the plan prints it";
        self.errors.extend(stray.into_iter().map(|message| Problem::new(message).hint(hint)));
        scope
    }
}
