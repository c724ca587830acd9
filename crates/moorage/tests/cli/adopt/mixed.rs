//! Folders that also hold what is left to Terraform.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, STATE};
use crate::{
    harness::Site,
    snippets::{self, NETWORK_ID},
};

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

/// A state in which each of these has no attributes, and depends on those blocks.
fn with_dependants(site: &Site, dependants: &[(&str, &[&str])]) {
    let objects: Vec<_> = dependants.iter().map(|(address, _)| (*address, json!({}))).collect();
    let mut state = lab::state(&objects);
    for (at, (_, blocks)) in dependants.iter().enumerate() {
        state["resources"][at]["instances"][0]["dependencies"] = json!(blocks);
    }
    site.write(STATE, state.to_string());
}

#[test]
fn what_terraforms_resources_depend_on_is_neither_deleted_nor_replaced() {
    let site = Site::with("module \"keys\" {\n  source = \"./keys\"\n  count = 1\n}");
    site.write(
        "keys/main.tf",
        r#"
resource "google_kms_key_ring" "main" {
  name     = "main"
  location = "europe-west4"
}
resource "google_kms_crypto_key" "logs" {
  count    = 1
  name     = "logs"
  key_ring = google_kms_key_ring.main.id
}
resource "google_pubsub_topic" "events" { name = "events" }
"#,
    );
    let needed =
        ["module.keys.google_kms_crypto_key.logs", "module.keys.google_pubsub_topic.events"];
    with_dependants(&site, &[("google_storage_bucket.logs", &needed)]);
    site.run("apply --yes --only-supported").succeeds().never_says("needs what goes");

    for line in ["destroy --yes --only-supported", "destroy --yes --only-supported --skip-blocked"]
    {
        site.run(line)
            .refuses()
            .says("google_storage_bucket.logs is left to Terraform, and needs what goes")
            .says("delete module.keys[0].google_kms_crypto_key.logs[0]")
            .says("terraform destroy -target='google_storage_bucket.logs'");
    }
    site.edit_in("keys/main.tf", "name = \"events\"", "name = \"news\"");
    let replaced = "needs what goes: replace module.keys[0].google_pubsub_topic.events";
    site.run("plan --only-supported -out saved").succeeds().says(replaced);
    site.run("apply saved --yes").refuses().says(replaced);

    with_dependants(&site, &[("data.google_storage_bucket.logs", &needed)]);
    site.run("destroy --yes --only-supported").succeeds().never_says("needs what goes");
}

#[test]
fn what_is_local_or_goes_with_its_cluster_gets_only_a_warning() {
    let others = "resource \"random_pet\" \"name\" {}\n\
                  resource \"google_pubsub_topic\" \"events\" { name = \"events\" }";
    let site = Site::with(&[&snippets::cluster(""), others].concat());
    site.run("apply --yes --cloud-only").succeeds();
    site.run("plan --destroy --only-supported --cloud-only").says("without Terraform's state");
    with_dependants(
        &site,
        &[
            ("helm_release.app", &["google_container_cluster.main", "google_pubsub_topic.events"]),
            ("local_file.config", &["google_container_cluster.main"]),
            ("google_storage_bucket.logs", &["random_pet.name"]),
        ],
    );
    let destroy = "destroy --yes --only-supported --cloud-only";
    site.run(&format!("{destroy} --target google_pubsub_topic.events"))
        .refuses()
        .says("helm_release");
    let run = site.run(destroy).succeeds();
    ["helm_release.app", "local_file.config", "google_storage_bucket.logs"]
        .iter()
        .fold(run, |run, name| run.says(&format!("{name} is left to Terraform, and needs")));
}

#[test]
fn secrets_that_an_older_state_does_not_mark_are_neither_shown_nor_stored() {
    let secrets = [
        ("google_storage_hmac_key.a", "secret", json!({"secret": SECRET})),
        ("google_redis_instance.a", "auth_string", json!({"auth_string": SECRET})),
        ("data.kubernetes_secret.a", "data[\"pin\"]", json!({"data": {"pin": SECRET}})),
        ("data.kubernetes_secret.b", "binary_data.pin", json!({"binary_data": {"pin": SECRET}})),
        ("data.vault_generic_secret.a", "data[\"pin\"]", json!({"data": {"pin": SECRET}})),
        ("data.vault_generic_secret.b", "data_json", json!({"data_json": SECRET})),
    ];
    let mut files = String::new();
    for (at, (address, path, _)) in secrets.iter().enumerate() {
        let (block, rest) =
            address.strip_prefix("data.").map_or(("resource", *address), |r| ("data", r));
        files += &format!(
            "{block} \"{}\" {{}}\nresource \"google_pubsub_topic\" \"t{at}\" {{\n  \
             name = \"topic-{at}\"\n  labels = {{ pin = {address}.{path} }}\n}}\n",
            rest.replace('.', "\" \"")
        );
    }
    let site = Site::with(&files);
    let objects = secrets.map(|(address, _, attributes)| (address, attributes));
    site.write(STATE, lab::state(&objects).to_string());
    site.run("apply --yes --only-supported").succeeds().says("6 created").never_says(SECRET);
    assert_eq!(site.cloud.body("projects/acme/topics/topic-2")["labels"]["pin"], SECRET);
    assert!(!site.read(".moorage/default/state.json").contains(SECRET));
}

#[test]
fn commands_that_would_ignore_a_flag_refuse_it() {
    let site = Site::with("");
    let refuses = |command: &str, flag: &str| {
        let name = flag.split(' ').next().unwrap();
        site.run(&format!("{command} {flag}")).refuses().says(&format!("{name} has no effect"));
    };
    for command in ["audit --project acme", "check plan.json", "version"] {
        refuses(command, "--force-remove cilium");
    }
    let commands =
        ["audit --project acme", "check plan.json", "get clusters", "validate cluster", "version"];
    for command in commands {
        refuses(command, "--only-supported");
        refuses(command, "--terraform-state pulled");
    }
    refuses("sweep --project acme", "--only-supported");
    refuses("graph --only-supported", "--terraform-state pulled");
}

#[test]
fn adoption_takes_what_is_supported_and_leaves_the_rest() {
    let site = lab::made_by_terraform();
    site.edit("\"From the office\"", "google_storage_bucket.logs.note");
    site.write("more.tf", "resource \"google_storage_bucket\" \"logs\" {}");
    let mut state: serde_json::Value = serde_json::from_str(&site.read(STATE)).unwrap();
    let bucket = lab::state(&[("google_storage_bucket.logs", json!({"note": "From the office"}))]);
    state["resources"].as_array_mut().unwrap().push(bucket["resources"][0].clone());
    site.write(STATE, state.to_string());

    site.run("adopt --yes").refuses().says("--only-supported leaves it to Terraform");
    let run = site.run("adopt --yes --only-supported --json").succeeds();
    assert_eq!((lab::standing(&run, "adopt").len(), run.writes().len()), (9, 3), "{run}");
    assert_eq!(site.read(STATE), state.to_string());
    site.run("state list").succeeds().never_says("google_storage_bucket");
    site.run("apply --yes --only-supported").succeeds().writes_nothing().says("No changes");
}
