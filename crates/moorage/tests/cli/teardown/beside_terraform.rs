//! `sweep --terraform-state`, with a state written here. The peer suite gives it OpenTofu's own.

use serde_json::{Value, json};

use crate::harness::Site;

const CLUSTER: &str = "projects/acme-lab/locations/europe-west4/clusters/lab";
const SWEEP: &str = "sweep --terraform-state theirs.tfstate --yes";

fn write_state(site: &Site, type_name: &str, attributes: Value) {
    let instances = [json!({"attributes": attributes})];
    let resource =
        json!({"mode": "managed", "type": type_name, "name": "it", "instances": instances});
    let state = json!({"version": 4, "lineage": "a-b", "resources": [resource]});
    site.write("theirs.tfstate", state.to_string());
}

#[test]
fn only_a_proved_clusters_leftovers_go_and_never_what_terraform_has() {
    let site = Site::case("leftovers");
    site.run("apply --yes --cloud-only").succeeds();
    let cluster = |authority: &Value| {
        json!({"project": "acme-lab", "location": "europe-west4", "name": "lab",
               "master_auth": [{"cluster_ca_certificate": authority}]})
    };
    write_state(&site, "google_container_cluster", cluster(&"another".into()));
    site.run(SWEEP).succeeds().says("nothing shows that it is the same").never_says("Recorded");
    let authority = &site.cloud.body(CLUSTER)["masterAuth"]["clusterCaCertificate"];
    write_state(&site, "google_container_cluster", cluster(authority));
    site.run(SWEEP).succeeds().writes_nothing().says("Recorded");

    site.cloud.call(reqwest::Method::DELETE, &format!("container/v1/{CLUSTER}"), None);
    let find = |part: &str| site.cloud.ids().into_iter().find(|id| id.contains(part));
    let imported = find("/firewalls/k8s-").unwrap();
    write_state(&site, "google_compute_firewall", json!({"id": imported}));
    site.run(&format!("{SWEEP} --include {imported}")).refuses();
    write_state(&site, "google_compute_firewall", json!({"id": find("-hc").unwrap()}));
    site.run(SWEEP).succeeds();
    assert_eq!(find("/forwardingRules/"), None);
    assert!(find("-hc").is_some() && find("/subnetworks/lab-nodes").is_some());
}
