//! GKE's operations, and which of them may run side by side.

use http::StatusCode;
use serde_json::json;
use uuid::Uuid;

use super::{link, listed_scope, listing, not_found};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};
use crate::google::operation::Operation;
use crate::google::{id, projects, token};

const CONCURRENT_PER_CLUSTER: usize = 5;

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    if call.verb() == "get" {
        return cloud
            .operation(&call.path)
            .cloned()
            .map(Outcome::read)
            .ok_or_else(|| not_found(&call.path));
    }
    let listed = cloud.operations().filter(|(id, _)| id::is_within(id, listed_scope(call)));
    Ok(listing("operations", listed.map(|(_, body)| body.clone())))
}

/// Operations on different pools may overlap. One on the cluster itself runs alone.
pub fn check_free(cloud: &Cloud, target: &str) -> Result<()> {
    let cluster = if id::collection(target) == "nodePools" { id::scope(target) } else { target };
    let running: Vec<_> =
        cloud.running().iter().filter(|other| id::is_within(&other.target, cluster)).collect();
    if let Some(other) =
        running.iter().find(|other| id::is_within(&other.target, target) || other.target == cluster)
    {
        let message = format!("Cluster is running incompatible operation {}.", id::name(&other.id));
        let detail = json!({ "reason": "CLUSTER_ALREADY_HAS_OPERATION", "domain": "container.googleapis.com" });
        return Err(ApiError::failed_precondition(message).with_detail("ErrorInfo", detail));
    }
    if running.len() >= CONCURRENT_PER_CLUSTER {
        let message = format!(
            "Too many operations: cluster \"{}\" hits the concurrent operations quota {CONCURRENT_PER_CLUSTER}, \
             please try again later.",
            id::name(cluster)
        );
        return Err(ApiError::rpc(StatusCode::TOO_MANY_REQUESTS, message));
    }
    Ok(())
}

/// An operation to be started.
pub struct Work<'a> {
    pub operation_type: &'static str,
    pub target: &'a str,
    pub at_once: Vec<Change>,
    pub on_finish: Vec<Change>,
}

impl<'a> Work<'a> {
    pub fn creation(
        operation_type: &'static str,
        target: &'a str,
        mut at_once: Vec<Change>,
    ) -> Self {
        at_once.push(Change::status(target, "PROVISIONING"));
        Self { operation_type, target, at_once, on_finish: vec![Change::status(target, "RUNNING")] }
    }

    pub fn update(
        operation_type: &'static str,
        target: &'a str,
        mut on_finish: Vec<Change>,
    ) -> Self {
        on_finish.push(Change::status(target, "RUNNING"));
        Self {
            operation_type,
            target,
            at_once: vec![Change::status(target, "RECONCILING")],
            on_finish,
        }
    }

    pub fn deletion(operation_type: &'static str, target: &'a str, on_finish: Vec<Change>) -> Self {
        Self {
            operation_type,
            target,
            at_once: vec![Change::status(target, "STOPPING")],
            on_finish,
        }
    }

    pub fn start(self, cloud: &Cloud, call: &Call) -> Outcome {
        let (project, location) = (call.project(), id::place(self.target));
        let name = format!("operation-{}-{}", call.now.as_millisecond(), Uuid::new_v4());
        let id = format!("projects/{project}/locations/{location}/operations/{name}");
        // An operation's links name the project by its number.
        let numbered = format!("projects/{}/", projects::number(cloud, project));
        let link = |id: &str| link(&id.replacen(&format!("projects/{project}/"), &numbered, 1));
        let running = json!({
            "name": name,
            "operationType": self.operation_type,
            "status": "RUNNING",
            "zone": location,
            "selfLink": link(&id),
            "targetLink": link(self.target),
            "startTime": token::time(call.now),
        });
        let mut done = running.clone();
        done.set("status", "DONE");
        done.set("endTime", token::time(call.due));
        let target = self.target.to_owned();
        Outcome::start(
            Operation { id, target, due: call.due, on_finish: self.on_finish, running, done },
            self.at_once,
        )
    }
}
