//! Making a cluster, and deleting it.

use serde_json::json;

use super::lab::{Lab, MANIFEST, PROJECT, REGION, ids_in};

#[test]
fn a_cluster_is_made_as_written_and_deleted_without_a_trace() {
    let lab = Lab::shop();
    let before = lab.stock();
    let run = lab.update().says("volumeIops").says("volumeThroughput");
    assert!(run.requests.iter().all(|request| !request.body.to_string().contains("provisioned")));
    assert_eq!(lab.all("instances").len(), 7);

    let member = lab.machine("control-a").body;
    let reserved = lab.cloud.body(&format!("{REGION}/addresses/control-a-internal-shop-k8s-local"));
    let interface = &member["networkInterfaces"][0];
    assert_eq!(interface["networkIP"], reserved["address"]);
    assert_eq!(interface["accessConfigs"], json!(null));
    assert_eq!(member["disks"].as_array().unwrap().len(), 3);
    assert!(lab.machine("bastions").body["networkInterfaces"][0]["accessConfigs"][0].is_object());
    let service = lab.cloud.body(&format!("{REGION}/backendServices/api-shop-k8s-local"));
    assert_eq!(service["backends"].as_array().unwrap().len(), 3);

    for insert in run.requests.iter().filter(|r| r.mutating && r.body["name"].is_string()) {
        assert!(insert.body.to_string().contains("moorage-owner"), "{}", insert.path);
    }
    lab.command("apply --yes").succeeds().writes_nothing();

    assert_eq!(ids_in(&lab.delete(), "kept"), [""; 0]);
    assert_eq!(lab.stock(), before);
}

#[test]
fn clusters_whose_names_are_long_and_spelt_alike_live_side_by_side() {
    let lab = Lab::small();
    lab.change("{dns: {}}", "{loadBalancer: {type: Public}}");
    lab.change("type: Public, region", "type: Private, region");
    let (before, text, long) = (lab.stock(), lab.read(MANIFEST), "x".repeat(60));
    let folders = [("one", "-a.b"), ("other", ".a-b")].map(|(folder, end)| {
        let name = format!("{long}{end}.k8s.local");
        lab.write(&format!("{folder}/{MANIFEST}"), text.replace("lab.k8s.local", &name));
        folder
    });
    for command in ["apply --yes", "plan --detailed-exitcode", "destroy --yes"] {
        for folder in folders {
            lab.run(&format!("{command} {folder} --cloud-only")).succeeds();
        }
    }
    assert_eq!(lab.stock(), before);
}

#[test]
fn a_subnet_cannot_grow_or_move_onto_a_range_that_is_taken() {
    let lab = Lab::small();
    for (name, range) in [("near", "10.1.16.0/20"), ("far", "10.1.0.0/20")] {
        let network =
            lab.make("global/networks", json!({"name": name, "autoCreateSubnetworks": false}));
        let theirs = json!({"name": name, "network": network, "ipCidrRange": range});
        lab.make("regions/europe-west4/subnetworks", theirs);
    }
    lab.change("  api:", "  networkID: near\n  api:");
    lab.update();
    lab.change("10.1.0.0/20", "10.1.0.0/19");
    lab.command("apply --yes").refuses().says("10.1.0.0/19 overlaps 10.1.16.0/20");
    lab.change("10.1.0.0/19", "10.1.0.0/20");
    lab.change("networkID: near", "networkID: far");
    lab.command("apply --yes").refuses().says("10.1.0.0/20 overlaps 10.1.0.0/20");
}

#[test]
fn a_shared_network_must_be_there_and_have_the_ranges_free() {
    let lab = Lab::shop();
    let network = format!("{PROJECT}/global/networks/company-net");
    let theirs = json!({"name": "theirs", "network": network, "ipCidrRange": "10.80.4.0/24"});
    lab.make("regions/europe-west1/subnetworks", theirs);
    lab.command("apply --yes")
        .refuses()
        .says("10.80.0.0/17 overlaps 10.80.4.0/24")
        .says("cluster.yaml:25");
    lab.change("networkID: company-net", "networkID: no-such-net");
    lab.command("apply --yes").refuses().says("no-such-net").says("cluster.yaml:21");
}

#[test]
fn a_shared_subnetwork_lends_its_pod_range_and_is_never_written_to() {
    let lab = Lab::shop();
    let theirs = json!({
        "name": "theirs",
        "network": format!("{PROJECT}/global/networks/company-net"),
        "ipCidrRange": "10.72.0.0/19",
        "secondaryIpRanges": [{"rangeName": "lent", "ipCidrRange": "10.80.0.0/17"}],
    });
    let id = lab.make("regions/europe-west4/subnetworks", theirs);
    let before = lab.cloud.body(&id);
    lab.change("    egress: External", "    id: theirs");
    lab.update();
    let alias = &lab.machine("workers").body["networkInterfaces"][0]["aliasIpRanges"][0];
    assert_eq!(alias["subnetworkRangeName"], "lent");
    lab.delete();
    assert_eq!(lab.cloud.body(&id), before);
}

#[test]
fn a_cluster_does_not_move_to_another_project() {
    let lab = Lab::small();
    lab.update();
    lab.change("acme-prod", "acme-test");
    lab.command("apply --yes").refuses().says("is in project acme-prod, and cannot move");
}

#[test]
fn a_run_that_is_killed_while_it_makes_a_member_is_finished_by_the_next() {
    let lab = Lab::small();
    let before = lab.stock();
    lab.cloud.inject(json!({"path": "createInstances", "effect": "hang"}));
    let mut running = lab.moorage("apply --yes --cloud-only").arg(MANIFEST).spawn();
    running.wait_until(|run| run.requests().iter().any(|r| r.path.contains("createInstances")));
    running.kill();
    lab.cloud.clear_faults();
    lab.update();
    assert_eq!(lab.all("instances").len(), 3);
    lab.delete();
    assert_eq!(lab.stock(), before);
}

#[test]
fn the_range_that_running_pods_draw_from_cannot_change() {
    let lab = Lab::small();
    lab.change("{cni: {}}", "{gce: {}}\n  podCIDR: 10.8.0.0/14");
    lab.update();
    lab.change("10.8.0.0/14", "10.12.0.0/14");
    lab.command("apply --yes").refuses().says("from 10.8.0.0/14").says("cluster.yaml:10");
}

#[test]
fn another_range_for_a_subnet_rebuilds_what_is_in_it_and_takes_consent() {
    let lab = Lab::small();
    lab.change("{dns: {}}", "{loadBalancer: {type: Internal}}");
    lab.update();
    let disk = format!("{PROJECT}/zones/europe-west4-a/disks/a-etcd-main-lab-k8s-local");
    let id = lab.cloud.body(&disk)["id"].clone();
    lab.change("10.1.0.0/20", "10.2.0.0/20");
    lab.command("apply --yes").refuses().says("--allow-replace");
    let consent = r#"--allow-replace group["control"].member
        --allow-replace group["control"].zone["europe-west4-a"]"#;
    lab.command(&format!("apply --yes {consent}")).succeeds();
    lab.plan_nothing();
    assert_eq!(lab.cloud.body(&disk)["id"], id);
    assert!(lab.machine("nodes").body["networkInterfaces"].to_string().contains("10.2."));
}
