//! The ledger's records as desired resources. None of their fields is compared unless an edit is
//! made to it, and none is ever made again: a record has too little to make it from.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{
    Address, Birth, Declared, Desired, Ignored, Lifecycle, Place, Problem, Record, Value,
};

use super::aws_access;
use crate::graph::{Graph, LOCAL};

pub(crate) struct Holding<'w> {
    held: BTreeMap<&'w Address, Held<'w>>,
    place: Place,
}

struct Held<'w> {
    record: &'w Record,
    /// Each with its place, if it is to be compared.
    edits: BTreeMap<&'static str, (Value, Option<Place>)>,
}

impl<'w> Holding<'w> {
    /// What is gone is let go of, so that the plan forgets it.
    pub fn of(graph: &mut Graph<'w>, place: &Place) -> Self {
        let (world, mut held) = (graph.world, BTreeMap::new());
        for (address, record) in world.records() {
            if aws_access::is_added(address) {
                continue;
            }
            if record.connection.as_str() == LOCAL || !world.is_lost(address) {
                held.insert(address, Held { record, edits: BTreeMap::new() });
            } else if address.as_str().starts_with("group[")
                || address.as_str().starts_with("etcd[")
            {
                let message = format!("{address} is gone, and only kOps could make it again");
                graph.warn(Problem::new(message));
            }
        }
        Self { held, place: place.clone() }
    }

    pub fn record(&self, address: &Address) -> Option<&'w Record> {
        self.held.get(address).map(|held| held.record)
    }

    pub fn within(&self, whole: &Address) -> Vec<(&'w Address, &'w Record)> {
        let inside = self.held.iter().filter(|(address, _)| address.is_within(whole));
        inside.map(|(address, held)| (*address, held.record)).collect()
    }

    /// The plan deletes all that is at or under `whole`.
    pub fn let_go(&mut self, whole: &Address) {
        self.held.retain(|address, _| !address.is_within(whole));
    }

    /// The live value at `path` is to be `value`, as is written at `place`. With no place it is
    /// declared, and not compared.
    pub fn edit(
        &mut self,
        address: &Address,
        path: &'static str,
        value: impl Into<Value>,
        place: Option<&Place>,
    ) {
        if let Some(held) = self.held.get_mut(address) {
            held.edits.insert(path, (value.into(), place.cloned()));
        }
    }

    pub fn declare(mut self, graph: &mut Graph) {
        let records = graph.world.records().iter();
        let going = records.filter(|(address, _)| !self.held.contains_key(address));
        let going: BTreeSet<_> = going.map(|(_, record)| &record.id).collect();
        self.held.retain(|_, it| it.record.within.as_ref().is_none_or(|id| !going.contains(id)));

        let by_id: BTreeMap<_, _> = self.held.iter().map(|(a, it)| (&it.record.id, *a)).collect();
        for (address, held @ Held { record, .. }) in &self.held {
            let is_to_be_remade =
                graph.world.found_at(address).is_some() && graph.world.live_at(address).is_none();
            if is_to_be_remade {
                let message =
                    format!("{address} cannot be replaced: only kOps could make it again");
                graph.error(Problem::new(message).hint("leave out -replace"));
            }
            let needed = record.needs.iter().filter_map(|id| by_id.get(id));
            graph.hold(Desired {
                address: (*address).clone(),
                kind: record.kind.clone(),
                connection: record.connection.clone(),
                id: Some(record.id.clone()),
                declared: held.declared(),
                depends_on: needed.map(|&needed| needed.clone()).collect(),
                birth: Birth::Alone,
                lifecycle: Lifecycle::default(),
                place: self.place.clone(),
            });
        }
    }
}

impl Held<'_> {
    fn declared(&self) -> Declared {
        let Record { applied, sensitive, .. } = self.record;
        let mut declared = Declared { sensitive: sensitive.clone(), ..applied.clone().into() };
        for (path, (value, place)) in &self.edits {
            declared.fields.set(*path, value.clone());
            declared.places.extend(place.clone().map(|place| ((*path).to_owned(), place)));
        }
        declared.ignored = match declared.places.is_empty() {
            true => vec![Ignored::All],
            false => (declared.fields.keys().filter(|path| !declared.places.contains_key(*path)))
                .map(|path| Ignored::Path(path.clone()))
                .collect(),
        };
        declared
    }
}
