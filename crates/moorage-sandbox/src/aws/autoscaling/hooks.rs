//! Lifecycle hooks, which a group's body keeps in `LifecycleHooks`.

use serde_json::{Value, json};

use super::check;
use super::group::{Group, NAME};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::Result;
use crate::document::Document;

const HOOKS: &str = "LifecycleHooks";
const HOOK_NAME: &str = "LifecycleHookName";
const TRANSITIONS: [&str; 2] =
    ["autoscaling:EC2_INSTANCE_LAUNCHING", "autoscaling:EC2_INSTANCE_TERMINATING"];

/// Adds a hook, or changes the members that `request` gives of one that exists.
pub fn add(group: &mut Group, request: &Value) -> Result<()> {
    let name = request.text(HOOK_NAME);
    let is_valid = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_/".contains(it));
    check(is_valid, format!("The hook name '{name}' must match [A-Za-z0-9\\-_\\/]+"))?;
    let mut hook = request.clone();
    if let Some(old) = group.body.items(HOOKS).iter().find(|it| it[HOOK_NAME] == name) {
        hook.fill_all(old);
    }
    hook.fill_all(
        &json!({ NAME: group.name(), "HeartbeatTimeout": 3600, "DefaultResult": "ABANDON" }),
    );
    if hook["NotificationTargetARN"] == "" {
        hook.unset("NotificationTargetARN");
        hook.unset("RoleARN");
    }
    let timeout = hook.integer("HeartbeatTimeout");
    check(
        TRANSITIONS.contains(&hook.text("LifecycleTransition")),
        "LifecycleTransition is not valid",
    )?;
    check((30..=7200).contains(&timeout), "HeartbeatTimeout must be between 30 and 7200")?;
    check(
        matches!(hook.text("DefaultResult"), "ABANDON" | "CONTINUE"),
        "DefaultResult is not valid",
    )?;
    let message = "NotificationTargetARN and RoleARN must be given together";
    check(hook.has("NotificationTargetARN") == hook.has("RoleARN"), message)?;
    hook.set("GlobalTimeout", (timeout * 100).min(172_800));
    group.body.remove_items(HOOKS, |it| it[HOOK_NAME] == name);
    group.body.push(HOOKS, hook);
    Ok(())
}

pub fn put(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    add(&mut group, &call.input)?;
    group.store(cloud)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    let names = call.input.texts("LifecycleHookNames");
    group.body.remove_items(HOOKS, |it| !names.is_empty() && !names.contains(&it.text(HOOK_NAME)));
    Ok(json!({ HOOKS: group.body.items(HOOKS) }))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    let name = call.input.text(HOOK_NAME);
    let exists = group.body.items(HOOKS).iter().any(|it| it[HOOK_NAME] == name);
    check(
        exists,
        format!("No Lifecycle Hook found with name '{name}' for group '{}'", group.name()),
    )?;
    group.body.remove_items(HOOKS, |it| it[HOOK_NAME] == name);
    group.store(cloud)
}
