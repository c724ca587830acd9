//! Failures, in the XML body that both stores use.

use http::StatusCode;

use super::xml::{self, text};
use crate::exchange::Reply;

pub type Result<T> = std::result::Result<T, StorageError>;

pub struct StorageError {
    status: StatusCode,
    code: &'static str,
    message: String,
}

impl StorageError {
    /// The error that is usual for `status`.
    pub fn with_status(status: StatusCode) -> Self {
        let (code, message) = match status.as_u16() {
            401 => ("AuthenticationRequired", "Authentication required."),
            403 => ("AccessDenied", "Access denied."),
            404 => ("NoSuchKey", "The specified key does not exist."),
            408 => ("RequestTimeout", "The request timed out."),
            409 => ("ConditionalRequestConflict", "Another write to the object is under way."),
            412 => (
                "PreconditionFailed",
                "At least one of the pre-conditions you specified did not hold.",
            ),
            429 | 503 => ("SlowDown", "Please reduce your request rate."),
            500.. => ("InternalError", "We encountered an internal error. Please try again."),
            _ => ("InvalidRequest", "The request is not valid."),
        };
        Self { status, code, message: message.into() }
    }

    pub fn new(status: StatusCode, code: &'static str, message: &str) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(code: &'static str, message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }

    pub fn missing(code: &'static str, message: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, code, message)
    }

    pub fn no_such_key() -> Self {
        Self::with_status(StatusCode::NOT_FOUND)
    }

    pub fn malformed() -> Self {
        Self::invalid("MalformedXML", "The XML is not well-formed, or does not fit the schema.")
    }

    pub fn invalid_argument(name: &str) -> Self {
        Self::invalid("InvalidArgument", &format!("The value of {name} is not valid."))
    }

    pub fn unsupported(what: &str) -> Self {
        let message = format!("The sandbox does not implement {what}.");
        Self { status: StatusCode::NOT_IMPLEMENTED, code: "NotImplemented", message }
    }

    pub fn into_reply(self) -> Reply {
        let (code, message) = (text("Code", self.code), text("Message", self.message));
        xml::reply(self.status, &format!("<Error>{code}{message}</Error>"))
    }
}
