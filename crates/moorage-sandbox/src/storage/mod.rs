//! Object storage: GCS's XML API and S3, which are two dialects of one protocol.
//!
//! It has the calls that a state store needs, and on S3 those that publish an object. Every bucket
//! exists until it is deleted. Any other call, parameter or header that would change a request's
//! meaning is answered with 501, never ignored.

mod access;
mod bucket;
mod buckets;
mod call;
mod content;
mod error;
mod inventory;
mod list;
mod object;
mod tagging;
#[cfg(test)]
mod tests;
mod xml;

use http::{Method, StatusCode};

pub use self::buckets::Buckets;
use self::call::Call;
pub use self::call::Service;
use self::error::{Result, StorageError};
use crate::exchange::{Reply, Request, Writes};

pub fn serve(buckets: &mut Buckets, service: Service, request: &Request, writes: Writes) -> Reply {
    Call::new(service, request)
        .and_then(|call| match writes {
            Writes::Keep => handle(buckets, &call),
            Writes::Discard => handle(&mut buckets.clone(), &call),
        })
        .unwrap_or_else(StorageError::into_reply)
}

/// What a store would say when failing with `status`.
pub fn failure(status: StatusCode) -> Reply {
    StorageError::with_status(status).into_reply()
}

fn handle(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    if call.service == Service::S3
        && let Some(reply) = handle_on_s3_alone(buckets, call)
    {
        return reply;
    }
    match (call.request.method(), call.key.is_empty()) {
        _ if call.bucket.is_empty() => Err(call.unsupported()),
        (&Method::GET | &Method::HEAD, true) => list::list(buckets, call),
        (&Method::GET | &Method::HEAD, false) => object::get(buckets, call),
        (&Method::PUT, false) => object::put(buckets, call),
        (&Method::DELETE, false) => object::delete(buckets, call),
        _ => Err(call.unsupported()),
    }
}

fn handle_on_s3_alone(buckets: &mut Buckets, call: &Call) -> Option<Result<Reply>> {
    Some(match (call.request.method(), call.key.is_empty(), call.subresource()) {
        (&Method::GET, ..) if call.bucket.is_empty() => bucket::list(buckets, call),
        _ if call.bucket.is_empty() => return None,
        (&Method::PUT, true, None) => bucket::create(buckets, call),
        _ if buckets.deleted.contains(&call.bucket) => {
            Err(StorageError::missing("NoSuchBucket", "The specified bucket does not exist"))
        }
        (&Method::HEAD, true, None) => bucket::head(buckets, call),
        (&Method::DELETE, true, None) => bucket::delete(buckets, call),
        (&Method::GET, true, Some("location")) => Ok(bucket::location(buckets, call)),
        (&Method::GET, true, Some("policyStatus")) => access::policy_status(buckets, call),
        (_, true, Some("policy")) => access::policy(buckets, call),
        (_, true, Some("ownershipControls")) => access::ownership_controls(buckets, call),
        (_, true, Some("publicAccessBlock")) => access::public_access_block(buckets, call),
        (_, true, Some("tagging")) => tagging::of_bucket(buckets, call),
        (_, false, Some("tagging")) => tagging::of_object(buckets, call),
        (_, false, Some("acl")) => access::object_acl(buckets, call),
        _ => return None,
    })
}
