//! Instance profiles. A body's `Roles` needs no more of a role than its `RoleName`.

use serde_json::{Value, json};

use super::entity::{PROFILE, ROLE, brief};
use super::{no_such_entity, page, refuse_delete_if, role, within_quota};
use crate::aws::arn::tail;
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::error::Result;
use crate::document::Document;

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, profile) = PROFILE.draft(cloud, call)?;
    cloud.create(&arn, profile.clone());
    Ok(json!({ "InstanceProfile": describe(cloud, call, profile) }))
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, profile) = PROFILE.find(cloud, call)?;
    Ok(json!({ "InstanceProfile": describe(cloud, call, profile) }))
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    page(call, "InstanceProfiles", all(cloud, call))
}

pub fn list_for_role(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    ROLE.find(cloud, call)?;
    let mut profiles = all(cloud, call);
    profiles.retain(|(_, profile)| holds(profile, call.input.text("RoleName")));
    page(call, "InstanceProfiles", profiles)
}

pub fn add_role(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, profile), (_, role)) = (PROFILE.find(cloud, call)?, ROLE.find(cloud, call)?);
    within_quota("InstanceSessionsPerInstanceProfile", profile.items("Roles").len() + 1, 1)?;
    cloud.edit(&arn, |profile| profile.push("Roles", pick(&role, &["RoleName", "Arn"])));
    Ok(Value::Null)
}

pub fn remove_role(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, profile), name) = (PROFILE.find(cloud, call)?, call.input.text("RoleName"));
    if !holds(&profile, name) {
        return Err(no_such_entity(format!("The role with name {name} cannot be found.")));
    }
    cloud.edit(&arn, |profile| profile.unset("Roles"));
    Ok(Value::Null)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, profile) = PROFILE.find(cloud, call)?;
    refuse_delete_if(
        !profile.items("Roles").is_empty(),
        "Cannot delete entity, must remove roles from instance profile first.",
    )?;
    cloud.remove(&arn);
    Ok(Value::Null)
}

/// As listings show them.
pub fn all(cloud: &Cloud, call: &Call) -> Vec<(String, Value)> {
    let profiles = PROFILE.all(cloud, call).into_iter();
    profiles.map(|(arn, profile)| (arn, brief(describe(cloud, call, profile)))).collect()
}

pub fn holds(profile: &Value, role: &str) -> bool {
    profile.items("Roles").iter().any(|held| held.text("RoleName").eq_ignore_ascii_case(role))
}

pub fn any_holds(cloud: &Cloud, call: &Call, role: &str) -> bool {
    cloud.list(&PROFILE.prefix(call)).any(|(_, profile)| holds(profile, role))
}

/// The role that an instance with this profile runs as, in whichever account.
pub fn role_in_profile(cloud: &Cloud, profile: &str) -> Option<Value> {
    let held = cloud.get(profile)?.items("Roles").first()?;
    let roles = format!("{}:role/", profile.split_once(":instance-profile/")?.0);
    let name = held.text("RoleName");
    Some(match cloud.list(&roles).find(|(arn, _)| tail(arn).eq_ignore_ascii_case(name)) {
        Some((arn, role)) => ROLE.complete(arn, role.clone()),
        None => ROLE.complete(&(roles + name), held.clone()),
    })
}

fn describe(cloud: &Cloud, call: &Call, mut profile: Value) -> Value {
    let in_full = |held: &Value| {
        let name = held.text("RoleName");
        let role = ROLE.named(cloud, call, name).map(|(_, role)| role);
        let planted = || ROLE.complete(&(ROLE.prefix(call) + name), held.clone());
        brief(role::describe(role.unwrap_or_else(planted)))
    };
    profile.set("Roles", profile.items("Roles").iter().map(in_full).collect::<Value>());
    profile
}
