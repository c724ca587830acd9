//! `rolling-update cluster`, `get instances` and `delete instance`.

use serde_json::json;

use super::lab::{AWS, Dialect, GCE, Lab, ROLL};

fn only_changed_machines_are_replaced_and_the_change_is_named(dialect: Dialect) {
    let (lab, nothing) = (Lab::in_folder(dialect), "No rolling update is needed");
    let [old, new] = lab.dialect.machine_types;
    // An edit that is undone outdates nothing.
    lab.retype("nodes", 1);
    lab.retype("nodes", 0);
    lab.run("rolling-update cluster --yes").succeeds().writes_nothing().says(nothing);

    lab.retype("nodes", 1);
    let before = lab.running();
    let preview = lab.run("rolling-update cluster").succeeds().writes_nothing();
    preview.says(&format!("Type: {old} → {new}")).says("--yes");
    lab.run("rolling-update cluster --yes").refuses().says("--cloudonly");
    lab.run(&format!("{ROLL} --role master")).succeeds().writes_nothing().says(nothing);
    lab.run(&format!("{ROLL} --ig nodez")).refuses().says("nodez");

    let run = lab.run(&format!("{ROLL} --json")).succeeds();
    assert_eq!(run.json()["changes"].as_array().unwrap().len(), 2);
    let after = lab.running();
    assert_eq!((after.len(), after.intersection(&before).count()), (3, 1));
    let is_new = |it: &serde_json::Value| it["machineType"] == new && it["status"] == "UpToDate";
    assert!(lab.instances("nodes").iter().all(is_new));

    // The control plane never surges.
    let run = lab.run(&format!("{ROLL} --force --ig control")).succeeds().says("the API is down");
    assert_eq!((run.writes().len(), lab.running().intersection(&after).count()), (1, 2));

    let run = lab.run("get instances").succeeds().writes_nothing().says("nodes are not shown");
    let rows: Vec<Vec<_>> = run.stdout.lines().map(|it| it.split_whitespace().collect()).collect();
    assert_eq!(rows[1][1..5], ["-", "UpToDate", "control-plane", "Running"], "{run}");
    assert!(rows[1][5].starts_with("10.1."), "{run}");

    let id = rows.iter().find(|row| row[3..5] == ["node", "Running"]).unwrap()[0];
    lab.run(&format!("delete instance {id} --cloudonly")).succeeds().writes_nothing();
    lab.run("delete instance i-0 --cloudonly --yes").refuses().says("has a machine i-0");
    let line = format!("delete instance {id} --cloud-only --yes --validate-count 1");
    lab.run(&line).succeeds().says("1 machine was replaced");
    assert!(lab.running().len() == 3 && lab.instances("nodes").iter().all(|it| it["id"] != id));
}

#[test]
fn on_aws_only_changed_machines_are_replaced_and_the_change_is_named() {
    only_changed_machines_are_replaced_and_the_change_is_named(AWS);
}

#[test]
fn on_gce_only_changed_machines_are_replaced_and_the_change_is_named() {
    only_changed_machines_are_replaced_and_the_change_is_named(GCE);
}

/// Kills a rolling update once the cloud has done `call`, before it has answered.
fn kill_at(lab: &Lab, flags: &str, call: &str) {
    lab.site.cloud.inject(json!({"path": format!("{call}$"), "effect": "hang"}));
    let mut running = lab.moorage(&format!("{ROLL} {flags}")).spawn();
    running.wait_until(|run| {
        run.requests().iter().any(|it| it.path.ends_with(call) || it.body["Action"] == call)
    });
    lab.run("update cluster --yes").fails().says("rolling-update");
    assert_eq!(running.kill().code, None);
    lab.site.cloud.clear_faults();
}

fn a_surge_outlives_no_kill_update_or_destroy(dialect: Dialect) {
    let lab = Lab::in_folder(dialect);
    let (before, [cover, end]) = (lab.running(), lab.dialect.surge_calls);
    lab.retype("nodes", 1);
    kill_at(&lab, "", cover);

    // The surge is beyond maxSize, and is not for an update to cut.
    assert_eq!(lab.running().len(), 4);
    lab.run("update cluster --yes").succeeds().writes_nothing().says("finishes that");
    kill_at(&lab, "", end);
    lab.run(ROLL).succeeds();
    let after = lab.running();
    assert_eq!((after.len(), after.intersection(&before).count()), (3, 1));
    lab.run("update cluster --yes").succeeds().never_says("finishes that");

    // A run without --force sees through what a forced one began, and no more.
    kill_at(&lab, "--force --ig nodes", cover);
    lab.run(ROLL).succeeds().says("1 machine was replaced");
    assert_eq!(lab.running().len(), 3);

    kill_at(&lab, "--force --ig nodes", cover);
    let record = lab.site.path("store/_moorage/lab.k8s.local/rolling-update.json");
    assert!(record.exists());
    lab.run("delete cluster --yes").succeeds();
    assert!(lab.running().is_empty() && !record.exists());
}

#[test]
fn on_aws_a_surge_outlives_no_kill_update_or_destroy() {
    a_surge_outlives_no_kill_update_or_destroy(AWS);
}

#[test]
fn on_gce_a_surge_outlives_no_kill_update_or_destroy() {
    a_surge_outlives_no_kill_update_or_destroy(GCE);
}

#[test]
fn a_warm_pools_hook_lets_machines_go_on_and_says_that_they_wait() {
    let lab = Lab::in_folder(AWS);
    lab.run("edit ig nodes --set spec.warmPool.enableLifecycleHook=true").succeeds();
    let run = lab.run("update cluster --yes").succeeds();
    let hook = run.requests.iter().find(|it| it.body["Action"] == "PutLifecycleHook").unwrap();
    assert_eq!(hook.body["DefaultResult"], "CONTINUE");
    assert!(run.stderr.contains("a machine waits out its 600 seconds"), "{}", run.stderr);
}

#[test]
fn an_outdated_warm_pool_is_emptied_before_it_can_replace_a_machine() {
    let lab = Lab::in_folder(AWS);
    lab.run("edit ig nodes --set spec.maxSize=3 --set spec.warmPool.minSize=1").succeeds();
    lab.run("update cluster --yes").succeeds();
    lab.retype("nodes", 1);
    let run = lab.run(ROLL).succeeds();
    let first = run.requests.iter().find(|request| request.mutating).unwrap();
    assert_eq!(first.body["Action"], "TerminateInstances");
    let instances = lab.instances("nodes");
    assert!(instances.len() == 3 && instances.iter().all(|it| it["status"] == "UpToDate"));
}
