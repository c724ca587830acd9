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

    /// As [`items`](Self::items), for a list in which something is looked for: one of the wrong
    /// form must not pass for one that lacks it.
    fn records(&self, path: &str) -> Result<&[Json], ApiError>;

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
            Some(only) if !is_blank(only) => std::slice::from_ref(only),
            _ => &[],
        }
    }

    fn records(&self, path: &str) -> Result<&[Json], ApiError> {
        let is_list = match path.split_once('.') {
            Some((list, _)) => self.get(list).is_none_or(|it| it.is_object() || is_blank(it)),
            None => self.get(path).is_none_or(|it| it.is_array() || is_blank(it)),
        };
        let is_item = if LISTS_OF_TEXT.contains(&path) { Json::is_string } else { Json::is_object };
        let items = self.items(path);
        if is_list && items.iter().all(is_item) {
            return Ok(items);
        }
        Err(ApiError::malformed(&format!("has no list at `{path}`")))
    }
}

/// The listings whose items are names, and not records.
const LISTS_OF_TEXT: [&str; 2] = ["PolicyNames", "QueueUrls"];

/// An empty element of XML is read as text.
fn is_blank(json: &Json) -> bool {
    json.is_null() || json.as_str().is_some_and(|text| text.trim().is_empty())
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
                    .filter(|result| is_write || result.is_object() || is_blank(result))
                })
            }
        };
        result.ok_or_else(|| ApiError::malformed(&format!("is no answer to {}", request.action)))
    }
}

fn is_error(root: &str) -> bool {
    matches!(root, "Error" | "ErrorResponse")
}
