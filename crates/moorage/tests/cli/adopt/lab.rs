//! A site as Terraform would have left it: resources with no stamps, and a state of Terraform's.

use std::fs;

use serde_json::{Value, json};

use crate::{
    harness::{Run, Site},
    snippets::{self, CLUSTER_ID, NETWORK, NETWORK_ID, POOL_ID},
};

pub const STATE: &str = "terraform.tfstate";
pub const FIREWALL_ID: &str = "projects/acme/global/firewalls/ssh-c0ffee";
pub const TOPIC_ID: &str = "projects/acme/topics/events";
pub const PASSWORD: &str = "correct-horse-16";

const OTHERS: &str = r#"
resource "random_id" "suffix" {
  byte_length = 3
}

resource "random_password" "admin" {
  length = 16
}

resource "google_compute_firewall" "ssh" {
  name          = "ssh-${random_id.suffix.hex}"
  network       = google_compute_network.main.name
  description   = "From the office"
  source_ranges = ["203.0.113.0/24"]

  allow {
    protocol = "tcp"
  }
}

resource "google_pubsub_topic" "events" {
  name   = "events"
  labels = { goog-terraform-provisioned = "true" }
}

resource "google_project_iam_member" "ops" {
  project = "acme"
  role    = "roles/viewer"
  member  = "group:ops@example.com"
}

resource "null_resource" "setup" {
  triggers = { network = google_compute_network.main.name }

  provisioner "local-exec" {
    command = "echo ran >> provisioned.txt"
  }
}

output "password" {
  value     = random_password.admin.result
  sensitive = true
}
"#;

pub fn made_by_terraform() -> Site {
    let files = [NETWORK, &snippets::cluster_and_pool("node_count = 1"), OTHERS].concat();
    let site = Site::with(&files.replace("${random_id.suffix.hex}", "c0ffee"));
    site.run("apply --yes --cloud-only").succeeds();
    site.run("release --yes").succeeds();
    fs::remove_dir_all(site.path(".moorage")).unwrap();
    fs::remove_file(site.path("provisioned.txt")).unwrap();
    site.write("main.tf", files);

    let body = |id| site.cloud.body(id);
    let place = json!({"project": "acme", "location": "europe-west4-a"});
    let with_place = |mut attributes: Value| {
        attributes.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
        attributes
    };
    let authority = &body(CLUSTER_ID)["masterAuth"]["clusterCaCertificate"];
    let objects = [
        (
            "google_compute_network.main",
            json!({"name": "main", "network_id": body(NETWORK_ID)["id"]}),
        ),
        (
            "google_compute_firewall.ssh",
            json!({
                "name": "ssh-c0ffee", "creation_timestamp": body(FIREWALL_ID)["creationTimestamp"],
            }),
        ),
        (
            "google_container_cluster.main",
            with_place(json!({
                "name": "main", "master_auth": [{"cluster_ca_certificate": authority}],
            })),
        ),
        (
            "google_container_node_pool.work",
            with_place(json!({
                "name": "work", "cluster": CLUSTER_ID,
                "instance_group_urls": body(POOL_ID)["instanceGroupUrls"],
            })),
        ),
        ("google_pubsub_topic.events", json!({"name": "events", "project": "acme"})),
        (
            "google_project_iam_member.ops",
            json!({
                "project": "acme", "role": "roles/viewer", "member": "group:ops@example.com",
                "condition": [],
            }),
        ),
        ("null_resource.setup", json!({"id": "7", "triggers": {"network": "main"}})),
        ("random_id.suffix", json!({"byte_length": 3, "id": "wP_u", "hex": "c0ffee"})),
        ("random_password.admin", json!({"length": 16, "id": "none", "result": PASSWORD})),
    ];
    site.write(STATE, state(&objects).to_string());
    site
}

/// A state with one instance for each `TYPE.NAME` or `data.TYPE.NAME`.
pub fn state(objects: &[(&str, Value)]) -> Value {
    let resource = |(address, attributes): &(&str, Value)| {
        let (mode, rest) =
            address.strip_prefix("data.").map_or(("managed", *address), |r| ("data", r));
        let (type_name, name) = rest.split_once('.').unwrap();
        json!({"mode": mode, "type": type_name, "name": name, "instances": [{"attributes": attributes}]})
    };
    json!({"version": 4, "serial": 1, "resources": objects.iter().map(resource).collect::<Value>()})
}

/// Changes the list of instances that Terraform's state has for the block called `name`.
pub fn edit_state(site: &Site, type_name: &str, change: impl FnOnce(&mut Value)) {
    let mut state: Value = serde_json::from_str(&site.read(STATE)).unwrap();
    let mut resources = state["resources"].as_array_mut().unwrap().iter_mut();
    change(resources.find(|resource| resource["type"] == type_name).unwrap());
    site.write(STATE, state.to_string());
}

/// Of an `adopt --json`: the addresses that have this standing.
#[track_caller]
pub fn standing(run: &Run, standing: &str) -> Vec<String> {
    let document = run.json();
    let resources = document["resources"].as_array().unwrap().iter();
    let address = |entry: &Value| entry["address"].as_str().unwrap().to_owned();
    resources.filter(|entry| entry["standing"] == standing).map(address).collect()
}

/// The ids of what bears a stamp.
pub fn stamped(site: &Site) -> Vec<String> {
    let mut resources = site.cloud.resources();
    resources.retain(|resource| resource.body.to_string().contains("moorage-owner"));
    resources.into_iter().map(|resource| resource.id).collect()
}

/// The UID in the state at `folder`, under `.moorage`.
pub fn owner(site: &Site, folder: &str) -> String {
    let state: Value =
        serde_json::from_str(&site.read(&format!(".moorage/{folder}/state.json"))).unwrap();
    state["owner"].as_str().unwrap().to_owned()
}
