//! A series of objects that are named by their content, of which the last is the current one.
//!
//! A plan needs every address, and content can be unknown until the apply. So addresses count:
//! `blueprint[1]`, `blueprint[2]`. Going back to earlier content moves its record to the end.

use std::collections::BTreeMap;

use moorage_core::{Address, Fields, Place};
use moorage_engine::World;

use crate::{
    depot,
    graph::{Block, Graph, Handle},
};

pub(super) struct Editions<'w> {
    world: &'w World,
    series: String,
    recorded: BTreeMap<u32, (&'w Address, &'w Fields)>,
}

impl<'w> Editions<'w> {
    pub fn of(world: &'w World, series: String) -> Self {
        let number = |address: &Address| {
            address
                .as_str()
                .strip_prefix(&series)?
                .strip_prefix('[')?
                .strip_suffix(']')?
                .parse()
                .ok()
        };
        let recorded =
            world.recorded().filter_map(|entry| Some((number(entry.0)?, entry))).collect();
        Self { world, series, recorded }
    }

    pub fn is_empty(&self) -> bool {
        self.recorded.is_empty()
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = (&'w Address, &'w Fields)> {
        self.recorded.values().copied()
    }

    pub fn last(&self) -> Option<&'w Fields> {
        self.all().next_back().map(|(_, applied)| applied)
    }

    /// The address of the current one, which is at `url`, and whether that is a new address.
    pub fn address_for(&self, url: Option<&str>) -> (String, bool) {
        let last = self.recorded.keys().next_back().copied().unwrap_or(0);
        let [same, next] = [last, last + 1].map(|number| format!("{}[{number}]", self.series));
        // What was planned while it was unknown stays there, even if it proves to be no news.
        let planned = Address::new(next.as_str());
        let is_planned =
            self.world.is_changing(&planned) || self.world.found_at(&planned).is_some();
        let is_same = url.is_some() && url == self.last().and_then(|last| last.text("url"));
        if is_same && !is_planned { (same, false) } else { (next, true) }
    }

    /// Declares again, as they were applied, the earlier ones that are whole and are `wanted`.
    pub fn keep(
        &self,
        graph: &mut Graph,
        (kind, place): (&str, &Place),
        current: Option<&Handle>,
        wanted: impl Fn(&Fields) -> bool,
    ) -> Vec<Handle> {
        let mut kept: Vec<Handle> = current.cloned().into_iter().collect();
        for (address, applied) in self.all().rev().filter(|(_, applied)| wanted(applied)) {
            let Some(live) = self.world.live_at(address) else { continue };
            let differs = |(path, now)| applied.get(path).is_some_and(|then| then != now);
            let is_it = |other: &Handle| other.get("url").text() == applied.text("url");
            if !live.fields.iter().any(differs) && !kept.iter().any(is_it) {
                let block = Block::as_recorded(kind, address, applied, place);
                kept.push(graph.resource(block.through(depot::CONNECTION)));
            }
        }
        kept
    }
}
