//! Finding Terraform's state.

use reqwest::Method;
use serde_json::json;

use super::lab;
use crate::harness::Site;

const FILES: &str = r#"
resource "random_uuid" "id" {}
output "id" { value = random_uuid.id.result }
"#;

fn state(value: &str) -> serde_json::Value {
    lab::state(&[("random_uuid.id", json!({"id": value, "result": value}))])
}

#[test]
fn each_workspace_has_its_own_and_a_selected_one_is_not_taken_for_another() {
    let site = Site::with(FILES);
    site.run("adopt").refuses().says("there is no Terraform state at [SITE]/terraform.tfstate");
    site.write("terraform.tfstate", state("of-default").to_string());
    site.write("terraform.tfstate.d/prod/terraform.tfstate", state("of-prod").to_string());
    site.write(".terraform/environment", "prod");
    site.run("adopt --yes").refuses().says("set TF_WORKSPACE");

    site.moorage("adopt --yes").env("TF_WORKSPACE", "prod").run().succeeds();
    site.moorage("output id").env("TF_WORKSPACE", "prod").run().says("of-prod");
}

#[test]
fn a_gcs_backend_is_read_and_never_written() {
    let backend =
        "terraform {\n  backend \"gcs\" {\n    bucket = \"acme\"\n    prefix = \"prod\"\n  }\n}";
    let site = Site::with(&[backend, FILES].concat());
    site.cloud.call(Method::PUT, "storage/xml/acme/prod/default.tfstate", Some(state("in-gcs")));
    let run = site.run("adopt --yes").succeeds();
    let mut writes = run.requests.iter().filter(|request| request.mutating);
    assert!(writes.all(|request| request.path.contains("/prod/moorage/")), "{run}");
    site.run("output id").says("in-gcs");

    site.run("adopt --yes --state other --terraform-state gs://acme/prod/default.tfstate")
        .succeeds();
    site.run("output id --state other").says("in-gcs");
}

#[test]
fn another_backend_needs_the_file_and_the_flag_is_never_ignored() {
    let site = Site::with(&["terraform {\n  backend \"consul\" {}\n}", FILES].concat());
    site.run("adopt --state ours").refuses().says("`consul` backend").says("terraform state pull");
    site.run("adopt --state ours --terraform-state pulled").refuses().says("does not exist");
    site.write("pulled", format!("\u{feff}{:#}", state("pulled")).replace('\n', "\r\n"));
    site.run("adopt --state ours --terraform-state pulled").succeeds().says("1 to adopt");
    site.run("plan --state ours --terraform-state pulled").refuses().says("has no effect");
}
