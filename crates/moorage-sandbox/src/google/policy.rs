//! IAM policies, which work alike on every resource that has one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::call::Outcome;
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::{id, token};
use crate::document::Document;

/// The policy version that knows conditions.
const CONDITIONAL: i64 = 3;

const MEMBER_TYPES: &[&str] = &[
    "user",
    "serviceAccount",
    "group",
    "domain",
    "principal",
    "principalSet",
    "principalHierarchy",
    "deleted",
    "projectOwner",
    "projectEditor",
    "projectViewer",
];

pub fn get(cloud: &Cloud, resource: &str, requested_version: i64) -> Result<Outcome> {
    check_version(requested_version)?;
    let mut policy = present(stored(cloud, resource));
    if requested_version < CONDITIONAL {
        // A caller that does not know conditions must not take the grant for an unconditional one.
        for binding in policy.items_mut("bindings") {
            if let Some(condition) = binding.unset("condition") {
                let role = format!(
                    "{}_withcond_{:020x}",
                    binding.text("role"),
                    token::number(&condition.to_string())
                );
                binding.set("role", role);
            }
        }
        policy.set("version", 1);
    }
    Ok(Outcome::read(policy))
}

/// `request` holds the `policy`, and perhaps an `updateMask`.
pub fn set(cloud: &Cloud, resource: &str, request: &Value) -> Result<Outcome> {
    let sent = request.at("policy");
    if sent.is_null() {
        return Err(ApiError::invalid("Request contains an invalid argument: policy is required."));
    }
    let mut policy = stored(cloud, resource);
    let version = sent.integer("version");
    check_version(version)?;
    if sent.given("etag").is_some_and(|etag| etag != token::fingerprint(&policy)) {
        return Err(ApiError::aborted(
            "There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.",
        ));
    }
    if version < CONDITIONAL
        && (has_conditions(sent) || (has_conditions(&policy) && sent.given("etag").is_some()))
    {
        return Err(ApiError::invalid(format!(
            "Specified policy version ({version}) must be at least 3 based on the policy's contents."
        )));
    }

    for field in request.given("updateMask").unwrap_or("bindings").split(',').map(str::trim) {
        match field {
            "bindings" => policy.set_items("bindings", merge_bindings(sent.items("bindings"))?),
            "auditConfigs" | "audit_configs" => {
                policy.set_items("auditConfigs", sent.items("auditConfigs").to_vec())
            }
            "etag" | "version" => {}
            _ => return Err(ApiError::invalid(format!("Invalid path in updateMask: {field}"))),
        }
    }
    let id = id::policy_of(resource);
    let change =
        if policy == json!({}) { Change::remove(&id) } else { Change::put(&id, policy.clone()) };
    Ok(Outcome::write(present(policy), vec![change]))
}

fn stored(cloud: &Cloud, resource: &str) -> Value {
    let mut policy =
        cloud.get(&id::policy_of(resource)).map_or_else(|| json!({}), |policy| policy.into_owned());
    policy.unset("etag");
    policy.unset("version");
    policy
}

fn present(mut policy: Value) -> Value {
    policy.set("etag", token::fingerprint(&policy));
    policy.set("version", if has_conditions(&policy) { CONDITIONAL } else { 1 });
    policy
}

fn has_conditions(policy: &Value) -> bool {
    policy.items("bindings").iter().any(|binding| binding.has("condition"))
}

fn check_version(version: i64) -> Result<()> {
    match version {
        0 | 1 | CONDITIONAL => Ok(()),
        _ => Err(ApiError::invalid(format!(
            "Invalid policy version {version}: it must be 0, 1 or 3."
        ))),
    }
}

/// One binding for each role and condition that has members, all in order.
fn merge_bindings(bindings: &[Value]) -> Result<Vec<Value>> {
    let mut merged = BTreeMap::<_, (&Value, BTreeSet<&str>)>::new();
    for binding in bindings {
        let (role, condition) = (binding.text("role"), binding.at("condition"));
        if !role.starts_with("roles/") && !role.contains("/roles/") {
            return Err(ApiError::invalid(format!(
                "Role {role} is not supported for this resource."
            )));
        }
        if !condition.is_null()
            && (condition.given("expression").is_none() || condition.given("title").is_none())
        {
            return Err(ApiError::invalid(format!(
                "The condition on {role} needs a title and an expression."
            )));
        }
        for member in binding.texts("members") {
            let typed = member
                .split_once(':')
                .is_some_and(|(kind, name)| MEMBER_TYPES.contains(&kind) && !name.is_empty());
            if !typed && !matches!(member, "allUsers" | "allAuthenticatedUsers") {
                return Err(ApiError::invalid(format!(
                    "The member {member} is of an unknown type."
                )));
            }
            merged
                .entry((role, condition.to_string()))
                .or_insert((condition, BTreeSet::new()))
                .1
                .insert(member);
        }
    }
    let bindings = merged.into_iter().map(|((role, _), (condition, members))| {
        let mut binding = json!({ "role": role, "members": members });
        binding.set("condition", condition.clone());
        binding
    });
    Ok(bindings.collect())
}
