//! `examples/gke`, as a newcomer runs it: with a sandbox in the process.

use insta::assert_snapshot;
use serde_json::Value;

use crate::harness::Site;

/// What the sandbox beside the state holds, by `sandbox serve` on its data.
fn kinds_in_the_sandbox(site: &Site) -> Vec<String> {
    let mut server = site.moorage("sandbox serve --port 0 --dir .moorage/_sandbox").spawn();
    server.wait_until(|server| server.stdout().ends_with('\n'));
    let ready: Value = serde_json::from_str(&server.stdout()).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let url = format!("{}/_sandbox/resources", ready["url"].as_str().unwrap());
    let resources: Vec<Value> = client.get(url).send().unwrap().json().unwrap();
    resources.iter().map(|resource| resource["kind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn it_applies_then_changes_nothing_then_leaves_the_sandbox_as_it_was() {
    let site = Site::example("gke");
    let before = kinds_in_the_sandbox(&site);

    let first = site.run("apply --sandbox --yes").succeeds();
    assert!(first.requests.is_empty(), "--sandbox outranks MOORAGE_SANDBOX");
    let kinds = kinds_in_the_sandbox(&site);
    for kind in ["gcp.compute.network", "gcp.container.cluster", "gcp.container.node_pool"] {
        assert!(kinds.iter().any(|found| found == kind), "no {kind} in {kinds:?}");
    }

    let state = site.read(".moorage/default/state.json");
    assert_eq!(site.run("apply --sandbox --yes --json").succeeds().changes(), [""; 0]);
    assert_eq!(site.read(".moorage/default/state.json"), state);

    site.run("destroy --sandbox --yes").succeeds();
    assert_eq!(kinds_in_the_sandbox(&site), before);
    site.run("destroy --sandbox --yes").succeeds().says("No changes");
}

#[test]
fn its_first_plan_reads_well() {
    assert_snapshot!(Site::example("gke").run("plan").succeeds().writes_nothing());
}
