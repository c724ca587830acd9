//! However a cluster ends, its load balancer follows.

use insta::assert_snapshot;
use reqwest::Method;
use serde_json::json;

use super::lab::{self, ACCOUNT, CLUSTER, NETWORK, REGION, SUBNETWORK};
use crate::harness::Site;

const REPLACE: &str = "apply --yes -replace google_container_cluster.this \
                       --allow-replace google_container_cluster.this";

#[test]
fn the_plan_to_destroy_shows_what_the_cluster_made() {
    let run = lab::applied().run("plan --destroy").succeeds().writes_nothing();
    assert_snapshot!(lab::unmarked(&run.stdout));
}

#[test]
fn holders_go_first_and_the_rules_that_prove_the_rest_go_last() {
    let site = lab::applied();
    let writes = site.destroy().says("cannot reach the Kubernetes API").writes();
    let order = [
        "clusters/",
        "forwardingRules/",
        "backendServices/",
        "instanceGroups/",
        "firewalls/k8s-fw-",
        "subnetworks/",
        " networks/",
    ];
    let position = |part| writes.iter().position(|write| write.contains(part)).unwrap();
    assert!(order.map(position).is_sorted(), "{writes:#?}");
    lab::assert_nothing_is_left(&site);
    site.destroy().writes_nothing();
}

#[test]
fn a_cluster_deleted_by_hand_leaves_nothing_after_one_destroy() {
    let site = lab::applied();
    let balancer = lab::balancer(&site);
    lab::delete_cluster_by_hand(&site);
    assert_eq!(lab::balancer(&site), balancer);
    site.destroy();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn what_an_apply_could_prove_stays_proved_once_the_firewall_rules_are_gone() {
    let site = lab::applied();
    lab::delete_cluster_by_hand(&site);
    let parts = lab::balancer(&site);
    parts.iter().filter(|id| id.contains("/firewalls/")).for_each(|id| site.cloud.remove(id));
    site.destroy();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn an_apply_that_cannot_list_warns_and_succeeds() {
    let site = Site::case("leftovers");
    site.cloud.inject(json!({"path": "/aggregated/disks$", "effect": {"status": 403}}));
    site.apply().says("is not on record").says("disks");
}

#[test]
fn a_load_balancer_made_after_the_last_apply_goes_too() {
    let site = Site::case("leftovers");
    site.write("cluster.tf", site.read("cluster.tf").replace("enabled = true", "enabled = false"));
    site.apply();
    let update = json!({"update": {"desiredIdentityServiceConfig": {"enabled": true}}});
    site.cloud.call(Method::PUT, &format!("container/v1/{CLUSTER}"), Some(update));
    lab::delete_cluster_by_hand(&site);
    lab::balancer(&site);
    site.destroy();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn a_replaced_cluster_takes_its_load_balancer_and_leaves_that_of_its_successor() {
    let site = lab::applied();
    let old = lab::balancer(&site);
    site.run(REPLACE).succeeds();
    assert!(lab::balancer(&site).iter().all(|part| !old.contains(part)));
    site.assert_settled();
    site.destroy();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn an_apply_that_finds_its_cluster_gone_sweeps_as_it_makes_another() {
    let site = lab::applied();
    let old = lab::balancer(&site);
    lab::delete_cluster_by_hand(&site);
    site.apply();
    assert!(lab::balancer(&site).iter().all(|part| !old.contains(part)));
    site.assert_settled();
}

#[test]
fn a_cluster_removed_from_the_files_takes_its_load_balancer_and_leaves_the_network() {
    let site = lab::applied();
    let main = site.read("main.tf");
    let (without_pools, _) = main.split_once(r#"resource "google_container_node_pool""#).unwrap();
    site.write("main.tf", without_pools);
    site.write("cluster.tf", "");
    site.run("apply --yes").refuses().says("--allow-delete");
    site.run("apply --yes --allow-delete google_container_cluster.this").succeeds();
    assert_eq!(site.cloud.ids(), [NETWORK, SUBNETWORK, ACCOUNT]);
    site.assert_settled();
}

#[test]
fn sweep_leaves_a_living_cluster_alone() {
    lab::applied().run("sweep --yes").succeeds().writes_nothing();
}

#[test]
fn sweep_deletes_what_a_cluster_left_and_keeps_the_rest() {
    let site = lab::applied();
    let balancer = lab::balancer(&site);
    lab::delete_cluster_by_hand(&site);
    site.run("sweep").refuses();

    let run = site.run("sweep --yes --json").succeeds();
    assert_eq!(lab::listed(&run, "changes"), balancer);
    assert_eq!(site.cloud.ids(), [NETWORK, SUBNETWORK, ACCOUNT]);
    site.run("sweep --yes").succeeds().writes_nothing();
    site.apply();
    site.assert_settled();
}

#[test]
fn an_address_that_the_load_balancer_merely_uses_stays() {
    let site = lab::applied();
    let reserved = format!("{REGION}/addresses/login");
    site.cloud.put(&reserved, json!({"address": "203.0.113.7"}));
    let rule = lab::find(&site, "/forwardingRules/");
    site.cloud.drift(&rule, |rule| rule["IPAddress"] = json!("203.0.113.7"));
    site.destroy();
    assert_eq!(site.cloud.ids(), [reserved]);
}

#[test]
fn apply_reports_whether_the_identity_service_is_internal_or_external() {
    let site = Site::case("leftovers");
    site.apply().says("gke-oidc-envoy) is internal");
    let rule = lab::find(&site, "/forwardingRules/");
    site.cloud.drift(&rule, |rule| rule["loadBalancingScheme"] = json!("EXTERNAL"));
    site.apply().writes_nothing().says("gke-oidc-envoy) is external");
}
