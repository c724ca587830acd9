//! `edit`, and `create instancegroup`.

use insta::assert_snapshot;
use regex::Regex;

use super::{NAME, STORED, kops, stored};
use crate::harness::{Run, Site};

/// Runs `line` with an editor that is this shell script, whose `$1` is the file.
fn with_editor(site: &Site, script: &str, line: &str) -> Run {
    site.write("editor", script);
    let run = site.moorage(line).env("KOPS_CLUSTER_NAME", NAME).env("PATH", "/usr/bin:/bin");
    run.env("EDITOR", "false").env("KOPS_EDITOR", "sh editor").run()
}

fn substitute(from: &str, to: &str) -> String {
    format!("sed 's/{from}/{to}/' \"$1\" > edited && cp edited \"$1\"\n")
}

fn kept_edit(site: &Site, run: &Run) -> String {
    site.read(Regex::new(r"moorage-edit-\w+\.yaml").unwrap().find(&run.stderr).unwrap().as_str())
}

#[test]
fn an_edit_is_stored_and_changes_nothing_in_the_cloud() {
    let site = stored();
    let run = with_editor(&site, &substitute("maxSize: 4", "maxSize: 6 # more"), "edit ig workers");
    assert!(run.succeeds().requests.is_empty());
    kops(&site, "get ig workers -o yaml").says("maxSize: 6 # more");
    with_editor(&site, "", "edit cluster").succeeds().says("No changes");
    with_editor(&site, ": > \"$1\"", "edit cluster").succeeds().says("cancelled");
}

#[test]
fn an_invalid_edit_stores_nothing_and_loses_nothing() {
    let site = stored();
    let before = site.read(STORED);
    let edits = [
        ("maxSize: 4", "maxSize: 1", "maxSize"),
        ("name: workers", "name: others", "cannot rename"),
        ("role: Node", "role: [", "error"),
    ];
    for (from, to, complaint) in edits {
        let run = with_editor(&site, &substitute(from, to), "edit ig workers").fails();
        assert!(kept_edit(&site, &run.says(complaint)).contains(to));
    }
    let breaks_etcd = substitute("instanceGroup: control", "instanceGroup: kontrol");
    with_editor(&site, &breaks_etcd, "edit cluster").fails().says("kontrol");
    with_editor(&site, "exit 3", "edit cluster").fails().says("the editor `sh editor` failed");
    kops(&site, "edit cluster").fails().says("no terminal");
    assert_eq!(site.read(STORED), before);
}

#[test]
fn an_edit_that_another_overtook_is_kept_and_overwrites_nothing() {
    let site = stored();
    let meanwhile = format!("'{}' create -f spare.txt\n", env!("CARGO_BIN_EXE_moorage"));
    let script = meanwhile + &substitute("maxSize: 4", "maxSize: 6");
    let run =
        with_editor(&site, &script, "edit ig workers").fails().says("changed by someone else");
    assert!(kept_edit(&site, &run).contains("maxSize: 6"));
    kops(&site, "get ig spare").succeeds();
}

#[test]
fn set_and_unset_change_their_own_lines_and_keep_the_comments() {
    let site = stored();
    let cluster = "edit cluster --unset spec.kubernetesApiAccess --set spec.api.access=10.0.0.0/8,10.1.0.0/16 \
        --set cluster.spec.sshAccess=192.0.2.0/24,spec.cloudLabels=tier=1 \
        --set spec.etcdClusters[*].etcdMembers[0].volumeSize=40 --set spec.kubelet.anonymousAuth=false";
    kops(&site, cluster).succeeds();
    kops(&site, "edit ig workers --set spec.minSize=3 --set spec.rootVolume.size=50").succeeds();
    assert_snapshot!(kops(&site, "get -o yaml").succeeds());
}

#[test]
fn every_bad_setting_is_named_and_none_is_stored() {
    let site = stored();
    let before = site.read(STORED);
    let line = "edit cluster --unset spec.nothing --set spec.sshAcess=a --set spec.subnets.cidr=a \
        --set spec.subnets[3].cidr=a --set spec.kubelet.maxPods=many --set metadata.name=b \
        --set spec.project --set spec.api=a --set spec.subnets[0=a --set spec.cloudLabels=a=b";
    assert_snapshot!(kops(&site, line).fails());
    kops(&site, "edit ig workers --set spec.minSize=9").fails().says("instancegroup/workers:");
    assert_eq!(site.read(STORED), before);
}

#[test]
fn setting_a_value_that_has_an_anchor_leaves_its_aliases_as_they_were() {
    let site = Site::manifest("gce");
    site.edit_in("cluster.yaml", "  sshAccess:\n  - 203.0.113.0/24", "  sshAccess: *office");
    site.edit_in("cluster.yaml", "kubernetesApiAccess:", "kubernetesApiAccess: &office");
    site.run("create -f cluster.yaml").succeeds();
    let run = kops(&site, "edit cluster --set spec.kubernetesApiAccess=0.0.0.0/0");
    run.succeeds().says("written anew");
    let spec = &kops(&site, "get cluster --json").json()["spec"];
    assert_eq!(spec["sshAccess"].to_string(), r#"["203.0.113.0/24"]"#);
    assert_eq!(spec["kubernetesApiAccess"][1], "0.0.0.0/0");
}

#[test]
fn a_new_group_goes_through_the_editor_unless_told_not_to() {
    let site = stored();
    kops(&site, "create ig batch").fails().says("needs --zone");
    assert_snapshot!(
        kops(&site, "create ig batch --zone europe-west4-c --dry-run -oyaml").succeeds()
    );
    kops(&site, "get ig batch").fails();
    let script = substitute("e2-medium", "e2-highcpu-8");
    with_editor(&site, &script, "create ig batch --zone europe-west4-c").succeeds();
    kops(&site, "get ig batch").says("e2-highcpu-8");
    let line = "create instancegroup plain --zone europe-west4-c --role Node --edit=false";
    with_editor(&site, "exit 1", line).succeeds();
    kops(&site, line).fails().says("already exists");
}
