//! Other teams' resources, which look like ours or point at ours.

use serde_json::json;

use super::lab::{Lab, MANIFEST, PROJECT, assert_untouched, ids_in};

const REGIONAL: &str = "regions/europe-west4";

pub fn backend_service(lab: &Lab, name: &str, groups: &[&str]) -> [String; 2] {
    let check = json!({"name": name, "type": "TCP", "tcpHealthCheck": {"port": 80}});
    let check = lab.make(&format!("{REGIONAL}/healthChecks"), check);
    let backends: Vec<_> = groups.iter().map(|group| json!({"group": group})).collect();
    let service = json!({
        "name": name,
        "loadBalancingScheme": "EXTERNAL",
        "protocol": "TCP",
        "healthChecks": [check],
        "backends": backends,
    });
    [lab.make(&format!("{REGIONAL}/backendServices"), service), check]
}

#[test]
fn destroy_keeps_a_backend_service_with_no_backends_and_a_cluster_with_our_suffix() {
    let lab = Lab::shop();
    let [service, _] = backend_service(&lab, "billing", &[]);
    backend_service(&lab, "api-old-shop-k8s-local", &[]);
    let rule =
        json!({"name": "billing", "backendService": service, "ports": ["80"], "IPProtocol": "TCP"});
    lab.make(&format!("{REGIONAL}/forwardingRules"), rule);
    lab.make(&format!("{REGIONAL}/addresses"), json!({"name": "web-shop-k8s-local"}));
    let firewall = json!({
        "name": "web-shop-k8s-local",
        "network": format!("{PROJECT}/global/networks/company-net"),
        "allowed": [{"IPProtocol": "tcp"}],
    });
    lab.make("global/firewalls", firewall);
    let staging = lab.read(MANIFEST).replace("shop.k8s.local", "staging.shop.k8s.local");
    lab.write("staging/cluster.yaml", staging.replace("10.72.", "10.73.").replace("10.8", "10.9"));
    lab.run("apply staging --yes --cloud-only").succeeds();
    let theirs = lab.stock();

    let runs = [lab.update(), lab.delete()];
    let written_to: Vec<_> =
        theirs.iter().filter(|id| id.matches('/').count() > 2).cloned().collect();
    runs.iter().for_each(|run| assert_untouched(run, &written_to));
    assert_eq!(ids_in(&runs[1], "kept"), [""; 0]);
    assert_eq!(lab.stock(), theirs);
    lab.run("plan staging --detailed-exitcode --cloud-only").succeeds();
}

#[test]
fn a_backend_service_that_points_at_our_group_is_named_before_anything_is_deleted() {
    let lab = Lab::small();
    lab.update();
    let group = format!("{PROJECT}/zones/europe-west4-b/instanceGroups/b-nodes-lab-k8s-local");
    let theirs = backend_service(&lab, "billing", &[&group]);

    let plan = lab.command("plan --destroy --json");
    assert_eq!(ids_in(&plan, "blockers"), theirs[..1]);
    lab.command("destroy --yes").refuses().says(&theirs[0]).says("b-nodes-lab-k8s-local");

    assert_untouched(&lab.command("destroy --yes --skip-blocked").succeeds(), &theirs);
    assert_eq!(lab.names("instanceGroupManagers"), ["b-nodes-lab-k8s-local"]);
    lab.cloud.remove(&theirs[0]);
    lab.delete();
    assert!(lab.stock().iter().all(|id| !id.contains("lab-k8s-local")));
}

#[test]
fn a_copy_of_our_machine_is_a_blocker_and_not_a_part_of_its_group() {
    let lab = Lab::small();
    lab.update();
    let mut copy = lab.machine("nodes");
    copy.id += "-copy";
    copy.body["name"] = copy.id.rsplit('/').next().into();
    (copy.body["id"], copy.body["disks"]) = ("77".into(), json!([]));
    lab.cloud.put(&copy.id, copy.body);
    lab.command("destroy --yes").refuses().says(&copy.id);
}

#[test]
fn what_is_made_again_under_our_name_is_not_ours() {
    let lab = Lab::shop();
    lab.update();
    let id = format!("{PROJECT}/global/firewalls/https-api-shop-k8s-local");
    let body = lab.cloud.body(&id);
    lab.cloud.remove(&id);
    let keys = ["name", "description", "network", "allowed", "sourceRanges", "targetTags"];
    lab.make("global/firewalls", keys.map(|key| (key, body[key].clone())).into_iter().collect());
    lab.command("apply --yes").refuses().says("already exists");
    assert_untouched(&lab.delete(), &[id]);
}
