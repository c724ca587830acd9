//! A group that goes.

use super::lab::{AWS, GCE, Lab, ROLL};

fn rename_nodes(lab: &Lab) {
    lab.site.edit_in("cluster.yaml", "name: nodes", "name: workers");
}

#[test]
fn a_renamed_group_is_made_before_the_old_one_goes_and_machines_that_are_no_nodes_need_no_api() {
    let lab = Lab::in_folder(AWS);
    rename_nodes(&lab);
    let run = lab.run("apply cluster.yaml --yes").succeeds();
    let position = |action| run.requests.iter().position(|it| it.body["Action"] == action).unwrap();
    assert!(position("CreateAutoScalingGroup") < position("DeleteAutoScalingGroup"));
}

#[test]
fn a_group_of_a_cluster_that_was_never_reached_goes_with_no_drain() {
    let lab = Lab::start(GCE, "gs://lab-state");
    lab.run("edit ig nodes --set spec.kubelet.maxPods=50").succeeds();
    lab.run("update cluster --yes").succeeds();
    lab.run(&ROLL.replace("--yes", "")).succeeds().says("blueprint: ").never_says("control: ");

    let before = lab.running();
    rename_nodes(&lab);
    lab.run("plan cluster.yaml -out saved").succeeds();
    lab.run("apply saved --yes").succeeds();
    assert_eq!(lab.running().intersection(&before).count(), 1);
}
