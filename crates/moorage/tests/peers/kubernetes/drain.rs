//! A pool is replaced without taking its workloads down.

use serde_json::{Value, json};

use super::{kubectl::Kubectl, lab};
use crate::harness::{Run, Site};

const CLUSTER: &str = "projects/acme/locations/europe-west4-a/clusters/main";
const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
const DELETION: &str = "DELETE nodePools/work";

const FILES: &str = r#"
variable "edition" { default = 1 }

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "europe-west4-a"
  deletion_protection = false

  node_pool {
    name       = "work"
    node_count = 1

    node_config {
      metadata = { edition = var.edition }
    }
  }
}
"#;

#[test]
fn a_replacement_waits_for_pods_that_cannot_move_and_goes_on_from_there() {
    let site = lab::with_kubernetes(Site::with(FILES));
    site.apply();
    let kubectl = Kubectl::configured(&site, "");
    kubectl.run("create deployment web --image none");
    kubectl.run("create pdb quorum --selector app=web --min-available 1");
    kubectl.wait_for("pdb quorum", |budget| budget["status"]["currentHealthy"] == 1);
    let pod = || kubectl.get("pods -l app=web")["items"][0]["metadata"]["uid"].take();
    let first_pod = pod();

    kubectl.create(json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "pinned"},
        "spec": {
            "nodeSelector": {POOL_LABEL: "work"},
            "containers": [{"name": "main", "image": "none"}],
        },
    }));
    kubectl.wait_for("pod pinned", |pod| pod["status"]["phase"] == "Running");
    let run = replace(&site, 2, 60).fails().says("by name").says("default/pinned");
    assert_eq!(run.writes(), ["POST nodePools"]);
    assert!(!is_cordoned(&kubectl));
    kubectl.run("delete pod pinned");

    replace(&site, 2, 2).fails().writes_nothing().says("quorum").says("same command");
    assert!(is_cordoned(&kubectl));
    assert_eq!(pod(), first_pod);

    // A budget that one more replica satisfies is kept all through.
    kubectl.run("scale deployment web --replicas 2");
    let run = replace(&site, 2, 60).succeeds().never_says("warning");
    assert_eq!(run.writes()[..2], [DELETION, "POST nodePools"]);
    assert_eq!(editions(&site), ["2"]);
    assert!(!is_cordoned(&kubectl));
    kubectl.wait_for("deployment web", |deployment| deployment["status"]["readyReplicas"] == 2);
    site.run("plan --detailed-exitcode -var edition=2").succeeds();

    lab::take_api_down(&site, CLUSTER);
    replace(&site, 3, 60).succeeds().says("left to GKE's own drain");
    assert_eq!(editions(&site), ["3"]);
}

fn replace(site: &Site, edition: u32, patience_in_seconds: u32) -> Run {
    let apply = site.moorage(&format!("apply --yes -var edition={edition}"));
    apply.env("MOORAGE_DRAIN_TIMEOUT", patience_in_seconds.to_string()).run()
}

fn is_cordoned(kubectl: &Kubectl) -> bool {
    let node = kubectl.get(&format!("nodes -l {POOL_LABEL}=work"))["items"][0].take();
    assert!(node.is_object(), "the pool has no node");
    node["spec"]["unschedulable"] == true
}

fn editions(site: &Site) -> Vec<Value> {
    let pools = site.cloud.body(CLUSTER)["nodePools"].take();
    pools
        .as_array()
        .unwrap()
        .iter()
        .map(|pool| pool["config"]["metadata"]["edition"].clone())
        .collect()
}
