//! Whose a field is: the user's if it is written, and otherwise the server's.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    harness::Site,
    snippets::{
        CLUSTER_ID, NETWORK, NETWORK_AND_SUBNETWORK, POOL_ID, SUBNETWORK_ID, cluster,
        cluster_and_pool,
    },
};

#[test]
fn one_kubelet_field_is_sent_alone() {
    let site = Site::with(&cluster_and_pool(
        r#"node_config {
             kubelet_config { pod_pids_limit = 4096 }
           }"#,
    ));
    let run = site.apply();
    let kubelet = &run.sent("POST nodePools")["nodePool"]["config"]["kubeletConfig"];
    assert_eq!(*kubelet, json!({"podPidsLimit": "4096"}));
    site.assert_settled();
}

#[test]
fn the_size_of_an_autoscaled_pool_is_no_difference() {
    let site = Site::with(&cluster_and_pool(
        "initial_node_count = 1
         autoscaling {
           min_node_count = 1
           max_node_count = 9
         }",
    ));
    site.apply();
    site.cloud.autoscale(7);
    site.assert_settled();
}

#[test]
fn a_declared_node_count_is_put_back() {
    let site = Site::with(&cluster_and_pool("node_count = 2"));
    site.apply();
    site.cloud.autoscale(7);
    assert_snapshot!(site.run("plan").succeeds());
    let run = site.apply();
    assert_eq!(run.writes(), ["POST work:setSize"]);
    assert_eq!(run.sent("POST work:setSize")["nodeCount"], 2);
    site.assert_settled();
}

#[test]
fn an_upgrade_past_min_master_version_is_never_undone() {
    let site = Site::with(&cluster(r#"min_master_version = "1.33""#));
    site.apply();
    site.cloud.drift(CLUSTER_ID, |live| live["currentMasterVersion"] = json!("1.35.6-gke.1250000"));
    site.assert_settled();
    site.edit("1.33", "1.34");
    site.apply().writes_nothing();
}

#[test]
fn what_gke_adds_to_a_gpu_pool_is_no_difference_and_outlives_an_update() {
    let site = Site::with(&cluster_and_pool(
        r#"node_config {
             machine_type = "n1-standard-8"
             labels       = { team = "ml" }
             guest_accelerator {
               type  = "nvidia-tesla-t4"
               count = 1
             }
             taint {
               key    = "team"
               value  = "ml"
               effect = "NO_SCHEDULE"
             }
           }"#,
    ));
    site.apply();
    site.cloud.drift(POOL_ID, |pool| pool["config"]["labels"]["added-by-gke"] = json!("yes"));
    let taints = || site.cloud.body(POOL_ID)["config"]["taints"].to_string();
    assert!(taints().contains("nvidia.com/gpu"), "{}", taints());
    site.assert_settled();

    site.edit(r#""ml""#, r#""vision""#);
    site.apply();
    let labels = json!({"team": "vision", "added-by-gke": "yes"});
    assert_eq!(site.cloud.body(POOL_ID)["config"]["labels"], labels);
    assert!(taints().contains("nvidia.com/gpu") && taints().contains("vision"), "{}", taints());
    site.assert_settled();
}

#[test]
fn scopes_in_another_order_or_by_alias_are_no_difference() {
    let in_full = r#""https://www.googleapis.com/auth/logging.write", "https://www.googleapis.com/auth/devstorage.read_only""#;
    let site =
        Site::with(&cluster_and_pool(&format!("node_config {{ oauth_scopes = [{in_full}] }}")));
    site.apply();
    site.edit(in_full, r#""storage-ro", "logging-write""#);
    site.assert_settled();
}

#[test]
fn the_node_config_of_a_removed_default_pool_is_no_difference() {
    let site = Site::with(&cluster(
        r#"remove_default_node_pool = true
           node_config { machine_type = "e2-small" }"#,
    ));
    assert_eq!(site.apply().writes(), ["POST clusters", "DELETE nodePools/default-pool"]);
    site.assert_settled();
}

#[test]
fn a_default_of_the_provider_is_sent() {
    let site = Site::with(NETWORK);
    site.edit("auto_create_subnetworks = false", "");
    assert_eq!(site.apply().sent("POST networks")["autoCreateSubnetworks"], true);
    site.assert_settled();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_feature_that_gke_removed_is_a_warning_if_off_and_an_error_if_on() {
    let site = Site::with(&cluster("addons_config {\n    istio_config { disabled = true }\n  }"));
    let run = site.apply().says("warning: main.tf:7").says("istio_config");
    assert!(!run.sent("POST clusters").to_string().contains("istio"));
    site.edit("disabled = true", "disabled = false");
    assert_snapshot!(site.run("apply --yes").refuses());
}

#[test]
fn deleting_the_authorized_networks_does_not_open_the_control_plane() {
    let site = Site::with(&cluster(
        r#"master_authorized_networks_config {
             cidr_blocks { cidr_block = "203.0.113.0/24" }
           }"#,
    ));
    site.apply();
    site.write("main.tf", cluster(""));
    assert_snapshot!(site.apply().writes_nothing().says("note:"));
    let live = &site.cloud.body(CLUSTER_ID)["masterAuthorizedNetworksConfig"];
    assert_eq!(live["cidrBlocks"][0]["cidrBlock"], "203.0.113.0/24");
    site.assert_settled();
}

#[test]
fn drift_in_a_declared_field_is_put_back_unless_it_is_ignored() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    let drift = || site.cloud.drift(SUBNETWORK_ID, |s| s["privateIpGoogleAccess"] = json!(true));
    drift();
    assert_eq!(site.apply().writes().len(), 1);
    assert_eq!(site.cloud.body(SUBNETWORK_ID)["privateIpGoogleAccess"], false);

    drift();
    site.edit(
        "access = false",
        "access = false\nlifecycle { ignore_changes = [private_ip_google_access] }",
    );
    site.assert_settled();
}

#[test]
fn labels_are_owned_key_by_key() {
    let site = Site::with(&cluster(r#"resource_labels = { team = "a", tier = "1" }"#));
    site.apply();
    site.cloud.drift(CLUSTER_ID, |live| live["resourceLabels"]["billing"] = json!("theirs"));
    let mut expected = site.cloud.body(CLUSTER_ID)["resourceLabels"].clone();
    site.edit(r#"team = "a", tier = "1""#, r#"team = "b""#);
    site.apply().never_says("moorage-owner");

    expected["team"] = json!("b");
    expected.as_object_mut().unwrap().remove("tier");
    assert_eq!(site.cloud.body(CLUSTER_ID)["resourceLabels"], expected);
}
