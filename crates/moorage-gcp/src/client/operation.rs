//! Writes that return an operation, and waiting for it to end.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use moorage_core::{Json, Token};
use moorage_engine::{Fate, Polling};
use serde_json::json;
use tokio::sync::Semaphore;

use super::{Api, ApiError, Client, Request, required_text};

/// So many take under half of the 3,000 requests a minute that GKE allows a project.
const POLLED_CLOSELY: u32 = 12;
/// Each holds a connection, or a stream of one. Further operations are polled.
const MOST_WAITS_AT_ONCE: usize = 32;
/// Compute answers a `wait` after this long, even if the operation goes on.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// What this process knows of operations.
pub(super) struct Operations {
    polling: Polling,
    waits: Semaphore,
    /// The creates that it saw succeed.
    succeeded: Mutex<HashMap<Token, Json>>,
}

impl Default for Operations {
    fn default() -> Self {
        Self {
            polling: Polling::new(POLLED_CLOSELY),
            waits: Semaphore::new(MOST_WAITS_AT_ONCE),
            succeeded: Mutex::default(),
        }
    }
}

impl Client {
    /// Sends a write and waits for its operation, which it returns if that succeeded.
    pub async fn operate(&self, request: Request) -> Result<Json, ApiError> {
        let operation = self.send(&request).await?;
        self.finish(request.api, &request.segments.join("/"), operation).await
    }

    /// Waits for an operation on the resource or collection at `path`.
    ///
    /// The error is [`Fate::Unknown`] if the operation's end could not be learnt.
    pub async fn finish(
        &self,
        api: Api,
        path: &str,
        mut operation: Json,
    ) -> Result<Json, ApiError> {
        let _writing = self.transport.survey.writing();
        let Operations { polling, waits, .. } = &self.transport.operations;
        let held = (api == Api::Compute).then(|| waits.try_acquire().ok()).flatten();
        // A `wait` may come back early, so those are paced too, but they crowd nobody.
        let alone = Polling::new(1);
        let mut wait = if held.is_some() { &alone } else { polling }.begin();
        while !is_done(&operation) {
            let name = required_text(&operation, "name")?;
            let poll = match api {
                _ if held.is_some() => Request::post(api, &operations_of(path), json!({}))
                    .segment(name)
                    .segment("wait")
                    .read_only()
                    .held_up_to(LONGEST_WAIT),
                Api::Compute | Api::Container => {
                    Request::get(api, &operations_of(path)).segment(name)
                }
                _ => Request::get(api, name),
            };
            wait.pause().await;
            operation = self.send(&poll).await.map_err(|error| lost(name, error))?;
        }
        ApiError::from_operation(&operation).map_or(Ok(operation), Err)
    }

    /// Spares the read that follows a create the search for its operation.
    pub fn note_success(&self, token: &Token, operation: &Json) {
        self.successes().insert(token.clone(), operation.clone());
    }

    pub fn success_of(&self, token: &Token) -> Option<Json> {
        self.successes().get(token).cloned()
    }

    fn successes(&self) -> MutexGuard<'_, HashMap<Token, Json>> {
        self.transport.operations.succeeded.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The collection of operations in the location of the Compute or GKE resource at `path`.
pub(crate) fn operations_of(path: &str) -> String {
    let segments: Vec<_> = path.split('/').collect();
    let location = if segments.get(2) == Some(&"global") { 3 } else { 4 };
    format!("{}/operations", segments[..location.min(segments.len())].join("/"))
}

fn is_done(operation: &Json) -> bool {
    // Service Usage gives this name to a change that changes nothing, and it cannot be polled.
    let is_moot = operation["name"] == "operations/noop.DONE_OPERATION";
    operation["status"] == "DONE" || operation["done"] == true || is_moot
}

/// The poll's own status is dropped: its 404 is about the operation, not about the resource.
fn lost(name: &str, error: ApiError) -> ApiError {
    ApiError::local(Fate::Unknown, format!("cannot learn how operation {name} ended: {error}"))
        .with_hint("it may still be running; the next run takes up where this one stopped")
}
