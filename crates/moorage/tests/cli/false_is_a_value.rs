//! `"FALSE"`, `"TRUE"` and null are three different requests.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::harness::{Run, Site};

const CLUSTER: &str = "projects/acme-prod/locations/europe-west4-a/clusters/payments";
const FIELD: &str = "insecure_kubelet_readonly_port_enabled";

fn with_port(value: &str) -> Site {
    let site = Site::case("false-is-a-value");
    set_port(&site, value);
    site
}

/// The files say false, to a cluster older than the field.
fn with_no_live_value() -> Site {
    let site = with_port("null");
    site.apply();
    site.cloud.drift(CLUSTER, |cluster| {
        let defaults = &mut cluster["nodePoolDefaults"]["nodeConfigDefaults"];
        defaults.as_object_mut().unwrap().remove("nodeKubeletConfig");
    });
    set_port(&site, r#""FALSE""#);
    site
}

fn set_port(site: &Site, value: &str) {
    site.write("terraform.tfvars", format!("read_only_port = {value}"));
}

fn defaults_sent(run: &Run) -> &Value {
    &run.sent("POST clusters")["cluster"]["nodePoolDefaults"]["nodeConfigDefaults"]
}

fn port(enabled: bool) -> Value {
    json!({"insecureKubeletReadonlyPortEnabled": enabled})
}

#[test]
fn a_create_carries_false() {
    let site = with_port(r#""FALSE""#);
    assert_eq!(defaults_sent(&site.apply())["nodeKubeletConfig"], port(false));
    site.assert_settled();
}

#[test]
fn a_create_leaves_null_out() {
    let site = with_port("null");
    assert_eq!(*defaults_sent(&site.apply()), json!({"gcfsConfig": {"enabled": true}}));
    site.assert_settled();
}

#[test]
fn false_over_an_absent_value_is_one_update_and_names_the_pools_that_keep_theirs() {
    let site = with_no_live_value();
    assert_snapshot!(site.run("plan").succeeds());

    let run = site.run("apply --yes --json").succeeds();
    assert_eq!(run.writes(), ["PUT clusters/payments"]);
    let update = json!({"update": {"desiredNodeKubeletConfig": port(false)}});
    assert_eq!(*run.sent("PUT clusters/payments"), update);
    assert!(run.json()["warnings"].to_string().contains("default-pool"), "{run}");
    site.assert_settled();
}

#[test]
fn true_over_false_is_one_update() {
    let site = with_port(r#""FALSE""#);
    site.apply();
    set_port(&site, r#""TRUE""#);
    let run = site.apply();
    assert_eq!(run.writes(), ["PUT clusters/payments"]);
    assert_eq!(run.sent("PUT clusters/payments")["update"]["desiredNodeKubeletConfig"], port(true));
    site.assert_settled();
}

#[test]
fn a_false_that_the_server_drops_fails_the_apply_and_names_the_field() {
    let site = with_no_live_value();
    site.cloud.inject(json!({"method": "PUT", "effect": "ignore"}));
    assert_snapshot!(site.run("apply --yes").fails().says(FIELD));
    site.run("plan --detailed-exitcode").exits(2);
}

/// GKE fills in false for a new cluster, so only a dropped true shows.
#[test]
fn a_value_that_a_create_loses_fails_the_apply_and_is_sent_again_by_the_next() {
    let site = with_port(r#""TRUE""#);
    let dropped = "cluster.nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig";
    site.cloud.inject(json!({"method": "POST", "effect": {"drop-field": dropped}}));
    site.cloud.inject(json!({"method": "PUT", "effect": "ignore"}));
    site.run("apply --yes").fails().says("main.tf:19").says(FIELD);

    site.cloud.clear_faults();
    assert_eq!(site.apply().writes(), ["PUT clusters/payments"]);
    site.assert_settled();
}
