//! `delete`.

use reqwest::Method;
use serde_json::json;

use super::{STORED, assert_up_to_date, kops, stored};
use crate::harness::Site;

fn running_with_a_spare_group() -> Site {
    let site = stored();
    site.run("create -f spare.txt").succeeds();
    kops(&site, "update cluster --yes").succeeds();
    site
}

#[test]
fn deleting_a_group_applies_no_other_pending_change() {
    let site = running_with_a_spare_group();
    kops(&site, "edit ig workers --set spec.machineType=e2-standard-8").succeeds();
    kops(&site, "edit cluster --unset spec.sshAccess").succeeds();
    let pending = kops(&site, "update cluster --json").changes();
    let before = site.read(STORED);
    kops(&site, "delete ig spare").succeeds().writes_nothing().says("Add --yes");
    assert_eq!(site.read(STORED), before);

    let writes = kops(&site, "delete ig spare --yes").succeeds().writes();
    let is_its_own = |write: &String| write.starts_with("DELETE") && write.contains("spare");
    assert!(!writes.is_empty() && writes.iter().all(is_its_own), "{writes:?}");
    assert!(site.cloud.ids().iter().all(|id| !id.contains("spare")));
    assert_eq!(kops(&site, "update cluster --json").changes(), pending);
}

#[test]
fn a_groups_deletion_that_failed_is_finished_by_the_same_command() {
    let site = running_with_a_spare_group();
    site.cloud.inject(
        json!({"method": "DELETE", "path": "instanceTemplates", "effect": {"status": 403}}),
    );
    site.run("delete -f spare.txt --yes").fails();
    site.cloud.clear_faults();
    site.run("delete -f spare.txt --yes").succeeds();
    assert_up_to_date(&site);
    site.run("delete -f spare.txt --yes").refuses().says("has no InstanceGroup named spare");
}

#[test]
fn a_group_that_etcd_needs_is_not_deleted() {
    let site = stored();
    kops(&site, "delete ig control --yes")
        .refuses()
        .says("not valid without instancegroup/control");
    assert!(kops(&site, "delete ig workers --yes").succeeds().requests.is_empty());
    kops(&site, "get ig").says("control").never_says("workers");
}

#[test]
fn the_manifests_go_only_once_the_destroy_has_succeeded() {
    let site = stored();
    kops(&site, "update cluster --yes").succeeds();
    site.cloud.inject(json!({"method": "DELETE", "path": "/networks/", "effect": {"status": 403}}));
    kops(&site, "delete cluster --yes").fails();
    kops(&site, "get cluster").succeeds();
    site.cloud.clear_faults();
    site.run("delete -f cluster.yaml -y").succeeds().says("Deleted cluster harbour.k8s.local.");
    assert!(!site.read(STORED).contains("InstanceGroup"));
    kops(&site, "delete cluster --yes").refuses().says("not found");
}

#[test]
fn unregistering_leaves_the_cloud_and_the_same_manifests_take_it_up_again() {
    let site = stored();
    kops(&site, "update cluster --yes").succeeds();
    kops(&site, "delete cluster --unregister").succeeds();
    kops(&site, "delete cluster --unregister --delete-data -y").fails();
    assert!(kops(&site, "delete cluster --unregister -y").succeeds().requests.is_empty());
    kops(&site, "delete cluster --yes").refuses().says("not found");
    site.run("create -f cluster.yaml").succeeds();
    assert_up_to_date(&site);
}

#[test]
fn data_that_was_kept_can_be_deleted_after_the_cluster_is_gone() {
    let site = stored();
    kops(&site, "update cluster --yes").succeeds();
    let machine = site.cloud.resources().into_iter().find(|it| it.id.contains("/instances/"));
    let description = json!({
        "storage.gke.io/created-by": "pd.csi.storage.gke.io",
        "kubernetes.io/created-for/pv/name": "pvc-1",
        "kubernetes.io/created-for/pvc/name": "data",
        "kubernetes.io/created-for/pvc/namespace": "db",
    });
    let labels = json!({"moorage-cluster": machine.unwrap().body["labels"]["moorage-cluster"]});
    let disk = json!({"name": "pvc-1", "sizeGb": "10", "description": description.to_string(), "labels": labels});
    site.cloud.call(
        Method::POST,
        "compute/v1/projects/acme/zones/europe-west4-a/disks",
        Some(disk),
    );

    kops(&site, "delete cluster --yes").succeeds().says("stays on record");
    kops(&site, "get cluster").fails().says("not found");
    kops(&site, "update cluster --yes").refuses();
    let run = kops(&site, "delete cluster --yes --delete-data").succeeds();
    assert_eq!(run.writes(), ["DELETE disks/pvc-1"]);
    kops(&site, "delete cluster --yes --delete-data").refuses().says("not found");
}

#[test]
fn a_bastion_or_workers_on_aws_can_be_deleted_alone() {
    let site = Site::empty();
    let run = |line: &str| site.run(&format!("{line} --name a.k8s.local --yes --json")).succeeds();
    run("create cluster --zones eu-west-1a --topology private --bastion");
    for group in ["bastions", "nodes-eu-west-1a"] {
        let changes = run(&format!("delete ig {group}")).changes();
        let is_its_own = |change: &String| change.starts_with(&format!("delete group[{group:?}]"));
        assert!(!changes.is_empty() && changes.iter().all(is_its_own), "{changes:?}");
    }
}

#[test]
fn api_servers_leave_their_load_balancers_unless_that_would_make_another_group() {
    let site = stored();
    let create =
        |name| kops(&site, &format!("create ig {name} --role apiserver --zone europe-west4-b"));
    create("old").succeeds();
    kops(&site, "update cluster --yes").succeeds();
    create("new").succeeds();
    kops(&site, "delete ig old --yes").refuses().says("would also apply a pending change");
    kops(&site, "delete ig new --yes").succeeds().writes_nothing();
    kops(&site, "delete ig old --yes").succeeds().says("backend_service");
    assert!(site.cloud.ids().iter().all(|id| !id.contains("old-harbour")));
}
