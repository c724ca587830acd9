//! `upgrade cluster`, and the skew that every change of version is held to.

use serde_json::json;

use super::lab::{Cloud, Lab};
use crate::harness::{Run, Site, build};

fn kops(lab: &Lab, line: &str) -> Run {
    lab.prepare(&format!("{line} --name lab.k8s.local")).run()
}

fn versions(lab: &Lab) -> [String; 2] {
    ["control", "nodes"].map(|group| lab.blueprint(group).kubernetes_version.to_string())
}

#[test]
fn an_upgrade_is_stored_then_given_to_the_control_plane_and_then_to_the_workers() {
    let lab = Lab::on(Cloud::Aws);
    lab.update();
    let templates = lab.templates();
    let shown = kops(&lab, "upgrade cluster --json").succeeds().writes_nothing().json();
    let step = json!({"item": "Cluster", "property": "KubernetesVersion", "old": "1.34.3", "new": "1.35.7"});
    assert_eq!(shown["upgrades"], json!([step]));

    kops(&lab, "upgrade cluster --yes").succeeds();
    assert_eq!(lab.templates(), templates);
    kops(&lab, "update cluster --yes").succeeds().says("while the control plane runs 1.34.3");
    assert_eq!(versions(&lab), ["1.35.7", "1.34.3"]);
    kops(&lab, "upgrade cluster --kubernetes-version 1.36 --yes")
        .refuses()
        .says("the control plane runs 1.34.3");

    kops(&lab, "rolling-update cluster --yes --control-plane-interval 0s --validate-count 1")
        .succeeds();
    kops(&lab, "update cluster --yes").succeeds();
    assert_eq!(versions(&lab), ["1.35.7"; 2]);
    kops(&lab, "upgrade cluster --yes").succeeds().writes_nothing().says("No upgrade required");

    lab.lose_machine("control");
    kops(&lab, "upgrade cluster --kubernetes-version 1.36.0 --yes").succeeds();
    kops(&lab, "update cluster --yes").succeeds().says("the control plane has no machine");
    assert_eq!(versions(&lab), ["1.36.0", "1.35.7"]);
}

#[test]
fn only_an_upgrade_pins_another_build_and_it_can_pin_the_first_again() {
    let lab = Lab::on(Cloud::Gce);
    lab.update();
    let first = lab.boot("nodes").build;
    let upgrade = |flags: &str| {
        kops(&lab, &format!("upgrade cluster --kubernetes-version 1.34.3 {flags}")).succeeds()
    };
    lab.write("newer", build("newer"));
    upgrade("--node-build newer").writes_nothing().says("Build/amd64").says(&first[..12]);
    upgrade("--node-build newer --yes");
    assert_eq!(lab.boot("nodes").build, first);
    kops(&lab, "update cluster --yes").succeeds();
    assert_ne!(lab.boot("nodes").build, first);

    upgrade("--yes").says("Build/amd64");
    kops(&lab, "update cluster --yes").succeeds();
    assert_eq!(lab.boot("nodes").build, first);
}

#[test]
fn no_way_of_updating_takes_a_group_back_a_minor_version_or_past_one() {
    let lab = Lab::on(Cloud::Gce);
    lab.update();
    for (version, words) in
        [("1.33.9", "cannot go back"), ("1.36.0", "one minor version at a time")]
    {
        kops(&lab, &format!("edit cluster --set spec.kubernetesVersion={version}")).succeeds();
        for narrowing in ["", "--instance-group control"] {
            kops(&lab, &format!("update cluster --yes {narrowing}")).refuses().says(words);
        }
    }
    assert_eq!(versions(&lab), ["1.34.3"; 2]);
    kops(&lab, "delete cluster --yes").succeeds();
}

#[test]
fn a_version_that_no_machine_has_run_can_be_taken_back() {
    for provider in [Cloud::Aws, Cloud::Gce] {
        let lab = Lab::on(provider);
        lab.update();
        lab.change("1.34.3", "1.35.7");
        lab.update();
        lab.change("1.35.7", "1.34.3");
        lab.update();
        assert_eq!(versions(&lab), ["1.34.3"; 2]);
    }
}

#[test]
fn the_stored_version_moves_one_minor_at_a_time_before_there_is_a_machine() {
    let site = Site::manifest("gce");
    site.edit_in("cluster.yaml", "1.35.7", "v1.33.2 # Chosen with care.");
    site.run("create -f cluster.yaml").succeeds();
    let upgrade = |flags: &str| site.run(&format!("upgrade cluster harbour.k8s.local {flags}"));
    upgrade("--kubernetes-version 1.35.0 -y").refuses().says("go to 1.34 first");
    upgrade("--kubernetes-version 1.32 -y").refuses().says("cannot go back");
    upgrade("--kubernetes-version 1.99.0").fails().says("supports Kubernetes 1.28 to 1.36");
    upgrade("--kubernetes-version latest").fails().says("not a release of Kubernetes");
    upgrade("--channel alpha").fails().says("no channel is read");
    upgrade("").succeeds().says("KubernetesVersion  1.33.2  1.34.10");
    upgrade("--kubernetes-version v1.34.1 -y").succeeds().writes_nothing();
    site.run("get cluster harbour.k8s.local -o yaml").says("1.34.1\" # Chosen with care.");
}
