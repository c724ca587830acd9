//! Service Usage. It keeps track of what is enabled; the other APIs work regardless.

use std::collections::BTreeSet;

use http::StatusCode;
use serde_json::{Value, json};
use uuid::Uuid;

use super::call::{Call, Outcome};
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::operation::Operation;
use super::page::{self, Page};
use super::{id, projects, token};
use crate::document::Document;

const MAX_BATCH: usize = 20;

/// Listed even while disabled. Any other service is listed once it is enabled.
const SIMULATED: [&str; 6] =
    ["cloudbilling", "cloudresourcemanager", "compute", "container", "iam", "serviceusage"];

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    if call.method.id == "operations.get" {
        let operation = cloud.operation(&call.path).cloned();
        return operation
            .map(Outcome::read)
            .ok_or_else(|| ApiError::not_found(format!("{} was not found.", call.path)));
    }
    let name = id::name(&call.path);
    if matches!(call.verb(), "enable" | "disable") {
        check_idle(cloud, call, name)?;
    }
    match call.verb() {
        "list" => list(cloud, call),
        "get" => {
            Ok(Outcome::read(service(cloud, call, name, is_enabled(cloud, call, known(name)?))))
        }
        "enable" => {
            let enabled = service(cloud, call, known(name)?, true);
            let changes = vec![Change::put(&service_id(call, name), enabled.clone())];
            Ok(start(call, "EnableServiceResponse", json!({ "service": enabled }), changes))
        }
        "generateServiceIdentity" => Ok(agent(cloud, call, known(name)?)),
        "batchEnable" => batch_enable(cloud, call),
        "disable" => disable(cloud, call, known(name)?),
        _ => Err(call.unhandled()),
    }
}

/// Refuses to switch a service while it is being switched. GKE's takes Compute's along.
fn check_idle(cloud: &Cloud, call: &Call, name: &str) -> Result<()> {
    let bound = ["compute.googleapis.com", "container.googleapis.com"];
    let involved = if bound.contains(&name) { &bound[..] } else { &[name] };
    let mut pending = cloud.running().iter().flat_map(|operation| &operation.on_finish);
    let collides = pending.any(|change| {
        matches!(change, Change::Put { id, .. } | Change::Remove { id }
            if involved.iter().any(|name| *id == service_id(call, name)))
    });
    if collides {
        return Err(ApiError::failed_precondition(format!(
            "Another activation or deactivation is in progress for the following service(s): {name}"
        )));
    }
    Ok(())
}

/// An agent lives in a project of Google's, so nothing is stored.
fn agent(cloud: &Cloud, call: &Call, name: &str) -> Outcome {
    let home = match name.split('.').next().unwrap_or_default() {
        "container" => "container-engine-robot".to_owned(),
        service => format!("gcp-sa-{service}"),
    };
    let number = projects::number(cloud, call.project());
    let email = format!("service-{number}@{home}.iam.gserviceaccount.com");
    let identity = json!({ "uniqueId": token::numeric_id(&email).to_string(), "email": email });
    start(call, "ServiceIdentity", identity, Vec::new())
}

fn known(name: &str) -> Result<&str> {
    if name.contains('.') && name.split('.').all(|label| id::is_label(label, 63)) {
        return Ok(name);
    }
    Err(ApiError::rpc(
        StatusCode::FORBIDDEN,
        format!("Not found or permission denied for service(s): {name}."),
    ))
}

fn service_id(call: &Call, name: &str) -> String {
    format!("projects/{}/services/{name}", call.project())
}

fn is_enabled(cloud: &Cloud, call: &Call, name: &str) -> bool {
    cloud.get(&service_id(call, name)).is_some_and(|service| service.text("state") != "DISABLED")
}

fn service(cloud: &Cloud, call: &Call, name: &str, enabled: bool) -> Value {
    let parent = format!("projects/{}", projects::number(cloud, call.project()));
    json!({
        "name": format!("{parent}/services/{name}"),
        "parent": parent,
        "config": { "name": name },
        "state": if enabled { "ENABLED" } else { "DISABLED" },
    })
}

fn list(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let wanted = match call.parameter("filter") {
        None => None,
        Some("state:ENABLED") => Some(true),
        Some("state:DISABLED") => Some(false),
        Some(other) => {
            return Err(ApiError::invalid(format!(
                "Invalid filter '{other}': use state:ENABLED or state:DISABLED."
            )));
        }
    };
    let stored = cloud
        .list(id::parent(&call.path), "services")
        .into_keys()
        .map(|id| id::name(&id).to_owned());
    let names: BTreeSet<_> =
        stored.chain(SIMULATED.map(|api| format!("{api}.googleapis.com"))).collect();
    let services = names.into_iter().filter_map(|name| {
        let enabled = is_enabled(cloud, call, &name);
        wanted
            .is_none_or(|wanted| wanted == enabled)
            .then(|| (name.clone(), service(cloud, call, &name, enabled)))
    });
    Ok(Outcome::read(
        Page::of(call, page::size(call, "pageSize", 50, 200)?, services)?.into_body("services"),
    ))
}

fn batch_enable(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let names = call.body.texts("serviceIds");
    if !(1..=MAX_BATCH).contains(&names.len()) {
        return Err(ApiError::invalid(format!(
            "A single request can enable 1 to {MAX_BATCH} services."
        )));
    }
    let (mut services, mut changes) = (Vec::new(), Vec::new());
    for name in names {
        let enabled = service(cloud, call, known(name)?, true);
        changes.push(Change::put(&service_id(call, name), enabled.clone()));
        services.push(enabled);
    }
    Ok(start(call, "BatchEnableServicesResponse", json!({ "services": services }), changes))
}

fn disable(cloud: &Cloud, call: &Call, name: &str) -> Result<Outcome> {
    if !is_enabled(cloud, call, name) {
        return Err(ApiError::failed_precondition(format!(
            "The service {name} is not currently enabled."
        )));
    }
    let response = json!({ "service": service(cloud, call, name, false) });
    Ok(start(
        call,
        "DisableServiceResponse",
        response,
        vec![Change::remove(&service_id(call, name))],
    ))
}

fn start(call: &Call, response_type: &str, mut response: Value, on_finish: Vec<Change>) -> Outcome {
    let id = format!("operations/acf.p2-{}", Uuid::new_v4());
    let package =
        format!("type.googleapis.com/google.api.serviceusage.{}", call.endpoint.version());
    response.set("@type", format!("{package}.{response_type}"));
    let running =
        json!({ "name": id, "metadata": { "@type": format!("{package}.OperationMetadata") } });
    let mut done = running.clone();
    done.set("done", true);
    done.set("response", response);
    Outcome::start(
        Operation { id, target: call.path.clone(), due: call.due, on_finish, running, done },
        Vec::new(),
    )
}
