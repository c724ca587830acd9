//! Compute Engine.
//!
//! All collections are read and written by the same code. What sets one apart is its
//! [`Collection`], in a file of its own.

mod address;
mod collection;
pub mod default_network;
mod errors;
mod filter;
mod firewall;
mod links;
mod network;
mod operations;
mod places;
mod read;
mod router;
pub mod subnetwork;
mod write;

use self::collection::Collection;
use super::call::{Call, Outcome};
use super::cloud::Cloud;
use super::error::Result;
use super::{id, policy};
use crate::document::Document;

pub const LINK_ROOT: &str = "https://www.googleapis.com/compute/v1/";

/// The collections that can be written to. Reading one takes only its methods in the schema.
const COLLECTIONS: &[Collection] = &[
    address::ADDRESSES,
    firewall::FIREWALLS,
    network::NETWORKS,
    router::ROUTERS,
    subnetwork::SUBNETWORKS,
];

pub fn link(id: &str) -> String {
    format!("{LINK_ROOT}{id}")
}

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    places::check(call)?;
    match (call.method.resource(), call.verb()) {
        ("projects" | "regions" | "zones", _) => places::handle(cloud, call),
        ("globalOperations" | "regionOperations" | "zoneOperations", _) => {
            operations::handle(cloud, call)
        }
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
