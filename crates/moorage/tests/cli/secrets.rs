//! Sensitive values reach the cloud, and nothing that is printed or shared.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;

use crate::{
    harness::{Run, Site},
    snippets::NETWORK,
};

const SECRET: &str = "hunter2";

const FILES: &str = r#"
variable "secret" {
  type      = string
  sensitive = true
}

resource "google_service_account" "robot" {
  account_id   = "the-robot"
  display_name = "knows ${var.secret}"
}

output "password" {
  value     = var.secret
  sensitive = true
}
"#;

#[track_caller]
fn discreetly(site: &Site, line: &str) -> Run {
    site.moorage(line).env("TF_VAR_secret", SECRET).run().never_says(SECRET)
}

/// Anything in `secrets/` is for its owner alone, and nothing else holds the secret.
fn assert_kept_apart(path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| assert_kept_apart(&entry.unwrap().path()));
    } else if path.parent().unwrap().ends_with("secrets") {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    } else {
        let text = fs::read_to_string(path).unwrap();
        assert!(!text.contains(SECRET), "{} holds the secret:\n{text}", path.display());
    }
}

#[test]
fn no_command_prints_or_stores_one_in_the_open() {
    for format in ["", "--json"] {
        let site = Site::with(FILES);
        let run = |line: &str| discreetly(&site, &format!("{line} {format}")).succeeds();
        run("plan -out saved");
        let applied = run("apply saved --yes");
        assert_eq!(
            applied.sent("POST serviceAccounts")["serviceAccount"]["displayName"],
            "knows hunter2"
        );
        run("plan --detailed-exitcode");
        run("output");
        run("state show google_service_account.robot");

        site.edit("knows", "still knows");
        run("plan -out saved");
        run("apply --yes");
        assert_kept_apart(&site.path(""));
        run("destroy --yes");
    }
}

#[test]
fn one_that_a_field_held_before_is_not_shown_as_its_old_value() {
    let site = Site::with(FILES);
    discreetly(&site, "apply --yes").succeeds();
    site.edit("knows ${var.secret}", "knows nothing");
    for line in ["plan", "plan --json -out saved", "apply --yes"] {
        discreetly(&site, line).succeeds();
    }
    assert_kept_apart(&site.path(""));
}

#[test]
fn a_sensitive_output_is_given_when_asked_for_by_name() {
    let site = Site::with(FILES);
    discreetly(&site, "apply --yes").succeeds().says("password = (sensitive)");
    assert_eq!(site.run("output -raw password").succeeds().stdout, SECRET);
}

#[test]
fn an_output_that_would_show_one_is_refused() {
    let site = Site::with(FILES);
    site.edit("var.secret\n  sensitive = true", "google_service_account.robot.display_name");
    discreetly(&site, "apply --yes").refuses().says("sensitive");
}

#[test]
fn errors_do_not_quote_one() {
    let mistakes = [
        r#"output "o" { value = nonsensitive(tonumber(var.secret)) }"#,
        r#"locals { l = { a = 1 }[var.secret] }"#,
        r#"locals { l = file(var.secret) }"#,
        r#"resource "google_compute_network" "n" {
             name         = "n"
             routing_mode = var.secret
           }"#,
        r#"resource "google_compute_network" "n" {
             name = "n"
             mtu  = var.secret
           }"#,
        r#"resource "google_compute_network" "n" { name = "Not ${var.secret}" }"#,
        r#"resource "google_compute_network" "n" {
             for_each = toset([var.secret])
             name     = "n"
           }"#,
    ];
    let site = Site::with(FILES);
    for mistake in mistakes {
        site.write("mistake.tf", mistake);
        discreetly(&site, "apply --yes --json").refuses().says("mistake.tf");
    }
}

#[test]
fn a_value_that_did_not_take_is_not_quoted() {
    let site = Site::with(FILES);
    discreetly(&site, "apply --yes").succeeds();
    site.edit("knows", "still knows");
    site.cloud.inject(json!({"mutating": true, "effect": "ignore"}));
    discreetly(&site, "apply --yes --json").fails().says("display_name");
}

#[test]
fn a_refusal_by_the_cloud_that_repeats_one_is_not_quoted() {
    let site = Site::with(FILES);
    site.write(
        "subnetwork.tf",
        r#"resource "google_compute_subnetwork" "nodes" {
             name          = "nodes"
             network       = var.secret
             ip_cidr_range = "10.0.0.0/20"
           }"#,
    );
    discreetly(&site, "apply --yes --json").fails();
}

#[test]
fn a_mistake_in_a_tfvars_file_does_not_quote_its_line() {
    let site = Site::with(FILES);
    site.write("terraform.tfvars", format!("secret = [\"{SECRET}\"]"));
    site.run("plan").refuses().says("terraform.tfvars:1").never_says(SECRET);
}

#[test]
fn a_providers_token_is_neither_printed_nor_stored() {
    let site = Site::with(NETWORK);
    site.write(
        "provider.tf",
        r#"variable "secret" {}
           provider "google" {
             project      = "acme"
             access_token = var.secret
           }"#,
    );
    for line in ["plan --json -out saved", "apply --yes --json"] {
        let run = site.moorage(line).taken_for_real().env("TF_VAR_secret", SECRET).run();
        run.succeeds().never_says(SECRET);
    }
    assert_kept_apart(&site.path(""));
}

#[test]
fn a_sensitive_label_stays_sensitive_among_the_effective_ones() {
    let site = Site::with(
        r#"variable "s" { sensitive = true }
           resource "google_compute_address" "a" {
             name   = "a"
             labels = { k = var.s }
           }
           output "o" { value = google_compute_address.a.effective_labels }"#,
    );
    site.run("apply --yes -var s=hunter2").fails().says("sensitive = true").never_says("\"hunter2");
}
