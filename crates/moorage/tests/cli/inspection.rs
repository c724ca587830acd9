//! `output`, `validate`, `graph` and `init`. None of them calls the cloud.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    harness::{Run, Site},
    snippets::{NETWORK, NETWORK_ID},
};

#[track_caller]
fn offline(site: &Site, line: &str) -> Run {
    let run = site.moorage(line).taken_for_real().run();
    assert!(run.requests.is_empty(), "{run}");
    run
}

#[test]
fn output_prints_what_the_last_apply_recorded() {
    let site = Site::with(NETWORK);
    site.write(
        "outputs.tf",
        r#"output "network" { value = google_compute_network.main.id }
           output "ports" { value = { web = [80, 443] } }"#,
    );
    site.apply();
    assert_snapshot!(offline(&site, "output").succeeds());
    assert_eq!(offline(&site, "output -raw network").stdout, NETWORK_ID);
    assert_eq!(offline(&site, "output -json ports").json(), json!({"web": [80, 443]}));
    assert_eq!(offline(&site, "output -json").json()["network"]["value"], NETWORK_ID);
    offline(&site, "output netwrok").fails().says("did you mean `network`?");
    offline(&site, "output -raw ports").fails();

    site.write("outputs.tf", r#"output "only" { value = 1 }"#);
    site.apply().writes_nothing();
    assert_eq!(offline(&site, "output").stdout, "only = 1\n");
    site.destroy();
    assert_eq!(offline(&site, "output -json").json(), json!({}));
}

#[test]
fn validate_needs_no_credentials_state_or_variables() {
    for site in ["leftovers", "false-is-a-value", "no-rebuild"].map(Site::case) {
        site.write("more.tf", r#"variable "required" {}"#);
        assert_eq!(offline(&site, "validate --json").succeeds().json()["valid"], true);
        assert!(!site.path(".moorage").exists());
    }
}

#[test]
fn validate_finds_a_mistake_in_a_block_with_no_instances() {
    let site = Site::with(NETWORK);
    site.edit("auto_create_subnetworks", "count = 0\n  auto_create_subnets");
    let report = offline(&site, "validate --json").fails().json();
    assert_eq!(report["valid"], false);
    assert_eq!(
        (&report["errors"][0]["file"], &report["errors"][0]["line"]),
        (&json!("main.tf"), &json!(4))
    );
}

#[test]
fn graph_draws_dot_and_mermaid() {
    let site = Site::case("no-rebuild");
    assert_snapshot!("dot", offline(&site, "graph").succeeds());
    assert_snapshot!("mermaid", offline(&site, "graph --format mermaid").succeeds());
}

#[test]
fn init_is_accepted_and_creates_nothing() {
    let site = Site::example("gke");
    assert_snapshot!(offline(&site, "init").succeeds());
    offline(&site, "init -upgrade -input=false -backend=false").succeeds();
    assert!(!site.path(".moorage").exists() && !site.path(".terraform").exists());
}
