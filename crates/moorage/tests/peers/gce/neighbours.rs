//! A cluster in a project that other teams share. They use real gcloud, and so does the inspection.

use std::fs;

use moorage_testbed::{Gcloud, shared};
use serde_json::Value;

use crate::harness::Site;

const REGION: &str = "--region europe-west4";

/// What other teams have in the project, as gcloud commands.
const NEIGHBOURS: [&str; 7] = [
    "networks create company-net --subnet-mode custom",
    "health-checks create tcp billing --region europe-west4",
    "backend-services create billing --region europe-west4 --protocol tcp \
     --health-checks billing --health-checks-region europe-west4",
    "forwarding-rules create billing --region europe-west4 --backend-service billing --ports 443",
    "backend-services create old-api-shop-k8s-local --region europe-west4 \
     --load-balancing-scheme internal",
    "addresses create mail-shop-k8s-local --region europe-west4",
    "firewall-rules create vpn-shop-k8s-local --network company-net --allow udp:500",
];

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[test]
fn a_cluster_comes_and_goes_without_a_write_to_its_neighbours() {
    let site = Site::empty();
    let gcloud = Gcloud::new(site.cloud.url(), "acme-prod").unwrap();
    let compute = |line: &str| gcloud.run(&format!("compute {line}")).unwrap();
    let manifest = shared().unwrap().join("cases/1-neighbours/cluster.yaml");
    let manifest = fs::read_to_string(manifest).unwrap();
    site.write("shop/cluster.yaml", &manifest);
    let staging = manifest.replace("shop.k8s.local", "staging.shop.k8s.local");
    site.write(
        "staging/cluster.yaml",
        staging.replace(" 10.7", " 10.17").replace(" 10.8", " 10.18"),
    );
    for line in NEIGHBOURS {
        compute(line);
    }
    site.run("apply staging/cluster.yaml --yes --cloud-only").succeeds();
    let neighbours = site.cloud.resources();
    let theirs = compute("instances list");

    let apply = site.run("apply shop/cluster.yaml --yes --cloud-only").succeeds();
    let apply = apply.says("volumeIops").says("volumeThroughput");
    assert!(!apply.requests.iter().any(|request| request.body.to_string().contains("provisioned")));
    let all = compute("instances list --filter status=RUNNING");
    let ours: Vec<_> = items(&all).iter().filter(|it| !items(&theirs).contains(it)).collect();
    // Three of the control plane, with two etcd disks each; three workers and the bastion.
    let mut disks: Vec<_> = ours.iter().map(|instance| items(&instance["disks"]).len()).collect();
    disks.sort_unstable();
    assert_eq!(disks, [1, 1, 1, 1, 3, 3, 3]);

    let mut groups = site.cloud.resources();
    groups.retain(|it| it.kind == "gcp.compute.instance_group" && !neighbours.contains(it));
    let backend = format!("billing {REGION} --instance-group {}", groups[0].id);
    compute(&format!("backend-services add-backend {backend}"));
    let destroy = || site.run("destroy shop/cluster.yaml --yes --cloud-only");
    destroy().refuses().says("billing");
    compute(&format!("backend-services remove-backend {backend}"));

    let destroy = destroy().succeeds();
    for request in apply.requests.iter().chain(&destroy.requests).filter(|it| it.mutating) {
        let struck = neighbours
            .iter()
            .find(|it| format!("{}/", request.path).contains(&format!("/{}/", it.id)));
        assert_eq!(struck, None, "{}", request.summary());
    }
    assert_eq!(site.cloud.resources(), neighbours);
    assert_eq!(compute("instances list"), theirs);
    site.run("plan staging/cluster.yaml --cloud-only --detailed-exitcode").succeeds();
}
