//! A saved plan does what was reviewed, or nothing.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    harness::Site,
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID, POOL_ID, cluster, cluster_and_pool},
};

fn save(site: &Site) {
    site.run("plan -out saved").succeeds().writes_nothing();
}

fn alter(site: &Site, change: impl FnOnce(&mut Value)) {
    let mut plan = serde_json::from_str(&site.read("saved")).unwrap();
    change(&mut plan);
    site.write("saved", plan.to_string());
}

fn with_a_saved_update_of_a_pool() -> Site {
    let site = Site::with(&cluster_and_pool(r#"node_config { machine_type = "e2-small" }"#));
    site.apply();
    site.edit("e2-small", "e2-medium");
    save(&site);
    site
}

#[test]
fn it_is_applied_as_saved_though_the_files_and_variables_have_changed() {
    let site = Site::with(NETWORK);
    site.edit(r#"= "main""#, r#"= "${var.prefix}-${file("suffix")}""#);
    site.write("variables.tf", r#"variable "prefix" {}"#);
    site.write("suffix", "then");
    site.run("plan -out=saved -var prefix=as").succeeds();

    site.write("main.tf", "not even valid {");
    site.write("suffix", "now");
    let run = site.moorage("apply saved --yes").env("TF_VAR_prefix", "other").run().succeeds();
    assert_eq!(run.sent("POST networks")["name"], "as-then");
}

#[test]
fn it_takes_yes_like_any_apply_and_no_variables() {
    let site = Site::with(NETWORK);
    save(&site);
    site.run("apply saved").refuses().says("--yes");
    site.run("apply saved --yes -var a=b").refuses();
}

#[test]
fn a_saved_destroy_destroys() {
    let site = Site::with(NETWORK);
    site.apply();
    site.run("plan --destroy -out saved").succeeds();
    assert_eq!(site.run("apply saved --yes").succeeds().writes(), ["DELETE networks/main"]);
}

#[test]
fn it_is_refused_once_the_state_has_changed() {
    let site = Site::with(NETWORK);
    save(&site);
    site.run("apply saved --yes").succeeds();
    assert_snapshot!(site.run("apply saved --yes").refuses());
}

#[test]
fn it_is_refused_once_a_field_that_it_changes_has_changed() {
    let site = with_a_saved_update_of_a_pool();
    site.cloud.drift(POOL_ID, |pool| pool["config"]["machineType"] = json!("n2-standard-2"));
    assert_snapshot!(site.run("apply saved --yes").refuses());
}

#[test]
fn it_is_refused_once_an_id_that_it_relied_on_has_changed() {
    let site = Site::with(NETWORK);
    site.apply();
    site.write("main.tf", NETWORK_AND_SUBNETWORK);
    site.run("plan -out saved").succeeds();
    site.run("plan --destroy -out destruction").succeeds();
    site.cloud.drift(NETWORK_ID, |network| network["id"] = json!("42"));
    site.run("apply saved --yes").refuses();
    site.run("apply destruction --yes").refuses().says("stale");
}

#[test]
fn an_autoscaler_does_not_spoil_it() {
    let site = with_a_saved_update_of_a_pool();
    site.cloud.autoscale(5);
    assert_eq!(site.run("apply saved --yes").succeeds().writes(), ["PUT nodePools/work"]);
}

#[test]
fn a_saved_replacement_of_a_cluster_still_needs_consent() {
    let site = Site::with(&cluster(""));
    site.apply();
    site.run("plan -replace google_container_cluster.main -out saved").succeeds();
    site.run("apply saved --yes").refuses().says("--allow-replace");
    let run = site.run("apply saved --yes --allow-replace google_container_cluster.main");
    assert_eq!(run.succeeds().writes(), ["DELETE clusters/main", "POST clusters"]);
}

#[test]
fn one_that_shows_other_changes_than_it_makes_is_refused() {
    let site = Site::with(NETWORK);
    save(&site);
    alter(&site, |plan| plan["plan"]["changes"] = json!([]));
    assert_snapshot!(site.run("apply saved --yes").refuses());
}

#[test]
fn a_damaged_or_newer_one_is_refused() {
    let site = Site::with(NETWORK);
    save(&site);
    alter(&site, |plan| plan["sealed"] = json!(plan["sealed"].as_str().unwrap()[8..]));
    site.run("apply saved --yes").refuses().says("altered");
    alter(&site, |plan| plan["moorage_plan"] = json!(99));
    site.run("apply saved --yes").refuses().says("newer moorage");
    site.write("saved", "");
    site.run("apply saved --yes").refuses().says("not a plan");
}

#[test]
fn one_made_for_a_sandbox_is_refused_for_a_real_cloud() {
    let site = Site::with(NETWORK);
    save(&site);
    let run = site.moorage("apply saved --yes").taken_for_real().run();
    assert!(run.fails().says("made for a sandbox").requests.is_empty());
}

#[test]
fn it_is_never_written_over_a_source_file() {
    let site = Site::with(NETWORK);
    let source = site.read("main.tf");
    site.run("plan -out main.tf").refuses();
    assert_eq!(site.read("main.tf"), source);
}

#[test]
fn a_plan_of_format_1_applies_where_its_files_never_were() {
    let site = Site::copy_of("tests/samples/plan-v1");
    let run = site.run("apply saved.json --yes --state state").succeeds();
    assert_eq!(run.writes(), ["POST networks"]);
    assert_eq!(run.sent("POST networks")["name"], "sample");
}
