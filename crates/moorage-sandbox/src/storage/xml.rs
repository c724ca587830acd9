//! Replies, and the little XML that they and the requests need.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, StatusCode};

use crate::aws::Element;
use crate::exchange::Reply;

pub const S3_NAMESPACE: &str = "http://s3.amazonaws.com/doc/2006-03-01/";

impl Element {
    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(super) fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| child.text.as_str())
    }
}

/// An element that holds only text.
pub fn text(name: &str, content: impl ToString) -> String {
    format!("<{name}>{}</{name}>", escape(&content.to_string()))
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#13;")
}

/// A successful reply of S3's.
pub fn result(name: &str, content: &str) -> Reply {
    reply(StatusCode::OK, &format!(r#"<{name} xmlns="{S3_NAMESPACE}">{content}</{name}>"#))
}

pub fn reply(status: StatusCode, root: &str) -> Reply {
    Reply::new(
        status,
        "application/xml",
        format!(r#"<?xml version="1.0" encoding="UTF-8"?>{root}"#),
    )
}

pub fn empty(status: StatusCode) -> Reply {
    Reply::new(status, "text/html; charset=UTF-8", Bytes::new())
}

pub fn set(reply: &mut Reply, name: &str, value: impl ToString) {
    // Only a data file that was edited by hand can hold a header that is not one.
    if let (Ok(name), Ok(value)) =
        (HeaderName::try_from(name), HeaderValue::try_from(value.to_string()))
    {
        reply.response.headers_mut().insert(name, value);
    }
}
