//! Calls on one object.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderName, StatusCode};
use md5::{Digest, Md5};

use super::access::Acl;
use super::buckets::{Buckets, Object};
use super::call::{Call, Service};
use super::error::{Result, StorageError};
use super::tagging;
use super::xml::{empty, set};
use crate::exchange::Reply;

const GENERATION_MATCH: &str = "x-goog-if-generation-match";
pub const S3_METADATA: &str = "x-amz-meta-";
const STORED_HEADERS: &[&str] = &[
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
    "x-amz-server-side-encryption",
    "x-amz-server-side-encryption-aws-kms-key-id",
];

/// Also answers HEAD, whose body the server drops.
pub fn get(buckets: &Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    let object = buckets.object(call).ok_or_else(StorageError::no_such_key)?;
    check_generation(call, Some(object))?;
    check_etag(call, Some(object))?;
    let mut reply = match call.header("if-none-match") {
        Some(etags) if matches_any(etags, object) => empty(StatusCode::NOT_MODIFIED),
        _ => Reply::new(StatusCode::OK, "application/octet-stream", object.content.bytes.clone()),
    };
    identify(&mut reply, call.service, object);
    set(&mut reply, "last-modified", object.modified.strftime("%a, %d %b %Y %H:%M:%S GMT"));
    if reply.response.status() == StatusCode::OK {
        set(&mut reply, "content-length", object.content.len());
    }
    if !object.tags.is_empty() {
        set(&mut reply, "x-amz-tagging-count", object.tags.len());
    }
    for (name, value) in &object.headers {
        set(&mut reply, name, value);
    }
    Ok(reply)
}

pub fn put(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    check_write(call, buckets.object(call))?;
    let content = call.request.body().clone();
    let digest = || STANDARD.encode(Md5::digest(&content));
    if call.header("content-md5").is_some_and(|sent| sent != digest()) {
        return Err(StorageError::invalid("BadDigest", "Content-MD5 does not match the content."));
    }
    let metadata = match call.service {
        Service::Gcs => "x-goog-meta-",
        Service::S3 => S3_METADATA,
    };
    let headers = (call.request.headers().keys().map(HeaderName::as_str))
        .filter(|name| STORED_HEADERS.contains(name) || name.starts_with(metadata))
        .filter_map(|name| Some((name.into(), call.header(name)?.into())))
        .collect();
    let (acl, tags) = (Acl::requested(buckets, call)?, tagging::in_header(call)?);
    let object = Object { headers, acl, tags, ..buckets.new_object(content) };

    let mut reply = empty(StatusCode::OK);
    identify(&mut reply, call.service, &object);
    buckets.bucket_mut(call).insert(call.key.clone(), object);
    Ok(reply)
}

pub fn delete(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    let existing = buckets.object(call);
    // S3 reports success for an object that was not there.
    if call.service == Service::Gcs && existing.is_none() {
        return Err(StorageError::no_such_key());
    }
    check_write(call, existing)?;
    buckets.bucket_mut(call).remove(&call.key);
    Ok(empty(StatusCode::NO_CONTENT))
}

/// GCS makes a write conditional by generation alone, and S3 by ETag alone.
fn check_write(call: &Call, existing: Option<&Object>) -> Result<()> {
    match (call.service, call.header("if-match"), call.header("if-none-match")) {
        (Service::Gcs, None, None) => check_generation(call, existing),
        (Service::Gcs, ..) => Err(StorageError::unsupported("ETag conditions on a write to GCS")),
        (Service::S3, _, None) => check_etag(call, existing),
        (Service::S3, None, Some("*")) => require(existing.is_none()),
        (Service::S3, ..) => Err(StorageError::unsupported("If-None-Match other than a lone *")),
    }
}

/// Generation 0 stands for no object.
fn check_generation(call: &Call, existing: Option<&Object>) -> Result<()> {
    let (Service::Gcs, Some(wanted)) = (call.service, call.header(GENERATION_MATCH)) else {
        return Ok(());
    };
    let wanted: i64 =
        wanted.parse().map_err(|_| StorageError::invalid_argument(GENERATION_MATCH))?;
    require(wanted == existing.map_or(0, |object| object.generation))
}

fn check_etag(call: &Call, existing: Option<&Object>) -> Result<()> {
    match call.header("if-match") {
        Some(etags) => require(matches_any(etags, existing.ok_or_else(StorageError::no_such_key)?)),
        None => Ok(()),
    }
}

fn matches_any(etags: &str, object: &Object) -> bool {
    let bare = object.etag.trim_matches('"');
    etags.split(',').map(str::trim).any(|etag| etag == "*" || etag.trim_matches('"') == bare)
}

fn require(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(StorageError::with_status(StatusCode::PRECONDITION_FAILED)) }
}

fn identify(reply: &mut Reply, service: Service, object: &Object) {
    set(reply, "etag", &object.etag);
    if service == Service::Gcs {
        set(reply, "x-goog-generation", object.generation);
        set(reply, "x-goog-metageneration", 1);
        set(reply, "x-goog-stored-content-length", object.content.len());
    }
}
