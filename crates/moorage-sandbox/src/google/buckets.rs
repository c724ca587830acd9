//! The IAM policies of Cloud Storage buckets. Every bucket exists.

use serde_json::json;

use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::Result;
use super::{id, policy};
use crate::document::Document;

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let bucket = format!("projects/_/buckets/{}", id::segment(&call.path, 1));
    let mut outcome = match call.verb() {
        "getIamPolicy" => {
            let version = call.integer_parameter("optionsRequestedPolicyVersion").unwrap_or(0);
            policy::get(cloud, &bucket, version)?
        }
        _ => policy::set(cloud, &bucket, &json!({ "policy": call.body }))?,
    };
    outcome.body.set("kind", "storage#policy");
    outcome.body.set("resourceId", bucket);
    Ok(outcome)
}
