//! Object storage: GCS's XML API and S3, which are two dialects of one protocol.
//!
//! It has the calls that a state store needs, and every bucket exists. Any other call, parameter
//! or header that would change a request's meaning is answered with 501, never ignored.

mod buckets;
mod call;
mod error;
mod list;
mod object;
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
    match (call.request.method(), call.key.is_empty()) {
        (&Method::GET | &Method::HEAD, true) => list::list(buckets, call),
        (&Method::GET | &Method::HEAD, false) => object::get(buckets, call),
        (&Method::PUT, false) => object::put(buckets, call),
        (&Method::DELETE, false) => object::delete(buckets, call),
        (method, true) => Err(StorageError::unsupported(&format!("{method} on a bucket"))),
        (method, false) => Err(StorageError::unsupported(&format!("{method} on an object"))),
    }
}
