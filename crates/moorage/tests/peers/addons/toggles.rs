//! On and then off leaves the cluster and the cloud as they were, and on again works.

use std::{
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::lab::{self, Lab};
use crate::harness::{Run, Site};

/// A setting, and the values that turn an addon on and off.
const SWITCHES: [(&str, &str, &str); 10] = [
    ("metricsServer.enabled", "true", "false"),
    ("nodeTerminationHandler.enabled", "true", "false"),
    ("clusterAutoscaler.enabled", "true", "false"),
    ("cloudConfig.awsEBSCSIDriver.managed", "true", "false"),
    ("externalDns.provider", "external-dns", "dns-controller"),
    ("karpenter.enabled", "true", "false"),
    ("certManager.enabled", "true", "false"),
    ("awsLoadBalancerController.enabled", "true", "false"),
    ("podIdentityWebhook.enabled", "true", "false"),
    ("snapshotController.enabled", "true", "false"),
];

const OWN_ROLES: &str = "--set spec.iam.useServiceAccountExternalPermissions=true \
    --set spec.serviceAccountIssuerDiscovery.discoveryStore=s3://issuer/quay \
    --set spec.serviceAccountIssuerDiscovery.enableAWSOIDCProvider=true";

#[test]
fn every_addon_that_can_be_turned_off_comes_and_goes_without_a_trace() {
    let site = lab::site();
    site.write(
        "cluster.yaml",
        Site::manifest("aws")
            .read("cluster.yaml")
            .replace("type: None", "type: Public")
            .replace("k8s.local", "example.com"),
    );
    let name = lab::name_in(&site);
    let zone = json!({"Name": format!("{}.", name.split_once('.').unwrap().1)});
    site.cloud.put("arn:aws:route53:::hostedzone/Z1", zone);
    site.cloud.put("arn:aws:s3:::issuer", json!({"BucketRegion": "eu-west-1"}));
    let lab = Lab::start(site, &name);
    lab.edit(&SWITCHES.map(|(path, _, off)| format!("--set spec.{path}={off}")).join(" "));
    lab.update();
    a_pod_network_goes_only_by_force_and_with_the_api_in_reach(&lab);

    for (path, on, off) in SWITCHES {
        // Up to here addons act as the control plane, whose role they share.
        if path.starts_with("karpenter") {
            lab.edit(OWN_ROLES);
            lab.update();
        }
        come_and_go(&lab, &format!("--set spec.{path}={on}"), &format!("--set spec.{path}={off}"));
        // Those that follow need these two.
        if path.starts_with("certManager") || path.contains("EBS") {
            lab.edit(&format!("--set spec.{path}={on}"));
            lab.update();
        }
    }
    // These two exclude each other.
    for left_off in ["karpenter", "nodeTerminationHandler"] {
        let set = |(path, on, off): (&str, &str, &str)| {
            format!("--set spec.{path}={}", if path.starts_with(left_off) { off } else { on })
        };
        lab.edit(&SWITCHES.map(set).join(" "));
        lab.update();
        lab.assert_settled().never_says("need an update");
    }
}

fn a_pod_network_goes_only_by_force_and_with_the_api_in_reach(lab: &Lab) {
    let switch =
        |from, to| format!("--unset spec.networking.{from} --set spec.networking.{to}={{}}");
    let networks = [
        ("amazonvpc", "amazon-vpc-cni"),
        ("calico", "calico"),
        ("cilium", "cilium"),
        ("flannel", "flannel"),
    ];
    for (network, addon) in networks {
        come_and_go_by(lab, &switch("cni", network), &switch(network, "cni"), || {
            lab.run("update cluster --yes").refuses().says("depend on it: core/Pod/");
            for narrowed in ["--cloud-only", "--instance-group-roles node"] {
                let run = lab.run(&format!("update cluster --yes {narrowed}")).refuses();
                run.says(&format!("{addon} would lose its permissions"));
            }
            lab.provide_charts();
            lab.run(&format!("update cluster --yes --json --force-remove {addon}")).succeeds()
        });
    }
}

#[track_caller]
pub fn come_and_go(lab: &Lab, on: &str, off: &str) {
    come_and_go_by(lab, on, off, || lab.update());
}

#[track_caller]
fn come_and_go_by(lab: &Lab, on: &str, off: &str, remove: impl FnOnce() -> Run) {
    let (objects, cloud) = (lab.objects(), lab.site.cloud.resources());
    lab.edit(on);
    let run = lab.update();
    assert!(
        run.changes().iter().any(|change| change.contains(".object[")),
        "{on} installs nothing\n{run}"
    );
    lab.edit(off);
    let run = remove();
    assert_eq!(run.json()["kept"], json!([]), "{run}");
    let changed: Vec<_> =
        lab.site.cloud.resources().into_iter().filter(|it| !cloud.contains(it)).collect();
    assert!(
        changed.is_empty() && lab.site.cloud.resources().len() == cloud.len(),
        "{off} left {changed:#?}"
    );

    // Kubernetes drops its own entry for a definition's group a moment later.
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let differing: BTreeSet<_> =
            lab.objects().symmetric_difference(&objects).cloned().collect();
        if differing.is_empty() {
            return;
        }
        assert!(Instant::now() < deadline, "{off} left {differing:#?}");
        thread::sleep(Duration::from_millis(250));
    }
}
