//! Refusals, before a protocol gives them their form.

use http::StatusCode;

use super::service::Service;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub code: String,
    pub message: String,
    /// The code from before the service moved to JSON, which it still sends in a header.
    pub query_code: Option<&'static str>,
}

impl ApiError {
    /// With status 400.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        let (code, message) = (code.into(), message.into());
        Self { status: StatusCode::BAD_REQUEST, code, message, query_code: None }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status: StatusCode::from_u16(status).unwrap_or(self.status), ..self }
    }

    pub fn with_query_code(self, code: &'static str) -> Self {
        Self { query_code: Some(code), ..self }
    }

    /// For what AWS would do, but the sandbox cannot.
    pub fn not_simulated(what: &str) -> Self {
        Self::new("UnsupportedOperation", format!("The sandbox does not simulate {what}."))
    }

    /// The error that goes with a status that a fault asks for.
    pub fn for_status(status: StatusCode, service: Option<&Service>) -> Self {
        let is_ec2 = service.is_some_and(|service| service.signing_name == "ec2");
        let reason = status.canonical_reason().unwrap_or("Error");
        let (code, message) = match status.as_u16() {
            429 | 503 => (service.map_or("Throttling", |it| it.throttling), "Rate exceeded"),
            401 if is_ec2 => ("AuthFailure", reason),
            401 => ("InvalidClientTokenId", reason),
            403 if is_ec2 => ("UnauthorizedOperation", reason),
            403 => ("AccessDenied", reason),
            500.. if is_ec2 => ("InternalError", reason),
            500.. => ("InternalFailure", reason),
            _ => ("InvalidRequest", reason),
        };
        Self { status, ..Self::new(code, message) }
    }
}

/// Refuses with status 400 unless `holds`.
pub fn require(holds: bool, code: &str, message: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(ApiError::new(code, message)) }
}
