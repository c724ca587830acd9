//! An audit of a region with kOps clusters.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    lab::{self, BALANCER, Cluster, HANDLER, NO_DNS, actions_written},
    others::{Others, short},
};
use crate::harness::Site;

const HERE: &str = "--region eu-west-1";
const OWNED: (&str, &str) = ("kubernetes.io/cluster/quay.example", "owned");
const SERVICE: (&str, &str) = ("kubernetes.io/service-name", "default/web");

fn in_its_vpc(site: &Site) -> Others<'_> {
    let mut others = Others::at(site);
    others.vpc = short(&others.the(":vpc/", "").id).to_owned();
    others.subnet = short(&others.the(":subnet/", "").id).to_owned();
    others
}

#[test]
fn a_healthy_cluster_has_no_finding_and_one_without_groups_has_left_the_rest() {
    let site = Site::empty();
    let cluster = Cluster::write(&site, "quay.example", 1, &[NO_DNS, BALANCER, HANDLER]);
    cluster.apply();
    let others = in_its_vpc(&site);
    let group = others.security_group("k8s-elb-a1", &[OWNED]);
    let balancer = others.classic_balancer("a1", &group, &[OWNED, SERVICE]);
    let volume = others.volume(&[OWNED, ("kubernetes.io/created-for/pv/name", "pvc-1")]);
    let database = others.security_group("database", &[]);
    site.audit(HERE).succeeds();

    let blind = "^(autoscaling:DescribeAutoScalingGroups|ec2:DescribeInstances)$";
    site.cloud.inject(json!({"path": blind, "effect": {"status": 403}}));
    let run = site.audit(HERE).says("DescribeAutoScalingGroups");
    assert_eq!((run.found("unseen").len(), run.found("leftover")), (2, [].into()));
    site.cloud.clear_faults();

    for name in ["control.masters", "nodes"] {
        let form = format!("AutoScalingGroupName={name}.quay.example&ForceDelete=true");
        others.call("autoscaling", "DeleteAutoScalingGroup", &form);
    }
    let run = site.audit(HERE);
    let left = run.found("leftover");
    let [vpc, queue] = [":vpc/", ":sqs:"].map(|part| others.the(part, "").id);
    assert!(
        [&vpc, &queue, &group, &balancer, &volume].iter().all(|id| left.contains(*id)),
        "{run}"
    );
    assert!(run.findings("leftover").iter().all(|it| it["command"].is_string()), "{run}");
    assert_eq!(run.found("blocker"), [database].into());

    let swept = site.follow(&run.finding(&group)["command"]);
    assert_eq!(actions_written(&swept), ["DeleteLoadBalancer", "DeleteSecurityGroup"]);
    site.follow(&run.json()["clusters"][0]["command"]);
    let stays = |id: &String| {
        [":volume/", ":vpc/", ":subnet/", ":route-table/", "-gateway/", ":sqs:", ":events:"]
            .iter()
            .any(|sort| id.contains(sort))
    };
    let left = site.audit(HERE).found("leftover");
    assert!(left.contains(&volume) && left.iter().all(stays), "{left:#?}");
}

#[test]
fn kops_would_delete_the_queue_and_rules_of_a_cluster_with_a_longer_name() {
    let site = Site::empty();
    let [cluster, other] = ["quay.example", "quay.example.other"]
        .map(|name| Cluster::write(&site, name, 1, &[NO_DNS, HANDLER]));
    other.apply();
    let is_claimable = |id: &String| id.contains(":sqs:") || id.contains(":events:");
    let theirs: BTreeSet<_> = site.cloud.ids().into_iter().filter(is_claimable).collect();
    cluster.apply();
    let run = site.audit(HERE);
    assert_eq!((run.found("kops-would-delete"), run.found("leftover")), (theirs, [].into()));
}

#[test]
fn a_cluster_of_another_tool_is_not_taken_for_gone() {
    let site = Site::empty();
    lab::plant_vpc(&site);
    let subnet = json!({"VpcId": "vpc-0000cafe", "CidrBlock": "10.30.1.0/24", "AvailabilityZone": "eu-west-1a"});
    lab::plant(&site, "subnet/subnet-0000cafe", subnet);
    let others = in_its_vpc(&site);
    let group = others.security_group("k8s-elb-a1", &[OWNED]);
    let by_any_name = [("elbv2.k8s.aws/cluster", "prod"), ("service.k8s.aws/stack", "default/api")];
    let aliased = others.security_group("k8s-default-api", &by_any_name);
    assert_eq!(site.audit(HERE).found("leftover"), [group, aliased].into());

    others.call(
        "ec2",
        "CreateNetworkInterface",
        "SubnetId=subnet-0000cafe&Description=Amazon+EKS+quay.example",
    );
    site.audit(HERE).succeeds();
}
