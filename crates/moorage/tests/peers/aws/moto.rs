//! The same cycle against moto, a server that we did not write, taken for the real cloud.

use std::path::Path;

use moorage_testbed::{Moto, Python};
use serde_json::{Value, json};

use super::manifest::Manifest;
use crate::harness::Site;

#[test]
fn a_cluster_applies_settles_and_leaves_nothing_in_moto() {
    let cases = Manifest::cases();
    assert!(!cases.is_empty(), "no case is for AWS");
    cases.iter().for_each(cycle);
}

fn cycle(manifest: &Manifest) {
    let site = Site::empty();
    // moto's own Ubuntu images are years older than the default.
    let image = json!({
        "ami_id": "ami-0123456789abcdef0",
        "name": "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-20260101",
        "owner_id": "099720109477",
        "public": true,
        "architecture": "x86_64",
        "root_device_type": "ebs",
        "root_device_name": "/dev/sda1",
        "virtualization_type": "hvm",
    });
    site.write("images.json", json!([image]).to_string());
    let moto = Moto::with_images(&site.path("images.json")).unwrap();
    site.write("cluster.yaml", &manifest.text);
    let python = Python::new().unwrap().with_endpoint(moto.url());
    let account = |arguments: &[&str]| -> Value {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers/aws/account.py");
        let mut command = python.command([script]);
        let output = command.args(arguments).env("AWS_DEFAULT_REGION", manifest.region()).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let run = |line: &str| {
        (site.moorage(&format!("{line} --cloud-only --state state")).taken_for_real())
            .env("AWS_ENDPOINT_URL", moto.url())
            .env("AWS_ACCESS_KEY_ID", "moto")
            .env("AWS_SECRET_ACCESS_KEY", "moto")
            .run()
            .succeeds()
    };

    let before = account(&[&manifest.spec().to_string()]);
    run("apply cluster.yaml --yes");
    let applied = account(&[]);
    for kind in ["vpcs", "groups", "balancers", "roles", "queues", "rules", "records", "objects"] {
        assert_ne!(applied[kind], before[kind], "the apply made no {kind}");
    }
    run("plan cluster.yaml --detailed-exitcode");
    run("destroy cluster.yaml --yes");
    assert_eq!(account(&[]), before);
}
