//! The cluster of the case is rolled, and one of its groups is renamed, under a disruption budget.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::Value;

use super::lab::Lab;

const ROLL: &str = "rolling-update cluster --yes --control-plane-interval 0s --node-interval 0s \
                    --post-drain-delay 0s";

fn nodes(lab: &Lab) -> Vec<Value> {
    serde_json::from_value(lab.kubectl().get("nodes")["items"].take()).unwrap()
}

fn node_names(lab: &Lab) -> BTreeSet<String> {
    nodes(lab).iter().map(|node| node["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn assert_valid(lab: &Lab) -> Value {
    lab.run("validate cluster --wait 90s --interval 500ms --json").succeeds().json()
}

#[track_caller]
pub fn assert_nothing_is_rolled(lab: &Lab) {
    lab.run(ROLL)
        .succeeds()
        .writes_nothing()
        .says("No rolling update is needed")
        .never_says("not looked at");
}

pub fn a_change_is_rolled_out_as_fast_as_a_budget_allows(lab: &Lab) {
    let (kubectl, before) = (lab.kubectl(), node_names(lab));
    kubectl.run("create deployment web --image none");
    kubectl.run("create pdb quorum --selector app=web --min-available 1");
    kubectl.wait_for("pdb quorum", |budget| budget["status"]["currentHealthy"] == 1);
    let pod = || kubectl.get("pods -l app=web")["items"][0]["metadata"]["uid"].take();
    let first_pod = pod();

    lab.edit("--set spec.kubelet.maxPods=50");
    lab.update();
    lab.run("rolling-update cluster").succeeds().says("maxPods").never_says("bastions: ");
    let mut running = lab.moorage(ROLL).spawn();
    running.wait_until(|run| run.stderr().contains("disruption budget quorum"));
    running.kill().says("control-plane-eu-west-1a: ending");

    let run = lab.run(&format!("{ROLL} --drain-timeout 1s")).refuses();
    run.says("was not drained").says("disruption budget quorum").says("same command");
    assert_eq!(pod(), first_pod);

    // A budget that one more replica satisfies is kept all through.
    kubectl.run("scale deployment web --replicas 2");
    lab.run(ROLL).succeeds();
    kubectl.wait_for("nodes", |nodes| nodes["items"].as_array().unwrap().len() == before.len());
    assert!(node_names(lab).is_disjoint(&before));
    assert!(nodes(lab).iter().all(|node| !node["spec"].to_string().contains("scheduled-for")));
    assert_eq!(assert_valid(lab)["nodes"].as_array().unwrap().len(), before.len());
    assert_nothing_is_rolled(lab);
}

pub fn a_renamed_group_is_drained_into_its_successor(lab: &Lab) {
    let manifests = lab.run("get all -o yaml").succeeds().stdout;
    lab.site.write("renamed.yaml", manifests.replace("  name: nodes\n", "  name: workers\n"));
    lab.set_outage(Method::PUT);
    lab.run("delete ig nodes --yes").refuses().says("is to be drained first");
    lab.set_outage(Method::DELETE);

    // The budget lets the last pod go only once another runs on a node that stays.
    let run = lab.run("apply renamed.yaml --yes").succeeds();
    assert_eq!(run.stderr.matches("draining node").count(), 3, "{run}");
    lab.kubectl().wait_for("deployment web", |it| it["status"]["readyReplicas"] == 2);
    assert_valid(lab);
}
