//! A request and its reply, whole and free of any connection.

use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use serde_json::Value;

pub type Request = http::Request<Bytes>;

pub struct Reply {
    pub response: Response<Bytes>,
    /// How long the reply is held back before it is sent.
    pub delay: Duration,
}

impl Reply {
    pub fn new(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let mut response = Response::new(body.into());
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self { response, delay: Duration::ZERO }
    }

    pub fn json(status: StatusCode, body: &Value) -> Self {
        Self::new(status, "application/json; charset=UTF-8", body.to_string())
    }
}

/// Whether a request's changes are made, or only reported as made.
#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    Keep,
    Discard,
}

/// An extension of a request: the zone or region that its listing cannot reach.
#[derive(Clone)]
pub struct Unreachable(pub String);

/// What becomes of a reply.
pub enum Delivery {
    Send(Reply),
    /// The connection is closed instead.
    Lose,
    /// The connection stays open and silent.
    Withhold,
}

pub fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
