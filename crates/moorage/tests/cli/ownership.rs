//! What is not ours is never written to. A name is no proof.

use insta::assert_snapshot;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    harness::Site,
    snippets::{
        CLUSTER_ID, NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID, SUBNETWORK_ID, cluster,
        cluster_and_pool,
    },
};

const POLICY: &str = "projects/acme/iamPolicy";

const VIEWERS: &str = r#"
resource "google_project_iam_member" "viewer" {
  for_each = toset(["ann", "bob"])
  project  = "acme"
  role     = "roles/viewer"
  member   = "user:${each.key}@example.com"
}
"#;

#[test]
fn a_name_that_is_taken_refuses_the_whole_apply() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.cloud.put(SUBNETWORK_ID, json!({}));
    assert_snapshot!(site.run("apply --yes").refuses());
    site.destroy().writes_nothing();
}

#[test]
fn another_deployment_of_the_same_files_owns_nothing_of_this_one() {
    let site = Site::example("gke");
    site.apply();
    site.run("apply --yes --state other").refuses();
    site.run("destroy --yes --state other").succeeds().writes_nothing();
}

#[test]
fn a_resource_recreated_under_our_name_is_foreign() {
    let site = Site::with(NETWORK);
    site.apply();
    site.cloud.remove(NETWORK_ID);
    let theirs = json!({"name": "main", "autoCreateSubnetworks": false});
    site.cloud.call(Method::POST, "compute/v1/projects/acme/global/networks", Some(theirs));

    site.run("apply --yes").refuses();
    assert_snapshot!(site.destroy().writes_nothing());
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
}

#[test]
fn a_recreated_cluster_is_foreign_though_it_copied_our_stamp_and_so_are_its_pools() {
    let site = Site::with(&cluster_and_pool(""));
    site.apply();
    let stamp = site.cloud.body(CLUSTER_ID)["resourceLabels"].take();
    let pool = json!({"name": "work", "initialNodeCount": 1});
    let theirs = json!({"cluster": {"name": "main", "resourceLabels": stamp, "nodePools": [pool]}});
    let path = format!("container/v1/{CLUSTER_ID}");
    site.cloud.call(Method::DELETE, &path, None);
    site.cloud.call(Method::POST, path.trim_end_matches("/main"), Some(theirs));
    site.run("apply --yes").refuses();
    site.destroy().writes_nothing();
}

#[test]
fn a_lost_stamp_does_not_end_ownership() {
    let site = Site::with(&cluster(""));
    site.apply();
    site.cloud.drift(CLUSTER_ID, |cluster| cluster["resourceLabels"] = json!({}));
    assert_eq!(site.destroy().writes(), ["DELETE clusters/main"]);
}

#[test]
fn what_was_deleted_by_hand_is_made_again_or_forgotten() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    site.cloud.remove(SUBNETWORK_ID);
    assert_eq!(site.apply().writes(), ["POST subnetworks"]);
    site.cloud.remove(SUBNETWORK_ID);
    assert_eq!(site.destroy().writes(), ["DELETE networks/main"]);
}

#[test]
fn a_pool_that_somebody_else_added_to_our_cluster_is_left_alone() {
    let site = Site::case("no-rebuild");
    site.apply();
    let pools = "projects/acme-prod/locations/europe-west4/clusters/apps-europe-west4/nodePools";
    let theirs = json!({"nodePool": {"name": "theirs", "initialNodeCount": 1}});
    site.cloud.call(Method::POST, &format!("container/v1/{pools}"), Some(theirs));
    site.apply().writes_nothing();
}

#[test]
fn a_foreign_holder_is_named_before_anything_is_deleted() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    let network = site.cloud.body(NETWORK_ID)["selfLink"].take();
    site.cloud.put("projects/acme/global/firewalls/theirs", json!({"network": network}));
    site.run("destroy --yes").refuses().says("firewalls/theirs");

    site.cloud.remove("projects/acme/global/firewalls/theirs");
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn the_shared_vpc_of_a_destroyed_cluster_stays_as_it_was() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.run("apply --yes --state of-the-network").succeeds();
    let before = site.cloud.resources();
    let lookup = r#"data "google_compute_subnetwork" "shared" { name = "nodes" }"#;
    let placement = "network = data.google_compute_subnetwork.shared.network
                     subnetwork = data.google_compute_subnetwork.shared.self_link";
    site.write("main.tf", cluster(placement) + lookup);
    site.apply();
    assert_eq!(site.destroy().writes(), ["DELETE clusters/main"]);

    let mut after = site.cloud.resources();
    // GKE added a range for pods, and took it away again.
    after[1].body["fingerprint"] = before[1].body["fingerprint"].clone();
    assert_eq!(after, before);
}

#[test]
fn a_member_that_was_there_first_stays_and_so_do_those_of_others() {
    let site = Site::with(VIEWERS);
    let bindings = json!([
        {"role": "roles/owner", "members": ["user:bob@example.com"]},
        {"role": "roles/viewer", "members": ["user:ann@example.com", "user:eve@example.com"]},
        {"role": "roles/viewer", "members": ["user:bob@example.com"],
         "condition": {"title": "for now", "expression": "false"}},
    ]);
    let audit = json!([{"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ"}]}]);
    site.cloud.put(POLICY, json!({"version": 3, "bindings": bindings, "auditConfigs": audit}));

    let run = site.apply();
    let mut granted = bindings.clone();
    granted[1]["members"] =
        json!(["user:ann@example.com", "user:bob@example.com", "user:eve@example.com"]);
    assert_eq!(grants(&run.sent("POST acme:setIamPolicy")["policy"]["bindings"]), grants(&granted));

    assert_snapshot!(site.run("plan --destroy").succeeds());
    site.destroy();
    let policy = site.cloud.body(POLICY);
    assert_eq!(grants(&policy["bindings"]), grants(&bindings));
    assert_eq!(policy["auditConfigs"], audit);
}

fn grants(bindings: &Value) -> Vec<String> {
    let mut grants = Vec::new();
    for binding in bindings.as_array().unwrap() {
        for member in binding["members"].as_array().unwrap() {
            grants.push(format!("{} {member} {}", binding["role"], binding["condition"]));
        }
    }
    grants.sort();
    grants
}

#[test]
fn an_api_is_disabled_only_when_the_files_ask() {
    let site = Site::with(
        r#"resource "google_project_service" "kept" { service = "dns.googleapis.com" }
           resource "google_project_service" "disabled" {
             service            = "run.googleapis.com"
             disable_on_destroy = true
           }"#,
    );
    site.apply();
    let run = site.run("destroy --yes --json").succeeds();
    assert_eq!(run.writes(), ["POST run.googleapis.com:disable"]);
    assert_eq!(run.json()["kept"][0]["id"], "projects/acme/services/dns.googleapis.com");
}
