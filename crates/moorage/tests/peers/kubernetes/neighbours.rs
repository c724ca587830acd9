//! Two clusters in one network, the name of one a prefix of the other's, with the same objects.

use serde_json::json;

use super::{kubectl::Kubectl, lab};
use crate::harness::{Resource, Site};

const NETWORK: &str = r#"
resource "google_compute_network" "shared" { name = "shared" }
"#;

/// Routes, and the newer controller, whose names hold no uid of a Service.
const CLUSTER: &str = r#"
variable "name" {}

resource "google_container_cluster" "this" {
  name                = var.name
  location            = "europe-west4-a"
  network             = "shared"
  initial_node_count  = 1
  deletion_protection = false

  networking_mode          = "ROUTES"
  enable_l4_ilb_subsetting = true
}
"#;

fn deployment(name: &str) -> String {
    format!("--state {name} -var name={name}")
}

/// Returns what it added to the cloud.
fn open_shop(site: &Site, name: &str) -> Vec<Resource> {
    let before = site.cloud.ids();
    site.run(&format!("apply --yes {}", deployment(name))).succeeds();
    let kubectl = Kubectl::configured(site, &deployment(name));
    lab::publish(&kubectl);
    kubectl.expose("shop", json!({"cloud.google.com/l4-rbs": "enabled"}), None);
    let disk = lab::claim_volume(&kubectl, "orders");
    assert!(site.cloud.body(&disk)["users"].is_array(), "the controllers are still at work");
    let mut added = site.cloud.resources();
    added.retain(|resource| !before.contains(&resource.id));
    for kind in ["route", "network_endpoint_group", "url_map", "target_pool", "disk"] {
        assert!(added.iter().any(|it| it.kind == format!("gcp.compute.{kind}")), "no {kind}");
    }
    added
}

#[track_caller]
fn close_shop(site: &Site, name: &str, network: &[String], theirs: &[Resource]) {
    let run = site.run(&format!("destroy --yes --delete-data {}", deployment(name))).succeeds();
    for write in run.requests.iter().filter(|request| request.mutating) {
        let is_target = |it: &Resource| format!("{}/", write.path).contains(&format!("{}/", it.id));
        assert!(!theirs.iter().any(is_target), "{} is the neighbour's\n{run}", write.path);
    }
    let mut left = site.cloud.resources();
    left.retain(|resource| !network.contains(&resource.id));
    let stray: Vec<_> = left.iter().filter(|it| !theirs.contains(it)).collect();
    let harmed: Vec<_> = theirs.iter().filter(|it| !left.contains(it)).collect();
    assert!(stray.is_empty() && harmed.is_empty(), "left: {stray:#?}\nlost: {harmed:#?}\n{run}");
}

#[test]
fn destroying_either_writes_to_nothing_of_the_other() {
    let site = lab::with_kubernetes(Site::with(NETWORK));
    site.apply();
    let network = site.cloud.ids();
    site.write("main.tf", CLUSTER);

    let staging = open_shop(&site, "shop-staging");
    open_shop(&site, "shop");
    // With no API to ask, all rests on the evidence in Compute.
    lab::take_api_down(&site, "projects/acme/locations/europe-west4-a/clusters/shop");
    close_shop(&site, "shop", &network, &staging);

    let shop = open_shop(&site, "shop");
    close_shop(&site, "shop-staging", &network, &shop);
}
