//! Target pools.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::collection::{Collection, Draft};
use super::{errors, link, links, managed};
use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::id;

pub const TARGET_POOLS: Collection = Collection {
    links: &[("backupPool", "targetPools"), ("healthChecks", "httpHealthChecks")],
    act,
    ..Collection::plain("targetPools", admit)
};

fn act(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    let (list, field) = match call.verb() {
        "addInstance" | "removeInstance" => ("instances", "instance"),
        _ => ("healthChecks", "healthCheck"),
    };
    let full = |reference: &str| link(&links::qualify(reference, id::project(draft.id)));
    let mut members: BTreeSet<_> = draft.body.texts(list).into_iter().map(full).collect();
    for named in call.body.items(list).iter().map(|item| full(item.text(field))) {
        if call.verb().starts_with("add") {
            members.insert(named);
        } else {
            members.remove(&named);
        }
    }
    draft.body.set_items(list, members.into_iter().map(Value::from).collect());
    Ok(())
}

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.fill("sessionAffinity", "NONE");
    if body.items("healthChecks").len() > 1 {
        let why = "At most one health check can be specified.";
        return Err(errors::invalid("healthChecks", &body["healthChecks"], why));
    }
    Ok(())
}

/// The managed groups that name each pool. It is built once for a whole page.
#[derive(Default)]
pub struct Feeders<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Feeders<'a> {
    pub fn of(cloud: &'a Cloud, project: &str) -> Self {
        let mut feeders = Self::default();
        for (manager, group) in
            cloud.stored_in(&format!("projects/{project}"), "instanceGroupManagers")
        {
            for pool in group.texts("targetPools") {
                feeders.0.entry(id::from_link(pool)).or_default().push(manager);
            }
        }
        feeders
    }

    /// Adds the instances of the groups that name the pool.
    pub fn show(&self, cloud: &Cloud, id: &str, body: &mut Value) {
        for manager in self.0.get(id).into_iter().flatten() {
            managed::members(cloud, manager)
                .for_each(|member| body.push("instances", link(&member).into()));
        }
    }
}
