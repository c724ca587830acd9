//! Roles. A role's body also holds its `RolePolicyList` and `AttachedManagedPolicies`.

use serde_json::{Value, json};

use super::entity::{POLICY, ROLE, brief};
use super::{
    document_in, managed_policy, no_such_entity, page, profile, refuse_delete_if, url_encoded,
    within_quota,
};
use crate::aws::arn::tail;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::policy_document::{self, Purpose, one_or_many};
use crate::document::{Document, each_mut, merge_patch};

const TRUST: &str = "AssumeRolePolicyDocument";
const MAX_TRUST_SIZE: usize = 2048;

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, mut role) = ROLE.draft(cloud, call)?;
    merge_patch(&mut role, &settings(call)?);
    role.fill("MaxSessionDuration", 3600);
    role.set(TRUST, trust_policy(cloud, call, TRUST)?);
    role.set("PermissionsBoundary", boundary(cloud, call)?);
    cloud.create(&arn, role.clone());

    // Only this reply has the document as it was sent.
    role.set(TRUST, url_encoded(call.input.at(TRUST)));
    Ok(json!({ "Role": role }))
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(json!({ "Role": describe(ROLE.find(cloud, call)?.1) }))
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let roles = ROLE.all(cloud, call).into_iter();
    page(call, "Roles", roles.map(|(arn, role)| (arn, brief(describe(role)))).collect())
}

/// The account has no users and no groups.
pub fn list_in_detail(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let filter = call.input.texts("Filter");
    let is_wanted = |kind| filter.is_empty() || filter.contains(&kind);
    let mut entities = if is_wanted("Role") { ROLE.all(cloud, call) } else { Vec::new() };
    if is_wanted("LocalManagedPolicy") {
        entities.extend(POLICY.all(cloud, call));
    }
    if is_wanted("AWSManagedPolicy") {
        entities.extend(managed_policy::amazons_in_use(cloud, call));
    }
    let mut reply = page(call, "Entities", entities)?;

    let (roles, policies): (Vec<_>, Vec<_>) =
        reply.items("Entities").iter().cloned().partition(|entity| entity.has("RoleName"));
    let profiles = profile::all(cloud, call);
    let in_detail = |role: Value| {
        let mut role = describe(role);
        let own = profiles.iter().filter(|(_, it)| profile::holds(it, role.text("RoleName")));
        role.set("InstanceProfileList", own.map(|(_, it)| it.clone()).collect::<Value>());
        role.fill_all(&json!({ "RolePolicyList": [], "AttachedManagedPolicies": [], "Tags": [] }));
        role
    };
    let policies = policies.into_iter().map(|it| managed_policy::describe(cloud, call, it));
    reply.set("RoleDetailList", roles.into_iter().map(in_detail).collect::<Value>());
    reply.set("Policies", policies.collect::<Value>());
    reply.fill_all(&json!({ "UserDetailList": [], "GroupDetailList": [] }));
    Ok(reply)
}

pub fn update(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = ROLE.find(cloud, call)?;
    let settings = settings(call)?;
    cloud.edit(&arn, |role| merge_patch(role, &settings));
    get(cloud, call)
}

pub fn update_trust(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = ROLE.find(cloud, call)?;
    let policy = trust_policy(cloud, call, "PolicyDocument")?;
    cloud.edit(&arn, |role| role.set(TRUST, policy));
    Ok(Value::Null)
}

/// Removes the boundary if the request names none.
pub fn set_boundary(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, role) = ROLE.find(cloud, call)?;
    let boundary = boundary(cloud, call)?;
    if boundary.is_null() && !role.has("PermissionsBoundary") {
        return Err(no_such_entity(format!("The role {} has no boundary.", tail(&arn))));
    }
    cloud.edit(&arn, |role| role.set("PermissionsBoundary", boundary));
    Ok(Value::Null)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, role) = ROLE.find(cloud, call)?;
    refuse_delete_if(
        profile::any_holds(cloud, call, tail(&arn)),
        "Cannot delete entity, must remove roles from instance profile first.",
    )?;
    refuse_delete_if(
        !role.items("AttachedManagedPolicies").is_empty(),
        "Cannot delete entity, must detach all policies first.",
    )?;
    refuse_delete_if(
        !role.items("RolePolicyList").is_empty(),
        "Cannot delete entity, must delete policies first.",
    )?;
    cloud.remove(&arn);
    Ok(Value::Null)
}

pub fn describe(mut role: Value) -> Value {
    role.fill_all(&json!({ "MaxSessionDuration": 3600, "RoleLastUsed": {} }));
    for path in [TRUST, "RolePolicyList.PolicyDocument"] {
        for document in each_mut(&mut role, path) {
            *document = url_encoded(document);
        }
    }
    for attached in role.items_mut("AttachedManagedPolicies") {
        attached.fill("PolicyName", tail(attached.text("PolicyArn")).to_owned());
    }
    role
}

fn settings(call: &Call) -> Result<Value> {
    let is_latin = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '¡'..='ÿ');
    let message = "The description may have only printable characters of Latin-1.";
    require(call.input.text("Description").chars().all(is_latin), "ValidationError", message)?;
    Ok(call.pick(&["Description", "MaxSessionDuration"]))
}

fn trust_policy(cloud: &Cloud, call: &Call, member: &str) -> Result<Value> {
    let policy = document_in(call, member, Purpose::Trust)?;
    within_quota("ACLSizePerRole", policy_document::size(&policy), MAX_TRUST_SIZE)?;
    for statement in one_or_many(policy.at("Statement")) {
        for arn in one_or_many(statement.at("Principal.AWS")).iter().filter_map(Value::as_str) {
            let message = format!("Invalid principal in policy: \"AWS\":\"{arn}\"");
            let exists = !ROLE.is_local(arn) || cloud.seen(arn).is_some();
            require(exists, "MalformedPolicyDocument", message)?;
        }
    }
    Ok(policy_document::normalise(policy, call.region.partition()))
}

fn boundary(cloud: &Cloud, call: &Call) -> Result<Value> {
    let Some(arn) = call.input.given("PermissionsBoundary") else { return Ok(Value::Null) };
    managed_policy::find(cloud, arn)?;
    Ok(json!({
        "PermissionsBoundaryType": "PermissionsBoundaryPolicy",
        "PermissionsBoundaryArn": arn,
    }))
}
