//! Cloud DNS. No name is ever resolved.

mod change;
mod record;
mod zone;

use std::fmt::Display;

use http::StatusCode;
use serde_json::Value;

use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::{ApiError, Result};
use super::page::{self, Page};
use crate::document::Document;

const MAX_RESULTS: usize = 1000;

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    match (call.method.resource(), call.verb()) {
        ("managedZones", "create") => zone::create(cloud, call),
        ("managedZones", "list") => zone::list(cloud, call),
        ("resourceRecordSets", _) => record::handle(call, &zone::Zone::find(cloud, call)?),
        ("changes", _) => change::handle(cloud, call, &zone::Zone::find(cloud, call)?),
        _ => zone::handle(cloud, call, zone::Zone::find(cloud, call)?),
    }
}

/// A page of a list, which Cloud DNS shows even if it is empty.
fn listing(
    call: &Call,
    field: &str,
    keyed: impl IntoIterator<Item = (String, Value)>,
) -> Result<Outcome> {
    let size = page::size(call, "maxResults", MAX_RESULTS, MAX_RESULTS)?;
    let mut body = Page::of(call, size, keyed)?.into_body(field);
    body.fill(field, Vec::<Value>::new());
    body.set("kind", format!("dns#{}ListResponse", call.method.resource()));
    Ok(Outcome::read(body))
}

/// Whether `name` is a domain name that ends with the root's dot.
fn is_absolute(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_*".contains(&byte))
    };
    name.len() <= 254 && name.strip_suffix('.').is_some_and(|name| name.split('.').all(is_label))
}

fn invalid(field: &str, value: impl Display) -> ApiError {
    refusal("invalid", format!("Invalid value for '{field}': '{value}'"))
}

fn refusal(reason: &'static str, message: String) -> ApiError {
    ApiError::classic(StatusCode::BAD_REQUEST, reason, message)
}

fn not_found(field: &str, name: &str) -> ApiError {
    let message = format!("The '{field}' resource named '{name}' does not exist.");
    ApiError::classic(StatusCode::NOT_FOUND, "notFound", message)
}

fn already_exists(field: &str, name: &str) -> ApiError {
    let message = format!("The resource '{field}' named '{name}' already exists");
    ApiError::classic(StatusCode::CONFLICT, "alreadyExists", message)
}
