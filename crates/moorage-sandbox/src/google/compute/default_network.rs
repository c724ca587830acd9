//! The `default` network that every project has. It is implied, and stored only once it differs.

use serde_json::{Value, json};

use super::{network, read, subnetwork};
use crate::google::{geography, id};

const NAME: &str = "default";

fn network_id(project: &str) -> String {
    format!("projects/{project}/global/networks/{NAME}")
}

pub fn is_named(id: &str) -> bool {
    id::name(id) == NAME
}

/// The ids of the network and of its subnetworks.
pub fn ids(project: &str) -> impl Iterator<Item = String> {
    let network = network_id(project);
    let subnetworks: Vec<_> =
        geography::regions().map(|region| network::auto_subnetwork_id(&network, region)).collect();
    subnetworks.into_iter().chain([network])
}

/// The untouched body of the network or of one of its subnetworks, if `id` is such.
pub fn part(id: &str) -> Option<Value> {
    if !is_named(id) {
        return None;
    }
    let (network, region) = (network_id(id::project(id)), id::place(id));
    let body =
        json!({ "autoCreateSubnetworks": true, "description": "Default network for the project" });
    let mut body = read::identified(&network, body);
    network::fill_defaults(&network, &mut body);
    if id == network {
        return Some(body);
    }
    (geography::auto_mode_range(region).is_some()
        && id == network::auto_subnetwork_id(&network, region))
    .then(|| subnetwork::automatic(id, &network, &body))
}
