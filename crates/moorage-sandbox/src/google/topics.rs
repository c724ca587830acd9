//! Pub/Sub topics. Nothing can be published to them.

use serde_json::{Value, json};

use super::call::{Call, Outcome};
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::{id, update_mask};
use crate::document::Document;

const EDITABLE: &[&str] = &[
    "ingestionDataSourceSettings",
    "kmsKeyName",
    "labels",
    "messageRetentionDuration",
    "messageStoragePolicy",
    "messageTransforms",
    "schemaSettings",
];

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let name = id::name(&call.path);
    let stored = cloud.get(&call.path).map(|topic| topic.into_owned());
    match (call.verb(), stored) {
        ("create", None) => store(call, call.body.clone()),
        ("create", Some(_)) => Err(ApiError::already_exists(format!(
            "Resource already exists in the project (resource={name})."
        ))),
        (_, None) => Err(ApiError::not_found(format!("Resource not found (resource={name})."))),
        ("get", Some(mut topic)) => {
            topic.set("name", call.path.as_str());
            Ok(Outcome::read(topic))
        }
        ("patch", Some(mut topic)) => {
            let (sent, mask) = (call.body.at("topic"), call.body.given("updateMask"));
            update_mask::apply(&mut topic, sent, mask, EDITABLE)?;
            store(call, topic)
        }
        ("delete", Some(_)) => Ok(Outcome::write(json!({}), vec![Change::remove(&call.path)])),
        _ => Err(call.unhandled()),
    }
}

fn store(call: &Call, mut topic: Value) -> Result<Outcome> {
    if let Some(key) = id::bad_resource_label(topic.at("labels")) {
        return Err(ApiError::invalid(format!("The label {key} is not allowed.")));
    }
    topic.set("name", call.path.as_str());
    Ok(Outcome::write(topic.clone(), vec![Change::put(&call.path, topic)]))
}
