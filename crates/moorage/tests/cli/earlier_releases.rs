//! Deployments as earlier releases left them: the files, the state, and the sandbox's data.
//!
//! The samples are never written again. Their keys were made for them, and guard nothing.

use crate::harness::{Run, Site};

fn sample(name: &str) -> Site {
    Site::copy_of(&format!("tests/samples/applied-v1/{name}"))
}

fn run(site: &Site, line: &str) -> Run {
    site.run(&format!("{line} --sandbox --state state")).succeeds()
}

#[test]
fn a_deployment_of_format_1_plans_nothing_and_can_be_destroyed() {
    for (name, least) in [("gke", 8), ("gce", 20), ("aws", 40)] {
        let site = sample(name);
        run(&site, "plan --detailed-exitcode").says("No changes");

        let deleted = run(&site, "destroy --yes --json").changes();
        assert!(deleted.len() >= least, "{name}: {deleted:?}");
        assert_eq!(run(&site, "plan --destroy --json").changes(), [""; 0]);
    }
}

#[test]
fn a_cluster_from_before_machines_booted_gains_its_keys_and_loses_nothing() {
    let changes = run(&sample("aws-without-keys"), "plan --json").changes();
    assert_eq!(changes, ["create keys", "create signing_key", r#"update role["masters"].policy"#]);
}
