//! The examples and drafted clusters, from nothing to nothing, on both clouds.

use std::{fs, path::Path};

use crate::harness::Site;

#[test]
fn each_example_applies_settles_and_is_destroyed() {
    for cloud in ["gce", "aws"] {
        let site = Site::manifest(cloud);
        let before = site.cloud.ids();
        site.run("apply cluster.yaml --yes").succeeds().never_says("error");
        assert!(site.cloud.ids().len() > before.len() + 10);
        site.assert_settled();
        site.run("state list cluster.yaml").succeeds().says(r#"group["workers"]"#);
        site.run("why network cluster.yaml").succeeds().says("owned");
        site.run("sweep cluster.yaml --yes").succeeds().writes_nothing();
        site.run("destroy cluster.yaml --yes").succeeds();
        assert_eq!(site.cloud.ids(), before);
        site.run("get clusters").fails().says("no clusters found");
    }
}

#[test]
fn a_cluster_from_flags_changes_the_cloud_only_with_yes() {
    for flags in ["--zones europe-west4-a --project acme", "--zones eu-west-1a"] {
        let site = Site::empty();
        let before = site.cloud.ids();
        let run = site.run(&format!("create cluster a.k8s.local {flags}"));
        run.succeeds().writes_nothing().says("to create").says("update cluster --yes");
        site.run("update cluster a.k8s.local").succeeds().writes_nothing().says("to create");
        site.run("update cluster --name a.k8s.local -y").succeeds().says("created");
        site.run("update cluster a.k8s.local").succeeds().says("No changes");
        site.run("delete cluster a.k8s.local").succeeds().writes_nothing().says("to delete");
        site.run("delete cluster a.k8s.local --yes").succeeds();
        assert_eq!(site.cloud.ids(), before);
    }
}

#[test]
fn nothing_is_written_where_kops_writes() {
    let site = Site::empty();
    site.write("store/a.k8s.local/config", "kind: Cluster\n");
    let store = format!("file://{}", site.path("store").display());
    let run = |line| site.moorage(line).env("KOPS_STATE_STORE", &store).run();
    run("get cluster a.k8s.local").fails().says("kOps has one there");
    let created = run("create cluster a.k8s.local --zones europe-west4-a --project acme --yes");
    created.succeeds().says("kOps has a cluster named a.k8s.local");
    run("edit cluster a.k8s.local --set spec.cloudLabels=team=shop").succeeds();
    run("delete cluster a.k8s.local --yes").succeeds();

    assert_eq!(names_in(&site.path("store")), ["_moorage", "a.k8s.local"]);
    assert_eq!(names_in(&site.path("store/a.k8s.local")), ["config"]);
    assert_eq!(site.read("store/a.k8s.local/config"), "kind: Cluster\n");
    assert!(!site.path(".moorage").exists());
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_bucket_is_the_sandboxs_and_is_written_under_our_prefix_alone() {
    for store in ["gs://acme-clusters/prod", "s3://acme-clusters/prod"] {
        let site = Site::manifest("gce");
        let run = |line| site.moorage(line).env("KOPS_STATE_STORE", store).run().succeeds();
        let created = run("create -f cluster.yaml");
        let written: Vec<_> = created.requests.iter().filter(|it| it.mutating).collect();
        let ours = "acme-clusters/prod/_moorage/harbour.k8s.local/manifests.json";
        assert!(written.len() == 1 && written[0].path.ends_with(ours), "{written:?}");
        run("get clusters").says("harbour.k8s.local");
    }
}

#[test]
fn a_sandbox_in_the_process_is_found_again_by_commands_without_files() {
    let site = Site::manifest("gce");
    site.write("prod/cluster.yaml", site.read("cluster.yaml"));
    let run = |line| site.moorage(line).env("KOPS_STATE_STORE", "gs://acme-clusters").run();
    run("apply prod --yes --sandbox").succeeds();
    run("update cluster harbour.k8s.local --sandbox").succeeds().says("No changes");
}
