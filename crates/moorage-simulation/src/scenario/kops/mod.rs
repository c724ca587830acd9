//! What the scenarios of kOps clusters have in common, whatever the cloud.

mod cluster;
mod edits;
mod findings;
mod fleet;
mod manifests;

use std::collections::BTreeSet;

use serde_json::Value;

pub(super) use self::{
    cluster::{
        Addon, Balancer, CLUSTER_LABELS, Cloud, Cluster, DOMAIN, GROUP_LABELS, Group, Network,
        Role, ZONES,
    },
    edits::Loss,
    findings::Findings,
    fleet::Muster,
};
use crate::{
    dice::Dice,
    inventory::{Inventory, Resource},
};

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The ids of what has appeared.
pub(super) fn newcomers(before: &Inventory, after: &Inventory) -> Vec<String> {
    let new = after.iter().filter(|resource| before.get(&resource.id).is_none());
    new.map(|resource| resource.id.clone()).collect()
}

/// The resources that moorage made for a cluster, each with the part that it plays.
pub(super) struct Cast<'a>(Vec<(String, &'a Resource)>);

impl<'a> Cast<'a> {
    pub fn of(
        inventory: &'a Inventory,
        others: &BTreeSet<String>,
        role: impl Fn(&Resource) -> Option<String>,
    ) -> Self {
        let own = inventory.iter().filter(|resource| !others.contains(&resource.id));
        let mut cast: Vec<_> = own.filter_map(|it| Some((role(it)?, it))).collect();
        cast.sort_by(|(one, _), (other, _)| one.cmp(other));
        Self(cast)
    }

    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(role, _)| role.as_str())
    }

    pub fn get(&self, role: &str) -> Option<&'a Resource> {
        self.0.iter().find(|(played, _)| played == role).map(|(_, resource)| *resource)
    }

    /// The body of what plays `role`, or null.
    pub fn body(&self, role: &str) -> &'a Value {
        self.get(role).map_or(&Value::Null, |resource| &resource.body)
    }

    pub fn starting_with(&self, start: &str) -> Vec<(&str, &'a Resource)> {
        let fitting = self.0.iter().filter(|(role, _)| role.starts_with(start));
        fitting.map(|(role, resource)| (role.as_str(), *resource)).collect()
    }

    pub fn pick(&self, start: &str, dice: &mut Dice) -> Option<(&str, &'a Resource)> {
        let fitting = self.starting_with(start);
        (!fitting.is_empty()).then(|| dice.pick(&fitting))
    }
}
