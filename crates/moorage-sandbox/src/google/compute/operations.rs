//! Compute's operations: global, regional and zonal.

use std::time::Duration;

use serde_json::{Value, json};
use uuid::Uuid;

use super::{errors, link, read};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::operation::Operation;
use crate::google::{id, token};

const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub fn start(call: &Call, target: &str, body: &Value, on_finish: Vec<Change>) -> Operation {
    let hex = token::random_hex();
    let name = format!(
        "operation-{}-{}-{}-{}",
        call.now.as_millisecond(),
        &hex[..13],
        &hex[13..21],
        &hex[21..29]
    );
    let id = format!("{}/operations/{name}", id::scope(target));
    let mut running = json!({
        "kind": "compute#operation",
        "id": token::numeric_id(&hex),
        "name": name,
        "operationType": operation_type(call),
        "targetLink": link(target),
        "targetId": body["id"],
        "status": "RUNNING",
        "progress": 0,
        "user": "user@example.com",
        "insertTime": token::time(call.now),
        "startTime": token::time(call.now),
        "selfLink": link(&id),
    });
    running.set("clientOperationId", call.parameter("requestId"));
    if let Some(field) = read::scope_field(&id) {
        running.set(field, link(id::scope(&id)));
    }
    let mut done = running.clone();
    done.set("status", "DONE");
    done.set("progress", 100);
    done.set("endTime", token::time(call.due));
    Operation { id, target: target.to_owned(), due: call.due, on_finish, running, done }
}

fn operation_type(call: &Call) -> String {
    let in_full = format!("compute.{}", call.method.id);
    match (call.method.resource(), call.verb()) {
        ("instanceGroupManagers" | "instanceTemplates", _) => in_full,
        ("networks", "patch") if call.body.has("routingConfig") => in_full,
        ("networks", "patch") => "updateNetwork".to_owned(),
        (_, verb) => verb.to_owned(),
    }
}

/// The operation that an earlier request with the same `requestId` started.
pub fn repeated(cloud: &Cloud, call: &Call, target: &str) -> Result<Option<Value>> {
    let Some(request_id) = call.parameter("requestId") else { return Ok(None) };
    if request_id.len() != 36 || Uuid::parse_str(request_id).map_or(true, |uuid| uuid.is_nil()) {
        return Err(errors::invalid_parameter(
            "requestId",
            request_id,
            "It must be a UUID other than zero.",
        ));
    }
    let target = link(target);
    let mut operations = cloud.operations().map(|(_, operation)| operation);
    Ok(operations
        .find(|earlier| {
            earlier["clientOperationId"] == request_id && earlier["targetLink"] == target
        })
        .cloned())
}

pub fn is_coming_or_going(cloud: &Cloud, id: &str) -> bool {
    let mut running = cloud.running().iter().filter(|operation| operation.target == id);
    running.any(|operation| {
        let verb = operation.running.text("operationType").rsplit('.').next();
        matches!(verb, Some("insert" | "delete"))
    })
}

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let get =
        |id| cloud.operation(id).cloned().map(Outcome::read).ok_or_else(|| errors::not_found(id));
    match call.verb() {
        "get" => get(&call.path),
        "wait" => {
            let id = id::parent(&call.path);
            let Some(operation) = cloud.running().iter().find(|operation| operation.id == id)
            else {
                return get(id);
            };
            let left = operation.due.duration_since(call.now).unsigned_abs();
            let body = if left <= LONGEST_WAIT { &operation.done } else { &operation.running };
            Ok(Outcome { delay: left.min(LONGEST_WAIT), ..Outcome::read(body.clone()) })
        }
        _ => {
            let scope = read::listed_scope(call);
            let listed = cloud.operations().filter(|(id, body)| {
                id::is_within(id, scope) && body["kind"] == "compute#operation"
            });
            read::listing(
                call,
                listed.map(|(id, body)| (id.to_owned(), body)).collect(),
                |_, body| body.clone(),
            )
        }
    }
}
