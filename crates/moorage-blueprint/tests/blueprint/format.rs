//! The stored forms. `UPDATE_SAMPLES=1` rewrites the samples.

use std::{env, fs, path::Path};

use moorage_blueprint::{Admitted, Blueprint, CloudGroup, Roster};

use crate::{edited, site, with};

fn sample(name: &str, written: &[u8]) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blueprint/samples").join(name);
    if env::var_os("UPDATE_SAMPLES").is_some() {
        fs::write(&path, written).unwrap();
    }
    fs::read_to_string(path).unwrap().replace("\r\n", "\n").into()
}

/// A difference here makes every cluster's machines need an update under a new moorage.
#[test]
fn the_same_manifest_gives_the_same_bytes_as_before() {
    for group in ["control", "workers"] {
        let written = edited(group, &[]).to_json();
        let stored = sample(&format!("{group}.json"), &written);
        assert_eq!(str::from_utf8(&written), str::from_utf8(&stored));
        assert_eq!(Blueprint::from_json(&stored).unwrap().to_json(), stored);
    }
}

#[test]
fn a_stored_roster_opens_whole() {
    let manifests = site::read(site::SAMPLE);
    let groups = manifests.groups.iter().filter_map(|group| {
        let name = format!("{}.web.example.com", group.name);
        Admitted::of(group, vec![CloudGroup { name, zone: None }])
    });
    let roster = Roster::new(&manifests, "7c9e6679-7425-40de-944b-e07fc1f90ae7", groups.collect());
    assert_eq!(Roster::from_json(&sample("roster.json", &roster.to_json())).unwrap(), roster);
}

#[test]
fn a_newer_or_damaged_document_is_refused_without_being_quoted() {
    let error = |text: &str| Blueprint::from_json(text.as_bytes()).unwrap_err().to_string();
    assert!(error(r#"{"format_version": 2}"#).contains("has format 2"));
    let damaged = error(r#"{"format_version": 1, "role": "hunter2"}"#);
    assert!(damaged.contains("damaged") && !damaged.contains("hunter2"), "{damaged}");
    assert!(error("").contains("damaged"));
}

#[test]
fn addons_and_sizes_change_no_blueprint() {
    for group in ["control", "front", "workers"] {
        let before = edited(group, &[]);
        assert_eq!(with(group, "metricsServer: {enabled: true, insecure: true}"), before);
        assert_eq!(with(group, "clusterAutoscaler: {enabled: true}"), before);
        assert_eq!(with(group, "rollingUpdate: {maxSurge: 2}"), before);
        assert_eq!(edited(group, &[("maxSize: 3", "maxSize: 9")]), before);
    }
}

#[test]
fn the_control_planes_settings_change_no_workers_blueprint_nor_the_reverse() {
    let edits = [("3h", "4h"), ("maxPods: 30", "maxPods: 9"), ("ipvs", "iptables"), ("1h", "2h")];
    assert_eq!(edited("workers", &edits), edited("workers", &[]));
    assert_eq!(edited("control", &[("team: shop", "team: bank")]), edited("control", &[]));
}

#[test]
fn a_label_that_only_the_join_service_may_set_changes_the_blueprint() {
    let before = edited("workers", &[]).to_json();
    for label in ["node-role.kubernetes.io/batch", "node-restriction.kubernetes.io/spot"] {
        assert_ne!(edited("workers", &[("node-role.kubernetes.io/spot", label)]).to_json(), before);
    }
}
