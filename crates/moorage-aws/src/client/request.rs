//! A request, built alike for every protocol, and its form on the wire.

use http::Method;
use moorage_core::Json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::{ApiError, Service, Xml, service::Protocol};

/// All but RFC 3986's unreserved characters, which is what signatures are computed over.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

const READING: [&str; 3] = ["Describe", "Get", "List"];
const REMOVING: [&str; 9] = [
    "Delete",
    "Deregister",
    "Detach",
    "Disassociate",
    "Release",
    "Remove",
    "Revoke",
    "Terminate",
    "Untag",
];

/// Has no `Debug`: its parameters may be secret.
#[derive(Clone)]
pub(crate) struct Request {
    pub(super) service: Service,
    pub(super) action: &'static str,
    pub(super) effect: Effect,
    pub(super) is_passing: fn(&ApiError) -> bool,
    method: Method,
    segments: Vec<String>,
    parameters: Json,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

/// What sending a request a second time would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    /// Nothing more than the first.
    Idempotent,
    /// It might make a second resource, or remove a successor.
    Once,
}

/// A request as it is signed and sent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Message {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Request {
    /// A call of any service but Route 53 and S3. `parameters` is an object as the API's reference
    /// shows it, whose nulls are left out. For EC2, a list goes by its name on the wire: `Filter`.
    ///
    /// An action that starts with `Describe`, `Get` or `List` is a read. Any other is never sent
    /// again once it may have landed, unless it is [`idempotent`](Self::idempotent).
    pub fn new(service: Service, action: &'static str, parameters: Json) -> Self {
        let is_read = READING.iter().any(|verb| action.starts_with(verb));
        Self {
            service,
            action,
            effect: if is_read { Effect::Read } else { Effect::Once },
            is_passing: |_| false,
            method: Method::POST,
            segments: Vec::new(),
            parameters,
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// A call of Route 53 or S3. Each segment of the path is escaped, slashes too. A bucket is the
    /// first segment, and [`with`](Self::with) adds to the query.
    pub fn rest<S: Into<String>>(
        service: Service,
        action: &'static str,
        method: Method,
        segments: impl IntoIterator<Item = S>,
    ) -> Self {
        let mut request = Self::new(service, action, Json::Null);
        if method == Method::HEAD {
            request.effect = Effect::Read;
        }
        Self { method, segments: segments.into_iter().map(Into::into).collect(), ..request }
    }

    pub fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.parameters[name] = value.into();
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }.header("content-type", content_type)
    }

    pub fn xml(self, document: &Xml) -> Self {
        self.body("application/xml", document.to_string())
    }

    /// Sending it twice does no more than sending it once: it has a client token, or sets a value.
    pub fn idempotent(self) -> Self {
        Self { effect: Effect::Idempotent, ..self }
    }

    /// Names refusals that end by themselves, beyond those that [`super::pace`] knows of.
    pub fn waiting_out(self, is_passing: fn(&ApiError) -> bool) -> Self {
        Self { is_passing, ..self }
    }

    pub(super) fn is_removal(&self) -> bool {
        REMOVING.iter().any(|verb| self.action.starts_with(verb))
    }

    pub(super) fn message(&self, endpoint: &Url) -> Result<Message, ApiError> {
        // A URL cannot spell these: they would name another resource.
        if self.segments.iter().any(|segment| matches!(segment.as_str(), "." | "..")) {
            return Err(ApiError::refused("`.` and `..` cannot be part of a name"));
        }
        let (mut url, mut headers) = (endpoint.clone(), self.headers.clone());
        let path: Vec<_> = self.segments.iter().map(|segment| escape(segment)).collect();
        url.set_path(&format!("{}/{}", endpoint.path().trim_end_matches('/'), path.join("/")));
        let protocol = self.service.protocol();
        let mut pairs = Vec::new();
        let body = match protocol {
            Protocol::Ec2 { version } | Protocol::Query { version } => {
                pairs.extend([format!("Action={}", self.action), format!("Version={version}")]);
                flatten(protocol, "", &self.parameters, &mut pairs);
                let form = "application/x-www-form-urlencoded; charset=utf-8";
                headers.push(("content-type", form.to_owned()));
                pairs.join("&").into_bytes()
            }
            Protocol::Json { version, target } => {
                headers.push(("content-type", format!("application/x-amz-json-{version}")));
                headers.push(("x-amz-target", format!("{target}.{}", self.action)));
                match without_nulls(&self.parameters) {
                    Json::Null => b"{}".to_vec(),
                    parameters => parameters.to_string().into_bytes(),
                }
            }
            Protocol::RestXml => {
                flatten(protocol, "", &self.parameters, &mut pairs);
                url.set_query((!pairs.is_empty()).then(|| pairs.join("&")).as_deref());
                self.body.clone()
            }
        };
        Ok(Message { method: self.method.clone(), url, headers, body })
    }
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn flatten(protocol: Protocol, name: &str, json: &Json, pairs: &mut Vec<String>) {
    let is_ec2 = matches!(protocol, Protocol::Ec2 { .. });
    match json {
        Json::Null => {}
        Json::Object(entries) => {
            for (key, json) in entries {
                let dot = if name.is_empty() { "" } else { "." };
                flatten(protocol, &format!("{name}{dot}{}", escape(key)), json, pairs);
            }
        }
        // This is how a list is cleared. EC2 has no way to say it.
        Json::Array(items) if items.is_empty() && !is_ec2 => pairs.push(format!("{name}=")),
        Json::Array(items) => {
            let member = if is_ec2 { "" } else { ".member" };
            for (index, json) in items.iter().enumerate() {
                flatten(protocol, &format!("{name}{member}.{}", index + 1), json, pairs);
            }
        }
        Json::String(text) => pairs.push(format!("{name}={}", escape(text))),
        Json::Bool(_) | Json::Number(_) => pairs.push(format!("{name}={json}")),
    }
}

fn without_nulls(json: &Json) -> Json {
    match json {
        Json::Object(entries) => {
            let present = entries.iter().filter(|(_, json)| !json.is_null());
            present.map(|(key, json)| (key.clone(), without_nulls(json))).collect()
        }
        Json::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn message(request: &Request) -> Result<Message, ApiError> {
        request.message(&Url::parse("http://127.0.0.1:1/base/").unwrap())
    }

    fn body(service: Service) -> String {
        let parameters = json!({"A": [{"B": "x&y=é +"}], "C": [], "D": false, "E": null});
        String::from_utf8(message(&Request::new(service, "Do", parameters)).unwrap().body).unwrap()
    }

    #[test]
    fn each_protocol_spells_lists_its_own_way_and_keeps_false() {
        let text = "x%26y%3D%C3%A9%20%2B";
        assert_eq!(
            body(Service::Ec2),
            format!("Action=Do&Version=2016-11-15&A.1.B={text}&D=false")
        );
        assert_eq!(
            body(Service::Iam),
            format!("Action=Do&Version=2010-05-08&A.member.1.B={text}&C=&D=false")
        );
        assert_eq!(body(Service::Sqs), r#"{"A":[{"B":"x&y=é +"}],"C":[],"D":false}"#);
    }

    #[test]
    fn a_name_cannot_leave_its_segment() {
        let get = |name| Request::rest(Service::S3, "GetObject", Method::GET, ["bucket", name]);
        let url = message(&get("a/b?c").with("tagging", "")).unwrap().url;
        assert_eq!(url.as_str(), "http://127.0.0.1:1/base/bucket/a%2Fb%3Fc?tagging=");
        assert!(message(&get("..")).is_err());
    }
}
