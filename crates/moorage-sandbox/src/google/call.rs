//! What a method's handler takes and returns.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cloud::Change;
use super::error::{ApiError, Result};
use super::id;
use super::operation::Operation;
use super::schema::{Endpoint, Method, Schema};
use crate::clock;
use crate::exchange::{Request, Unreachable};

/// A request that the API's schema allows.
pub struct Call {
    pub endpoint: Endpoint,
    pub method: &'static Method,
    /// The path below the API's root, decoded and without its `:verb`.
    pub path: String,
    pub body: Value,
    pub now: Timestamp,
    /// When an operation that this call starts will finish.
    pub due: Timestamp,
    query: Vec<(String, String)>,
    unreachable: Option<Unreachable>,
}

impl Call {
    pub fn new(
        endpoint: Endpoint,
        method: &'static Method,
        path: String,
        request: &Request,
        operation_time: Duration,
    ) -> Result<Self> {
        let schema = endpoint.schema();
        let query = request.uri().query().unwrap_or_default();
        let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        schema.check_query(method, &query)?;

        let mut body = match request.body().trim_ascii() {
            [] => json!({}),
            bytes => serde_json::from_slice(bytes).map_err(|error| {
                ApiError::malformed(format!("Invalid JSON payload received. {error}"))
            })?,
        };
        schema.check_body(method, &mut body)?;

        let now = clock::now();
        let due = now.checked_add(operation_time).unwrap_or(Timestamp::MAX);
        let unreachable = request.extensions().get().cloned();
        Ok(Self { endpoint, method, path, body, now, due, query, unreachable })
    }

    pub fn schema(&self) -> &'static Schema {
        self.endpoint.schema()
    }

    pub fn verb(&self) -> &'static str {
        self.method.verb()
    }

    pub fn project(&self) -> &str {
        id::project(&self.path)
    }

    /// The zone or region that a fault keeps this call from listing.
    pub fn unreachable(&self) -> Option<&str> {
        self.unreachable.as_ref().map(|Unreachable(place)| place.as_str())
    }

    pub fn reaches(&self, place: &str) -> bool {
        self.unreachable() != Some(place)
    }

    /// A query parameter, unless it is absent or empty.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters(name).next()
    }

    /// Each value of a query parameter that may be repeated.
    pub fn parameters<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let given = self.query.iter().filter(move |(key, value)| key == name && !value.is_empty());
        given.map(|(_, value)| value.as_str())
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.parameter(name).map(|text| text.eq_ignore_ascii_case("true"))
    }

    pub fn integer_parameter(&self, name: &str) -> Option<i64> {
        self.parameter(name)?.parse().ok()
    }

    /// The error for a method that is in the schema and that no handler takes.
    pub fn unhandled(&self) -> ApiError {
        ApiError::rpc(
            http::StatusCode::NOT_IMPLEMENTED,
            format!("The sandbox does not simulate {}.", self.method.id),
        )
    }
}

pub struct Outcome {
    pub body: Value,
    /// Made at once.
    pub changes: Vec<Change>,
    pub operation: Option<Operation>,
    /// How long the reply is held back.
    pub delay: Duration,
}

impl Outcome {
    pub fn read(body: Value) -> Self {
        Self::write(body, Vec::new())
    }

    pub fn write(body: Value, changes: Vec<Change>) -> Self {
        Self { body, changes, operation: None, delay: Duration::ZERO }
    }

    /// The reply shows the operation running, however short it is, so that clients have to poll.
    pub fn start(operation: Operation, changes: Vec<Change>) -> Self {
        Self {
            body: operation.running.clone(),
            changes,
            operation: Some(operation),
            delay: Duration::ZERO,
        }
    }
}
