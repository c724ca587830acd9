//! Signature Version 4, in a request's `Authorization` header or, presigned, in its query.

use std::borrow::Cow;

use aws_lc_rs::hmac;
use http::header::AUTHORIZATION;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use super::error::{ApiError, Result};
use super::session::Session;
use crate::exchange::Request;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
/// STS gives a presigned request this long too, whatever its `X-Amz-Expires`.
const WINDOW: SignedDuration = SignedDuration::from_mins(15);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The parameters that sign a presigned request, and are no part of its action.
pub const PARAMETERS: [&str; 7] = [
    "X-Amz-Algorithm",
    "X-Amz-Credential",
    "X-Amz-Date",
    "X-Amz-Expires",
    "X-Amz-Security-Token",
    "X-Amz-Signature",
    "X-Amz-SignedHeaders",
];

pub struct Signature<'a> {
    request: &'a Request,
    pub is_presigned: bool,
    access_key: String,
    day: String,
    pub region: String,
    pub service: String,
}

impl<'a> Signature<'a> {
    /// Reads the credential: `KEY/DATE/REGION/SERVICE/aws4_request`.
    pub fn of(request: &'a Request) -> Option<Self> {
        let is_presigned = parameter(request, "X-Amz-Algorithm").is_some_and(|it| it == ALGORITHM);
        let credential = part(request, is_presigned, "Credential")?;
        let mut scope = credential.strip_suffix("/aws4_request")?.rsplitn(4, '/').map(String::from);
        let (service, region) = (scope.next()?, scope.next()?);
        let (day, access_key) =
            (scope.next().unwrap_or_default(), scope.next().unwrap_or_default());
        Some(Self { request, is_presigned, access_key, day, region, service })
    }

    /// The session that signed the request. `None` for any other key, which is not checked.
    pub fn verify(&self, now: Timestamp) -> Result<Option<Session>> {
        let token = self.field("X-Amz-Security-Token");
        let Some(session) = Session::of(&self.access_key, token.as_deref(), now)? else {
            return Ok(None);
        };
        let time = self.field("X-Amz-Date").unwrap_or_default();
        let signed_at = DateTime::strptime("%Y%m%dT%H%M%SZ", time.as_bytes())
            .and_then(|time| Offset::UTC.to_timestamp(time))
            .map_err(|_| incomplete("X-Amz-Date"))?;
        if !time.starts_with(&self.day) {
            return Err(mismatch("Date in Credential scope does not match X-Amz-Date.".into()));
        }
        match now.duration_since(signed_at) {
            age if age > WINDOW => return Err(mismatch(format!("Signature expired: {time}"))),
            age if age < -WINDOW => {
                return Err(mismatch(format!("Signature not yet current: {time}")));
            }
            _ => {}
        }

        let scope = [&*self.day, &self.region, &self.service, "aws4_request"];
        let digest = hex::encode(Sha256::digest(self.canonical_request()?));
        let text = [ALGORITHM, &time, &scope.join("/"), &digest].join("\n");
        let secret = format!("AWS4{}", session.secret_key()).into_bytes();
        let expected = scope.into_iter().chain([&*text]).fold(secret, |key, data| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), data.as_bytes()).as_ref().to_vec()
        });
        if self.part("Signature")? != hex::encode(expected) {
            let message = "The request signature we calculated does not match the signature you \
                           provided.";
            return Err(mismatch(message.into()));
        }
        Ok(Some(session))
    }

    fn canonical_request(&self) -> Result<String> {
        let escape = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
        let path: Vec<_> = self.request.uri().path().split('/').map(escape).collect();
        let mut query: Vec<_> = (parameters(self.request))
            .filter(|(name, _)| name != "X-Amz-Signature")
            .map(|(name, value)| (escape(&name), escape(&value)))
            .collect();
        query.sort();
        let query: Vec<_> = query.iter().map(|(name, value)| format!("{name}={value}")).collect();

        let names = self.part("SignedHeaders")?;
        if !names.split(';').any(|name| name == "host") {
            return Err(mismatch(
                "'Host' must be a 'SignedHeader' in the AWS Authorization.".into(),
            ));
        }
        let line = |name: &str| {
            let values = self.request.headers().get_all(name).into_iter().map(|value| {
                let words = value.to_str().unwrap_or_default().split_whitespace();
                words.collect::<Vec<_>>().join(" ")
            });
            format!("{name}:{}\n", values.collect::<Vec<_>>().join(","))
        };
        let headers: String = names.split(';').map(line).collect();
        let (method, body) = (self.request.method(), Sha256::digest(self.request.body()));
        let (path, query, body) = (path.join("/"), query.join("&"), hex::encode(body));
        Ok(format!("{method}\n{path}\n{query}\n{headers}\n{names}\n{body}"))
    }

    fn part(&self, name: &str) -> Result<Cow<'a, str>> {
        part(self.request, self.is_presigned, name).ok_or_else(|| incomplete(name))
    }

    /// A header, or the parameter of its name in a presigned request.
    fn field(&self, name: &str) -> Option<Cow<'a, str>> {
        if self.is_presigned {
            return parameter(self.request, name);
        }
        self.request.headers().get(name)?.to_str().ok().map(Cow::from)
    }
}

/// One of the three parts of the `Authorization` header, or the parameter that stands for it.
fn part<'a>(request: &'a Request, is_presigned: bool, name: &str) -> Option<Cow<'a, str>> {
    if is_presigned {
        return parameter(request, &format!("X-Amz-{name}"));
    }
    let header = request.headers().get(AUTHORIZATION)?.to_str().ok()?;
    let mut parts = header.strip_prefix(ALGORITHM)?.strip_prefix(' ')?.split(',');
    parts.find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('=')).map(Cow::from)
}

fn parameters(request: &Request) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
}

fn parameter<'a>(request: &'a Request, name: &str) -> Option<Cow<'a, str>> {
    parameters(request).find(|(other, _)| other == name).map(|(_, value)| value)
}

fn incomplete(name: &str) -> ApiError {
    ApiError::new("IncompleteSignature", format!("The request must have a valid '{name}'."))
}

fn mismatch(message: String) -> ApiError {
    ApiError::new("SignatureDoesNotMatch", message).with_status(403)
}
