//! Changes, which are `PENDING` for as long as an operation takes.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::aws::call::{Call, random_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result};
use crate::document::Document;

/// Records a change, and returns the reply that tells of it.
pub fn submit(cloud: &mut Cloud, call: &Call, comment: Option<&str>) -> Value {
    let id = format!("/change/C{}", random_hex(20).to_uppercase());
    let info =
        json!({ "Id": id, "Status": "PENDING", "SubmittedAt": call.time(), "Comment": comment });
    cloud.set_note(&id, info.clone());
    json!({ "ChangeInfo": info })
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = call.input.text("Id");
    let mut info = cloud.note(&format!("/change/{id}")).cloned().ok_or_else(|| {
        let message = format!("A change with the specified change ID does not exist: {id}");
        ApiError::new("NoSuchChange", message).with_status(404)
    })?;
    let submitted: Timestamp = info.text("SubmittedAt").parse().unwrap_or_default();
    if call.now.duration_since(submitted).unsigned_abs() >= call.operation_time {
        info.set("Status", "INSYNC");
    }
    Ok(json!({ "ChangeInfo": info }))
}
