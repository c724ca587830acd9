//! Writing the little XML that replies need.

use http::StatusCode;

use crate::exchange::Reply;

/// An element that holds only text.
pub fn text(name: &str, content: impl ToString) -> String {
    let content = content.to_string().replace('&', "&amp;");
    let content = content.replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#13;");
    format!("<{name}>{content}</{name}>")
}

pub fn reply(status: StatusCode, root: &str) -> Reply {
    Reply::new(
        status,
        "application/xml",
        format!(r#"<?xml version="1.0" encoding="UTF-8"?>{root}"#),
    )
}
