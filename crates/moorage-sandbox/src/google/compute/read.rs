//! Get, list and aggregated list, for every collection.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::filter::Filter;
use super::target_pool::Feeders;
use super::users::Users;
use super::{aggregated, errors, link, subnetwork};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::page::{self, Page};
use crate::google::projects::EPOCH;
use crate::google::{id, token};

pub const MAX_RESULTS: usize = 500;

pub fn get(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let body = cloud.get(&call.path).ok_or_else(|| errors::not_found(&call.path))?;
    let view = viewer(cloud, call, id::collection(&call.path));
    Ok(Outcome::read(view(&call.path, body.into_owned())))
}

pub fn list(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let members = cloud.list(listed_scope(call), id::name(&call.path));
    let view = viewer(cloud, call, id::name(&call.path));
    listing(call, members, |id, body| view(id, body.into_owned()))
}

pub fn listed_scope(call: &Call) -> &str {
    if call.verb() == "aggregatedList" { id::scope(&call.path) } else { id::parent(&call.path) }
}

/// Adds what every resource has, where it is missing: a planted one may have nothing.
pub fn identified(id: &str, mut body: Value) -> Value {
    body.fill_all(&json!({
        "kind": format!("compute#{}", id::singular(id::collection(id))),
        "id": token::numeric_id(id),
        "name": id::name(id),
        "creationTimestamp": EPOCH,
        "selfLink": link(id),
    }));
    if body["id"].is_number() {
        body["id"] = body["id"].to_string().into();
    }
    if let Some(field) = scope_field(id) {
        body.fill(field, link(id::scope(id)));
    }
    body
}

/// `region` or `zone`, for something that is inside one.
pub fn scope_field(id: &str) -> Option<&'static str> {
    match id::collection(id::scope(id)) {
        "regions" => Some("region"),
        "zones" => Some("zone"),
        _ => None,
    }
}

/// What makes a stored member of `collection` into a reply.
fn viewer(cloud: &Cloud, call: &Call, collection: &str) -> impl Fn(&str, Value) -> Value {
    let users = Users::of(cloud, collection);
    let feeders = match collection {
        "targetPools" => Feeders::of(cloud, id::project(&call.path)),
        _ => Feeders::default(),
    };
    move |id, body| {
        let mut body = identified(id, body);
        users.show(id, &mut body);
        feeders.show(cloud, id, &mut body);
        if id::collection(id) == "networks" {
            let subnetworks = subnetwork::all_in(cloud, id).into_keys().map(|id| link(&id).into());
            body.set_items("subnetworks", subnetworks.collect());
        }
        let mut message = id::singular(id::collection(id));
        message[..1].make_ascii_uppercase();
        call.schema().conceal(&message, &mut body);
        body
    }
}

/// Filters, orders and pages `members`. In the usual order, `view` is asked only for those that
/// the page reaches.
pub fn listing<T>(
    call: &Call,
    mut members: BTreeMap<String, T>,
    view: impl Fn(&str, T) -> Value,
) -> Result<Outcome> {
    let filter = Filter::parse(call.parameter("filter").unwrap_or_default())?;
    let size = page::size(call, "maxResults", MAX_RESULTS, MAX_RESULTS)?;
    aggregated::check_mask(call)?;
    aggregated::check_reachable(call)?;
    members.retain(|id, _| call.reaches(id::place(id)));
    let admitted = |(id, member): (String, T)| {
        Some((view(&id, member), id)).filter(|(body, _)| filter.admits(body))
    };
    let page = match call.parameter("orderBy") {
        None | Some("name") => Page::sifted(
            call,
            size,
            members.into_iter().map(|(id, member)| (id.clone(), (id, member))),
            admitted,
        )?,
        Some("creationTimestamp desc") => {
            let by_age = members
                .into_iter()
                .filter_map(admitted)
                .map(|(body, id)| (format!("{} {id}", age(&body)), (body, id)));
            Page::of(call, size, by_age.collect::<BTreeMap<_, _>>())?
        }
        Some(other) => {
            return Err(errors::invalid_parameter(
                "orderBy",
                other,
                "Sorting is by name or by creationTimestamp desc.",
            ));
        }
    };

    let collection = id::name(&call.path);
    let mut reply = json!({ "id": call.path, "selfLink": link(&call.path) });
    reply.set("nextPageToken", page.next_token);
    if call.verb() == "aggregatedList" {
        reply.set("kind", aggregated::kind(collection));
        aggregated::arrange(call, page.items, &mut reply);
    } else {
        reply.set("kind", format!("compute#{}List", id::singular(collection)));
        reply.set_items("items", page.items.into_iter().map(|(body, _)| body).collect());
    }
    Ok(Outcome::read(reply))
}

/// Text that sorts the newest first.
fn age(body: &Value) -> String {
    let born = body
        .given("creationTimestamp")
        .unwrap_or(body.text("insertTime"))
        .parse::<jiff::Timestamp>();
    format!("{:020}", born.map_or(u64::MAX, |born| i64::MAX.abs_diff(born.as_microsecond())))
}
