//! OpenTofu and the Google provider, as the sandbox's client.

use std::path::Path;

use moorage_testbed::{Tofu, copy_case};
use serde_json::json;

use crate::client::Client;

const APPLY: &[&str] = &["apply", "-auto-approve"];
const DESTROY: &[&str] = &["destroy", "-auto-approve"];
/// Fails if anything would change.
const NO_CHANGES: &[&str] = &["plan", "-detailed-exitcode"];

fn applied(client: &Client, folder: &Path) -> Tofu {
    let tofu = Tofu::new(folder).unwrap().with_sandbox(client.url());
    tofu.init().unwrap();
    tofu.run(APPLY).unwrap();
    tofu
}

fn listed(client: &Client, field: &str) -> Vec<String> {
    client.resources().iter().map(|resource| resource[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_cluster_with_the_identity_service_is_applied_and_cannot_be_destroyed() {
    let (client, folder) = (Client::start(), copy_case("3-leftovers").unwrap());
    let tofu = applied(&client, folder.path());
    tofu.run(NO_CHANGES).unwrap();

    let cluster =
        client.get("container/v1/projects/acme-lab/locations/europe-west4/clusters/lab").ok();
    let mut pools: Vec<_> =
        cluster["nodePools"].as_array().unwrap().iter().map(|pool| pool["name"].as_str()).collect();
    pools.sort();
    assert_eq!(pools, [Some("pool-0"), Some("pool-1")]);
    assert_eq!(cluster["currentNodeCount"], 3);
    assert_eq!(cluster["identityServiceConfig"], json!({ "enabled": true }));

    let failure = tofu.run(DESTROY).unwrap_err().to_string();
    assert!(failure.contains("resourceInUseByAnotherResource"), "{failure}");
    assert!(failure.contains("/forwardingRules/a"), "{failure}");
    assert!(!listed(&client, "kind").contains(&"gcp.container.cluster".to_owned()));
}

#[test]
fn a_cluster_in_the_default_network_is_applied_changed_and_destroyed() {
    let (client, folder) = (Client::start(), copy_case("4-false-is-a-value").unwrap());
    let port_is_open = || {
        let cluster = client
            .get("container/v1/projects/acme-prod/locations/europe-west4-a/clusters/payments")
            .ok();
        cluster["nodePoolDefaults"]["nodeConfigDefaults"]["nodeKubeletConfig"]["insecureKubeletReadonlyPortEnabled"].as_bool()
    };
    let tofu = applied(&client, folder.path());
    tofu.run(NO_CHANGES).unwrap();
    assert_eq!(port_is_open(), Some(false));

    tofu.run(&[APPLY, &["-var", "read_only_port=TRUE"]].concat()).unwrap();
    assert_eq!(port_is_open(), Some(true));

    tofu.run(DESTROY).unwrap();
    assert_eq!(listed(&client, "id"), [""; 0]);
}

#[test]
fn a_cluster_in_a_shared_vpc_is_applied_and_destroyed_but_for_its_services() {
    let (client, folder) = (Client::start(), copy_case("5-no-rebuild").unwrap());
    let tofu = applied(&client, folder.path());
    tofu.run(NO_CHANGES).unwrap();
    let kinds = listed(&client, "kind");
    let count = |kind: &str| kinds.iter().filter(|listed| *listed == kind).count();
    assert_eq!(
        ["gcp.container.cluster", "gcp.container.node_pool", "gcp.iam.policy"].map(count),
        [1, 1, 2]
    );

    tofu.run(DESTROY).unwrap();
    let services = ["compute", "container"]
        .map(|api| format!("projects/acme-prod/services/{api}.googleapis.com"));
    assert_eq!(listed(&client, "id"), services);
}

/// The cases have no firewall, router, NAT or address, and change little in place.
#[test]
fn a_private_cluster_behind_a_nat_is_applied_changed_and_destroyed() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/private");
    let (client, folder) =
        (Client::start(), moorage_testbed::copy_terraform_files(&source).unwrap());
    let tofu = applied(&client, folder.path());
    tofu.run(NO_CHANGES).unwrap();

    let grown = ["-var", "grown=true"];
    tofu.run(&[APPLY, &grown].concat()).unwrap();
    tofu.run(&[NO_CHANGES, &grown].concat()).unwrap();
    let requests = client.get("_sandbox/requests").ok();
    assert!(requests.as_array().unwrap().iter().all(|request| {
        request["method"] != "DELETE"
            || request["path"].as_str().unwrap().ends_with("/default-pool")
    }));

    tofu.run(DESTROY).unwrap();
    assert_eq!(listed(&client, "id"), [""; 0]);
}

#[test]
fn a_stateful_group_is_applied_given_a_new_template_and_destroyed() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/machines");
    let (client, folder) =
        (Client::start(), moorage_testbed::copy_terraform_files(&source).unwrap());
    let member = || client.get("compute/v1/projects/demo/zones/us-east1-b/instances/member-a").ok();
    let tofu = applied(&client, folder.path());
    tofu.run(NO_CHANGES).unwrap();
    let before = member();
    assert_eq!(before["disks"][1]["deviceName"], "data");

    tofu.run(&[APPLY, &["-var", "machine_type=e2-small"]].concat()).unwrap();
    assert_eq!(member(), before);

    tofu.run(DESTROY).unwrap();
    assert_eq!(listed(&client, "id"), [""; 0]);
}
