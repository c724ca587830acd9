//! AWS's errors, in all their shapes, as one type.

use http::HeaderMap;
use moorage_core::Json;
use moorage_engine::{CloudError, Fate};

use super::{Reply, xml};

/// Of a reply that is not AWS's, an error repeats this many characters.
const EXCERPT: usize = 200;

const THROTTLING: [&str; 11] = [
    "BandwidthLimitExceeded",
    "EC2ThrottledException",
    "PriorRequestNotComplete",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
];

/// Another change of the same resource is under way.
const BUSY: [&str; 5] = [
    "ConcurrentModification",
    "ConcurrentModificationException",
    "ConcurrentTagAccess",
    "ConditionalRequestConflict",
    "ResourceContention",
];

const IN_USE: [&str; 9] = [
    "DeleteConflict",
    "DependencyViolation",
    "InvalidCidrBlock.InUse",
    "InvalidGroup.InUse",
    "InvalidIPAddress.InUse",
    "InvalidNetworkInterface.InUse",
    "ResourceInUse",
    "ScalingActivityInProgress",
    "VolumeInUse",
];

#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    /// AWS's own words, without the code.
    pub message: String,
    pub fate: Fate,
    pub status: Option<u16>,
    origin: Origin,
    code: Option<String>,
    /// The call that failed, as a policy would name it: `ec2:CreateVpc`.
    pub(super) call: Option<String>,
    hint: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Aws,
    /// A reply that is not what AWS sends, such as a proxy's page.
    Stranger,
    /// No reply.
    Network,
    Local,
}

impl ApiError {
    fn new(origin: Origin, fate: Fate, message: String) -> Self {
        Self { message, fate, status: None, origin, code: None, call: None, hint: None }
    }

