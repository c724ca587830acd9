//! Terraform's language, where it decides what is sent.

use insta::assert_snapshot;

use crate::{
    harness::Site,
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, cluster_and_pool},
};

const ADDRESS_AND_FIREWALL: &str = r#"
resource "google_compute_address" "egress" {
  name = "egress"
}

resource "google_compute_firewall" "from_egress" {
  name          = "from-egress"
  network       = "default"
  source_ranges = ["${google_compute_address.egress.address}/32"]

  allow {
    protocol = "tcp"
  }
}
"#;

#[test]
fn a_renamed_block_replaces_nothing() {
    let site = Site::with(&cluster_and_pool(""));
    site.apply();
    site.edit(r#""main" {"#, r#""primary" {"#);
    site.edit("cluster.main", "cluster.primary");
    site.apply().writes_nothing();
    site.run("state list").says("google_container_cluster.primary").never_says("cluster.main");
    site.assert_settled();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn moving_a_block_into_a_module_replaces_nothing() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    site.write("network/main.tf", NETWORK_AND_SUBNETWORK);
    site.write("main.tf", r#"module "network" { source = "./network" }"#);
    site.apply().writes_nothing();
    site.run("state list").says("module.network.google_compute_subnetwork.nodes");
}

#[test]
fn a_reordered_or_shortened_count_touches_only_what_left() {
    let site = Site::with(
        r#"locals { names = ["a", "b", "c"] }
           resource "google_compute_address" "this" {
             count = length(local.names)
             name  = local.names[count.index]
           }"#,
    );
    site.apply();
    site.edit(r#""a", "b", "c""#, r#""c", "a", "b""#);
    site.apply().writes_nothing();
    site.edit(r#""c", "#, "");
    assert_eq!(site.apply().writes(), ["DELETE addresses/c"]);
    site.assert_settled();
}

#[test]
fn a_value_unknown_until_apply_is_sent_once_it_is_known() {
    let site = Site::with(ADDRESS_AND_FIREWALL);
    assert_snapshot!(site.run("plan").succeeds());
    let assert_is_sent = |ranges: &serde_json::Value| {
        let address = site.cloud.body("projects/acme/regions/europe-west4/addresses/egress");
        assert_eq!(ranges[0], format!("{}/32", address["address"].as_str().unwrap()));
    };
    assert_is_sent(&site.apply().sent("POST firewalls")["sourceRanges"]);

    let run = site.run("apply --yes -replace google_compute_address.egress").succeeds();
    assert!(!run.writes().contains(&"DELETE firewalls/from-egress".to_owned()), "{run}");
    assert_is_sent(&site.cloud.body("projects/acme/global/firewalls/from-egress")["sourceRanges"]);
    site.assert_settled();
}

#[test]
fn a_name_unknown_until_apply_is_created_and_destroyed() {
    let site = Site::with(ADDRESS_AND_FIREWALL);
    site.edit(
        r#""from-egress""#,
        r#""from-${replace(google_compute_address.egress.address, ".", "-")}""#,
    );
    site.apply();
    site.assert_settled();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_count_unknown_until_apply_is_refused_with_a_way_out() {
    let site = Site::with(ADDRESS_AND_FIREWALL);
    site.edit(
        "  network ",
        "  count = length(google_compute_address.egress.address) > 0 ? 1 : 0\n  network ",
    );
    assert_snapshot!(site.run("apply --yes").refuses());
    site.run("apply --yes -target google_compute_address.egress").succeeds();
    assert_eq!(site.apply().writes(), ["POST firewalls"]);
}

#[test]
fn a_data_source_waits_for_what_it_depends_on() {
    let site = Site::with(NETWORK);
    site.write(
        "lookup.tf",
        r#"data "google_compute_network" "found" { name = google_compute_network.main.name }
           output "link" { value = data.google_compute_network.found.self_link }"#,
    );
    site.apply().says("/projects/acme/global/networks/main");
    site.assert_settled();
}

#[test]
fn an_alias_sends_its_resources_to_its_own_project() {
    let site = Site::with(
        r#"provider "google" {
             alias   = "host"
             project = "acme-host"
           }
           resource "google_compute_network" "direct" {
             provider                = google.host
             name                    = "direct"
             auto_create_subnetworks = false
           }
           module "passed" {
             source    = "./network"
             providers = { google = google.host }
           }
           module "inherited" { source = "./network" }"#,
    );
    site.write("network/main.tf", NETWORK);
    site.apply();
    let mut ids = site.cloud.ids();
    ids.sort();
    assert_eq!(
        ids,
        [
            "projects/acme-host/global/networks/direct",
            "projects/acme-host/global/networks/main",
            "projects/acme/global/networks/main",
        ]
    );
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let site = Site::case("no-rebuild");
    site.write("terraform.tfvars", "metadata = {\n  motd = <<-EOT\n    one\n    two\n  EOT\n}\n");
    let clean = site.run("plan").succeeds().stdout;
    let save_on_windows =
        |name| site.write(name, format!("\u{feff}{}", site.read(name).replace('\n', "\r\n")));
    save_on_windows("main.tf");
    save_on_windows("terraform.tfvars");
    site.write("empty.tf", "");
    assert_eq!(site.run("plan -out saved").succeeds().stdout, clean);

    save_on_windows("saved");
    site.run("apply saved --yes").succeeds();
    save_on_windows(".moorage/default/state.json");
    site.assert_settled();
}
