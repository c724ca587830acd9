//! Cloud Storage buckets and their IAM policies. Every bucket exists, and has uniform access unless
//! it was planted without.

use http::StatusCode;
use serde_json::{Value, json};

use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::{ApiError, Result};
use super::{id, policy};
use crate::document::Document;

const IS_UNIFORM: &str = "iamConfiguration.uniformBucketLevelAccess.enabled";

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let name = id::segment(&call.path, 1);
    let bucket = format!("projects/_/buckets/{name}");
    let described = describe(cloud, &bucket, name);
    let has_conditions = call.body.items("bindings").iter().any(|binding| binding.has("condition"));
    let mut outcome = match call.verb() {
        "get" => return Ok(Outcome::read(described)),
        "getIamPolicy" => {
            let version = call.integer_parameter("optionsRequestedPolicyVersion").unwrap_or(0);
            policy::get(cloud, &bucket, version)?
        }
        _ if has_conditions && described.at(IS_UNIFORM) != true => {
            let message =
                "To set IAM conditions in this bucket, enable uniform bucket-level access.";
            return Err(ApiError::rpc(StatusCode::PRECONDITION_FAILED, message));
        }
        _ => policy::set(cloud, &bucket, &json!({ "policy": call.body }))?,
    };
    outcome.body.set("kind", "storage#policy");
    outcome.body.set("resourceId", bucket);
    Ok(outcome)
}

fn describe(cloud: &Cloud, bucket: &str, name: &str) -> Value {
    let mut body = cloud.get(bucket).map_or_else(|| json!({}), |planted| planted.into_owned());
    let defaults = [
        ("kind", json!("storage#bucket")),
        ("id", json!(name)),
        ("name", json!(name)),
        ("timeCreated", json!("2020-01-01T00:00:00.000Z")),
        (IS_UNIFORM, json!(true)),
    ];
    for (path, value) in defaults {
        if body.at(path).is_null() {
            body.set(path, value);
        }
    }
    body
}