    /// Nothing was sent.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Origin::Local, Fate::Refused, message.into())
    }

    /// A successful reply that lacks what it must hold.
    pub fn malformed(what: &str) -> Self {
        Self::new(Origin::Stranger, Fate::Unknown, format!("the server's reply {what}"))
    }

    pub(super) fn from_network(error: reqwest::Error) -> Self {
        let host = error.url().map_or("the server", |url| url.authority());
        let host = host.rsplit('@').next().unwrap_or(host);
        let (origin, fate, what) = match () {
            () if error.is_builder() => (Origin::Local, Fate::Refused, "cannot make a request to"),
            () if error.is_connect() => (Origin::Network, Fate::Refused, "cannot connect to"),
            () => (Origin::Network, Fate::Unknown, "no reply from"),
        };
        let mut cause: &dyn std::error::Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::new(origin, fate, format!("{what} {host}: {cause}"))
    }

    /// A reply whose status is not a success.
    pub(super) fn from_reply(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let refused = (300..500).contains(&status) && status != 408;
        let fate = if refused { Fate::Refused } else { Fate::Unknown };
        let mut error = match code_and_message(headers, body) {
            Some((code, message)) => {
                Self { code: Some(code), ..Self::new(Origin::Aws, fate, message) }
            }
            // S3 answers a HEAD with no body.
            None if body.is_empty() && headers.contains_key("x-amz-request-id") => {
                let code = (status == 404).then(|| "NotFound".to_owned());
                Self { code, ..Self::new(Origin::Aws, fate, format!("HTTP {status}")) }
            }
            None => {
                let text = one_line(&String::from_utf8_lossy(body));
                let text: String = text.chars().take(EXCERPT).collect();
                let message = format!("the reply (HTTP {status}) is not from an AWS API: {text}");
                // Whatever stands between may have passed the request on.
                Self::new(Origin::Stranger, Fate::Unknown, message)
            }
        };
        // These may come with a server error's status, though nothing has been done.
        let lacks_capacity = error.code().starts_with("Insufficient");
        if error.is_throttling() || error.is_busy() || error.is_awaiting_iam() || lacks_capacity {
            error.fate = Fate::Refused;
        }
        Self { status: Some(status), ..error }
    }

    /// Empty unless AWS gave one.
    pub fn code(&self) -> &str {
        self.code.as_deref().unwrap_or_default()
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code() == code
    }

    /// Only AWS's own word counts: a proxy's 404 says nothing about a resource.
    pub fn is_not_found(&self) -> bool {
        let code = self.code();
        code.starts_with("NoSuch")
            || ["NotFound", "NotFoundException", "NonExistentQueue", "DoesNotExist"]
                .iter()
                .any(|ending| code.ends_with(ending))
    }

    /// Whether a write names something that is not there. Auto Scaling says so only in words, and
    /// load balancing has a code of its own for a security group.
    pub(super) fn names_nothing(&self) -> bool {
        self.is_not_found()
            || self.has_code("InvalidSecurityGroup")
            || (self.has_code("ValidationError") && self.says(&["not found", "does not exist"]))
    }

    /// An address that a NAT gateway or a load balancer has yet to let go of is refused as if it
    /// were another's.
    pub fn is_in_use(&self) -> bool {
        IN_USE.contains(&self.code())
            || (self.has_code("AuthFailure") && self.says(&["to access the specified resource"]))
    }

    pub(super) fn is_busy(&self) -> bool {
        BUSY.contains(&self.code())
    }

    pub(super) fn is_throttling(&self) -> bool {
        self.status == Some(429) || THROTTLING.contains(&self.code())
    }

    pub(super) fn is_transient(&self) -> bool {
        self.origin == Origin::Network
            || matches!(self.status, Some(408 | 500 | 502..=504))
            || ["RequestTimeout", "RequestTimeoutException"].contains(&self.code())
    }

    /// Other services learn of a new role or profile some time after IAM has made it. That goes
    /// for the role that an account's first group makes for Auto Scaling, too.
    pub(super) fn is_awaiting_iam(&self) -> bool {
        self.has_code("ServiceLinkedRoleFailure")
            || self.says(&[
                "invalid iam instance profile",
                "iaminstanceprofile.",
                "has no associated iam roles",
                "invalid principal",
            ])
    }

    /// Whether AWS's message has any of `phrases`, which are in lower case.
    fn says(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_ascii_lowercase();
        self.origin == Origin::Aws && phrases.iter().any(|phrase| message.contains(phrase))
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// The same failure, with no code that could pass for "there are none".
    pub(super) fn on_a_later_page(self) -> Self {
        let code = self.code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
        let message = format!("cannot read the rest of a list: {}{code}", self.message);
        Self { message, hint: self.hint.or(self.usual_hint()), code: None, ..self }
    }

    fn usual_hint(&self) -> Option<&'static str> {
        Some(match self.code() {
            _ if self.is_throttling() => "the API's rate limit is used up; run again in a minute",
            _ if self.is_busy() => "something else is changing it; run again in a few minutes",
            // Most services give these the code of a wrong secret key.
            _ if self.says(&["signature expired", "signature not yet current"]) => {
                "this machine's clock is wrong; set it, then run again"
            }
            _ if self.is_in_use() => "remove what uses it, then run again",
            _ if matches!(self.origin, Origin::Network | Origin::Stranger) => {
                "check the network, any proxy (HTTPS_PROXY) and AWS_ENDPOINT_URL, then run again"
            }
            "AccessDenied" | "AccessDeniedException" | "UnauthorizedOperation" => {
                "give the credentials this permission, then run again"
            }
            "AuthFailure"
            | "ExpiredToken"
            | "ExpiredTokenException"
            | "InvalidClientTokenId"
            | "InvalidSignatureException"
            | "SignatureDoesNotMatch"
            | "UnrecognizedClientException" => {
                "the credentials were not accepted; renew them, and check that the region is \
                 enabled for the account"
            }
            "RequestExpired" | "RequestTimeTooSkewed" => {
                "check this machine's clock, and that the credentials have not expired"
            }
            "IncorrectModificationState" => {
                "a volume takes one change at a time, and four a day; run again later"
            }
            code if code.contains("LimitExceeded") || code.starts_with("TooMany") => {
                "free some of that quota or ask for more, then run again"
            }
            _ => return None,
        })
    }
}

