//! What GKE adds to a pool is no reason to rebuild anything.

use insta::assert_snapshot;
use serde_json::json;

use crate::harness::Site;

const CLUSTER: &str = "projects/acme-prod/locations/europe-west4/clusters/apps-europe-west4";
const POOL: &str =
    "projects/acme-prod/locations/europe-west4/clusters/apps-europe-west4/nodePools/default-pool";

#[test]
fn every_spelling_of_the_metadata_that_gke_adds_is_the_same() {
    let key = "disable-legacy-endpoints";
    let spellings = [json!({key: true}), json!({key: "true"}), json!({}), json!(null)];
    for first in &spellings {
        let site = Site::case("no-rebuild");
        let set =
            |value| site.write("terraform.tfvars.json", json!({"metadata": value}).to_string());
        set(first);
        site.apply();
        for next in &spellings {
            set(next);
            site.assert_settled();
        }
    }
}

#[test]
fn a_plan_asks_for_a_pools_groups_before_its_cluster_has_answered() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.cloud.inject(json!({"path": "/clusters/apps-europe-west4$", "effect": "hang"}));
    let mut plan = site.moorage("plan").spawn();
    plan.wait_until(|run| run.requests().iter().any(|it| it.path.contains("GroupManagers/gke-")));
    plan.kill();
}

#[test]
fn a_key_that_the_server_adds_later_is_no_difference() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.cloud.drift(POOL, |pool| pool["config"]["metadata"]["serial-port-logging"] = json!("on"));
    site.assert_settled();
    site.run("apply --yes -var metadata={}").succeeds().writes_nothing();
    site.apply().writes_nothing();
}

#[test]
fn a_new_machine_type_updates_the_pool_in_place() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.write("terraform.tfvars", r#"machine_type = "e2-standard-8""#);
    assert_snapshot!(site.run("plan").succeeds());

    let run = site.apply();
    assert_eq!(run.writes(), ["PUT nodePools/default-pool"]);
    assert_eq!(run.sent("PUT nodePools/default-pool")["machineType"], "e2-standard-8");
    site.assert_settled();
}

#[test]
fn a_new_key_replaces_the_pool_alone_behind_a_stand_in_of_its_live_size() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.cloud.autoscale(3);
    let cluster_id = site.cloud.body(CLUSTER)["id"].clone();
    site.write("terraform.tfvars", r#"metadata = { team = "apps" }"#);
    assert_snapshot!(site.run("plan").succeeds().says("main.tf:129"));

    let run = site.apply();
    let stand_in = &run.requests.iter().find(|request| request.mutating).unwrap().body["nodePool"];
    let its_deletion = format!("DELETE nodePools/{}", stand_in["name"].as_str().unwrap());
    assert_eq!(
        run.writes(),
        ["POST nodePools", "DELETE nodePools/default-pool", "POST nodePools", &its_deletion]
    );
    assert_eq!(stand_in["initialNodeCount"], 3);
    assert_eq!(site.cloud.body(CLUSTER)["id"], cluster_id);
    assert_eq!(site.cloud.body(POOL)["config"]["metadata"]["team"], "apps");
    site.assert_settled();
}

#[test]
fn the_old_pool_stays_if_its_stand_in_cannot_be_made() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.cloud.inject(json!({"method": "POST", "path": "/nodePools$", "effect": {"status": 403}}));
    let run = site.run(r#"apply --yes -var metadata={team="apps"}"#).fails();
    assert_eq!(run.writes(), ["POST nodePools"]);

    site.cloud.clear_faults();
    site.apply().writes_nothing();
    site.assert_settled();
}

#[test]
fn drift_in_an_immutable_field_is_a_warning_and_replaces_nothing() {
    let site = Site::case("no-rebuild");
    site.apply();
    site.cloud.drift(POOL, |pool| {
        pool["config"]["metadata"]["disable-legacy-endpoints"] = json!("false");
    });
    assert_snapshot!(site.apply().writes_nothing());
}

#[test]
fn a_first_plan_and_a_plan_to_destroy_read_well() {
    let site = Site::case("no-rebuild");
    assert_snapshot!("first_plan", site.run("plan").succeeds().writes_nothing());
    site.apply();
    assert_snapshot!("plan_to_destroy", site.run("plan --destroy").succeeds().writes_nothing());
}
