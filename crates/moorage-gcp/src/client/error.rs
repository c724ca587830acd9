//! Google's errors, in all their shapes, as one type.

use std::time::Duration;

use moorage_core::Json;
use moorage_engine::{CloudError, Fate};

/// Of a reply that is not Google's, an error repeats this many characters.
const EXCERPT: usize = 200;

const ENABLE_THE_API: &str = "enable the API with `gcloud services enable`, then run again; a \
                              newly enabled API can take a few minutes to answer";

/// The canonical status names by their number, with the HTTP status that stands for each.
const RPC_CODES: [(&str, u16); 17] = [
    ("OK", 200),
    ("CANCELLED", 499),
    ("UNKNOWN", 500),
    ("INVALID_ARGUMENT", 400),
    ("DEADLINE_EXCEEDED", 504),
    ("NOT_FOUND", 404),
    ("ALREADY_EXISTS", 409),
    ("PERMISSION_DENIED", 403),
    ("RESOURCE_EXHAUSTED", 429),
    ("FAILED_PRECONDITION", 400),
    ("ABORTED", 409),
    ("OUT_OF_RANGE", 400),
    ("UNIMPLEMENTED", 501),
    ("INTERNAL", 500),
    ("UNAVAILABLE", 503),
    ("DATA_LOSS", 500),
    ("UNAUTHENTICATED", 401),
];

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ApiError {
    pub message: String,
    pub fate: Fate,
    /// The HTTP status of the reply, or the one that a failed operation stands for.
    pub status: Option<u16>,
    pub(super) origin: Origin,
    /// Every machine-readable cause that was given: statuses, reasons and codes.
    reasons: Vec<String>,
    pub(super) retry_after: Option<Duration>,
    hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// Google's own error body.
    Reply,
    /// An operation that ended badly.
    Operation,
    /// A reply that is not what Google sends, such as a proxy's page.
    Stranger,
    /// No reply.
    Network,
    Local,
}

impl ApiError {
    fn new(origin: Origin, fate: Fate, message: String) -> Self {
        let reasons = Vec::new();
        Self { message, fate, status: None, origin, reasons, retry_after: None, hint: None }
    }

    pub fn local(fate: Fate, message: impl Into<String>) -> Self {
        Self::new(Origin::Local, fate, message.into())
    }

    /// A successful reply that lacks what it must hold.
    pub fn malformed(what: &str) -> Self {
        Self::new(Origin::Stranger, Fate::Unknown, format!("the server's reply {what}"))
    }

    pub(super) fn from_network(error: reqwest::Error) -> Self {
        let host = error.url().map_or("the server", |url| url.authority()).to_owned();
        let (fate, what) = match error.is_connect() {
            true => (Fate::Refused, "cannot connect to"),
            false => (Fate::Unknown, "no reply from"),
        };
        let mut cause: &dyn std::error::Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::new(Origin::Network, fate, format!("{what} {host}: {cause}"))
    }

    /// A reply that is not a JSON object with a successful status.
    pub(super) fn from_reply(status: u16, body: &[u8]) -> Self {
        let refused = (300..500).contains(&status) && !matches!(status, 408 | 499);
        let fate = if refused { Fate::Refused } else { Fate::Unknown };
        let json: Json = serde_json::from_slice(body).unwrap_or_default();
        let error = &json["error"];
        let mut parsed = if error["code"].is_u64() || error["message"].is_string() {
            Self::from_status(Origin::Reply, fate, error)
        } else {
            let text = String::from_utf8_lossy(body);
            let words = text.split(|c: char| c.is_whitespace() || c.is_control());
            let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            let text: String = text.chars().take(EXCERPT).collect();
            // Whatever stands between may have passed the request on.
            let message = format!("the reply is not from a Google API: {text}");
            Self::new(Origin::Stranger, Fate::Unknown, message)
        };
        parsed.status = Some(status);
        parsed.message = format!("{} (HTTP {status})", parsed.message.trim_end_matches([':', ' ']));
        parsed.noting_staleness()
    }