fn code_and_message(headers: &HeaderMap, body: &[u8]) -> Option<(String, String)> {
    let (code, message) = match xml::parse(body) {
        // Route 53 refuses a batch of changes in a shape of its own.
        Some((root, content)) if root == "InvalidChangeBatch" => {
            (root, content.texts("Messages.Message", "").join("; "))
        }
        Some((_, content)) => {
            let places = ["Errors.Error", "Error", ""];
            let error = places.into_iter().find_map(|path| content.items(path).first())?;
            (error.text("Code")?.to_owned(), error.text("Message").unwrap_or_default().to_owned())
        }
        None => {
            let error: Json = serde_json::from_slice(body).ok()?;
            let named = headers.get("x-amzn-errortype").and_then(|value| value.to_str().ok());
            // Either may be spelt in full: `com.amazonaws.sqs#QueueDoesNotExist:http://…`.
            let code = error.text("__type").or(named)?.split(':').next()?.rsplit('#').next()?;
            let message = error.text("message").or(error.text("Message")).unwrap_or_default();
            (code.to_owned(), message.to_owned())
        }
    };
    // The rest of a signature's refusal repeats the request, session token and all.
    let message = message.split("The Canonical String").next().unwrap_or_default();
    Some((code, one_line(message)))
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl From<ApiError> for CloudError {
    fn from(error: ApiError) -> Self {
        let hint = error.hint.or(error.usual_hint()).map(str::to_owned);
        let call = error.call.filter(|_| error.origin != Origin::Local);
        let details: Vec<_> = error.code.into_iter().chain(call).collect();
        let message = match details.is_empty() {
            true => error.message,
            false => format!("{} ({})", error.message, details.join(", from ")),
        };
        Self { message: message.trim_start().to_owned(), hint, fate: error.fate }
    }
}

/// Turns AWS's "not found" into `None`.
pub(crate) fn found<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(status: u16, body: &str) -> ApiError {
        ApiError::from_reply(status, &HeaderMap::new(), body.as_bytes())
    }

    #[test]
    fn every_protocol_gives_up_its_code() {
        let inner = "<Error><Code>C</Code><Message>m</Message></Error>";
        for body in [
            &format!("<Response><Errors>{inner}</Errors></Response>"),
            &format!("<ErrorResponse>{inner}</ErrorResponse>"),
            inner,
            r#"{"__type": "com.amazonaws.sqs#C", "message": "m"}"#,
        ] {
            let error = error(400, body);
            assert_eq!((error.code(), &*error.message, error.fate), ("C", "m", Fate::Refused));
        }
    }

    #[test]
    fn a_request_that_a_stranger_answers_may_have_landed() {
        assert_eq!(error(404, "<html>Not Found</html>").fate, Fate::Unknown);
    }

    #[test]
    fn a_server_error_may_have_landed_unless_it_is_throttling() {
        let fate = |code| error(503, &format!("<Error><Code>{code}</Code></Error>")).fate;
        assert_eq!(fate("Unavailable"), Fate::Unknown);
        assert_eq!(fate("RequestLimitExceeded"), Fate::Refused);
    }

    #[test]
    fn a_hint_names_the_cause_where_the_code_misleads() {
        for (code, message, expected) in [
            ("SignatureDoesNotMatch", "Signature expired: 20260101T000000Z", "clock"),
            ("InvalidSignatureException", "Signature not yet current: 20260101T000000Z", "clock"),
            ("SignatureDoesNotMatch", "The signature does not match", "credentials"),
            ("AuthFailure", "No permission to access the specified resource.", "what uses it"),
            ("AuthFailure", "AWS was not able to validate the credentials", "credentials"),
            ("TooManyLoadBalancers", "", "quota"),
            ("LimitExceededException", "", "quota"),
        ] {
            let body = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
            let hint = error(400, &body).usual_hint();
            assert!(hint.is_some_and(|hint| hint.contains(expected)), "{code}: {hint:?}");
        }
    }

    #[test]
    fn a_proxys_404_does_not_say_that_a_resource_is_gone() {
        assert!(!error(404, "<html><body>Not Found</body></html>").is_not_found());
        assert!(!error(404, "").is_not_found());
    }
}
