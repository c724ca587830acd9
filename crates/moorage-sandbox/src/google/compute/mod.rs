//! Compute Engine.
//!
//! All collections are read and written by the same code. What sets one apart is its
//! [`Collection`], in a file of its own.

pub mod address;
mod aggregated;
mod backend_service;
mod balancing;
mod collection;
pub mod default_network;
mod disk;
mod errors;
mod filter;
pub mod firewall;
mod forwarding_rule;
mod hardware;
pub mod image;
mod instance;
mod links;
pub mod managed;
mod network;
mod operations;
mod places;
mod read;
pub mod route;
mod router;
pub mod subnetwork;
mod target_pool;
mod template;
pub mod users;
mod write;

use serde_json::Value;

use self::collection::Collection;
pub use self::errors::in_use_message;
pub use self::links::holder;
pub use self::read::identified;
use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::Result;
use super::{id, policy, token};
use crate::document::Document;

pub const LINK_ROOT: &str = "https://www.googleapis.com/compute/v1/";

/// The collections that can be written to. Reading one takes only its methods in the schema.
const COLLECTIONS: &[Collection] = &[
    address::ADDRESSES,
    backend_service::BACKEND_SERVICES,
    balancing::CERTIFICATES,
    balancing::ENDPOINT_GROUPS,
    balancing::HEALTH_CHECKS,
    balancing::HTTP_HEALTH_CHECKS,
    balancing::HTTP_PROXIES,
    balancing::HTTPS_PROXIES,
    balancing::INSTANCE_GROUPS,
    balancing::URL_MAPS,
    disk::DISKS,
    firewall::FIREWALLS,
    forwarding_rule::FORWARDING_RULES,
    image::IMAGES,
    instance::INSTANCES,
    managed::MANAGERS,
    network::NETWORKS,
    route::ROUTES,
    router::ROUTERS,
    subnetwork::SUBNETWORKS,
    target_pool::TARGET_POOLS,
    template::TEMPLATES,
];

pub fn link(id: &str) -> String {
    format!("{LINK_ROOT}{id}")
}

/// A new resource's body, with what the server gives to each.
pub fn made(id: &str, mut body: Value, created: &str) -> Value {
    body.fill("id", token::numeric_id(&token::random_hex()));
    body.fill("creationTimestamp", created);
    read::identified(id, body)
}

/// A path that gives its resource by number, with the name in place of that.
pub fn by_name(cloud: &Cloud, path: &str) -> Option<String> {
    let number = id::segment(path, if id::segment(path, 2) == "global" { 4 } else { 5 });
    number.parse::<u64>().ok()?;
    let (collection, rest) = path.split_once(&format!("/{number}"))?;
    let mut members = cloud.stored().filter(|(id, _)| id::parent(id) == collection);
    members.find(|(_, body)| body["id"] == number).map(|(id, _)| format!("{id}{rest}"))
}

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    places::check(call)?;
    match (call.method.resource(), call.verb()) {
        ("projects" | "regions" | "zones", _) => places::handle(cloud, call),
        ("globalOperations" | "regionOperations" | "zoneOperations", _) => {
            operations::handle(cloud, call)
        }
        ("acceleratorTypes" | "diskTypes" | "machineTypes", _) => hardware::handle(call),
        ("imageFamilyViews", _) | (_, "getFromFamily") => image::of_family(cloud, call),
        (_, verb) if managed::READS.contains(&verb) => managed::read(cloud, call),
        (_, "get") => read::get(cloud, call),
        (_, "list" | "aggregatedList") => read::list(cloud, call),
        (_, "getIamPolicy") => {
            let version = call.integer_parameter("optionsRequestedPolicyVersion").unwrap_or(0);
            policy::get(cloud, policy_holder(cloud, call)?, version)
        }
        (_, "setIamPolicy") => {
            // The older form has the policy's fields at the top.
            let mut request = call.body.clone();
            request.fill("policy", call.body.clone());
            policy::set(cloud, policy_holder(cloud, call)?, &request)
        }
        _ => write::handle(cloud, call),
    }
}

fn policy_holder<'a>(cloud: &Cloud, call: &'a Call) -> Result<&'a str> {
    let id = id::parent(&call.path);
    cloud.get(id).map(|_| id).ok_or_else(|| errors::not_found(id))
}
