//! Target pools.

use std::collections::BTreeSet;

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

/// Adds the instances of the managed groups that name the pool.
pub fn show_members(cloud: &Cloud, id: &str, body: &mut Value) {
    for (manager, group) in cloud.list_stored(id::scope(id::scope(id)), "instanceGroupManagers") {
        if group.texts("targetPools").into_iter().any(|pool| id::from_link(pool) == id) {
            managed::members(cloud, &manager)
                .for_each(|member| body.push("instances", link(&member).into()));
        }
    }
}
