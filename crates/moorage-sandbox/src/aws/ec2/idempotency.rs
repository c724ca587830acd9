//! Client tokens.

use serde_json::{Value, json};

use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::service::Handler;
use crate::document::Document;

/// Runs `handler`, unless the request repeats a `ClientToken`: then it gets the first reply.
pub fn once(cloud: &mut Cloud, call: &Call, handler: Handler) -> Result<Value> {
    let Some(token) = call.input.given("ClientToken") else {
        return handler(cloud, call);
    };
    let limit = if call.action.contains("LaunchTemplate") { 128 } else { 64 };
    let message = format!("The client token must be at most {limit} ASCII characters.");
    require(token.is_ascii() && token.len() <= limit, "InvalidParameterValue", message)?;

    let key = format!("ec2/{}/{}/{token}", call.region, call.action);
    let request = stable_hex(&call.input.to_string(), 32);
    if let Some(first) = cloud.note(&key) {
        let message = format!("The client token {token} was used with different parameters.");
        require(first.text("request") == request, "IdempotentParameterMismatch", message)?;
        return Ok(first["reply"].clone());
    }
    let mut reply = handler(cloud, call)?;
    reply.set("ClientToken", token);
    cloud.set_note(&key, json!({ "request": request, "reply": reply }));
    Ok(reply)
}
