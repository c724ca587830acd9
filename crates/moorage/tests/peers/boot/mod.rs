//! Machines that boot from their user data, and become a cluster that runs a pod.

mod checks;
mod hardware;
mod lab;

use self::lab::Lab;

#[test]
fn on_aws_machines_become_a_cluster_that_outlives_a_reset() {
    let mut lab = Lab::boot("aws");
    checks::a_pod_runs_behind_a_service(&lab);
    checks::the_fixed_address_has_its_own_link(&lab);
    checks::the_manifests_extras_took_effect(&lab);
    checks::the_workers_volume_holds_its_file_asset(&lab);
    checks::running_again_restarts_nothing(&lab);
    checks::the_kubelet_rotates_its_certificate(&lab);
    checks::no_log_holds_a_key(&lab);
    checks::data_outlives(&mut lab, Lab::reset_control_plane);
}

#[test]
#[ignore = "a second cluster costs as much as the first: run it with --ignored"]
fn on_gce_machines_become_a_cluster_that_outlives_its_control_planes_machine() {
    let mut lab = Lab::boot("gce");
    checks::a_pod_runs_behind_a_service(&lab);
    checks::the_manifests_extras_took_effect(&lab);
    checks::certificates_near_their_end_are_renewed(&lab);
    checks::no_log_holds_a_key(&lab);
    checks::data_outlives(&mut lab, Lab::replace_control_plane);
}

#[test]
#[ignore = "a second cluster costs as much as the first: run it with --ignored"]
fn on_aws_a_new_machine_takes_over_the_members_address_and_disks() {
    let mut lab = Lab::boot("aws");
    checks::a_pod_runs_behind_a_service(&lab);
    checks::data_outlives(&mut lab, Lab::replace_control_plane);
    checks::the_fixed_address_has_its_own_link(&lab);
}
