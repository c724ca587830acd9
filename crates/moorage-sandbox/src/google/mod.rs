//! Google Cloud.
//!
//! A request is matched to a method and checked against the API's [`schema`]. The method's
//! handler then only reads the [`Cloud`], and returns its changes as data. So a request that fails
//! changes nothing, and an operation is just changes that wait for their time.

mod buckets;
mod call;
mod cloud;
mod compute;
pub mod container;
pub mod controllers;
mod dns;
mod error;
mod field_mask;
mod geography;
mod id;
mod identity_token;
mod keys;
pub mod metadata;
mod operation;
mod page;
mod policy;
mod projects;
mod ranges;
mod schema;
mod service_accounts;
mod services;
pub mod token;
mod topics;
mod update_mask;

use std::time::Duration;

use http::StatusCode;
use http::header::AUTHORIZATION;

use self::call::{Call, Outcome};
pub use self::cloud::Cloud;
use self::error::{ApiError, Result};
use self::field_mask::FieldMask;
use self::schema::{Api, Endpoint};
use crate::exchange::{Reply, Request, Writes};

/// Answers a request, unless it is for none of Google's JSON APIs.
pub fn serve(
    cloud: &mut Cloud,
    request: &Request,
    writes: Writes,
    operation_time: Duration,
) -> Option<Reply> {
    let Some((endpoint, path)) = Endpoint::of(request.uri().path()) else {
        return identity_token::keys(request);
    };
    let Some((method, path)) = endpoint.schema().method(request.method(), path) else {
        return Some(no_such_method(request));
    };
    let mut answer = || {
        authenticate(request)?;
        let mut path = cloud.canonical_path(path);
        if endpoint.api == Api::Compute {
            path = compute::by_name(cloud, &path).unwrap_or(path);
        }
        let call = Call::new(endpoint, method, path, request, operation_time)?;
        let mask = call.parameter("fields").map(FieldMask::parse).transpose()?;
        let Outcome { mut body, changes, mut operation, delay } = handle(cloud, &call)?;
        match (writes, &mut operation) {
            (Writes::Keep, _) => cloud.apply(changes),
            (Writes::Discard, Some(operation)) => operation.on_finish.clear(),
            (Writes::Discard, None) => {}
        }
        if let Some(operation) = operation {
            cloud.begin(operation, call.now);
        }
        endpoint.relink(&mut body);
        if let Some(mask) = mask {
            mask.apply(&mut body);
        }
        Ok(Reply { delay, ..Reply::json(StatusCode::OK, &body) })
    };
    Some(answer().unwrap_or_else(ApiError::into_reply))
}

fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    service_accounts::check_known(cloud, call)?;
    match call.endpoint.api {
        Api::Compute => compute::handle(cloud, call),
        Api::Container => container::handle(cloud, call),
        Api::Dns => dns::handle(cloud, call),
        Api::Iam => service_accounts::handle(cloud, call),
        Api::Kms => keys::handle(cloud, call),
        Api::PubSub => topics::handle(cloud, call),
        Api::ResourceManager | Api::Billing => projects::handle(cloud, call),
        Api::ServiceUsage => services::handle(cloud, call),
        Api::Storage => buckets::handle(cloud, call),
    }
}

fn authenticate(request: &Request) -> Result<()> {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    match header.and_then(|header| header.split_once(' ')) {
        Some((scheme, token))
            if scheme.eq_ignore_ascii_case("bearer") && !token.trim().is_empty() =>
        {
            Ok(())
        }
        _ => Err(ApiError::rpc(
            StatusCode::UNAUTHORIZED,
            "Request is missing required authentication credential.",
        )),
    }
}

pub fn is_place(name: &str) -> bool {
    geography::is_region(name) || geography::is_zone(name)
}

/// Whether this is one of the methods that are POSTs, yet change nothing.
pub fn only_reads(request: &Request) -> bool {
    Endpoint::of(request.uri().path())
        .and_then(|(endpoint, path)| endpoint.schema().method(request.method(), path))
        .is_some_and(|(method, _)| {
            matches!(method.verb(), "getIamPolicy" | "wait") || method.verb().starts_with("list")
        })
}

/// What the API behind a request would say when failing with `status`.
pub fn failure(request: &Request, status: StatusCode) -> Reply {
    let error = ApiError::rpc(status, format!("{}.", status.canonical_reason().unwrap_or("Error")));
    match Endpoint::of(request.uri().path()) {
        Some((Endpoint { api: Api::Compute, .. }, _)) => error.without_status().into_reply(),
        _ => error.into_reply(),
    }
}

/// Google's front end answers an unknown method with a page, not with an API error.
pub fn no_such_method(request: &Request) -> Reply {
    let path = request.uri().path().replace('&', "&amp;").replace('<', "&lt;");
    let page = format!(
        "<!DOCTYPE html>\n<title>Error 404 (Not Found)</title>\n\
         <p>The requested URL <code>{path}</code> was not found on this server."
    );
    Reply::new(StatusCode::NOT_FOUND, "text/html; charset=UTF-8", page)
}
