//! Modules from outside the folder, in the manner of the public GKE module.

use crate::harness::Site;

const CALL: &str = r#"
module "gke" {
  source  = "acme/gke/google//modules/cluster"
  version = "~> 1.0"
  name    = "shop"
  pools   = [{ name = "web", machine_type = "e2-standard-4" }, { name = "jobs", spot = true }]
}

output "zone" { value = module.gke.zone }
"#;

const CLUSTER: &str = r#"
variable "name" { type = string }
variable "pools" { type = list(map(any)) }

locals {
  pools = zipmap([for pool in var.pools : pool.name], var.pools)
}

module "account" {
  source = "../account"
  name   = var.name
}

data "google_compute_zones" "here" {}

resource "random_shuffle" "zones" {
  input        = data.google_compute_zones.here.names
  result_count = 1
}

resource "google_container_cluster" "this" {
  provider                 = google-beta
  project                  = module.account.project
  name                     = var.name
  location                 = "europe-west4"
  node_locations           = random_shuffle.zones.result
  description              = templatefile("${path.module}/about.tftpl", { in = terraform.workspace })
  deletion_protection      = false
  remove_default_node_pool = true

  node_pool {
    name               = "default-pool"
    initial_node_count = 0
  }

  lifecycle { ignore_changes = [node_pool] }
}

resource "random_id" "generation" {
  for_each    = local.pools
  byte_length = 2
  keepers     = { spot = lookup(each.value, "spot", false) }
}

resource "google_container_node_pool" "this" {
  for_each   = local.pools
  name       = "${each.key}-${random_id.generation[each.key].hex}"
  cluster    = google_container_cluster.this.id
  node_count = 1

  node_config {
    machine_type    = lookup(each.value, "machine_type", "e2-medium")
    spot            = lookup(each.value, "spot", false)
    service_account = module.account.email
  }

  lifecycle { create_before_destroy = true }
}

output "zone" { value = one(google_container_cluster.this.node_locations) }
"#;

const ACCOUNT: &str = r#"
variable "name" {}

resource "random_string" "suffix" {
  length  = 4
  upper   = false
  special = false
}

resource "google_service_account" "this" { account_id = "${var.name}-${random_string.suffix.result}" }

output "email" { value = google_service_account.this.email }
output "project" { value = google_service_account.this.project }
"#;

const FROM_FOLDER: &str = "--module-dir acme/gke/google=vendor";

fn site() -> Site {
    let site = Site::with(CALL);
    site.write("vendor/modules/cluster/main.tf", CLUSTER);
    site.write("vendor/modules/cluster/about.tftpl", "Made in ${in}");
    site.write("vendor/modules/account/main.tf", ACCOUNT);
    site
}

#[test]
fn a_module_from_a_folder_applies_changes_and_destroys() {
    let site = site();
    let run = |line: &str| site.run(&format!("{line} {FROM_FOLDER}")).succeeds();
    assert_eq!(
        run("apply --yes").sent("POST clusters")["cluster"]["description"],
        "Made in default"
    );
    run("plan --detailed-exitcode");

    site.edit("spot = true", "spot = false");
    let writes = run("apply --yes").writes();
    let is_new_first = matches!(writes.as_slice(), [new, old] if new == "POST nodePools" && old.starts_with("DELETE nodePools/jobs-"));
    assert!(is_new_first, "{writes:?}");
    run("plan --detailed-exitcode");
    run("destroy --yes");
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn outputs_and_state_are_read_without_the_modules() {
    let site = site();
    site.run(&format!("apply --yes {FROM_FOLDER}")).succeeds();
    site.run("output zone").succeeds().says("europe-west4-");
    site.run("state list").succeeds().says("module.gke.module.account.random_string.suffix");
}

#[test]
fn a_saved_plan_carries_its_modules() {
    let site = site();
    site.run(&format!("plan -out saved {FROM_FOLDER}")).succeeds();
    std::fs::remove_dir_all(site.path("vendor")).unwrap();
    site.run("apply saved --yes").succeeds().sent("POST clusters");
}

#[test]
fn a_sandbox_run_fetches_nothing_from_afar_and_says_what_to_do() {
    site().run("plan").refuses().says("--module-dir acme/gke/google=DIR").says("main.tf:2");
}

#[test]
fn an_error_in_a_module_points_into_it() {
    let site = site();
    site.write("vendor/modules/account/main.tf", ACCOUNT.replace("length", "lenght"));
    site.run(&format!("plan {FROM_FOLDER}"))
        .refuses()
        .says("acme/gke/google/modules/account/main.tf:5");
}

#[test]
fn a_modules_secret_that_the_root_passes_on_unmarked_stays_hidden() {
    let site =
        Site::with("module \"m\" { source = \"./m\" }\noutput \"key\" { value = module.m.key }");
    site.write("m/main.tf", "output \"key\" {\n  value = \"hunter2\"\n  sensitive = true\n}");
    site.apply().says("add `sensitive = true`").says("key = (sensitive)").never_says("hunter2");
    assert!(!site.read(".moorage/default/state.json").contains("hunter2"));
}
