//! Resource Manager and Cloud Billing. Every project exists, and is paid for.

use serde_json::json;

use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::Result;
use super::{policy, token};
use crate::document::Document;

/// The creation time of all that was always there.
pub const EPOCH: &str = "2020-01-01T00:00:00.000000Z";

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let project = call.project();
    match call.verb() {
        "get" => {
            let mut body =
                cloud.get(&call.path).map_or_else(|| json!({}), |planted| planted.into_owned());
            body.fill_all(&json!({
                "projectId": project,
                "projectNumber": number(cloud, project),
                "name": project,
                "lifecycleState": "ACTIVE",
                "createTime": EPOCH,
            }));
            Ok(Outcome::read(body))
        }
        "getIamPolicy" => {
            policy::get(cloud, &call.path, call.body.integer("options.requestedPolicyVersion"))
        }
        "setIamPolicy" => policy::set(cloud, &call.path, &call.body),
        "getBillingInfo" => Ok(Outcome::read(json!({
            "name": call.path,
            "projectId": project,
            "billingAccountName": "billingAccounts/000000-000000-000000",
            "billingEnabled": true,
        }))),
        _ => Err(call.unhandled()),
    }
}

/// Twelve digits that follow from the project's id, unless a planted project says otherwise.
pub fn number(cloud: &Cloud, project: &str) -> String {
    let planted =
        cloud.get(&format!("projects/{project}")).map(|body| body.integer("projectNumber"));
    match planted.filter(|&number| number > 0).or_else(|| project.parse().ok()) {
        Some(number) => number.to_string(),
        None => (10_u64.pow(11) + token::number(project) % (9 * 10_u64.pow(11))).to_string(),
    }
}
