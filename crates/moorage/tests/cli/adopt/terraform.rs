//! Adopting what Terraform made.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, FIREWALL_ID, PASSWORD, STATE, TOPIC_ID, edit_state, standing};
use crate::snippets::{CLUSTER_ID, NETWORK_ID};

#[test]
fn adoption_sends_only_stamps_and_leaves_nothing_to_do() {
    let site = lab::made_by_terraform();
    let theirs = site.read(STATE);
    assert_snapshot!(site.run("adopt").succeeds().writes_nothing());
    assert!(!site.path(".moorage").exists());

    let mut writes = site.run("adopt --yes").succeeds().never_says(PASSWORD).writes();
    writes.sort();
    assert_eq!(
        writes,
        ["PATCH firewalls/ssh-c0ffee", "PATCH topics/events", "POST main:setResourceLabels"]
    );
    assert_eq!(site.read(STATE), theirs);
    let ours = site.read(".moorage/default/state.json");
    assert!(!ours.contains(PASSWORD) && ours.contains("node tag gke-main-"), "{ours}");
    site.run("output password --raw").succeeds().says(PASSWORD);

    site.run("adopt --yes").succeeds().writes_nothing().says("9 ours already");
    site.run("apply --yes").succeeds().writes_nothing().says("No changes");
    assert!(!site.path("provisioned.txt").exists());
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn what_matches_by_name_alone_waits_for_the_user() {
    let site = lab::made_by_terraform();
    site.cloud.drift(NETWORK_ID, |network| network["id"] = "99".into());
    edit_state(&site, "google_container_cluster", |it| {
        it["instances"][0]["status"] = "tainted".into()
    });
    edit_state(&site, "google_compute_firewall", |it| {
        it["instances"][0]["deposed"] = "0a1b2c3d".into()
    });
    edit_state(&site, "google_project_iam_member", |it| {
        it["instances"][0]["attributes"]["member"] = "group:former@example.com".into();
    });
    site.cloud.remove(TOPIC_ID);

    let run = site.run("adopt --yes --json").succeeds().writes_nothing().says("deposed");
    let likely = [
        "google_compute_firewall.ssh",
        "google_compute_network.main",
        "google_container_cluster.main",
        "google_container_node_pool.work",
    ];
    assert_eq!(standing(&run, "likely"), likely);
    assert_eq!(standing(&run, "share"), ["google_project_iam_member.ops"]);
    assert_eq!(standing(&run, "missing"), ["google_pubsub_topic.events"]);
    site.run("apply --yes").refuses().says("`moorage adopt`");

    site.run("adopt --yes --include projects/acme/none").refuses().says("names nothing");
    let line = format!("adopt --yes --json --include {CLUSTER_ID} --include {NETWORK_ID}");
    let run = site.run(&line).succeeds();
    assert_eq!(standing(&run, "adopt"), likely[1..]);
    site.run("destroy --yes")
        .refuses()
        .says(&format!("{FIREWALL_ID} holds it, and it is not ours"));
}

#[test]
fn the_files_values_count_as_applied_so_an_edit_replaces_nothing() {
    let site = lab::made_by_terraform();
    site.edit("node_count = 1", "node_count = 2\n  node_config {\n    spot = true\n  }");
    site.edit("{ network =", "{ edited =");
    site.run("adopt --yes")
        .succeeds()
        .says("the next apply changes node_count in place")
        .says("left so: node_config.spot")
        .says("triggers of null_resource.setup has changed since");
    assert_eq!(site.run("plan --json").changes(), ["update google_container_node_pool.work"]);
}

#[test]
fn moved_renamed_and_generated_names_are_followed() {
    let site = lab::made_by_terraform();
    site.edit("\"null_resource\" \"setup\"", "\"null_resource\" \"first\"");
    site.write("moved.tf", "moved {\n  from = null_resource.setup\n  to = null_resource.first\n}");
    site.edit("\"google_compute_firewall\" \"ssh\"", "\"google_compute_firewall\" \"office\"");
    site.edit("name    = \"work\"", "name_prefix = \"wo\"");
    site.edit(
        "name   = \"events\"",
        "name = \"new\"\n  lifecycle {\n    ignore_changes = [name]\n  }",
    );
    let run = site.run("adopt --yes --json").succeeds().never_says("not adopted");
    assert_eq!(standing(&run, "adopt").len(), 9, "{run}");
    site.assert_settled();
}

#[test]
fn what_another_deployment_has_stamped_is_refused() {
    let site = lab::made_by_terraform();
    site.run("adopt --yes --state first").succeeds();
    site.run(&format!("adopt --yes --include {CLUSTER_ID}"))
        .refuses()
        .says("the stamp of another deployment");
    site.run("state list").succeeds().never_says("google");
}

#[test]
fn an_adoption_that_is_killed_or_refused_at_a_stamp_is_finished_by_the_next() {
    let site = lab::made_by_terraform();
    site.cloud.inject(json!({"mutating": true, "path": "/firewalls", "effect": {"status": 403}}));
    site.cloud
        .inject(json!({"mutating": true, "path": "/topics", "nth": 1, "effect": "lose-reply"}));
    let mut running = site.moorage("adopt --yes").spawn();
    running.wait_for_writes(1);
    running.kill();
    site.run("adopt --yes").fails().says("cannot stamp").says("run the same command");

    site.cloud.clear_faults();
    assert_eq!(site.run("adopt --yes").succeeds().writes(), ["PATCH firewalls/ssh-c0ffee"]);
    site.assert_settled();
}
