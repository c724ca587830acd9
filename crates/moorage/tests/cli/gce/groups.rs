//! Templates, sizes and the control plane's members.

use serde_json::json;

use super::lab::{Lab, PROJECT};

fn manager(zone: char) -> String {
    format!("{PROJECT}/zones/europe-west4-{zone}/instanceGroupManagers/{zone}-nodes-lab-k8s-local")
}

fn resize(lab: &Lab, zone: char, size: u32) {
    lab.compute(&format!("{}/resize?size={size}", manager(zone)), json!({}));
}

fn sizes(lab: &Lab) -> [u64; 2] {
    ['a', 'b'].map(|zone| lab.cloud.body(&manager(zone))["targetSize"].as_u64().unwrap_or(0))
}

#[test]
fn a_changed_template_leaves_machines_alone_and_goes_when_none_uses_it() {
    let lab = Lab::small();
    lab.update();
    let (machines, old) = (lab.all("instances"), lab.names("instanceTemplates"));
    let name = lab.machine("nodes").body["name"].as_str().unwrap().to_owned();

    lab.change("e2-standard-2", "e2-standard-8");
    let run = lab.update().says("needs an update").says(&name);
    assert_eq!(
        run.writes(),
        ["POST instanceTemplates", "POST setInstanceTemplate", "POST setInstanceTemplate"]
    );
    assert_eq!(lab.all("instances"), machines);
    lab.plan_nothing().says("needs an update").says(&name);

    let renew = |zone| [0, 1].map(|size| resize(&lab, zone, size));
    renew('a');
    lab.plan_nothing();
    renew('b');
    let run = lab.update().never_says("needs an update");
    assert_eq!(run.writes(), [format!("DELETE instanceTemplates/{}", old[1])]);
}

#[test]
fn an_account_stays_while_machines_run_as_it() {
    let lab = Lab::small();
    let before = lab.stock();
    lab.update();
    lab.change("  api:", "  cloudConfig: {gceServiceAccount: default}\n  api:");
    assert!(lab.update().changes().iter().all(|change| !change.starts_with("delete")));
    ['a', 'b'].into_iter().for_each(|zone| resize(&lab, zone, 0));
    assert!(lab.update().changes().contains(&r#"delete account["node"]"#.to_owned()));
    assert!(
        lab.machine("nodes").body["serviceAccounts"][0]["email"]
            .as_str()
            .is_some_and(|email| !email.starts_with("node-"))
    );
    lab.delete();
    assert_eq!(lab.stock(), before);
}

#[test]
fn a_new_image_in_a_family_rolls_nothing() {
    let lab = Lab::small();
    let publish = |name: &str, day: u32| {
        let made = format!("2026-01-{day:02}T00:00:00.000-08:00");
        let image =
            json!({"name": name, "family": "base", "status": "READY", "creationTimestamp": made});
        lab.cloud.put(&format!("{PROJECT}/global/images/{name}"), image);
    };
    publish("base-1", 1);
    lab.change("  role: Node", "  role: Node\n  image: acme-prod/family/base");
    lab.update();
    publish("base-2", 2);
    lab.plan_nothing();
    lab.change("e2-standard-2", "e2-standard-8");
    assert!(lab.update().sent("POST instanceTemplates").to_string().contains("images/base-1"));
    lab.change("family/base", "base-3");
    lab.command("apply --yes").refuses().says("base-3");
}

#[test]
fn a_size_within_the_bounds_is_the_autoscalers_and_new_bounds_resize() {
    let lab = Lab::small();
    lab.update();
    resize(&lab, 'a', 3);
    lab.plan_nothing();
    lab.change("maxSize: 4", "maxSize: 3");
    lab.update().says("undrained");
    assert_eq!(sizes(&lab), [2, 1]);
    lab.change("minSize: 2\n  maxSize: 3", "minSize: 5\n  maxSize: 9");
    lab.update();
    assert_eq!(sizes(&lab), [3, 2]);
}

#[test]
fn spot_machines_take_their_accelerators_disks_and_labels() {
    let lab = Lab::small();
    let before = lab.stock();
    lab.change(
        "  machineType: e2-standard-2",
        "  machineType: n1-standard-4
  gcpProvisioningModel: SPOT
  guestAccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 2}]
  volumes: [{device: /dev/scratch, size: 50, type: pd-ssd}]
  cloudLabels: {team: search}",
    );
    lab.update();
    let machine = lab.machine("nodes").body;
    assert_eq!(machine["scheduling"]["provisioningModel"], "SPOT");
    assert_eq!(machine["guestAccelerators"][0]["acceleratorCount"], 2);
    assert_eq!(machine["disks"][1]["deviceName"], "scratch");
    assert_eq!(machine["labels"]["team"], "search");
    lab.delete();
    assert_eq!(lab.stock(), before);
}

#[test]
fn an_etcd_disk_grows_in_place_and_is_replaced_only_with_consent() {
    let lab = Lab::small();
    lab.update();
    lab.change("instanceGroup: control", "instanceGroup: control, volumeSize: 40");
    assert_eq!(lab.update().writes(), ["POST resize"]);
    lab.change("volumeSize: 40", "volumeSize: 30");
    lab.command("apply --yes").refuses().says(r#"--allow-replace 'etcd["main"].member["a"]'"#);

    let apply = lab.moorage("apply cluster.yaml --yes --cloud-only --allow-replace");
    let apply = apply.arg(r#"etcd["main"].member["a"]"#).arg("--allow-replace");
    apply.arg(r#"group["control"].member"#).run().succeeds();
    lab.plan_nothing();
}

#[test]
fn an_address_that_is_dropped_stays_while_the_member_has_it() {
    let lab = Lab::small();
    let before = lab.stock();
    lab.update();
    lab.change("role: Master", "role: Master, associatePublicIp: false");
    lab.update().says("external_address stays until machine control-lab-k8s-local is updated");
    lab.delete();
    assert_eq!(lab.stock(), before);
}
