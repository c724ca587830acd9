//! Listings as AWS spells them, judged against one cluster.

use std::collections::BTreeSet;

use moorage_core::{
    Address, ConnectionName, Estate, Fields, Json, KindName, Nature, ServerId, Sighting,
    judge_sighting,
};
use serde_json::json;

use super::{listing::Item, sighting, sort::Sort};
use crate::{
    arn::{Arn, last_segment},
    catalogue,
};

const PLACE: Arn<'static> =
    Arn { partition: "aws", service: "ec2", region: "eu-west-1", account: "1", resource: "" };

const OWNED: (&str, &str) = ("kubernetes.io/cluster/example.com", "owned");
const OUR_UID: (&str, &str) = ("moorage-cluster", "u1");
const SERVICE: (&str, &str) = ("kubernetes.io/service-name", "default/web");
const BALANCER: &str = "a1111111122224333844455555555555";

fn item(sort: Sort, id: &str, mut body: Json, tags: &[(&str, &str)]) -> Item {
    body[sort.id_path()] = id.into();
    body["tagSet"] = tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
    Item::new(sort, body, PLACE).unwrap()
}

fn rule(id: &str, group: &str, peer: &str, description: &str) -> Item {
    let mut body = json!({"groupId": group, "ipProtocol": "-1", "description": description});
    match peer.starts_with("sg-") {
        true => body["referencedGroupInfo"] = json!({"groupId": peer}),
        false => body["cidrIpv4"] = peer.into(),
    }
    item(Sort::Rule, id, body, &[])
}

/// The verdict on each sighting, by the end of its server id, for the cluster `example.com` that
/// owns `vpc-ours` and `sg-nodes`.
fn verdicts(items: &[Item]) -> Vec<String> {
    let kind = KindName::new("aws.kops.cluster");
    let fields = json!({
        "partition": "aws", "region": "eu-west-1", "account": "1",
        "name": "example.com", "uid": "u1", "vpc_id": "vpc-ours", "security_group_ids": ["sg-nodes"],
    });
    let fields: Fields = serde_json::from_value(fields).unwrap();
    let model = catalogue::kind(&kind).unwrap().model();
    let mut estate = Estate {
        address: Address::new("cluster"),
        id: model.identify(&fields).unwrap(),
        connection: ConnectionName::new("aws"),
        traits: model.traits(&fields, &ServerId::new("u1")).unwrap(),
        kind,
    };
    let sightings = sighting::of_all(items, PLACE);
    estate.learn_from(&sightings);
    let line = |sighting: &Sighting| {
        let verdict = judge_sighting(&estate, sighting, &BTreeSet::new());
        format!("{} {}", last_segment(sighting.server_id.as_str()), verdict.name())
    };
    sightings.iter().map(line).collect::<BTreeSet<_>>().into_iter().collect()
}

/// `HOLDER: HELD HELD` for each sighting.
fn holds(items: &[Item]) -> Vec<String> {
    let line = |sighting: Sighting| {
        let held: Vec<_> = sighting.holds.iter().map(|id| last_segment(id.as_str())).collect();
        format!("{}: {}", last_segment(sighting.id.as_str()), held.join(" "))
    };
    sighting::of_all(items, PLACE).into_iter().map(line).collect()
}

#[test]
fn derivation_takes_a_signature_and_either_our_uid_or_our_name_in_our_vpc() {
    let cases: [(_, &[_], _); 12] = [
        ("vpc-ours", &[SERVICE, OWNED], "derived"),
        ("vpc-shared", &[SERVICE, OWNED, OUR_UID], "derived"),
        (
            "vpc-ours",
            &[("ingress.k8s.aws/stack", "a"), ("elbv2.k8s.aws/cluster", "example.com")],
            "derived",
        ),
        ("vpc-shared", &[SERVICE, OWNED], "likely"),
        ("vpc-ours", &[OWNED], "likely"),
        ("vpc-ours", &[OUR_UID], "likely"),
        ("vpc-ours", &[SERVICE, OWNED, ("KubernetesCluster", "staging.example.com")], "likely"),
        ("vpc-ours", &[SERVICE], "foreign"),
        ("vpc-ours", &[SERVICE, OWNED, ("moorage-cluster", "u0")], "foreign"),
        ("vpc-ours", &[SERVICE, ("kubernetes.io/cluster/example.com", "shared")], "foreign"),
        ("vpc-ours", &[SERVICE, ("kubernetes.io/cluster/example.com.au", "owned")], "foreign"),
        ("vpc-ours", &[SERVICE, OUR_UID, ("moorage-intent", "t")], "foreign"),
    ];
    for (vpc, tags, verdict) in cases {
        let balancer = item(Sort::LoadBalancer, "lb", json!({"VpcId": vpc}), tags);
        assert_eq!(verdicts(&[balancer]), [format!("lb {verdict}")], "{vpc} {tags:?}");
    }
}

