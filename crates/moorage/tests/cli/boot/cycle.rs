//! From the first apply to the destroy.

use moorage_blueprint::Roster;
use moorage_pki::Keys;
use serde_json::json;

use super::lab::{Cloud, Lab};
use crate::harness::build;

#[test]
fn machines_find_all_they_need_and_a_destroy_leaves_only_backups() {
    for provider in [Cloud::Aws, Cloud::Gce] {
        let lab = Lab::on(provider);
        lab.add_group("door", "Bastion");
        let apply = lab.update().never_says("PRIVATE KEY").never_says("not set up");
        let key_of_keys = lab.key_with("/keys/");
        let stored = lab.object(&key_of_keys).unwrap();
        let keys = Keys::from_json(&stored).unwrap();
        assert!(apply.json()["outputs"].to_string().contains("api_url"));

        assert_eq!(lab.script("door"), None);
        assert_eq!(lab.object(&lab.key_with(&lab.boot("nodes").build)), Some(build("small")));
        let [control, nodes] = ["control", "nodes"].map(|group| lab.blueprint(group));
        assert_eq!(nodes.authority, keys.cluster.certificate_pem());
        assert_eq!(nodes.api.addresses, [control.control_plane.unwrap().address.unwrap()]);
        let roster = Roster::from_json(&lab.object(&lab.key_with("/roster/")).unwrap()).unwrap();
        let everything = format!("{:?}", lab.cloud.resources());
        for group in &roster.groups {
            assert!(everything.contains(&format!("/{}", group.cloud_groups[0].name)), "{group:?}");
        }
        assert_eq!(roster.groups.len(), 2);
        assert!(!everything.contains("PRIVATE KEY"));

        // What is lost or tampered with is put back as it was.
        let blueprint = lab.boot("nodes").blueprint;
        lab.delete_object(&key_of_keys);
        lab.put_object(&blueprint, "{}");
        let repairs = ["create store.keys", r#"update group["nodes"].blueprint[1]"#];
        assert_eq!(lab.update().never_says("PRIVATE KEY").changes(), repairs);
        assert_eq!((lab.object(&key_of_keys), lab.blueprint("nodes")), (Some(stored), nodes));

        lab.put_object(&key_of_keys.replace("keys/keys", "etcd/main"), "{}");
        lab.put_object("backups/main/1.db.gz", "data");
        let kept = lab.command("destroy --yes --json").succeeds().json()["kept"].take();
        let backups = format!("{}/_moorage/lab.k8s.local/backups/main/", lab.state);
        assert_eq!((kept[0]["id"].as_str(), kept.get(1)), (Some(&*backups), None));
        assert_eq!((lab.keys_in("machines").len(), lab.keys_in("backups").len()), (0, 1));
        assert!(!lab.cloud.ids().iter().any(|id| id.contains("/buckets/")));

        lab.command("destroy --yes --delete-data")
            .succeeds()
            .says("Deleted cluster lab.k8s.local.\n");
        assert_eq!(lab.keys_in("backups"), [""; 0]);
    }
}

#[test]
fn keys_are_replaced_only_with_consent_and_every_group_follows() {
    let lab = Lab::on(Cloud::Gce);
    lab.update();
    let before = lab.blueprint("nodes").authority;
    lab.command("apply --yes -replace=keys").refuses().says("--allow-replace 'keys'");
    lab.command("apply --yes -replace=keys --allow-replace keys").succeeds();
    lab.plan_nothing();
    let keys = Keys::from_json(&lab.object(&lab.key_with("/keys/")).unwrap()).unwrap();
    assert_ne!(keys.cluster.certificate_pem(), before);
    for group in ["control", "nodes"] {
        assert_eq!(lab.blueprint(group).authority, keys.cluster.certificate_pem());
    }
}

#[test]
fn a_damaged_key_is_named_and_never_given_to_machines() {
    let lab = Lab::on(Cloud::Aws);
    lab.update();
    for key in lab.keys_in("secrets") {
        let secrets = String::from_utf8(lab.object(&key).unwrap()).unwrap();
        let start = r#""private_key_pkcs8": ""#;
        lab.put_object(&key, &secrets.replace(start, &format!("{start}AAAA")));
    }
    lab.command("plan").refuses().says("the cluster's keys are damaged");
}

#[test]
fn no_machine_starts_before_its_blueprint_is_stored() {
    let lab = Lab::on(Cloud::Gce);
    lab.cloud.inject(json!({"method": "PUT", "path": "workers", "effect": {"status": 403}}));
    lab.command("apply --yes").fails().says(r#"cannot create group["nodes"].blueprint[1]"#);
    assert_eq!(Vec::from_iter(lab.templates().into_keys()), ["control"]);
    let authority = lab.blueprint("control").authority;
    lab.cloud.clear_faults();
    lab.update();
    lab.plan_nothing();
    assert_eq!(lab.blueprint("nodes").authority, authority);
}

#[test]
fn a_store_that_machines_cannot_read_gets_one_warning() {
    let mut lab = Lab::on(Cloud::Gce);
    for (state, place) in [("here", "a folder"), ("s3://acme", "S3")] {
        lab.state = state.to_owned();
        let plan = lab.command("plan --json").succeeds();
        let warning = format!("they cannot read a state that is in {place}");
        assert_eq!(plan.stdout.matches(&warning).count(), 1, "{plan}");
        let changes = plan.changes();
        assert!(changes.contains(&"create keys".to_owned()));
        assert!(!changes.iter().any(|change| change.contains("store")), "{changes:#?}");
    }
}
