//! Google Kubernetes Engine.

mod cluster;
mod cluster_update;
mod control_plane;
mod desired;
mod endpoints;
mod firewalls;
mod groups;
pub mod machines;
pub mod marks;
mod networking;
mod node_config;
mod operations;
mod pool;
mod pool_update;
mod settings;
mod versions;

use std::borrow::Cow;

use serde_json::{Value, json};

pub use self::cluster::{identified, summarise_pools};
pub use self::control_plane::{ControlPlane, HTTPS_PORT};
pub use self::endpoints::addresses;
pub use self::networking::{networks_of, user_of_range};
use super::call::{Call, Outcome};
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::{geography, id};
use crate::document::Document;

pub const LINK_ROOT: &str = "https://container.googleapis.com/v1/";

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let location = id::place(&call.path);
    let anywhere =
        location == "-" && call.verb() == "list" && call.method.resource() != "nodePools";
    if !(anywhere || geography::is_region(location) || geography::is_zone(location)) {
        return Err(ApiError::invalid(format!("Location \"{location}\" does not exist.")));
    }
    match (call.method.resource(), call.verb()) {
        ("locations", _) => Ok(Outcome::read(versions::server_config())),
        ("operations", _) => operations::handle(cloud, call),
        ("clusters", "create") => cluster::create(cloud, call),
        ("clusters", "get") => {
            Ok(Outcome::read(cluster::view(cloud, call, &call.path, &*find(cloud, &call.path)?)))
        }
        ("clusters", "list") => cluster::list(cloud, call),
        ("clusters", "delete") => cluster::delete(cloud, call),
        ("clusters", _) => cluster_update::handle(cloud, call),
        ("nodePools", "create") => pool::create(cloud, call),
        ("nodePools", "get") => {
            Ok(Outcome::read(pool::view(call, &call.path, &*find(cloud, &call.path)?)))
        }
        ("nodePools", "list") => {
            let id = id::parent(&call.path);
            let cluster = find(cloud, id)?;
            let pools = cluster.items("nodePools").iter();
            Ok(listing("nodePools", pools.map(|pool| pool::view(call, &pool_id(id, pool), pool))))
        }
        ("nodePools", "delete") => pool::delete(cloud, call),
        ("nodePools", _) => pool_update::handle(cloud, call),
        _ => Err(call.unhandled()),
    }
}

fn find<'a>(cloud: &'a Cloud, id: &str) -> Result<Cow<'a, Value>> {
    cloud.get(id).ok_or_else(|| match id::collection(id) {
        "nodePools" if cloud.get(id::scope(id)).is_none() => {
            not_found(&zonal_spelling(id::scope(id)))
        }
        "nodePools" => not_found(&format!("node pool \"{}\" not found", id::name(id))),
        _ => not_found(&zonal_spelling(id)),
    })
}

fn not_found(what: &str) -> ApiError {
    ApiError::not_found(format!("Not found: {what}."))
}

fn already_exists(id: &str) -> ApiError {
    ApiError::already_exists(format!("Already exists: {}.", zonal_spelling(id)))
}

/// The location that a list call names, or all of them for `-`.
fn listed_scope(call: &Call) -> &str {
    let location = id::parent(&call.path);
    location.strip_suffix("/-").unwrap_or(location)
}

/// GKE's lists have no pages.
fn listing(field: &str, items: impl Iterator<Item = Value>) -> Outcome {
    let mut body = json!({});
    body.set_items(field, items.collect());
    Outcome::read(body)
}

/// GKE's replies spell a zone as `zones/Z`, although the call spelt it `locations/Z`.
fn zonal_spelling(id: &str) -> String {
    if geography::is_zone(id::place(id)) {
        id.replacen("/locations/", "/zones/", 1)
    } else {
        id.to_owned()
    }
}

fn link(id: &str) -> String {
    format!("{LINK_ROOT}{}", zonal_spelling(id))
}

pub fn pool_id(cluster: &str, pool: &Value) -> String {
    format!("{cluster}/nodePools/{}", pool.text("name"))
}

/// Removes a resource and, if it is a cluster or a pool, what GKE itself made for it.
pub fn removal(id: &str, body: &Value) -> Vec<Change> {
    let pools = body.items("nodePools").iter().chain([body]);
    let rules =
        (id::collection(id) == "clusters").then(|| firewalls::ids(id, &identified(id, body)));
    let rules = rules.iter().flatten().map(String::as_str);
    pools.flat_map(groups::ids).chain(rules).chain([id]).map(Change::remove).collect()
}

fn check_name(what: &str, name: &str) -> Result<()> {
    if id::is_label(name, 40) {
        return Ok(());
    }
    Err(ApiError::invalid(format!(
        "Invalid value for field \"{what}.name\": \"{name}\". It must be at most 40 lowercase letters, digits \
         and hyphens, start with a letter and end with a letter or digit."
    )))
}

fn check_labels(labels: &Value) -> Result<()> {
    match id::bad_resource_label(labels) {
        Some(key) => Err(ApiError::invalid(format!(
            "Invalid label \"{key}\": keys start with a lowercase letter, and keys and values hold at most 63 \
             lowercase letters, digits, underscores and dashes."
        ))),
        None => Ok(()),
    }
}

/// An etag is optional in an update, but must be current if it is sent.
fn check_etag(sent: &Value, current: &Value) -> Result<()> {
    match sent.given("etag") {
        Some(etag) if etag != current.text("etag") => {
            Err(ApiError::aborted("The etag does not match the current one."))
        }
        _ => Ok(()),
    }
}

/// The last step of every write to a cluster or a pool.
fn seal(call: &Call, message: &str, body: &mut Value) {
    call.schema().drop_zero_values(message, body);
    body.set("etag", uuid::Uuid::new_v4().to_string());
}

/// A request's message as the server holds it once it is parsed.
fn parsed(call: &Call, message: &str, sent: &Value) -> Value {
    let mut body = if sent.is_null() { json!({}) } else { sent.clone() };
    call.schema().drop_zero_values(message, &mut body);
    body
}
