//! What is not ours and holds something of ours is named before anything is deleted.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, NETWORK, PROJECT, REGION, SUBNETWORK, link};
use crate::harness::Site;

/// `--skip-blocked` leaves `blocker` and `spared`, and a destroy finishes once `blocker` is gone.
#[track_caller]
fn assert_blocks(site: &Site, blocker: &str, spared: &[&str]) {
    site.run("destroy --yes").refuses().says(blocker).says("--skip-blocked");
    assert_eq!(
        lab::listed(&site.run("plan --destroy --json"), "blockers").first().unwrap(),
        blocker
    );

    site.run("destroy --yes --skip-blocked").succeeds().says(blocker);
    let mut left = [spared, &[blocker]].concat();
    left.sort_unstable();
    assert_eq!(site.cloud.ids(), left);
    site.run("destroy --yes").refuses().says(blocker);

    site.cloud.remove(blocker);
    site.destroy();
    lab::assert_nothing_is_left(site);
}

#[test]
fn a_foreign_forwarding_rule_in_our_subnetwork_blocks() {
    let site = lab::applied();
    let rule = format!("{REGION}/forwardingRules/billing");
    site.cloud.put(&rule, json!({"network": link(NETWORK), "subnetwork": link(SUBNETWORK)}));
    let refusal = site.run("destroy --yes --cloud-only").refuses();
    assert_snapshot!(lab::unmarked(&refusal.to_string()));
    assert_blocks(&site, &rule, &[NETWORK, SUBNETWORK]);
}

#[test]
fn a_copy_of_our_forwarding_rule_under_the_name_of_another_service_blocks() {
    let site = lab::applied();
    let ours = site.cloud.body(&lab::find(&site, "/forwardingRules/"));
    let rule = format!("{REGION}/forwardingRules/a{}", "0".repeat(31));
    site.cloud
        .put(&rule, json!({"description": ours["description"], "subnetwork": link(SUBNETWORK)}));
    assert_blocks(&site, &rule, &[NETWORK, SUBNETWORK]);
}

#[test]
fn a_foreign_firewall_rule_in_our_network_blocks() {
    let site = lab::applied();
    let rule = format!("{PROJECT}/global/firewalls/allow-office");
    site.cloud.put(&rule, json!({"network": link(NETWORK)}));
    assert_blocks(&site, &rule, &[NETWORK]);
}

#[test]
fn a_foreign_backend_service_that_points_at_our_nodes_blocks() {
    let site = lab::applied();
    let group = lab::find(&site, "/instanceGroups/k8s-ig--");
    let service = format!("{PROJECT}/global/backendServices/billing");
    site.cloud.put(&service, json!({"backends": [{"group": link(&group)}]}));
    assert_blocks(&site, &service, &[NETWORK, SUBNETWORK, &group]);
}

#[test]
fn a_likely_rule_blocks_until_it_is_included() {
    let site = lab::applied();
    let rule = lab::plant_likely_rule(&site);
    site.run("destroy --yes").refuses().says(&rule).says("--include");
    site.run(&format!("destroy --yes --include {rule}")).succeeds();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn a_likely_disk_is_kept_and_listed_until_it_is_included_and_data_may_go() {
    let site = lab::applied();
    let disk = format!("{PROJECT}/zones/europe-west4-a/disks/scratch");
    let labels =
        json!({"goog-k8s-cluster-name": "lab", "goog-k8s-cluster-location": "europe-west4"});
    site.cloud.put(&disk, json!({"labels": labels}));

    let run = site.run("destroy --yes --delete-data --json").succeeds();
    assert_eq!(lab::listed(&run, "kept"), [&*disk]);
    assert_eq!(run.json()["kept"][0]["verdict"], "likely");
    assert_eq!(site.cloud.ids(), [&*disk]);

    site.run(&format!("destroy --yes --include {disk}")).writes_nothing().says("--delete-data");
    site.run(&format!("destroy --yes --include {disk} --delete-data")).succeeds();
    lab::assert_nothing_is_left(&site);
}

#[test]
fn include_does_not_make_a_foreign_resource_ours() {
    let site = lab::applied();
    let rule = format!("{PROJECT}/global/firewalls/allow-office");
    site.cloud.put(&rule, json!({"network": link(NETWORK)}));
    site.run(&format!("destroy --yes --include {rule}")).refuses().says(&rule);
}
