//! Instance groups that are scaled, changed, removed, and many.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    lab::{Cluster, NO_DNS, NO_HANDLER, action, actions_written},
    others::{Others, short},
};
use crate::harness::Site;

fn cluster(site: &Site) -> Cluster<'_> {
    Cluster::write(site, "quay.example", 1, &[NO_DNS, NO_HANDLER])
}

/// The ARNs of what has the tag `Name=GROUP.quay.example`, by kind.
fn parts_of(site: &Site, group: &str) -> BTreeMap<String, BTreeSet<String>> {
    let name = format!("\"Value\":\"{group}.quay.example\"");
    let mut parts = BTreeMap::<_, BTreeSet<_>>::new();
    for part in site.cloud.resources() {
        if part.body["Tags"].to_string().contains(&name) {
            parts.entry(part.kind).or_default().insert(part.id);
        }
    }
    parts
}

#[test]
fn the_autoscalers_size_is_no_drift_and_a_new_machine_type_only_outdates_machines() {
    let site = Site::empty();
    let cluster = cluster(&site);
    cluster.apply();
    let form = "AutoScalingGroupName=nodes.quay.example&DesiredCapacity=3";
    Others::at(&site).call("autoscaling", "SetDesiredCapacity", form);
    let parts = parts_of(&site, "nodes");
    assert_eq!(parts["aws.ec2.instance"].len(), 3);
    cluster.assert_settled().never_says("need an update");

    cluster.edit("Node, machineType: m6i.large", "Node, machineType: m6i.xlarge");
    let run = cluster.apply();
    assert_eq!(actions_written(&run), ["CreateLaunchTemplateVersion", "ModifyLaunchTemplate"]);
    let machines = &parts["aws.ec2.instance"];
    let plan = cluster.assert_settled().says("the group nodes has machines that need an update");
    machines.iter().fold(plan, |plan, id| plan.says(short(id))).never_says("the group control");

    cluster.edit("maxSize: 5", "maxSize: 9");
    assert_eq!(actions_written(&cluster.apply()), ["UpdateAutoScalingGroup"]);
    assert_eq!(parts_of(&site, "nodes"), parts);
}

#[test]
fn a_removed_group_takes_its_machines_and_template_and_the_last_one_its_role() {
    let site = Site::empty();
    let cluster = cluster(&site);
    let [batch, gate, door] = [("batch", "Node"), ("gate", "Bastion"), ("door", "Bastion")]
        .map(|(name, role)| cluster.group(name, role, 1));
    cluster.apply();
    let before = site.cloud.ids();
    cluster.append(&[batch.as_str(), &gate, &door].concat());
    cluster.apply();
    let stays = ["nodes", "door", "bastions"];
    let kept = stays.map(|name| parts_of(&site, name));
    assert!(kept[2].contains_key("aws.iam.role"), "{kept:#?}");
    for kind in ["aws.autoscaling.group", "aws.ec2.instance", "aws.ec2.launch_template"] {
        assert!(parts_of(&site, "batch").contains_key(kind), "{kind}");
    }

    cluster.edit(&(batch + &gate), "");
    cluster.apply().says("its machine is terminated");
    assert!(parts_of(&site, "batch").is_empty() && parts_of(&site, "gate").is_empty());
    assert_eq!(stays.map(|name| parts_of(&site, name)), kept);

    cluster.edit(&door, "");
    cluster.apply();
    assert_eq!(site.cloud.ids(), before);
    cluster.assert_settled();
}

#[test]
fn our_own_profile_is_not_deleted_under_a_group_that_names_it() {
    let site = Site::empty();
    let cluster = cluster(&site);
    cluster.apply();
    let profile = "arn:aws:iam::123456789012:instance-profile/nodes.quay.example";
    cluster.edit("role: Node,", &format!("role: Node, iam: {{profile: '{profile}'}},"));
    cluster.run("apply --yes").refuses().says("nodes.quay.example is moorage's");
    cluster.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_plan_for_100_groups_asks_at_most_for_one_more_page_than_a_plan_for_3() {
    let site = Site::empty();
    let cluster = cluster(&site);
    let [few, many] = [2..3, 3..100].map(|numbers| {
        numbers.for_each(|n| cluster.append(&cluster.group(&format!("pool-{n}"), "Node", 0)));
        cluster.apply();
        let mut counts = BTreeMap::<_, usize>::new();
        for request in &cluster.assert_settled().requests {
            *counts.entry(action(request).to_owned()).or_default() += 1;
        }
        counts
    });
    assert_eq!(site.cloud.ids().iter().filter(|id| id.contains(":autoScalingGroup:")).count(), 100);
    assert!(few.keys().eq(many.keys()), "{few:#?}\n{many:#?}");
    assert!(many.iter().all(|(call, count)| *count <= few[call] + 1), "{few:#?}\n{many:#?}");
}