#[test]
fn a_rule_is_derived_in_our_group_or_where_a_controller_described_it() {
    let binding = "elbv2.k8s.aws/targetGroupBinding=shared";
    let group = |id, name, tags| {
        item(Sort::SecurityGroup, id, json!({"vpcId": "vpc-shared", "groupName": name}), tags)
    };
    let items = [
        group("sg-lb", "k8s-elb-a1", &[OUR_UID]),
        group("sg-other", "k8s-elb-a2", &[("moorage-cluster", "u2")]),
        rule("sgr-1", "sg-nodes", "sg-lb", ""),
        rule("sgr-2", "sg-db", "sg-lb", ""),
        rule("sgr-3", "sg-given", "sg-lb", binding),
        rule("sgr-4", "sg-given", "sg-other", binding),
        rule("sgr-5", "sg-db", "sg-nodes", ""),
        rule("sgr-6", "sg-nodes", "sg-nodes", ""),
        rule("sgr-7", "sg-nodes", "10.0.0.0/8", ""),
        rule("sgr-8", "sg-lb", "sg-nodes", ""),
    ];
    let expected = [
        "sg-lb derived",
        "sg-other foreign",
        "sgr-1 derived",
        "sgr-2 foreign",
        "sgr-3 derived",
        "sgr-4 foreign",
        "sgr-5 foreign",
    ];
    assert_eq!(verdicts(&items), expected);
    assert!(holds(&items).contains(&"sg-lb: sg-nodes vpc-shared".to_owned()));
}

#[test]
fn a_load_balancer_vouches_for_what_bears_its_name_only_if_a_uid_gave_it() {
    for (name, verdict) in [(BALANCER, "derived"), ("web", "foreign")] {
        let body = json!({"VpcId": "vpc-shared", "LoadBalancerName": name});
        let description = format!("kubernetes.io/rule/nlb/client={name}");
        let items = [
            item(Sort::LoadBalancer, "lb", body, &[SERVICE, OUR_UID]),
            rule("sgr-1", "sg-given", "0.0.0.0/0", &description),
        ];
        assert_eq!(verdicts(&items), ["lb derived".to_owned(), format!("sgr-1 {verdict}")]);
    }
}

#[test]
fn a_volume_is_data_and_a_copy_of_its_tags_signs_no_snapshot() {
    let made_for = ("kubernetes.io/created-for/pv/name", "pvc-1");
    let items = [
        item(Sort::Volume, "vol-1", json!({}), &[made_for, OUR_UID]),
        item(Sort::Volume, "vol-2", json!({}), &[made_for, OWNED]),
        item(Sort::Snapshot, "snap-1", json!({}), &[("CSIVolumeSnapshotName", "s"), OUR_UID]),
        item(Sort::Snapshot, "snap-2", json!({}), &[made_for, OUR_UID]),
    ];
    assert_eq!(
        verdicts(&items),
        ["snap-1 derived", "snap-2 likely", "vol-1 derived", "vol-2 likely"]
    );
    assert!(sighting::of_all(&items, PLACE).iter().all(|found| found.nature == Nature::Data));
}

#[test]
fn interfaces_for_pods_and_karpenters_machines_are_derived() {
    let interface = |id, description, tags| {
        item(Sort::Interface, id, json!({"vpcId": "vpc-ours", "description": description}), tags)
    };
    let in_vpc = || json!({"vpcId": "vpc-ours"});
    let items = [
        interface("eni-1", "aws-K8S-i-9", &[("cluster.k8s.amazonaws.com/name", "example.com")]),
        interface("eni-2", "Cilium-CNI (i-9)", &[OWNED, ("io.cilium/cluster-name", "default")]),
        interface("eni-3", "RDSNetworkInterface", &[]),
        item(Sort::Instance, "i-1", in_vpc(), &[OWNED, ("karpenter.sh/nodepool", "default")]),
        item(Sort::Instance, "i-2", in_vpc(), &[OWNED, OUR_UID]),
    ];
    let expected = ["eni-1 derived", "eni-2 derived", "eni-3 foreign", "i-1 derived", "i-2 likely"];
    assert_eq!(verdicts(&items), expected);
}

