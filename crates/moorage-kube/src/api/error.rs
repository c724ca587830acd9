//! What can go wrong between here and an API server, as one type.

use std::error::Error;

use kube::client::AuthError;
use moorage_core::Json;
use moorage_engine::{CloudError, Fate};

/// Of a reply that is not from Kubernetes, an error repeats this many characters.
const EXCERPT: usize = 200;
/// What the API server itself says of a kind that it does not serve.
const NO_SUCH_ROUTE: &str = "404 page not found";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    message: String,
    fate: Fate,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    /// The API server's own `Status`.
    Status(u16, Box<Json>),
    /// A reply that Kubernetes would not send, such as a proxy's page.
    Stranger(u16),
    /// No reply.
    Network,
    Local,
}

impl ApiError {
    pub(crate) fn local(message: impl Into<String>) -> Self {
        Self { message: message.into(), fate: Fate::Refused, origin: Origin::Local }
    }

    pub(super) fn unreachable(server: &str, fate: Fate, why: impl std::fmt::Display) -> Self {
        let message = format!("cannot reach the Kubernetes API at {server}: {why}");
        Self { message, fate, origin: Origin::Network }
    }

    /// The library's own wording is avoided where it would repeat a password or a plugin's output.
    pub(super) fn from_client(server: &str, error: &kube::Error) -> Self {
        let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
        let cause = chain.clone().last().unwrap_or(error);
        if let Some(error) = chain.clone().find_map(|error| error.downcast_ref::<AuthError>()) {
            return Self::local(match error {
                AuthError::AuthExecRun { cmd, out } => {
                    format!("the credential plugin `{cmd}` failed ({})", out.status)
                }
                AuthError::AuthExecStart(why) => format!("cannot run the credential plugin: {why}"),
                AuthError::InvalidBearerToken(_) | AuthError::InvalidBasicAuth(_) => {
                    "the Kubernetes credentials hold characters that no header can".to_owned()
                }
                _ => "the credential plugin gave no credentials that can be used".to_owned(),
            });
        }
        match error {
            kube::Error::ProxyProtocolDisabled { .. }
            | kube::Error::ProxyProtocolUnsupported { .. } => {
                Self::local("the proxy for the Kubernetes API must be an http:// or https:// one")
            }
            kube::Error::Service(_) | kube::Error::HyperError(_) => {
                let mut failures = chain
                    .filter_map(|error| error.downcast_ref::<hyper_util::client::legacy::Error>());
                let never_sent = failures.any(|failure| failure.is_connect());
                let fate = if never_sent { Fate::Refused } else { Fate::Unknown };
                Self::unreachable(server, fate, cause)
            }
            _ => Self::local(format!("cannot set up a connection to {server}: {cause}")),
        }
    }

    /// A reply that is not a JSON object with a successful status.
    pub(super) fn from_reply(code: u16, body: &[u8]) -> Self {
        let refused = (300..500).contains(&code) && code != 408;
        let fate = if refused { Fate::Refused } else { Fate::Unknown };
        let status: Json = serde_json::from_slice(body).unwrap_or_default();
        if status["kind"] != "Status" {
            let text = String::from_utf8_lossy(body);
            let words = text.split(|c: char| c.is_whitespace() || c.is_control());
            let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            let text: String = text.chars().take(EXCERPT).collect();
            let message = format!("the reply is not from a Kubernetes API: {text} (HTTP {code})");
            // Whatever stands between may have passed the request on.
            let fate = if text == NO_SUCH_ROUTE { fate } else { Fate::Unknown };
            return Self { message, fate, origin: Origin::Stranger(code) };
        }
        let said = status["message"].as_str().or(status["reason"].as_str());
        let message = format!("{} (HTTP {code})", said.unwrap_or("Kubernetes gave no reason"));
        let is_conflict = status["reason"] == "Conflict";
        let mut error = Self { message, fate, origin: Origin::Status(code, Box::new(status)) };
        if is_conflict && !error.is_contested() {
            error.fate = Fate::Stale;
        }
        error
    }

    /// Whether no API server answered.
    pub(crate) fn is_unreachable(&self) -> bool {
        matches!(self.origin, Origin::Network | Origin::Stranger(502..=504))
    }

    /// Whether the credentials were not accepted, or do not allow the call.
    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.code(), Some(401 | 403))
    }

    pub(crate) fn code(&self) -> Option<u16> {
        match self.origin {
            Origin::Status(code, _) | Origin::Stranger(code) => Some(code),
            Origin::Network | Origin::Local => None,
        }
    }

    /// Only the API server's own word counts: any proxy can say 404.
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self.origin, Origin::Status(404, _))
    }

    /// Whether the uid or the version that the call named is no longer the object's.
    pub(crate) fn is_stale(&self) -> bool {
        self.fate == Fate::Stale
    }

    /// Whether the server turned a write away because a webhook did not answer it.
    pub(crate) fn is_from_a_silent_webhook(&self) -> bool {
        self.code() == Some(500) && self.message.contains("failed calling webhook")
    }

    /// Whether an apply was refused because another manager holds one of its fields.
    pub(crate) fn is_contested(&self) -> bool {
        self.cause("FieldManagerConflict").is_some()
    }

    /// What the server said about the cause of this type, if it gave one.
    pub(crate) fn cause(&self, reason: &str) -> Option<&str> {
        let Origin::Status(_, status) = &self.origin else { return None };
        let causes = status["details"]["causes"].as_array()?;
        causes.iter().find(|cause| cause["reason"] == reason)?["message"].as_str()
    }

    /// Whether the same call may well succeed in a moment, and is safe to send again.
    pub(super) fn may_pass(&self, is_read: bool) -> bool {
        match (self.code(), &self.origin) {
            (Some(429), _) => self.cause("DisruptionBudget").is_none(),
            (Some(500..), _) => is_read,
            _ => false,
        }
    }
}

impl From<ApiError> for CloudError {
    fn from(error: ApiError) -> Self {
        let hint = if error.is_unreachable() {
            Some(
                "check that the cluster is up and lets this machine in, or pass --cloud-only to \
                 leave what is inside it alone",
            )
        } else if error.is_contested() {
            Some("another client manages that key; set `force = true` to take it over")
        } else if error.code() == Some(401) {
            Some("check the credentials in the kubeconfig, or the `kubernetes` provider block")
        } else {
            None
        };
        Self { message: error.message, hint: hint.map(str::to_owned), fate: error.fate }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_a_stranger_answers_may_have_landed() {
        assert_eq!(ApiError::from_reply(404, b"<html>Not Found</html>").fate, Fate::Unknown);
        assert_eq!(ApiError::from_reply(404, b"404 page not found\n").fate, Fate::Refused);
    }
}