    /// The failure of a finished operation of any API, if it failed.
    pub(super) fn from_operation(operation: &Json) -> Option<Self> {
        let error = &operation["error"];
        let has_error = error.as_object().is_some_and(|error| !error.is_empty());
        // GKE's older replies have no `error`. Compute puts mere progress in `statusMessage`.
        let text = operation["statusMessage"].as_str().filter(|text| !text.is_empty());
        let text = text.filter(|_| operation.get("kind").is_none());
        let http_status = operation["httpErrorStatusCode"].as_u64().filter(|code| *code >= 400);
        if !has_error && text.is_none() && http_status.is_none() {
            return None;
        }
        let mut parsed = Self::from_status(Origin::Operation, Fate::Failed, error);
        let rpc = error["code"].as_u64().and_then(|code| RPC_CODES.get(code as usize));
        parsed.reasons.extend(rpc.map(|(name, _)| (*name).to_owned()));
        parsed.status = http_status.and_then(|code| code.try_into().ok()).or(rpc.map(|rpc| rpc.1));
        if parsed.message.is_empty() {
            let text = text.or(operation["httpErrorMessage"].as_str());
            parsed.message = text.unwrap_or("the operation failed, and gave no reason").to_owned();
        }
        Some(parsed.noting_staleness())
    }

    /// Reads an `error` object: Compute's `errors`, or the `status` and `details` of the others.
    fn from_status(origin: Origin, fate: Fate, error: &Json) -> Self {
        let items = |name| error[name].as_array().into_iter().flatten();
        let message = match error["message"].as_str() {
            Some(message) => message.to_owned(),
            None => {
                let each = items("errors").filter_map(|item| item["message"].as_str());
                each.collect::<Vec<_>>().join("; ")
            }
        };
        let reasons = items("errors")
            .chain(items("details"))
            .flat_map(|item| [&item["reason"], &item["code"]])
            .chain([&error["status"]])
            .filter_map(|reason| reason.as_str().map(str::to_owned))
            .collect();
        Self { reasons, ..Self::new(origin, fate, message) }
    }

    fn noting_staleness(self) -> Self {
        let outdated = self.status == Some(412)
            || self.has_reason("conditionNotMet")
            || (self.origin == Origin::Reply && self.has_reason("ABORTED"));
        let too_early = self.origin == Origin::Operation
            && (self.is_busy() || self.has_reason("RESOURCE_OPERATION_RATE_EXCEEDED"));
        if outdated || too_early { Self { fate: Fate::Stale, ..self } } else { self }
    }

    /// Google spells one cause both as `resourceNotReady` and as `RESOURCE_NOT_READY`. Either
    /// spelling finds both.
    pub fn has_reason(&self, reason: &str) -> bool {
        let letters = |text: &str| text.replace('_', "").to_ascii_lowercase();
        self.reasons.iter().any(|given| letters(given) == letters(reason))
    }

    /// Only Google's own word counts: a proxy's 404 says nothing about a resource.
    pub fn is_not_found(&self) -> bool {
        self.status == Some(404) && matches!(self.origin, Origin::Reply | Origin::Operation)
    }

    /// IAM's 403 for an account, which it also gives for some that are not there.
    pub fn is_denied_or_missing(&self) -> bool {
        self.status == Some(403) && self.mentions(&["or it may not exist"])
    }

    /// Whether a write was refused for naming an account that the API has not heard of.
    pub fn is_for_unknown_account(&self) -> bool {
        let is_missing = self.mentions(&["service account"]) && self.mentions(&["does not exist"]);
        self.status == Some(400) && (is_missing || self.mentions(&["verify if principal exists"]))
    }

    /// Whether the message has any of `phrases`, which are in lower case. Google gives many
    /// causes no code of their own.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_ascii_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    /// Whether other operations of Compute's are in the way.
    pub(super) fn is_busy(&self) -> bool {
        self.has_reason("resourceNotReady")
            || self.has_reason("CONCURRENT_OPERATIONS_QUOTA_EXCEEDED")
            || self.mentions(&["peering operation in progress", "route operation in progress"])
    }

