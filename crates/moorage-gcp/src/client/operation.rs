//! Writes that return an operation, and waiting for it to end.

use moorage_core::Json;
use moorage_engine::Fate;

use super::{Api, ApiError, Client, Pace, Request, required_text};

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
        let mut pace = Pace::polling();
        while !is_done(&operation) {
            let name = required_text(&operation, "name")?;
            let poll = match api {
                Api::Compute | Api::Container => {
                    Request::get(api, &operations_of(path)).segment(name)
                }
                _ => Request::get(api, name),
            };
            pace.pause().await;
            operation = self.send(&poll).await.map_err(|error| lost(name, error))?;
        }
        ApiError::from_operation(&operation).map_or(Ok(operation), Err)
    }
}

/// The collection of operations in the location of the Compute or GKE resource at `path`.
pub(crate) fn operations_of(path: &str) -> String {
    let segments: Vec<_> = path.split('/').collect();
    let location = if segments.get(2) == Some(&"global") { 3 } else { 4 };
    format!("{}/operations", segments[..location.min(segments.len())].join("/"))
}

fn is_done(operation: &Json) -> bool {
    operation["status"] == "DONE" || operation["done"] == true
}

/// The poll's own status is dropped: its 404 is about the operation, not about the resource.
fn lost(name: &str, error: ApiError) -> ApiError {
    ApiError::local(Fate::Unknown, format!("cannot learn how operation {name} ended: {error}"))
        .with_hint("it may still be running; the next run takes up where this one stopped")
}
