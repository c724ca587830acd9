//! The build of moorage that machines run.

use super::lab::{Cloud, Lab};
use crate::harness::build;

#[test]
fn a_pinned_build_that_is_lost_is_put_back_and_never_swapped_unasked() {
    let lab = Lab::on(Cloud::Gce);
    lab.update();
    let key = lab.key_with("/builds/");
    lab.delete_object(&key);
    lab.write("newer", build("newer"));
    lab.command("apply --yes --node-build newer").refuses().says("is gone from the store");
    assert_eq!(lab.update().changes(), [r#"create build["amd64"][1]"#]);
    assert_eq!(lab.object(&key), Some(build("small")));
}

#[test]
fn a_file_that_is_no_linux_program_is_refused() {
    let lab = Lab::on(Cloud::Gce);
    lab.write("empty", "");
    lab.command("apply --yes --node-build empty").refuses().says("empty is not a Linux program");
    lab.command("apply --yes --node-build missing").refuses().says("cannot read missing");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_group_waits_for_a_build_of_its_architecture() {
    let lab = Lab::on(Cloud::Gce);
    lab.change("Node, machineType: e2-standard-2", "Node, machineType: t2a-standard-2");
    lab.update().says("no build of moorage for Linux on arm64 is at hand");
    assert_eq!((lab.script("control").is_some(), lab.script("nodes")), (true, None));

    let mut for_arm = build("");
    for_arm[18] = 183;
    lab.write("arm", &for_arm);
    lab.command("apply --yes --node-build arm").succeeds();
    assert_eq!(lab.object(&lab.key_with(&lab.boot("nodes").build)), Some(for_arm));
    lab.plan_nothing();
}
