//! Folders that also hold what is left to Terraform.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, STATE};
use crate::{harness::Site, snippets::NETWORK_ID};

const SECRET: &str = "hunter2-hunter2";

const FILES: &str = r#"
provider "helm" {
  host = google_compute_network.main.no_such_attribute
}

data "terraform_remote_state" "base" {
  backend = "gcs"
}

resource "google_storage_bucket" "logs" {
  name = google_compute_network.main.no_such_attribute
}

resource "google_sql_user" "app" {}

resource "helm_release" "app" {
  count = length(google_compute_network.main.network_id)
}

resource "google_compute_network" "main" {
  name                    = data.terraform_remote_state.base.outputs.network
  auto_create_subnetworks = false
  depends_on              = [google_sql_user.app]
}

resource "google_compute_router" "main" {
  name        = "main"
  network     = google_compute_network.main.id
  description = "Logs to ${google_storage_bucket.logs.url} as ${google_sql_user.app.pin}"
}
"#;

fn with_state(site: &Site, has_bucket: bool) {
    let outputs = json!({"value": {"network": "main"}, "type": ["object", {"network": "string"}]});
    let objects = [
        ("google_sql_user.app", json!({"pin": SECRET})),
        ("data.terraform_remote_state.base", json!({"outputs": outputs})),
        ("google_storage_bucket.logs", json!({"url": "gs://logs"})),
    ];
    let mut state = lab::state(&objects[..if has_bucket { 3 } else { 2 }]);
    state["resources"][0]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "pin"}]]);
    site.write(STATE, state.to_string());
}

#[test]
fn the_rest_is_listed_and_its_values_come_from_terraforms_state() {
    let site = Site::with(FILES);
    site.run("plan").refuses().says("--only-supported leaves it to Terraform");
    site.run("validate --only-supported").succeeds().says("helm_release.app is left to Terraform");
    with_state(&site, false);
    assert_snapshot!(site.run("apply --yes --only-supported").refuses());

    with_state(&site, true);
    site.run("plan --only-supported -out saved").succeeds().never_says(SECRET);
    assert!(!site.read("saved").contains(SECRET));
    // A saved plan has the values that it was made with, and a destroy needs none.
    std::fs::remove_file(site.path(STATE)).unwrap();
    let run = site.run("apply saved --yes").succeeds().never_says(SECRET);
    assert_eq!(run.writes(), ["POST networks", "POST routers"]);
    let description = run.sent("POST routers")["description"].to_string();
    assert!(description.contains(&format!("Logs to gs://logs as {SECRET}")), "{description}");
    assert!(!site.read(".moorage/default/state.json").contains(SECRET));
    assert!(site.cloud.ids().contains(&NETWORK_ID.to_owned()));

    site.run("plan --only-supported").refuses().says("main.tf:20");
    site.run("destroy --yes --only-supported").succeeds();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_value_is_needed_only_where_something_of_ours_refers_to_it() {
    let site = Site::with(
        r#"
resource "google_storage_bucket" "logs" {}
resource "google_kms_crypto_key_iam_binding" "all" {}
data "google_compute_zones" "theirs" { project = google_storage_bucket.logs.project }
resource "random_pet" "name" {}
resource "terraform_data" "after" {
  input      = random_pet.name.id
  depends_on = [google_storage_bucket.logs]
}
output "url" { value = google_storage_bucket.logs.url }
"#,
    );
    site.run("apply --yes --only-supported").succeeds().says("2 created");
    site.write("more.tf", "resource \"null_resource\" \"each\" {\n  count = length(data.google_compute_zones.theirs.names)\n}");
    site.run("plan --only-supported")
        .refuses()
        .says("more.tf:2")
        .says("all, google_storage_bucket.logs; apply that first");
}

#[test]
fn an_unsupported_field_of_a_supported_type_is_still_refused() {
    let site = Site::with(
        "resource \"google_compute_network\" \"main\" {\n  name = \"a\"\n  colour = 1\n}",
    );
    site.run("plan --only-supported").refuses().says("does not support `colour`");
    Site::manifest("gce").run("plan --only-supported").refuses().says("is for Terraform files");
}
