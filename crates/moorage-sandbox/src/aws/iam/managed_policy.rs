//! Managed policies, each with the one version in its body's `Document`, and their attachments.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::entity::{POLICY, ROLE, brief, path};
use super::{document_in, no_such_entity, page, refuse_delete_if, url_encoded, within_quota};
use crate::aws::arn::{Arn, tail};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::aws::policy_document::{Purpose, size};
use crate::document::Document;

const ATTACHED: &str = "AttachedManagedPolicies";
const BOUNDARY: &str = "PermissionsBoundary.PermissionsBoundaryArn";
const VERSION: &str = "v1";
const MAX_SIZE: usize = 6144;
const MAX_PER_ROLE: usize = 10;

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, mut policy) = POLICY.draft(cloud, call)?;
    let document = document_in(call, "PolicyDocument", Purpose::Permissions)?;
    within_quota("PolicySize", size(&document), MAX_SIZE)?;
    policy.set("Document", document);
    policy.set("Description", call.input.given("Description"));
    cloud.create(&arn, policy.clone());
    Ok(json!({ "Policy": describe(cloud, call, policy) }))
}

/// Every policy in the account `aws` exists.
pub fn find(cloud: &Cloud, arn: &str) -> Result<Value> {
    let parsed = Arn::parse(arn).filter(|it| it.service == "iam" && it.noun() == "policy");
    let parsed =
        parsed.ok_or_else(|| ApiError::new("InvalidInput", format!("ARN {arn} is not valid.")))?;
    let body = (cloud.seen(arn).map(|body| body.into_owned()))
        .or_else(|| (parsed.account == "aws").then(|| json!({})))
        .ok_or_else(|| {
            no_such_entity(format!("Policy {arn} does not exist or is not attachable."))
        })?;
    Ok(POLICY.complete(arn, body))
}

pub fn describe(cloud: &Cloud, call: &Call, mut policy: Value) -> Value {
    let arn = policy.text("Arn");
    let roles = || cloud.list(&ROLE.prefix(call)).map(|(_, role)| role);
    let grants_nothing = json!({
        "Version": "2012-10-17",
        "Statement": [{ "Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*" }],
    });
    let derived = json!({
        "DefaultVersionId": VERSION,
        "IsAttachable": true,
        "UpdateDate": policy["CreateDate"],
        "AttachmentCount": roles().filter(|role| attached_to(role).any(|it| it == arn)).count(),
        "PermissionsBoundaryUsageCount": roles().filter(|role| role.text(BOUNDARY) == arn).count(),
        "PolicyVersionList": [{
            "VersionId": VERSION,
            "IsDefaultVersion": true,
            "CreateDate": policy["CreateDate"],
            "Document": url_encoded(policy.get("Document").unwrap_or(&grants_nothing)),
        }],
    });
    policy.fill_all(&derived);
    policy
}

fn requested(cloud: &Cloud, call: &Call) -> Result<Value> {
    Ok(describe(cloud, call, find(cloud, call.input.text("PolicyArn"))?))
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(json!({ "Policy": requested(cloud, call)? }))
}

pub fn get_version(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (policy, id) = (requested(cloud, call)?, call.input.text("VersionId"));
    let version = policy.items("PolicyVersionList").iter().find(|it| it.text("VersionId") == id);
    let version = version.ok_or_else(|| no_such_entity(format!("Version {id} does not exist.")))?;
    Ok(json!({ "PolicyVersion": version }))
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let scope = call.input.text("Scope");
    let mut policies = if scope == "AWS" { Vec::new() } else { POLICY.all(cloud, call) };
    if scope != "Local" {
        policies.extend(amazons_in_use(cloud, call));
    }
    let described = (policies.into_iter())
        .map(|(arn, policy)| (arn, brief(describe(cloud, call, policy))))
        .filter(|(_, it)| !call.input.flag("OnlyAttached") || it.integer("AttachmentCount") > 0);
    page(call, "Policies", described.collect())
}

/// The sandbox has no list of AWS's own policies, so it names those that a role has.
pub fn amazons_in_use(cloud: &Cloud, call: &Call) -> Vec<(String, Value)> {
    let arns: BTreeSet<_> = (cloud.list(&ROLE.prefix(call)))
        .flat_map(|(_, role)| attached_to(role))
        .filter(|arn| Arn::parse(arn).is_some_and(|arn| arn.account == "aws"))
        .filter(|arn| path(arn).starts_with(call.input.text("PathPrefix")))
        .collect();
    arns.into_iter().filter_map(|arn| Some((arn.to_owned(), find(cloud, arn).ok()?))).collect()
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (policy, arn) = (requested(cloud, call)?, call.input.text("PolicyArn"));
    if !POLICY.is_local(arn) {
        let message = "Cannot delete policies outside your own account.";
        return Err(ApiError::new("AccessDenied", message).with_status(403));
    }
    refuse_delete_if(
        policy.integer("AttachmentCount") + policy.integer("PermissionsBoundaryUsageCount") > 0,
        "Cannot delete a policy attached to entities.",
    )?;
    cloud.remove(arn);
    Ok(Value::Null)
}

pub fn attach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (role_arn, role) = ROLE.find(cloud, call)?;
    let arn = call.input.text("PolicyArn");
    find(cloud, arn)?;
    let message = "Cannot attach a Service Role Policy to a Customer Role.";
    require(!path(arn).starts_with("/aws-service-role/"), "PolicyNotAttachable", message)?;
    if !attached_to(&role).any(|it| it == arn) {
        within_quota("PoliciesPerRole", attached_to(&role).count() + 1, MAX_PER_ROLE)?;
        let attached = json!({ "PolicyName": tail(arn), "PolicyArn": arn });
        cloud.edit(&role_arn, |role| role.push(ATTACHED, attached));
    }
    Ok(Value::Null)
}

pub fn detach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (role_arn, role) = ROLE.find(cloud, call)?;
    let arn = call.input.text("PolicyArn");
    let index = (attached_to(&role).position(|it| it == arn))
        .ok_or_else(|| no_such_entity(format!("Policy {arn} was not found.")))?;
    let mut attached = role.items(ATTACHED).to_vec();
    attached.remove(index);
    cloud.edit(&role_arn, |role| role.set_items(ATTACHED, attached));
    Ok(Value::Null)
}

pub fn list_attached(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, role) = ROLE.find(cloud, call)?;
    let attached = attached_to(&role)
        .filter(|arn| path(arn).starts_with(call.input.text("PathPrefix")))
        .map(|arn| (arn.to_owned(), json!({ "PolicyName": tail(arn), "PolicyArn": arn })));
    page(call, "AttachedPolicies", attached.collect())
}

fn attached_to(role: &Value) -> impl Iterator<Item = &str> {
    role.items(ATTACHED).iter().map(|attached| attached.text("PolicyArn"))
}
