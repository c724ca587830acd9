//! `moorage kubeconfig`: which cluster it takes, and where it writes.

use serde_json::json;

use crate::{
    harness::Site,
    snippets::{CLUSTER_ID, cluster},
};

#[test]
fn each_cluster_is_merged_beside_the_others_when_it_is_named() {
    let site = Site::with(&(cluster("") + &cluster("").replace("main", "spare")));
    site.run("kubeconfig").refuses().says("apply first");
    site.apply();
    site.run("kubeconfig").refuses().says("--cluster").says("google_container_cluster.spare");
    site.run("kubeconfig --cluster other").refuses().says("no cluster other");

    for name in ["main", "google_container_cluster.spare"] {
        site.run(&format!("kubeconfig --cluster {name}")).succeeds().writes_nothing();
    }
    let config = site.read(".kube/config");
    assert!(config.contains("gke_acme_europe-west4-a_main"), "{config}");
    assert!(config.contains("current-context: gke_acme_europe-west4-a_spare"), "{config}");

    site.moorage("kubeconfig --cluster main").env("KUBECONFIG", "chosen").run().succeeds();
    assert!(site.read("chosen").contains("gke_acme_europe-west4-a_main"));
    assert_eq!(site.read(".kube/config"), config);
}

#[test]
fn a_cluster_that_took_the_name_of_ours_is_not_merged() {
    let site = Site::with(&cluster(""));
    site.apply();
    site.cloud.drift(CLUSTER_ID, |cluster| cluster["id"] = json!("0123456789abcdef"));
    site.run("kubeconfig").refuses().says("is not this deployment's");
    assert!(!site.path(".kube").exists());
}
