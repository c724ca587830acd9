//! Replies of every protocol as JSON values, and how to read them.

use http::HeaderMap;
use moorage_core::{Json, json_at};

use super::{ApiError, Request, service::Protocol, xml};

/// Reads a reply by dotted paths, alike whether it came as XML or as JSON. The empty path is the
/// value itself.
pub(crate) trait Reply {
    /// `None` if it is missing or empty, which AWS does not tell apart.
    fn text(&self, path: &str) -> Option<&str>;

    fn required(&self, path: &str) -> Result<&str, ApiError> {
        self.text(path).ok_or_else(|| ApiError::malformed(&format!("has no `{path}`")))
    }

    fn flag(&self, path: &str) -> Option<bool>;

    fn number(&self, path: &str) -> Option<i64>;

    /// The items of a list. Where they are not called `item` or `member`, the path ends with their
    /// name: `HostedZones.HostedZone`.
    fn items(&self, path: &str) -> &[Json];

    /// The text at `inner` of each item of a list.
    fn texts(&self, path: &str, inner: &str) -> Vec<&str> {
        self.items(path).iter().filter_map(|item| item.text(inner)).collect()
    }
}

impl Reply for Json {
    fn text(&self, path: &str) -> Option<&str> {
        at(self, path)?.as_str().filter(|text| !text.is_empty())
    }

    fn flag(&self, path: &str) -> Option<bool> {
        at(self, path)?.as_bool().or_else(|| self.text(path)?.to_ascii_lowercase().parse().ok())
    }

    fn number(&self, path: &str) -> Option<i64> {
        at(self, path)?.as_i64().or_else(|| self.text(path)?.parse().ok())
    }

    fn items(&self, path: &str) -> &[Json] {
        match at(self, path) {
            Some(Json::Array(items)) => items,
            None | Some(Json::Null) => &[],
            Some(Json::String(text)) if text.trim().is_empty() => &[],
            Some(only) => std::slice::from_ref(only),
        }
    }
}

fn at<'a>(json: &'a Json, path: &str) -> Option<&'a Json> {
    if path.is_empty() { Some(json) } else { json_at(json, path) }
}

/// A successful reply as it came.
pub(crate) struct RawReply {
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl RawReply {
    /// The result, out of its envelope. A proxy's page must not pass for an empty listing.
    pub(super) fn result_of(&self, request: &Request) -> Result<Json, ApiError> {
        let is_empty = self.body.trim_ascii().is_empty();
        let is_write = request.effect != super::request::Effect::Read;
        let result = match request.service.protocol() {
            Protocol::Json { .. } | Protocol::RestXml if is_empty && is_write => Some(Json::Null),
            Protocol::Json { .. } => {
                serde_json::from_slice(&self.body).ok().filter(Json::is_object)
            }
            Protocol::RestXml => xml::parse(&self.body)
                .filter(|(root, _)| !root.eq_ignore_ascii_case("html") && !is_error(root))
                .map(|(_, content)| content),
            Protocol::Ec2 { .. } | Protocol::Query { .. } => {
                xml::parse(&self.body).and_then(|(root, mut content)| {
                    // What matters of a write is its status.
                    let is_answer = (root.strip_suffix("Response"))
                        .is_some_and(|to| to == request.action || (is_write && !is_error(&root)));
                    let is_wrapped = matches!(request.service.protocol(), Protocol::Query { .. });
                    match content.get_mut(format!("{}Result", request.action)) {
                        _ if !is_answer => None,
                        Some(result) => Some(result.take()),
                        None => (is_write || !is_wrapped).then_some(content),
                    }
                })
            }
        };
        result.ok_or_else(|| ApiError::malformed(&format!("is no answer to {}", request.action)))
    }
}

fn is_error(root: &str) -> bool {
    matches!(root, "Error" | "ErrorResponse")
}
