//! Provisioners, external data, and the resources that exist only in the ledger.

use crate::harness::Site;

const LOGGED: &str = r#"
variable "colour" { default = "red" }

resource "google_compute_address" "egress" { name = "egress" }

resource "null_resource" "paint" {
  count    = 1
  triggers = { colour = var.colour }

  provisioner "local-exec" {
    command = "echo paint ${self.triggers.colour} ${google_compute_address.egress.name} >> log"
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "echo strip $COLOUR ${count.index} >> log"
    environment = { COLOUR = self.triggers.colour }
  }
}
"#;

#[test]
fn provisioners_run_once_at_each_end_with_the_values_of_their_own_instance() {
    let site = Site::with(LOGGED);
    site.run("plan").succeeds();
    assert!(!site.path("log").exists());
    site.apply();
    site.apply();
    site.run("apply --yes -var colour=blue").succeeds();
    site.destroy();
    assert_eq!(
        site.read("log"),
        "paint red egress\nstrip red 0\npaint blue egress\nstrip blue 0\n"
    );
}

#[test]
fn a_destroy_provisioner_runs_when_the_count_falls_and_not_when_its_block_is_gone() {
    let site = Site::with(LOGGED);
    site.apply();
    site.edit("count    = 1", "count    = 0");
    site.apply();
    site.edit("count    = 0", "count    = 1");
    site.apply();
    site.write("main.tf", "");
    site.apply();
    assert_eq!(site.read("log"), "paint red egress\nstrip red 0\npaint red egress\n");
}

#[test]
fn a_failed_provisioner_runs_again_and_nothing_is_replaced_for_it() {
    let site = Site::with(
        r#"resource "google_compute_address" "egress" {
             name = "egress"
             provisioner "local-exec" { command = "cat ready && echo ${self.address} > address" }
           }"#,
    );
    site.run("apply --yes").fails().says("main.tf:3");
    site.run("plan --detailed-exitcode").exits(2);
    site.write("ready", "");
    site.apply().writes_nothing();
    let address = site.cloud.body("projects/acme/regions/europe-west4/addresses/egress");
    assert_eq!(site.read("address").trim(), address["address"]);
    site.assert_settled();
}

#[test]
fn on_failure_continue_warns_and_goes_on() {
    let site = Site::with(
        r#"resource "terraform_data" "a" {
             provisioner "local-exec" {
               command    = "exit 3"
               on_failure = continue
             }
           }"#,
    );
    site.apply().says("warning: main.tf:2");
    site.assert_settled();
}

#[test]
fn a_secret_reaches_a_program_and_no_log() {
    let site = Site::with(
        r#"variable "token" { sensitive = true }
           variable "ask" { default = 0 }
           resource "null_resource" "login" {
             triggers = { token = var.token }
             provisioner "local-exec" { command = "echo ${var.token} | tee seen | tr a-z A-Z" }
             provisioner "local-exec" {
               when        = destroy
               command     = "echo $TOKEN >&2; exit 1"
               environment = { TOKEN = self.triggers.token }
             }
           }
           data "external" "who" {
             count   = var.ask
             program = ["sh", "-c", "echo ${var.token} >&2; exit 1"]
           }"#,
    );
    let run = |line: &str| {
        let run = site.moorage(line).env("TF_VAR_token", "hunter2").run();
        run.never_says("hunter2").never_says("HUNTER2")
    };
    run("apply --yes").succeeds();
    assert_eq!(site.read("seen"), "hunter2\n");
    run("plan -var ask=1 --json").fails().says("data.external.who[0]");
    run("destroy --yes").fails().says("null_resource.login");
    assert!(!site.read(".moorage/default/state.json").contains("hunter2"));
}

#[test]
fn external_data_waits_for_what_it_depends_on() {
    let site = Site::with(
        r#"resource "time_sleep" "settle" { create_duration = "10ms" }
           resource "null_resource" "write" {
             provisioner "local-exec" { command = "echo '{\"name\": \"later\"}' > answer" }
             depends_on = [time_sleep.settle]
           }
           data "external" "read" {
             program    = ["cat", "answer"]
             depends_on = [null_resource.write]
           }
           resource "google_compute_address" "a" { name = data.external.read.result.name }"#,
    );
    assert_eq!(site.apply().sent("POST addresses")["name"], "later");
    site.assert_settled();
}

#[test]
fn a_random_value_stays_until_a_keeper_changes_and_a_password_is_never_shown() {
    let site = Site::with(
        r#"resource "random_password" "p" {
             length  = 24
             special = false
             keepers = { a = "1", b = "2" }
           }
           output "password" {
             value     = random_password.p.result
             sensitive = true
           }"#,
    );
    let password = || site.run("output password --json").json().as_str().unwrap().to_owned();
    let run = site.apply();
    let first = password();
    assert_eq!(first.len(), 24);
    run.never_says(&first);
    assert!(!site.read(".moorage/default/state.json").contains(&first));
    site.apply();
    assert_eq!(password(), first);
    site.edit(r#", b = "2""#, "");
    site.apply().never_says(&first);
    assert_ne!(password(), first);
    site.assert_settled();
}

#[test]
fn terraform_data_passes_a_new_input_on_in_the_same_apply() {
    let site = Site::with(
        r#"resource "terraform_data" "d" { input = { mtu = 1400 } }
           resource "google_compute_network" "main" {
             name                    = "main"
             auto_create_subnetworks = false
             mtu                     = terraform_data.d.output.mtu
           }"#,
    );
    site.apply();
    site.edit("1400", "1500");
    site.apply();
    assert_eq!(site.cloud.body(crate::snippets::NETWORK_ID)["mtu"], 1500);
    site.assert_settled();
}

#[test]
fn a_name_that_may_change_and_does_not_replaces_nothing() {
    let site = Site::with(
        r#"resource "random_integer" "only" {
             min     = 5
             max     = 5
             keepers = { round = "1" }
           }
           resource "google_compute_address" "a" { name = "a${random_integer.only.result}" }
           resource "google_project_iam_member" "m" {
             project = "acme"
             role    = "roles/viewer"
             member  = "user:u${random_integer.only.result}@example.com"
           }"#,
    );
    site.apply();
    site.edit(r#""1""#, r#""2""#);
    site.apply().says("may change name").writes_nothing();
    site.assert_settled();
}

#[test]
fn a_secret_that_lost_its_mark_is_masked_by_its_text() {
    let site = Site::with(
        r#"variable "s" { sensitive = true }
           data "google_client_config" "me" {}
           data "external" "echo" {
             program = ["cat"]
             query   = { p = var.s }
           }
           resource "terraform_data" "d" {
             input = { p = var.s }
             provisioner "local-exec" { command = "echo ${self.output.p} ${data.external.echo.result.p}" }
             provisioner "local-exec" { command = "echo var $TF_VAR_s" }
             provisioner "local-exec" {
               command = "echo token ${nonsensitive(data.google_client_config.me.access_token)}"
             }
             provisioner "local-exec" {
               when    = destroy
               command = "echo ${self.output.p}"
             }
           }"#,
    );
    let run = |line: &str| {
        site.moorage(line).env("TF_VAR_s", "hunter2").run().succeeds().never_says("hunter2")
    };
    run("apply --yes").says("var (sensitive)").says("token (sensitive)");
    run("destroy --yes");
}
