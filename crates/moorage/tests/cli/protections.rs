//! A protected or stateful resource is never lost unasked.

use insta::assert_snapshot;

use crate::{
    harness::Site,
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, cluster},
};

const PREVENT_DESTROY: &str = "subnetworks = false\n  lifecycle { prevent_destroy = true }";

#[test]
fn deletion_protection_is_on_unless_written_and_refuses_before_any_write() {
    let site = Site::with(&(cluster("") + NETWORK));
    site.edit("deletion_protection = false", "");
    site.apply();
    assert_snapshot!(site.run("destroy --yes").refuses());
    let address = "google_container_cluster.main";
    let line = format!("apply --yes -replace {address} --allow-replace {address}");
    site.run(&line).refuses().says("deletion_protection");

    site.write("main.tf", NETWORK);
    let line = format!("apply --yes --allow-delete {address}");
    site.run(&line).refuses().says("deletion_protection");

    site.write("main.tf", cluster("") + NETWORK);
    site.apply().writes_nothing();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn prevent_destroy_refuses_a_destroy_or_a_replacement_before_any_write() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.edit("subnetworks = false", PREVENT_DESTROY);
    site.apply();
    assert_snapshot!(site.run("destroy --yes").refuses());
    site.edit(r#"= "main""#, r#"= "renamed""#);
    site.run("apply --yes").refuses().says("prevent_destroy");
}

#[test]
fn deleting_a_block_does_not_delete_its_prevent_destroy() {
    let site = Site::with(NETWORK);
    site.edit("subnetworks = false", PREVENT_DESTROY);
    site.apply();
    site.write("main.tf", "");
    site.run("apply --yes").refuses().says("prevent_destroy");
    site.run("apply --yes --allow-delete google_compute_network.main").succeeds();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_cluster_is_replaced_only_with_allow_replace() {
    let site = Site::with(&cluster(r#"description = "old""#));
    site.apply();
    site.edit("old", "new");
    assert_snapshot!(site.run("apply --yes").refuses());
    site.run("apply --yes --allow-delete google_container_cluster.main").refuses();
    let run = site.run("apply --yes --allow-replace google_container_cluster.main").succeeds();
    assert_eq!(run.writes(), ["DELETE clusters/main", "POST clusters"]);
    site.assert_settled();
}

#[test]
fn a_cluster_whose_block_is_gone_is_deleted_only_with_allow_delete() {
    let site = Site::with(&cluster(""));
    site.apply();
    site.write("main.tf", "");
    assert_snapshot!(site.run("apply --yes").refuses());
    site.run("apply --yes --allow-replace google_container_cluster.main").refuses();
    let run = site.run("apply --yes --allow-delete google_container_cluster.main").succeeds();
    assert_eq!(run.writes(), ["DELETE clusters/main"]);
}

#[test]
fn a_folder_with_no_files_is_not_a_request_to_delete_everything() {
    let site = Site::with(NETWORK);
    site.apply();
    site.write("docs/README", "");
    site.run("apply docs --yes --state .moorage").refuses().says(".tf");
}
