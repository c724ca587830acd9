//! Files that are applied, and the stored manifests of the same cluster.

use super::{NAME, SPARE_GROUP, STORED, assert_up_to_date, kops, stored};
use crate::harness::Site;

#[test]
fn update_cluster_after_an_apply_reverts_nothing_and_delete_cluster_works() {
    let site = stored();
    let before = site.cloud.ids();
    site.write("spare.yaml", SPARE_GROUP);
    site.edit_in("cluster.yaml", "e2-standard-4", "e2-standard-8");
    site.apply();
    kops(&site, "update cluster --yes").succeeds().writes_nothing();
    site.run(&format!("state list --name {NAME}")).succeeds().says(r#"group["spare"]"#);
    kops(&site, "delete cluster --yes").succeeds();
    assert_eq!(site.cloud.ids(), before);
}

#[test]
fn an_apply_that_would_lose_an_edit_says_so_and_needs_consent() {
    let site = Site::manifest("gce");
    site.apply();
    kops(&site, "edit ig workers --set spec.machineType=e2-standard-8").succeeds();
    let edited = site.read(STORED);
    let run = site.run("apply").refuses().says("No changes").says("add --yes");
    run.says("these files change or drop instancegroup/workers");
    assert_eq!(site.read(STORED), edited);
    site.apply().writes_nothing();
    assert_up_to_date(&site);
}

#[test]
fn update_cluster_finishes_an_apply_that_failed() {
    let site = Site::manifest("gce");
    let fault = r#"{"method": "POST", "path": "instanceTemplates", "effect": {"status": 403}}"#;
    site.cloud.inject(fault.parse().unwrap());
    site.run("apply --yes").fails();
    site.cloud.clear_faults();
    kops(&site, "update cluster --yes").succeeds();
    site.assert_settled();
}

#[test]
fn an_apply_or_destroy_without_consent_leaves_the_store_alone() {
    let site = stored();
    let before = site.read(STORED);
    site.edit_in("cluster.yaml", "e2-standard-4", "e2-standard-8");
    site.run("apply").refuses();
    site.run("destroy").succeeds();
    assert_eq!(site.read(STORED), before);
}

#[test]
fn the_environment_alone_never_points_a_destroy_at_a_stored_cluster() {
    let site = stored();
    std::fs::remove_file(site.path("cluster.yaml")).unwrap();
    kops(&site, "destroy --yes").refuses();
    kops(&site, "get cluster").succeeds();
}

#[test]
fn a_sandboxs_manifests_are_not_changed_by_a_run_for_the_real_cloud() {
    let site = Site::manifest("gce");
    site.apply();
    for line in ["edit ig workers --set spec.maxSize=9", "delete cluster --unregister --yes"] {
        let run = site.moorage(line).env("KOPS_CLUSTER_NAME", NAME).taken_for_real().run();
        run.refuses().says("belongs to a sandbox");
    }
}

#[test]
fn an_update_can_be_narrowed_to_some_groups() {
    let site = stored();
    kops(&site, "update cluster --yes").succeeds();
    for group in ["workers", "control"] {
        kops(&site, &format!("edit ig {group} --set spec.machineType=e2-standard-8")).succeeds();
    }
    for flag in ["--instance-group workers", "--instance-group-roles node"] {
        let changes = kops(&site, &format!("update cluster --json {flag}")).succeeds().changes();
        assert!(
            !changes.is_empty() && changes.iter().all(|it| it.contains("workers")),
            "{changes:?}"
        );
    }
    kops(&site, "update cluster -y --instance-group-roles bastion").refuses().says("no group");
    kops(&site, "update cluster -y --instance-group worker")
        .refuses()
        .says("it has control, workers");
}
