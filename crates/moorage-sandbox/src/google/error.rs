//! Google's error bodies.

use http::StatusCode;
use serde_json::{Value, json};

use crate::document::Document;
use crate::exchange::Reply;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    code: StatusCode,
    reason: &'static str,
    /// The gRPC status. Compute's own errors have none.
    status: Option<&'static str>,
    message: String,
    details: Vec<Value>,
}

impl ApiError {
    /// An error of Compute's.
    pub fn classic(code: StatusCode, reason: &'static str, message: impl Into<String>) -> Self {
        Self { code, reason, status: None, message: message.into(), details: Vec::new() }
    }

    /// An error of the other APIs, with the reason and status that usually go with `code`.
    pub fn rpc(code: StatusCode, message: impl Into<String>) -> Self {
        let (reason, status) = match code.as_u16() {
            401 => ("required", "UNAUTHENTICATED"),
            403 => ("forbidden", "PERMISSION_DENIED"),
            404 => ("notFound", "NOT_FOUND"),
            409 => ("aborted", "ABORTED"),
            412 => ("conditionNotMet", "FAILED_PRECONDITION"),
            429 => ("rateLimitExceeded", "RESOURCE_EXHAUSTED"),
            501 => ("notImplemented", "UNIMPLEMENTED"),
            502 | 503 => ("backendError", "UNAVAILABLE"),
            504 => ("backendError", "DEADLINE_EXCEEDED"),
            500.. => ("backendError", "INTERNAL"),
            _ => ("badRequest", "INVALID_ARGUMENT"),
        };
        Self { status: Some(status), ..Self::classic(code, reason, message) }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::rpc(StatusCode::BAD_REQUEST, message)
    }

    /// A request that is refused before it reaches the API, as its schema does not allow it.
    pub fn malformed(message: impl Into<String>) -> Self {
        Self { reason: "invalid", ..Self::invalid(message) }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::rpc(StatusCode::NOT_FOUND, message)
    }

    pub fn aborted(message: impl Into<String>) -> Self {
        Self::rpc(StatusCode::CONFLICT, message)
    }

    pub fn already_exists(message: impl Into<String>) -> Self {
        Self { reason: "alreadyExists", status: Some("ALREADY_EXISTS"), ..Self::aborted(message) }
    }

    pub fn failed_precondition(message: impl Into<String>) -> Self {
        Self {
            reason: "failedPrecondition",
            status: Some("FAILED_PRECONDITION"),
            ..Self::invalid(message)
        }
    }

    pub fn with_detail(mut self, kind: &str, mut detail: Value) -> Self {
        detail.set("@type", format!("type.googleapis.com/google.rpc.{kind}"));
        self.details.push(detail);
        self
    }

    pub fn without_status(self) -> Self {
        Self { status: None, ..self }
    }

    /// The error as work in the background reports it.
    pub fn into_entry(self) -> Value {
        let code = match self.reason {
            "notFound" => "RESOURCE_NOT_FOUND".to_owned(),
            "invalid" => "INVALID_FIELD_VALUE".to_owned(),
            reason => super::id::snake_case(reason).to_uppercase(),
        };
        json!({ "code": code, "message": self.message })
    }

    pub fn into_reply(self) -> Reply {
        let mut error = json!({
            "code": self.code.as_u16(),
            "message": self.message,
            "errors": [{ "domain": "global", "reason": self.reason, "message": self.message }],
        });
        error.set("status", self.status);
        error.set_items("details", self.details);
        Reply::json(self.code, &json!({ "error": error }))
    }
}
