//! The sandbox as everybody but moorage uses it: other teams, controllers, and the invariants.
//!
//! No fault strikes these calls. One that fails is a mistake in a scenario, and panics.

use std::time::Duration;

use bytes::Bytes;
use http::{Method, Response};
use moorage_sandbox::{Direct, Options};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::inventory::{Inventory, Request, Resource};

/// The bucket of every deployment's state, on either cloud.
pub const STATE_BUCKET: &str = "simulated-state";

pub struct Backstage {
    sandbox: Direct,
    settling_time: Duration,
}

impl Backstage {
    pub fn open(options: &Options) -> Self {
        let sandbox = Direct::open(options).expect("a sandbox with no folder opens");
        Self { sandbox, settling_time: 2 * options.operation_time + options.consistency_lag }
    }

    /// Any request, answered at once. The reply's extensions have how long it was to be held back.
    pub fn send(&self, request: http::Request<Bytes>) -> Response<Bytes> {
        let (mut reply, delay) = self.sandbox.answer(request).expect("no fault here loses a reply");
        reply.extensions_mut().insert::<Duration>(delay);
        reply
    }

    /// Waits until all that is under way has ended, and can be seen.
    pub async fn settle(&self) {
        tokio::time::sleep(self.settling_time).await;
    }

    /// Calls one of Google's APIs at a path such as `compute/v1/projects/…`, and waits for the
    /// operation. Returns the first reply.
    pub async fn google(&self, method: Method, path: &str, body: Value) -> Value {
        let reply = self.call(method, path, body);
        self.settle().await;
        reply
    }

    pub fn inventory(&self) -> Inventory {
        let resources: Vec<Resource> = self.call(Method::GET, "_sandbox/resources", Value::Null);
        resources.into_iter().filter(|resource| !resource.id.contains(STATE_BUCKET)).collect()
    }

    /// Stores a body as it is given: something that was always there, or drift.
    pub fn put(&self, id: &str, body: Value) {
        self.call::<Value>(Method::PUT, "_sandbox/resources", json!([{"id": id, "body": body}]));
    }

    /// Removes a resource, whatever holds it.
    pub fn remove(&self, id: &str) {
        let id = id.replace('%', "%25").replace(' ', "%20");
        self.call::<Value>(Method::DELETE, &format!("_sandbox/resources/{id}"), Value::Null);
    }

    /// The log, less its first `seen` entries.
    pub fn requests_after(&self, seen: usize) -> Vec<Request> {
        let route = format!("_sandbox/requests?after={seen}");
        let mut requests: Vec<Request> = self.call(Method::GET, &route, Value::Null);
        for request in &mut requests {
            request.path = percent_decode_str(&request.path).decode_utf8_lossy().into_owned();
        }
        requests
    }

    /// As [`google`](Self::google) with no wait, or a control route.
    pub fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Value) -> T {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = http::Request::builder()
            .method(&method)
            .uri(format!("/{path}"))
            .header("authorization", "Bearer backstage")
            .body(body.into());
        let reply = self.send(request.expect("the path is a URI"));
        let text = String::from_utf8_lossy(reply.body());
        assert!(reply.status().is_success(), "{method} {path}: {} {text}", reply.status());
        serde_json::from_str(&text).expect("the reply is JSON")
    }
}
