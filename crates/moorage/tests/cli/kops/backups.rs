//! `get backups` and `restore etcd`. The members' side is tested with real etcd, in its own crate.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Site;

#[test]
fn a_restore_is_ordered_only_with_yes_and_ends_as_the_members_say() {
    let site = Site::manifest("gce");
    site.run("apply cluster.yaml --yes").succeeds();
    let clusters = fs::read_dir(site.path(".moorage/_moorage")).unwrap();
    let name = clusters.map(|it| it.unwrap().file_name().into_string().unwrap()).next().unwrap();
    let root = format!(".moorage/_moorage/{name}");
    let state: Value = site.read(&format!("{root}/state.json")).parse().unwrap();
    let uid = state["records"]["cluster"]["applied"]["uid"].as_str().unwrap();
    let backup = format!("20261225T120000Z-{}", &uid[..8]);
    for name in ["20260101T000000Z-0ddba110", &backup] {
        site.write(&format!("{root}/backups/main/{name}.db.gz"), "");
    }

    let listed =
        site.run(&format!("get backups {name} --json")).succeeds().json()["backups"].take();
    assert_eq!([&listed[0]["own"], &listed[1]["own"]], [false, true]);
    let restore = format!("restore etcd {backup} --name {name}");
    site.run(&format!("restore etcd other --name {name} --yes")).refuses().says("no backup other");
    site.run(&format!("{restore} --etcd-cluster mian --yes")).refuses().says("it has main");
    site.run(&restore).succeeds().says("goes back to 2026-12-25T12:00:00Z");
    let charter = format!("{root}/machines/{uid}/etcd/main.json");
    assert!(!site.path(&charter).exists());

    site.run(&format!("{restore} --yes --wait 1ms")).fails().says("the order stands");
    let order = site.read(&charter).parse::<Value>().unwrap()["pending"].take();
    assert_eq!(order["backup"], *backup);
    site.run(&format!("{restore} --yes --wait 0s")).succeeds();
    assert_eq!(site.read(&charter).parse::<Value>().unwrap()["pending"], order);

    let mut waiting = site.moorage(&format!("{restore} --yes")).spawn();
    let answer = |charter_now: Value| {
        site.write("staged", charter_now.to_string());
        fs::rename(site.path("staged"), site.path(&charter)).unwrap();
    };
    let mut claimed = order.clone();
    claimed["founder"] = "a".into();
    answer(json!({"format_version": 1, "current": null, "pending": claimed}));
    waiting.wait_until(|run| run.stderr().contains("The member a is unpacking"));
    let founding = json!({"lineage": order["lineage"], "cluster_id": "1", "backup": backup});
    answer(json!({"format_version": 1, "current": founding, "pending": null}));
    waiting.finish().succeeds().says("Restored.");
}