#[test]
fn a_group_stands_for_its_machines_and_all_that_goes_with_them() {
    let attached = |goes: &str| json!({"instanceId": "i-1", "deleteOnTermination": goes});
    let device = json!({"ebs": {"volumeId": "vol-3", "deleteOnTermination": "true"}});
    let machine = json!({"subnetId": "subnet-1", "blockDeviceMapping": [device]});
    let member = ("aws:autoscaling:groupName", "nodes");
    let items = [
        item(Sort::Group, "group", json!({"AutoScalingGroupName": "nodes"}), &[OWNED]),
        item(Sort::Instance, "i-1", machine, &[OWNED, member]),
        item(Sort::Volume, "vol-3", json!({"attachmentSet": [{"instanceId": "i-1"}]}), &[OWNED]),
        item(
            Sort::Interface,
            "eni-1",
            json!({"subnetId": "subnet-2", "attachment": attached("true")}),
            &[OWNED],
        ),
        item(Sort::Volume, "vol-1", json!({"attachmentSet": [attached("true")]}), &[OWNED]),
        item(Sort::Volume, "vol-2", json!({"attachmentSet": [attached("false")]}), &[]),
    ];
    assert_eq!(holds(&items), ["vol-2: ", "group: eni-1 subnet-1 subnet-2 vol-1 vol-2 vol-3"]);
}

#[test]
fn what_comes_with_a_vpc_or_is_lent_or_has_ended_is_not_sighted() {
    let in_vpc = |mut body: Json| {
        body["vpcId"] = "vpc-ours".into();
        body
    };
    let address = json!({"networkInterfaceId": "eni-3"});
    let unseen = [
        (Sort::SecurityGroup, "sg-1", json!({"groupName": "default"})),
        (Sort::RouteTable, "rtb-1", json!({"associationSet": [{"main": "true"}]})),
        (Sort::NetworkAcl, "acl-1", json!({"default": "true"})),
        (Sort::Interface, "eni-1", json!({"description": "ELB net/api/1"})),
        (Sort::Interface, "eni-2", json!({"description": "Interface for NAT Gateway nat-1"})),
        (Sort::Interface, "eni-3", json!({})),
        (
            Sort::Interface,
            "eni-4",
            json!({"attachment": {"instanceId": "i-1", "deviceIndex": "0"}}),
        ),
        (Sort::NatGateway, "nat-1", json!({"state": "deleted", "natGatewayAddressSet": [address]})),
        (Sort::Instance, "i-1", json!({"instanceState": {"name": "terminated"}})),
        (Sort::Endpoint, "vpce-1", json!({"state": "Deleting"})),
    ];
    assert_eq!(
        holds(&unseen.map(|(sort, id, body)| item(sort, id, in_vpc(body), &[OWNED]))),
        [""; 0]
    );
}

#[test]
fn a_public_load_balancer_holds_its_target_groups_its_address_and_the_gateway() {
    let zone =
        json!({"SubnetId": "subnet-1", "LoadBalancerAddresses": [{"AllocationId": "eipalloc-1"}]});
    let balancer = json!({
        "VpcId": "vpc-1",
        "Scheme": "internet-facing",
        "AvailabilityZones": [zone],
        "SecurityGroups": ["sg-1"],
    });
    let items = [
        item(Sort::LoadBalancer, "lb", balancer, &[]),
        item(Sort::TargetGroup, "tg", json!({"LoadBalancerArns": ["lb"]}), &[]),
        item(Sort::InternetGateway, "igw-1", json!({"attachmentSet": [{"vpcId": "vpc-1"}]}), &[]),
    ];
    assert_eq!(
        holds(&items),
        ["igw-1: vpc-1", "lb: eipalloc-1 igw-1 sg-1 subnet-1 vpc-1 tg", "tg: "]
    );
}
