//! What scripts rely on: flags, exit codes, streams and JSON.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    harness::Site,
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID, SUBNETWORK_ID},
};

fn with_a_variable_for_a_name() -> Site {
    let site = Site::with(NETWORK);
    site.edit(r#"= "main""#, "= var.name");
    site.write("variables.tf", r#"variable "name" {}"#);
    site
}

#[test]
fn plan_and_apply_print_the_same_changes_as_json() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    site.edit("access = false", "access = true");
    let planned = site.run("plan --json").succeeds();
    assert_snapshot!(planned);
    assert_eq!(
        site.run("apply --yes --json").succeeds().json()["changes"],
        planned.json()["changes"]
    );
    assert_eq!(
        site.run("destroy --yes --json").succeeds().changes(),
        ["delete google_compute_network.main", "delete google_compute_subnetwork.nodes"]
    );
}

#[test]
fn an_apply_that_fails_half_way_lists_only_what_it_did() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.cloud
        .inject(json!({"method": "POST", "path": "/subnetworks$", "effect": {"status": 403}}));
    let run = site.run("apply --yes --json").fails();
    assert_eq!(run.changes(), ["create google_compute_network.main"]);
    assert_eq!(run.json()["errors"].as_array().unwrap().len(), 1);
}

#[test]
fn an_error_is_one_json_document_too() {
    assert_snapshot!(Site::with("locals { a = b.c }").run("plan --json").refuses());
}

#[test]
fn results_go_to_stdout_and_plain_lines_of_progress_to_stderr() {
    let run = Site::with(NETWORK_AND_SUBNETWORK).apply();
    assert_snapshot!(run);
}

#[test]
fn the_exit_code_is_2_only_for_changes_under_detailed_exitcode() {
    let site = Site::with(NETWORK);
    site.run("plan").exits(0);
    site.run("plan --detailed-exitcode").exits(2);
    site.run("plan -detailed-exitcode -destroy").exits(0);
    site.apply();
    site.run("plan -detailed-exitcode").exits(0);
    site.run("plan -detailed-exitcode -destroy").exits(2);
    site.run("plan -detailed-exitcode no-such-folder").exits(1);
}

#[test]
fn a_mistake_of_usage_exits_1_and_help_exits_0() {
    let site = Site::with(NETWORK);
    for line in ["", "aply", "apply --yes --no-such-flag", "apply --yes -var", "state"] {
        assert_eq!(site.run(line).refuses().stdout, "");
    }
    site.run("--help").succeeds().says("apply");
    site.run("--version").succeeds().says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn without_yes_and_a_terminal_nothing_changes() {
    let site = Site::with(NETWORK);
    assert_snapshot!(site.run("apply").refuses());
    assert_eq!(site.run("apply --json").refuses().changes(), [""; 0]);
    site.apply();
    site.run("destroy").refuses();
    site.run("apply").succeeds().writes_nothing();
}

#[test]
fn terraforms_spellings_work() {
    let site = with_a_variable_for_a_name();
    site.write("sub/keep", "");
    site.run("-chdir=sub init ..").succeeds();
    site.write("prod.tfvars", r#"name = "main""#);
    site.run("plan -input=false -no-color -var-file=prod.tfvars -out=saved").succeeds();
    site.run("apply -auto-approve saved").succeeds();
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
    site.run("destroy -auto-approve -var name=main").succeeds();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn variables_rank_as_in_terraform() {
    let site = with_a_variable_for_a_name();
    let name = |flags: &str| {
        let run = site.moorage(&format!("plan --json {flags}")).env("TF_VAR_name", "env").run();
        let id = run.succeeds().json()["changes"][0]["id"].take();
        id.as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    assert_eq!(name(""), "env");
    site.write("terraform.tfvars", r#"name = "tfvars""#);
    assert_eq!(name(""), "tfvars");
    site.write("a.auto.tfvars", r#"name = "auto""#);
    assert_eq!(name(""), "auto");
    site.write("given.tfvars", r#"name = "file""#);
    assert_eq!(name("-var name=flag -var-file given.tfvars"), "file");
    assert_eq!(name("-var-file given.tfvars -var name=flag"), "flag");
}

#[test]
fn a_target_brings_what_it_needs_and_its_destroy_takes_what_needs_it() {
    let spare = r#"resource "google_compute_address" "spare" { name = "spare" }"#;
    let site = Site::with(&format!("{NETWORK_AND_SUBNETWORK}{spare}"));
    site.run("apply --yes -target=google_compute_subnetwork.nodes").succeeds();
    assert_eq!(site.cloud.ids(), [NETWORK_ID, SUBNETWORK_ID]);
    site.apply();
    let run = site.run("destroy --yes -target google_compute_network.main").succeeds();
    assert_eq!(run.writes(), ["DELETE subnetworks/nodes", "DELETE networks/main"]);
}

#[test]
fn replace_replaces_that_resource_alone() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    let run = site.run("apply --yes -replace=google_compute_subnetwork.nodes").succeeds();
    assert_eq!(run.writes(), ["DELETE subnetworks/nodes", "POST subnetworks"]);
    site.assert_settled();
}

#[test]
fn an_address_that_names_nothing_is_an_error() {
    let site = Site::with(NETWORK);
    for flag in ["-target", "-replace"] {
        let line = format!("apply --yes {flag} google_compute_network.mian");
        site.run(&line).refuses().says("google_compute_network.mian");
    }
}

#[test]
fn a_sandbox_is_named_by_the_flag_or_the_environment() {
    let site = Site::with(NETWORK);
    let line = format!("apply --yes --sandbox={}", site.cloud.url());
    site.moorage(&line).env("MOORAGE_SANDBOX", "").run().succeeds();
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
    site.run("plan --sandbox=nonsense").refuses().says("sandbox serve");
}

#[test]
fn a_usage_error_is_one_json_document_too() {
    let run = Site::empty().run("plan --json --bogus").fails();
    assert!(run.json()["errors"][0]["message"].as_str().unwrap().contains("--bogus"));
}
