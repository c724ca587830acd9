//! A queue's attributes, all of which are text.

use serde_json::{Value, json};

use super::{error, find};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::error::Result;
use crate::aws::policy_document::{self, Purpose};
use crate::document::{Document, entries};

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, queue), names) = (find(cloud, call)?, call.input.texts("AttributeNames"));
    let attributes = all(&arn, &queue);
    Ok(match &names[..] {
        [] => json!({}),
        names if names.contains(&"All") => json!({ "Attributes": attributes }),
        names => json!({ "Attributes": pick(&attributes, names) }),
    })
}

pub fn set(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = find(cloud, call)?;
    cloud.edit(&arn, |queue| apply(queue, call)).transpose()?;
    Ok(Value::Null)
}

pub fn all(arn: &str, queue: &Value) -> Value {
    let mut attributes = queue.at("Attributes").clone();
    attributes.fill("CreatedTimestamp", "1577836800");
    attributes.fill_all(&json!({
        "QueueArn": arn,
        "LastModifiedTimestamp": attributes["CreatedTimestamp"],
        "ApproximateNumberOfMessages": "0",
        "ApproximateNumberOfMessagesNotVisible": "0",
        "ApproximateNumberOfMessagesDelayed": "0",
        "VisibilityTimeout": "30",
        "MaximumMessageSize": "1048576",
        "MessageRetentionPeriod": "345600",
        "DelaySeconds": "0",
        "ReceiveMessageWaitTimeSeconds": "0",
        "SqsManagedSseEnabled": (!attributes.has("KmsMasterKeyId")).to_string(),
    }));
    attributes
}

/// Sets the request's attributes. An empty policy or key removes the one that is there.
pub fn apply(queue: &mut Value, call: &Call) -> Result<()> {
    for (name, value) in entries(call.input.at("Attributes")) {
        let text = value.as_str().unwrap_or_default();
        let between =
            |min, max| text.parse().is_ok_and(|number: u32| (min..=max).contains(&number));
        let is_bool = matches!(text, "true" | "false");
        let mut kept = Some(text.to_owned()).filter(|text| !text.is_empty());
        let is_valid = match name.as_str() {
            "DelaySeconds" => between(0, 900),
            "MaximumMessageSize" => between(1024, 1_048_576),
            "MessageRetentionPeriod" => between(60, 1_209_600),
            "ReceiveMessageWaitTimeSeconds" => between(0, 20),
            "VisibilityTimeout" => between(0, 43_200),
            "KmsDataKeyReusePeriodSeconds" => between(60, 86_400),
            "SqsManagedSseEnabled" | "ContentBasedDeduplication" => is_bool,
            "FifoQueue" if call.action == "CreateQueue" => is_bool,
            "DeduplicationScope" => matches!(text, "messageGroup" | "queue"),
            "FifoThroughputLimit" => matches!(text, "perQueue" | "perMessageGroupId"),
            "KmsMasterKeyId" => true,
            "Policy" | "RedrivePolicy" | "RedriveAllowPolicy" if text.is_empty() => true,
            "RedrivePolicy" | "RedriveAllowPolicy" => {
                serde_json::from_str(text).is_ok_and(|policy: Value| policy.is_object())
            }
            "Policy" => {
                kept = (policy_document::parse(text, Purpose::Resource).ok())
                    .map(|it| policy_document::normalise(it, call.region.partition()).to_string());
                kept.is_some()
            }
            _ => {
                let code = "InvalidAttributeName";
                return Err(error(code, code, format!("Unknown Attribute {name}.")));
            }
        };
        if !is_valid {
            let code = "InvalidAttributeValue";
            return Err(error(code, code, format!("Invalid value for the parameter {name}.")));
        }
        queue.set(&format!("Attributes.{name}"), kept);
    }
    Ok(())
}
