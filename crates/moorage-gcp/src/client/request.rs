//! One call, described: where it goes, what it carries and when it may be sent again.

use std::time::Duration;

use moorage_core::{Json, Token};
use moorage_engine::Fate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use url::Url;

use super::{Api, ApiError};

/// All but the unreserved characters, and the `@` of a service account's address.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'@');

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) api: Api,
    pub(super) method: Method,
    pub(super) segments: Vec<String>,
    verb: Option<&'static str>,
    is_beta: bool,
    is_abroad: bool,
    query: Vec<(&'static str, String)>,
    pub(super) body: Option<Json>,
    pub(super) effect: Effect,
    pub(super) is_busy: fn(&ApiError) -> bool,
    pub(super) may_pass: fn(&ApiError) -> bool,
    pub(super) hold: Option<Duration>,
}

/// What sending a request twice would do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    /// A write that has the same outcome however often it arrives.
    Repeatable,
    /// A write that is sent again only when it is known to have done nothing.
    Once,
}

impl Request {
    /// `path` is a relative resource name, like `projects/p/global/networks`.
    fn new(api: Api, method: Method, path: &str, body: Option<Json>) -> Self {
        Self {
            api,
            effect: if method == Method::GET { Effect::Read } else { Effect::Once },
            method,
            segments: path.split('/').map(str::to_owned).collect(),
            verb: None,
            is_beta: false,
            is_abroad: false,
            query: Vec::new(),
            body,
            is_busy: |_| false,
            may_pass: |_| false,
            hold: None,
        }
    }

    pub fn get(api: Api, path: &str) -> Self {
        Self::new(api, Method::GET, path, None)
    }

    pub fn post(api: Api, path: &str, body: Json) -> Self {
        Self::new(api, Method::POST, path, Some(body))
    }

    pub fn put(api: Api, path: &str, body: Json) -> Self {
        Self::new(api, Method::PUT, path, Some(body))
    }

    pub fn patch(api: Api, path: &str, body: Json) -> Self {
        Self::new(api, Method::PATCH, path, Some(body))
    }

    pub fn delete(api: Api, path: &str) -> Self {
        Self::new(api, Method::DELETE, path, None)
    }

    /// Adds one segment to the path, whatever characters it holds.
    pub fn segment(mut self, segment: &str) -> Self {
        self.segments.push(segment.to_owned());
        self
    }

    /// Ends the path with a custom method: `:setManagement`.
    pub fn verb(self, verb: &'static str) -> Self {
        Self { verb: Some(verb), ..self }
    }

    /// For a method that `v1` lacks and `v1beta1` has.
    pub fn beta(self) -> Self {
        Self { is_beta: true, ..self }
    }

    pub fn query(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.query.push((name, value.into()));
        self
    }

    /// Marks a `POST` that changes nothing.
    pub fn read_only(self) -> Self {
        Self { effect: Effect::Read, ..self }
    }

    /// Marks a write that is safe to send again after a lost reply or a server error.
    pub fn repeatable(self) -> Self {
        Self { effect: Effect::Repeatable, ..self }
    }

    /// Compute does a write at most once for each `requestId`, which makes it repeatable.
    pub fn with_token(self, token: &Token) -> Self {
        self.query("requestId", token.as_str()).repeatable()
    }

    pub fn with_fresh_token(self) -> Self {
        self.with_token(&Token::new(uuid::Uuid::new_v4().to_string()))
    }

    /// Keeps trying while the server turns it down in a way that `is_busy` expects to pass.
    pub fn wait_while(self, is_busy: fn(&ApiError) -> bool) -> Self {
        Self { is_busy, ..self }
    }

    /// Marks a call whose reply the server keeps back on purpose. It gets that much more time, and
    /// takes no other call's turn.
    pub fn held_up_to(self, hold: Duration) -> Self {
        Self { hold: Some(hold), ..self }
    }

    /// Keeps trying for a couple of minutes, for a refusal that may as well be final.
    pub fn bear_with(self, may_pass: fn(&ApiError) -> bool) -> Self {
        Self { may_pass, ..self }
    }

    /// For what a stranger's project may publish: that project's quota is not ours to use.
    pub fn abroad(self) -> Self {
        Self { is_abroad: true, ..self }
    }

    /// The project whose quota it can use, if its path names one.
    pub(super) fn project(&self) -> Option<&str> {
        match self.segments.as_slice() {
            [first, project, ..] if first == "projects" && project != "-" && !self.is_abroad => {
                Some(project)
            }
            _ => None,
        }
    }

    pub(super) fn url(&self, endpoint: &Url) -> Result<Url, ApiError> {
        // URL parsers resolve dots even when they are escaped, and servers merge empty segments.
        // Either would aim the call at something else.
        if let Some(bad) = self.segments.iter().find(|s| matches!(s.as_str(), "" | "." | "..")) {
            let message = format!("{bad:?} cannot be part of a name: {}", self.segments.join("/"));
            return Err(ApiError::local(Fate::Refused, message));
        }
        let mut path = endpoint.path().trim_end_matches('/').to_owned();
        if self.is_beta && path.ends_with("/v1") {
            path.push_str("beta1");
        }
        for segment in &self.segments {
            path.push('/');
            path.extend(utf8_percent_encode(segment, ESCAPED));
        }
        if let Some(verb) = self.verb {
            path = format!("{path}:{verb}");
        }
        let mut url = endpoint.clone();
        url.set_path(&path);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(request: &Request) -> Result<String, ApiError> {
        request.url(&"https://example.com/v1/".parse().unwrap()).map(String::from)
    }

    #[test]
    fn text_in_a_path_or_a_query_stays_text() {
        let request = Request::get(Api::Iam, "projects/a?b#c:d%2e")
            .segment("x/y\\z")
            .verb("enable")
            .query("filter", "a&b=c");
        assert_eq!(
            url(&request).unwrap(),
            "https://example.com/v1/projects/a%3Fb%23c%3Ad%252e/x%2Fy%5Cz:enable?filter=a%26b%3Dc"
        );
    }

    #[test]
    fn a_segment_that_would_aim_the_call_elsewhere_is_refused() {
        for path in ["projects/p/networks/..", "projects/./networks", "projects/p/networks/"] {
            assert_eq!(url(&Request::delete(Api::Compute, path)).unwrap_err().fate, Fate::Refused);
        }
    }
}
