//! A request, taken apart.

use std::collections::BTreeMap;

use http::StatusCode;
use http::header::AUTHORIZATION;

use super::error::{Result, StorageError};
use crate::aws::Element;
use crate::exchange::{Request, percent_decode};

const GCS_ROOT: &str = "/storage/xml/";
const MAX_KEY_BYTES: usize = 1024;

/// Beginnings of the headers that ask for what the sandbox does not do.
const UNSUPPORTED_HEADERS: &[&str] = &[
    "range",
    "if-modified-since",
    "if-unmodified-since",
    "x-amz-copy-source",
    "x-amz-decoded-content-length",
    "x-amz-grant-",
    "x-amz-if-match-",
    "x-amz-object-lock-",
    "x-amz-server-side-encryption-customer-",
    "x-goog-copy-source",
    "x-goog-encryption-key",
    "x-goog-if-metageneration-match",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Gcs,
    S3,
}

impl Service {
    /// The store that a request is for, if it is for one.
    pub fn of(request: &Request) -> Option<Self> {
        if signed_scope(request).is_some_and(|(_, service)| service == "s3") {
            Some(Self::S3)
        } else {
            request.uri().path().starts_with(GCS_ROOT).then_some(Self::Gcs)
        }
    }
}

/// The region and the service, from
/// `AWS4-HMAC-SHA256 Credential=KEY/DATE/REGION/SERVICE/aws4_request, ...`.
fn signed_scope(request: &Request) -> Option<(&str, &str)> {
    let signature = authorization(request)?.strip_prefix("AWS4-HMAC-SHA256 ")?;
    let scope = signature.split(',').find_map(|part| part.trim().strip_prefix("Credential="))?;
    let (rest, service) = scope.strip_suffix("/aws4_request")?.rsplit_once('/')?;
    Some((rest.rsplit('/').next()?, service))
}

fn authorization(request: &Request) -> Option<&str> {
    request.headers().get(AUTHORIZATION)?.to_str().ok()
}

pub struct Call<'a> {
    pub service: Service,
    pub request: &'a Request,
    pub bucket: String,
    /// Empty in a call on the bucket itself.
    pub key: String,
    parameters: BTreeMap<String, String>,
}

impl<'a> Call<'a> {
    pub fn new(service: Service, request: &'a Request) -> Result<Self> {
        let root = match service {
            Service::Gcs => GCS_ROOT,
            Service::S3 => "/",
        };
        let has_token = authorization(request)
            .and_then(|header| header.split_once(' '))
            .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if service == Service::Gcs && !has_token {
            return Err(StorageError::with_status(StatusCode::FORBIDDEN));
        }
        let unsupported = |name: &&str| UNSUPPORTED_HEADERS.iter().any(|h| name.starts_with(h));
        if let Some(name) = request.headers().keys().map(|name| name.as_str()).find(unsupported) {
            return Err(StorageError::unsupported(&format!("the header {name}")));
        }

        let path = request.uri().path().strip_prefix(root).unwrap_or_default();
        let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
        let (bucket, key) = (percent_decode(bucket), percent_decode(key));
        check_names(service, &bucket, &key)?;
        let query = request.uri().query().unwrap_or_default();
        let parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Ok(Self { service, request, bucket, key, parameters })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// The region that the request is signed for.
    pub fn region(&self) -> &str {
        signed_scope(self.request).map(|(region, _)| region).unwrap_or_default()
    }

    /// The lone parameter without a value that names a part of the bucket or object, as `?acl` does.
    pub fn subresource(&self) -> Option<&str> {
        let mut parameters = self.parameters.iter().filter(|(name, _)| *name != "x-id");
        match (parameters.next(), parameters.next()) {
            (Some((name, value)), None) if value.is_empty() => Some(name),
            _ => None,
        }
    }

    pub fn document(&self, root: &str) -> Result<Element> {
        let document = Element::parse(self.request.body()).ok();
        document.filter(|document| document.name == root).ok_or_else(StorageError::malformed)
    }

    pub fn unsupported(&self) -> StorageError {
        let target = match (self.bucket.is_empty(), self.key.is_empty()) {
            (true, _) => "the list of buckets",
            (false, true) => "a bucket",
            (false, false) => "an object",
        };
        let part = self.subresource().map(|name| format!(" ?{name}")).unwrap_or_default();
        StorageError::unsupported(&format!("{}{part} on {target}", self.request.method()))
    }

    /// Any other parameter selects another call, as `?acl` and `?uploads` do.
    pub fn allow_parameters(&self, allowed: &[&str]) -> Result<()> {
        // AWS's SDKs name the call in `x-id`, which S3 disregards.
        let known = |name: &str| name == "x-id" || allowed.contains(&name);
        match self.parameters.keys().find(|name| !known(name)) {
            Some(name) => Err(StorageError::unsupported(&format!("the parameter {name}"))),
            None => Ok(()),
        }
    }
}

fn check_names(service: Service, bucket: &str, key: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if (1..3).contains(&bucket.len()) || !bucket.chars().all(allowed) {
        return Err(StorageError::invalid("InvalidBucketName", "The bucket's name is not valid."));
    }
    match service {
        Service::S3 if key.len() > MAX_KEY_BYTES => {
            Err(StorageError::invalid("KeyTooLongError", "The key is too long."))
        }
        Service::Gcs if key.len() > MAX_KEY_BYTES || key.contains(['\r', '\n']) => {
            Err(StorageError::invalid("InvalidObjectName", "The object's name is not valid."))
        }
        _ => Ok(()),
    }
}
