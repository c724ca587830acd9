//! The sandbox as its clients see it, over HTTP.

mod aws;
mod balancers;
mod client;
mod clusters;
mod compute;
mod control;
mod dns;
mod iam;
mod instances;
mod kubernetes;
mod leftovers;
mod listings;
mod machines;
mod metadata;
mod persistence;
mod pools;
mod requests;

const NETWORKS: &str = "compute/v1/projects/p/global/networks";
const SUBNETWORKS: &str = "compute/v1/projects/p/regions/europe-west4/subnetworks";
const CLUSTERS: &str = "container/v1/projects/p/locations/europe-west4-a/clusters";

fn network(name: &str) -> serde_json::Value {
    serde_json::json!({ "name": name, "autoCreateSubnetworks": false })
}

/// The path of what a Compute or GKE reply links to.
fn path_of(link: &serde_json::Value) -> String {
    let link = link.as_str().unwrap();
    link.replace("https://www.googleapis.com/", "")
        .replace("https://container.googleapis.com", "container")
}
