//! References between resources.

use serde_json::Value;

use super::collection::{Collection, Draft};
use super::users::Users;
use super::{by_name, errors, link, operations};
use crate::document::each_mut;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{container, id};

/// Fields that may hold a resource's id without keeping that resource in use.
const NOT_HOLDING: [&str; 9] = [
    "description",
    "instances",
    "metadata",
    "selfLink",
    "selfLinkWithId",
    "sourceDisk",
    "sourceImage",
    "usedBy",
    "users",
];

/// Turns a draft's references into full URLs, and checks that what they newly name can be used.
pub fn resolve(cloud: &Cloud, collection: &Collection, draft: &mut Draft) -> Result<()> {
    for &(field, collections) in collection.links {
        for reference in each_mut(&mut draft.body, field) {
            let target = qualify(reference.as_str().unwrap_or_default(), id::project(draft.id));
            let target = by_name(cloud, &target).unwrap_or(target);
            let allowed = collections.split('|').any(|name| name == id::collection(&target));
            if !allowed || id::kind(&target).is_none() {
                return Err(errors::invalid(field, reference, "The URL is malformed."));
            }
            if !draft.before.is_some_and(|before| mentions(before, &target)) {
                check_usable(cloud, draft.id, &target, field)?;
            }
            *reference = link(&target).into();
        }
    }
    Ok(())
}

pub fn qualify(reference: &str, project: &str) -> String {
    match id::from_link(reference).trim_start_matches('/') {
        id if id.starts_with("projects/") => id.to_owned(),
        partial => format!("projects/{project}/{partial}"),
    }
}

fn check_usable(cloud: &Cloud, user: &str, target: &str, field: &str) -> Result<()> {
    if cloud.get(target).is_none() {
        return Err(errors::not_found(target));
    }
    if operations::is_coming_or_going(cloud, target) {
        return Err(errors::not_ready(target));
    }
    let regional = |id| id::segment(id, 2) == "regions";
    if regional(user) && regional(target) && id::place(user) != id::place(target) {
        return Err(errors::invalid(
            field,
            &target.into(),
            "The resource must be in the same region.",
        ));
    }
    Ok(())
}

/// One resource that uses `target`, other than those `leaving` with it.
///
/// Any field that names it counts, so this holds for planted resources of any kind too.
pub fn holder(cloud: &Cloud, target: &str, leaving: &[String]) -> Option<String> {
    let holds = |id: &str, body: &Value| match id::collection(id) {
        // A network lists its subnetworks and peers, but holds neither.
        "networks" => false,
        // These name what may be gone by the time that it is needed.
        "instanceTemplates" | "managedZones" => false,
        // A route outlives its next hop.
        "routes" => mentions(&body["network"], target),
        "clusters" => {
            mentions(body, target)
                || container::networks_of(id, body).iter().any(|used| used == target)
        }
        _ => mentions(body, target),
    };
    let mut others = cloud.stored().filter(|(id, _)| !leaving.iter().any(|gone| gone == id));
    let user = || {
        let users = Users::of(cloud, id::collection(target)).using(target, &*cloud.get(target)?);
        users.into_iter().find(|user| !leaving.contains(user))
    };
    others.find(|(id, body)| holds(id, body)).map(|(id, _)| id.to_owned()).or_else(user)
}

fn mentions(value: &Value, target: &str) -> bool {
    match value {
        Value::String(text) => id::from_link(text) == target,
        Value::Array(items) => items.iter().any(|item| mentions(item, target)),
        Value::Object(members) => members.iter().any(|(name, member)| {
            !NOT_HOLDING.contains(&name.as_str()) && mentions(member, target)
        }),
        _ => false,
    }
}
