//! Kubernetes that does not start. The peer tests have the real programs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use moorage_sandbox::Options;
use serde_json::json;
use tempfile::TempDir;

use crate::client::Client;
use crate::{CLUSTERS, path_of};

fn programs(names: &[&str]) -> TempDir {
    let bindir = TempDir::new().unwrap();
    for name in names {
        let path = bindir.path().join(name);
        fs::write(&path, "#!/bin/sh\necho out of order\nexit 3\n").unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    bindir
}

#[test]
fn a_missing_program_is_named_at_the_start() {
    let bindir = programs(&["etcd", "kube-apiserver"]);
    let error = Client::try_with(Options::default().with_kubernetes(bindir.path())).err().unwrap();
    assert!(error.to_string().contains("/kube-controller-manager is missing"), "{error}");
}

#[test]
fn a_program_that_dies_fails_the_creation_with_its_last_words() {
    let bindir = programs(&["etcd", "kube-apiserver", "kube-controller-manager"]);
    let client = Client::with(Options::default().with_kubernetes(bindir.path()));
    let cluster = json!({ "cluster": { "name": "c", "initialNodeCount": 1 } });
    let mut operation = client.post(CLUSTERS, cluster).ok();
    let name = path_of(&operation["selfLink"]).replace("/zones/", "/locations/");
    while operation["status"] != "DONE" {
        std::thread::sleep(Duration::from_millis(20));
        operation = client.get(&name).ok();
    }
    let message = operation["error"]["message"].as_str().unwrap();
    assert!(message.ends_with("ended with exit status: 3: out of order"), "{message}");
    assert_eq!(client.get(&format!("{CLUSTERS}/c")).ok()["status"], "ERROR");
    client.delete(&format!("{CLUSTERS}/c")).ok();
    assert!(client.resources().is_empty());
}

#[test]
fn only_a_cluster_with_kubernetes_can_have_an_outage() {
    let client = Client::start();
    client.post(CLUSTERS, json!({ "cluster": { "name": "c", "initialNodeCount": 1 } })).ok();
    let outage = "_sandbox/outages/projects/p/locations/europe-west4-a/clusters/c";
    assert_eq!(client.send("PUT", outage, json!({})).status, 400);
}
