//! What must last of each group from one finished apply to the next.
//!
//! Machines and templates come and go with their groups, so no licence is asked for each one.
//! Instead a group as a whole needs a cause to get a new template, or to lose a machine.

use std::collections::{BTreeMap, BTreeSet};

use super::Findings;

/// One group, as it is in the cloud.
#[derive(Clone, Debug)]
pub struct Muster {
    /// What new machines are made from.
    pub template: String,
    pub machines: BTreeSet<String>,
    /// Whether nothing in it is of an earlier template.
    pub is_uniform: bool,
}

/// All is by the name of a group.
#[derive(Clone, Debug, Default)]
pub struct Fleet {
    last: BTreeMap<String, Muster>,
    outdated: BTreeSet<String>,
    resized: BTreeSet<String>,
}

impl Fleet {
    /// The group has been given a cause for a new template.
    pub fn outdate(&mut self, group: &str) {
        self.outdated.insert(group.to_owned());
    }

    /// The group has been given a cause to lose machines.
    pub fn resize(&mut self, group: &str) {
        self.resized.insert(group.to_owned());
    }

    /// Another group may take its name before it has gone.
    pub fn retire(&mut self, group: &str) {
        self.outdate(group);
        self.resize(group);
    }

    pub fn is_resized(&self, group: &str) -> bool {
        self.resized.contains(group)
    }

    /// A finished apply has spent every cause.
    pub fn start_from(&mut self, musters: BTreeMap<String, Muster>) {
        *self = Self { last: musters, ..Self::default() };
    }

    pub fn check(&self, musters: &BTreeMap<String, Muster>, found: &mut Findings) {
        for (group, now) in musters {
            let last = self.last.get(group);
            let is_same = last.map_or(now.is_uniform, |last| last.template == now.template);
            found.require(
                is_same || self.outdated.contains(group),
                format_args!("group {group} has a new template that no edit called for"),
            );
            let is_whole = last.is_none_or(|last| last.machines.is_subset(&now.machines));
            found.require(
                is_whole || self.is_resized(group),
                format_args!("group {group} has lost a machine with no cause"),
            );
        }
    }
}