    pub(super) fn is_throttling(&self) -> bool {
        let limited = ["rateLimitExceeded", "userRateLimitExceeded"];
        let is_per_minute = self.mentions(&["quota exceeded"]) && self.mentions(&["per minute"]);
        self.status == Some(429)
            || (self.status == Some(403) && is_per_minute)
            || limited.iter().any(|reason| self.has_reason(reason))
    }

    pub(super) fn is_transient(&self) -> bool {
        self.origin == Origin::Network || matches!(self.status, Some(408 | 500 | 502..=504))
    }

    pub fn is_in_use(&self) -> bool {
        self.has_reason("resourceInUseByAnotherResource")
    }

    pub fn is_api_disabled(&self) -> bool {
        self.has_reason("SERVICE_DISABLED") || self.has_reason("accessNotConfigured")
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn usual_hint(&self) -> Option<&'static str> {
        Some(match self.status {
            _ if self.is_api_disabled() => ENABLE_THE_API,
            _ if self.is_throttling() => "the API's rate limit is used up; run again in a minute",
            _ if self.has_reason("quotaExceeded") || self.has_reason("RESOURCE_EXHAUSTED") => {
                "free some of that quota or ask for more, then run again"
            }
            _ if self.is_in_use() => {
                "remove what uses it, then run again; Google names only one user at a time"
            }
            _ if matches!(self.origin, Origin::Network | Origin::Stranger) => {
                "check the network, any proxy (HTTPS_PROXY) and any custom endpoint, then run again"
            }
            Some(401) => {
                "the credentials were not accepted; run `gcloud auth application-default login`, \
                 or supply a new access token"
            }
            Some(403) if self.is_denied_or_missing() => {
                "check that it exists, and that the credentials have this permission"
            }
            Some(403) => "check the project's name, and that the credentials have this permission",
            _ => return None,
        })
    }
}

impl From<ApiError> for CloudError {
    fn from(error: ApiError) -> Self {
        let usual = error.usual_hint().map(str::to_owned);
        Self { hint: error.hint.or(usual), message: error.message, fate: error.fate }
    }
}

impl From<CloudError> for ApiError {
    fn from(error: CloudError) -> Self {
        Self { hint: error.hint, ..Self::local(error.fate, error.message) }
    }
}

/// [`ApiError::is_api_disabled`], of an error that has been put in the engine's terms.
pub(crate) fn is_for_disabled_api(error: &CloudError) -> bool {
    error.hint.as_deref() == Some(ENABLE_THE_API)
}

/// Turns Google's "not found" into `None`.
pub(crate) fn found<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// The text that a reply must hold at `name`.
pub(crate) fn required_text<'a>(reply: &'a Json, name: &str) -> Result<&'a str, ApiError> {
    let text = reply[name].as_str().filter(|text| !text.is_empty());
    text.ok_or_else(|| ApiError::malformed(&format!("has no `{name}`")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_gke_operation_fails_by_its_error_or_by_its_older_status_message() {
        let error = json!({"code": 8, "message": "no capacity"});
        for operation in [json!({"error": error}), json!({"statusMessage": "no capacity"})] {
            let failure = ApiError::from_operation(&operation).unwrap();
            assert_eq!((failure.fate, &*failure.message), (Fate::Failed, "no capacity"));
        }
    }

    #[test]
    fn a_status_message_alone_does_not_fail_a_compute_operation() {
        let operation = json!({"kind": "compute#operation", "statusMessage": "Done", "error": {}});
        assert!(ApiError::from_operation(&operation).is_none());
    }

    #[test]
    fn a_reason_is_found_in_either_spelling() {
        let body = json!({"error": {"code": 400, "message": "m", "status": "FAILED_PRECONDITION"}});
        let error = ApiError::from_reply(400, body.to_string().as_bytes());
        assert!(error.has_reason("failedPrecondition") && !error.has_reason("failed"));
    }
}
