//! Each mistake gives a clear error that points into the source, exit 1, and no write.

use insta::assert_snapshot;

use crate::{
    harness::{Run, Site},
    snippets::{NETWORK, cluster},
};

/// Beside the mistake is a sound resource, which must not be created.
#[track_caller]
fn refused(main: &str) -> Run {
    let site = Site::with(main);
    site.write("sound.tf", r#"resource "google_compute_address" "sound" { name = "sound" }"#);
    let run = site.run("apply --yes").refuses().says("main.tf");
    assert!(!site.path(".moorage/default/state.json").exists());
    run
}

#[test]
fn a_syntax_error() {
    assert_snapshot!(refused(&NETWORK.replace("= false", "= = false")));
}

#[test]
fn a_syntax_error_in_a_file_saved_on_windows_points_at_the_same_place() {
    let clean = NETWORK.trim_start().replace("= false", "= = false");
    let on_windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(refused(&on_windows).stderr, refused(&clean).stderr);
}

#[test]
fn a_wrong_type() {
    assert_snapshot!(refused(&cluster(r#"node_locations = "europe-west4-b""#)));
}

#[test]
fn a_variable_of_the_wrong_type() {
    let site = Site::with("variable \"size\" {\n  type = number\n}");
    assert_snapshot!(site.run("apply --yes -var size=big").refuses());
}

#[test]
fn a_variable_that_fails_its_validation() {
    let run = Site::example("gke").run("apply --yes -var name=far-too-long-a-name-for-a-cluster");
    assert_snapshot!(run.refuses());
}

#[test]
fn a_cycle() {
    assert_snapshot!(refused(
        r#"
resource "google_compute_network" "a" {
  name = local.name
}

locals {
  name = google_compute_network.a.id
}"#
    ));
}

#[test]
fn a_variable_with_no_value() {
    assert_snapshot!(refused(r#"variable "region" {}"#));
}

#[test]
fn a_variable_that_is_not_declared() {
    assert_snapshot!(refused("variable \"region\" { default = 1 }\nlocals { a = var.regoin }"));
}

#[test]
fn a_misspelt_field() {
    assert_snapshot!(
        refused(&cluster("enable_sheilded_nodes = true")).says("enable_shielded_nodes")
    );
}

#[test]
fn every_unknown_type_and_field_at_once() {
    let others = r#"
resource "google_sql_database_instance" "db" {}

data "google_storage_bucket" "logs" {}

resource "google_compute_network" "main" {
  name = "main"
  mut  = 1460
}"#;
    let names = ["release_chanel", "google_sql_database_instance", "google_storage_bucket", "mut"];
    let main = cluster("release_chanel {}") + others;
    assert_snapshot!(names.into_iter().fold(refused(&main), Run::says));

    let provisioned = main.replace("mut  = 1460", "mut  = 1460\n  provisioner \"remote-exec\" {}");
    names.into_iter().fold(refused(&provisioned).says("provisioner"), Run::says);
}

#[test]
fn a_required_field_that_is_missing() {
    assert_snapshot!(refused(r#"resource "google_compute_subnetwork" "nodes" { name = "nodes" }"#));
}

#[test]
fn two_blocks_for_one_resource() {
    let twice = NETWORK.to_owned() + &NETWORK.replace(r#""main" {"#, r#""again" {"#);
    assert_snapshot!(refused(&twice));
}

#[test]
fn missing_credentials() {
    let run = Site::with(NETWORK).moorage("apply --yes").taken_for_real().run().fails();
    assert!(run.requests.is_empty());
    assert_snapshot!(run);
}

#[test]
fn a_key_file_that_is_not_there() {
    let site = Site::with(NETWORK);
    let apply = site.moorage("apply --yes").taken_for_real();
    assert_snapshot!(apply.env("GOOGLE_APPLICATION_CREDENTIALS", "key.json").run().refuses());
}

#[test]
fn a_file_that_is_not_text() {
    let site = Site::with("");
    site.write("main.tf", b"locals {\n  a = \"\xff\"\n}");
    assert_snapshot!(site.run("apply --yes").refuses());
}

#[test]
fn input_past_a_limit_is_refused_briefly() {
    let too_much = [
        format!("# {}", "x".repeat(5 << 20)),
        format!("locals {{ a = {}{} }}", "[".repeat(50_000), "]".repeat(50_000)),
        NETWORK.replace("= false", "= false\n  count = 1000000000"),
        "locals { a = range(1000000000) }".to_owned(),
        r#"module "itself" { source = "./" }"#.to_owned(),
    ];
    let errors = too_much.map(|main| refused(&main).stderr);
    assert!(errors.iter().all(|error| error.len() < 1000));
    assert_snapshot!(errors.concat());
}

/// Else a leading comment swallows the file, and the plan deletes all that it declared.
#[test]
fn lone_carriage_returns_do_not_make_a_file_read_as_empty() {
    let site = Site::with(&format!("# The network.{NETWORK}"));
    site.apply();
    site.edit("\n", "\r");
    let run = site.run("apply --yes").writes_nothing();
    assert!(run.code == Some(0) || run.stderr.contains("main.tf:1"), "{run}");
}
