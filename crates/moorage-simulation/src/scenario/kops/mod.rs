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
use super::Step;
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
};

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The step of having made all that appeared between two inventories, none of it moorage's work.
pub(super) fn making(
    what: String,
    is_foreign: bool,
    (before, after): (&Inventory, &Inventory),
    others: &mut BTreeSet<String>,
) -> Step {
    let made = after.iter().filter(|resource| before.get(&resource.id).is_none());
    let made: Vec<_> = made.map(|resource| resource.id.clone()).collect();
    others.extend(made.clone());
    Step::new(what).with_foreign(made.into_iter().filter(|_| is_foreign))
}

/// The start of a role, what is done to a resource that plays it, and how.
pub(super) type Change = (&'static str, &'static str, fn(&mut Value));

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

    /// Makes one of the `changes` by hand, and says which.
    pub fn tamper(&self, cloud: &Backstage, changes: &[Change], dice: &mut Dice) -> Option<String> {
        let (start, verb, change) = dice.pick(changes);
        let (role, resource) = self.pick(start, dice)?;
        let mut body = resource.body.clone();
        change(&mut body);
        cloud.put(&resource.id, body);
        Some(format!("someone {verb} {role}"))
    }
}
