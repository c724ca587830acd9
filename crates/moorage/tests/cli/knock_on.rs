//! Changes whose danger lies in what they do to something else.

use reqwest::Method;
use serde_json::json;

use crate::{
    harness::Site,
    snippets::{CLUSTER_ID, NETWORK_AND_SUBNETWORK, POOL_ID, cluster, cluster_and_pool},
};

#[test]
fn an_account_that_a_pool_still_runs_as_is_not_deleted() {
    let account = r#"resource "google_service_account" "n" { account_id = "our-nodes" }"#;
    let site = Site::with(
        &(cluster_and_pool("node_config { service_account = google_service_account.n.email }")
            + account),
    );
    site.apply();
    site.write("main.tf", cluster_and_pool(""));
    site.run("apply --yes").refuses().says("google_container_node_pool.work is to stay");
}

#[test]
fn a_replaced_pool_keeps_the_size_that_the_files_ignore() {
    let site = Site::with(&cluster_and_pool(
        "node_count = 2\n node_config { spot = false }\n lifecycle { ignore_changes = [node_count] }",
    ));
    site.apply();
    site.cloud.autoscale(20);
    site.edit("spot = false", "spot = true");
    let run = site.apply();
    let creates = run.requests.iter().filter(|request| request.summary() == "POST nodePools");
    let sizes: Vec<_> =
        creates.map(|request| &request.body["nodePool"]["initialNodeCount"]).collect();
    assert_eq!(sizes, [20, 20]);
    site.assert_settled();
}

#[test]
fn a_pool_with_no_name_is_given_one_and_keeps_it() {
    let site = Site::with(&cluster_and_pool("").replace(r#"name    = "work""#, ""));
    site.apply().sent("POST nodePools");
    site.assert_settled();
}

#[test]
fn a_replaced_pool_does_not_go_back_from_an_upgrade() {
    let site = Site::with(&cluster_and_pool("version = \"1.33\"\n node_config { spot = false }"));
    site.apply();
    let upgraded = site.cloud.body(CLUSTER_ID)["currentMasterVersion"].clone();
    assert!(!upgraded.as_str().unwrap().starts_with("1.33"));
    site.cloud.drift(POOL_ID, |pool| pool["version"] = upgraded.clone());
    site.edit("spot = false", "spot = true");
    site.apply();
    assert_eq!(site.cloud.body(POOL_ID)["version"], upgraded);
    site.assert_settled();
}

#[test]
fn anothers_pool_in_our_cluster_blocks_its_deletion() {
    let site = Site::with(&cluster(""));
    site.apply();
    let pool = json!({"nodePool": {"name": "theirs", "initialNodeCount": 1}});
    site.cloud.call(Method::POST, &format!("container/v1/{CLUSTER_ID}/nodePools"), Some(pool));
    site.assert_settled();
    site.run("destroy --yes").refuses().says("nodePools/theirs");
}

const RANGES: &str = r#"
resource "google_compute_subnetwork" "nodes" {
  name          = "nodes"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.0.0.0/20"
  secondary_ip_range = [
    { range_name = "pods", ip_cidr_range = "10.4.0.0/14" },
    { range_name = "svc", ip_cidr_range = "10.8.0.0/20" },
  ]
}"#;

fn cluster_on_ranges() -> Site {
    let settings = r#"network = google_compute_network.main.id
      subnetwork = google_compute_subnetwork.nodes.id
      ip_allocation_policy {
        cluster_secondary_range_name  = "pods"
        services_secondary_range_name = "svc"
      }"#;
    let site = Site::with(&(cluster(settings) + crate::snippets::NETWORK + RANGES));
    site.apply();
    site
}

const REPLACE: &str = "apply --yes --allow-replace google_container_cluster.main";

#[test]
fn a_range_that_a_cluster_uses_is_renamed_in_one_apply() {
    let site = cluster_on_ranges();
    site.write("main.tf", site.read("main.tf").replace("svc", "services"));
    site.run(REPLACE).succeeds();
    site.assert_settled();
}

#[test]
fn a_cluster_is_not_deleted_while_what_its_successor_needs_has_failed() {
    let site = cluster_on_ranges();
    site.edit(
        r#"services_secondary_range_name = "svc""#,
        r#"services_secondary_range_name = "new""#,
    );
    site.edit("  ]", "    { range_name = \"new\", ip_cidr_range = \"10.9.0.0/20\" },\n  ]");
    site.cloud.inject(json!({"method": "PATCH", "effect": {"status": 403}}));
    assert_eq!(site.run(REPLACE).fails().writes(), ["PATCH subnetworks/nodes"]);
}

#[test]
fn a_subnetwork_that_a_nat_lists_can_be_renamed() {
    let nat = r#"
      resource "google_compute_router" "r" {
        name    = "router"
        network = google_compute_network.main.id
      }
      resource "google_compute_router_nat" "n" {
        name                               = "nat"
        router                             = google_compute_router.r.name
        nat_ip_allocate_option             = "AUTO_ONLY"
        source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
        subnetwork {
          name                    = google_compute_subnetwork.nodes.id
          source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
        }
      }"#;
    let site = Site::with(&(NETWORK_AND_SUBNETWORK.to_owned() + nat));
    site.apply();
    site.edit(r#"= "nodes""#, r#"= "workers""#);
    site.apply().says("it cannot outlive google_compute_subnetwork.nodes");
    site.assert_settled();
}

#[test]
fn a_clusters_node_pool_list_has_its_live_pools_and_a_pool_is_no_secret() {
    let outputs = r#"
      output "names" { value = google_container_cluster.main.node_pool[*].name }
      output "pool" { value = google_container_node_pool.work }"#;
    let site = Site::with(&(cluster_and_pool("") + outputs));
    site.apply();
    assert_eq!(site.run("output names --json").json(), json!(["work"]));
    site.assert_settled();
}

#[test]
fn a_change_to_outputs_alone_is_pending_and_needs_a_yes() {
    let site = Site::with(r#"output "z" { value = 1 }"#);
    site.run("plan --detailed-exitcode").exits(2).says("Only outputs change: z");
    site.run("apply").refuses();
    site.apply();
    site.assert_settled();
}

#[test]
fn a_pool_whose_block_and_name_both_change_is_drained_or_warned_of() {
    let site = Site::with(&cluster_and_pool(""));
    site.apply().never_says("GKE's own drain");
    site.write("main.tf", site.read("main.tf").replace("\"work\"", "\"next\""));
    let run = site.apply().says("GKE's own drain");
    assert_eq!(run.writes(), ["POST nodePools", "DELETE nodePools/work"]);
}
