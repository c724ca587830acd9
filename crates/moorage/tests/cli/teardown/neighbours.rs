//! Two clusters in one network, the name of one a prefix of the other's, with the same Service.

use crate::{
    harness::{Resource, Run, Site},
    snippets::NETWORK_AND_SUBNETWORK,
};

/// The second pair is cut to the same text in the names of tags and groups.
const NAMES: [[&str; 2]; 2] =
    [["shop", "shop-staging"], ["shop-europe-west4-production", "shop-europe-west4-production-2"]];

const CLUSTERS: &str = r#"
variable "names" { type = set(string) }

resource "google_container_cluster" "shop" {
  for_each            = var.names
  name                = each.key
  location            = "europe-west4-a"
  network             = "main"
  subnetwork          = "nodes"
  initial_node_count  = 1
  deletion_protection = false

  identity_service_config {
    enabled = true
  }
}
"#;

fn shared_network() -> Site {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.run("apply --yes --state of-the-network").succeeds();
    site.write("main.tf", CLUSTERS);
    site
}

fn either_way_round() -> impl Iterator<Item = [&'static str; 2]> {
    NAMES.into_iter().flat_map(|[short, long]| [[short, long], [long, short]])
}

/// GKE itself adds each cluster's ranges to the subnetwork.
fn but_the_subnetwork(site: &Site) -> Vec<Resource> {
    let mut resources = site.cloud.resources();
    resources.retain(|resource| resource.kind != "gcp.compute.subnetwork");
    resources
}

#[track_caller]
fn assert_only_these_are_left_untouched(site: &Site, theirs: &[Resource], run: &Run) {
    assert!(theirs.iter().any(|resource| resource.kind == "gcp.compute.forwarding_rule"));
    for write in run.requests.iter().filter(|request| request.mutating) {
        let is_target =
            |resource: &Resource| format!("{}/", write.path).contains(&format!("{}/", resource.id));
        assert!(!theirs.iter().any(is_target), "{} is the neighbour's\n{run}", write.path);
    }
    assert_eq!(but_the_subnetwork(site), theirs);
}

#[test]
fn destroying_one_deployment_writes_to_nothing_of_the_other() {
    for [going, staying] in either_way_round() {
        let site = shared_network();
        let of = |command, name| {
            site.run(&format!(r#"{command} --yes --state {name} -var names=["{name}"]"#)).succeeds()
        };
        of("apply", staying);
        let theirs = but_the_subnetwork(&site);
        of("apply", going);
        let run = of("destroy", going).never_says("keeping");
        assert_only_these_are_left_untouched(&site, &theirs, &run);
    }
}

#[test]
fn removing_one_cluster_of_a_deployment_writes_to_nothing_of_the_other() {
    for [going, staying] in either_way_round() {
        let site = shared_network();
        let alone = format!(r#"apply --yes -var names=["{staying}"]"#);
        site.run(&alone).succeeds();
        let theirs = but_the_subnetwork(&site);
        site.run(&format!(r#"apply --yes -var names=["{staying}","{going}"]"#)).succeeds();
        let consent = format!(r#"--allow-delete google_container_cluster.shop["{going}"]"#);
        let run = site.run(&format!("{alone} {consent}")).succeeds();
        assert_only_these_are_left_untouched(&site, &theirs, &run);
    }
}

#[test]
fn a_later_cluster_of_the_same_name_keeps_its_load_balancer() {
    let site = shared_network();
    let of = |command, state| {
        site.run(&format!(r#"{command} --yes --state {state} -var names=["shop"]"#)).succeeds()
    };
    let network = site.cloud.ids();
    of("apply", "first");
    let cluster = "container/v1/projects/acme/locations/europe-west4-a/clusters/shop";
    site.cloud.call(reqwest::Method::DELETE, cluster, None);
    let mut left_over = site.cloud.ids();
    left_over.retain(|id| !network.contains(id));
    of("apply", "second");
    let mut theirs = but_the_subnetwork(&site);
    theirs.retain(|resource| !left_over.contains(&resource.id));

    let run = of("destroy", "first");
    assert_only_these_are_left_untouched(&site, &theirs, &run);
}
