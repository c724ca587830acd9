//! The policies inside a role.

use serde_json::{Value, json};

use super::entity::{ROLE, check_name};
use super::{document_in, no_such_entity, page, url_encoded};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result};
use crate::aws::policy_document::{Purpose, size};
use crate::document::Document;

const LIST: &str = "RolePolicyList";
/// Of all of a role's inline policies together.
const MAX_SIZE: usize = 10_240;

pub fn put(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, role) = ROLE.find(cloud, call)?;
    let name = call.input.text("PolicyName");
    check_name(name)?;
    let document = document_in(call, "PolicyDocument", Purpose::Permissions)?;
    let policy = json!({ "PolicyName": name, "PolicyDocument": document });

    let mut policies = role.items(LIST).to_vec();
    match position(&role, call) {
        Ok(index) => policies[index] = policy,
        Err(_) => policies.push(policy),
    }
    if policies.iter().map(|policy| size(policy.at("PolicyDocument"))).sum::<usize>() > MAX_SIZE {
        let name = role.text("RoleName");
        let message = format!("Maximum policy size of {MAX_SIZE} bytes exceeded for role {name}");
        return Err(ApiError::new("LimitExceeded", message).with_status(409));
    }
    cloud.edit(&arn, |role| role.set_items(LIST, policies));
    Ok(Value::Null)
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, role) = ROLE.find(cloud, call)?;
    let policy = &role.items(LIST)[position(&role, call)?];
    Ok(json!({
        "RoleName": role["RoleName"],
        "PolicyName": policy["PolicyName"],
        "PolicyDocument": url_encoded(policy.at("PolicyDocument")),
    }))
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, role) = ROLE.find(cloud, call)?;
    let names = role.items(LIST).iter().map(|policy| policy.text("PolicyName"));
    page(call, "PolicyNames", names.map(|name| (name.into(), name.into())).collect())
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, role) = ROLE.find(cloud, call)?;
    let mut policies = role.items(LIST).to_vec();
    policies.remove(position(&role, call)?);
    cloud.edit(&arn, |role| role.set_items(LIST, policies));
    Ok(Value::Null)
}

fn position(role: &Value, call: &Call) -> Result<usize> {
    let name = call.input.text("PolicyName");
    (role.items(LIST).iter())
        .position(|policy| policy.text("PolicyName").eq_ignore_ascii_case(name))
        .ok_or_else(|| no_such_entity(format!("The role policy with name {name} cannot be found.")))
}
