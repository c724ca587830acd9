//! What a cluster's controllers make, and what others put in a destroy's way.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::others::{Others, short};
use crate::harness::{Run, Site};

const OWNED: (&str, &str) = ("kubernetes.io/cluster/quay.k8s.local", "owned");
const SERVICE: (&str, &str) = ("kubernetes.io/service-name", "default/web");
const STACK: (&str, &str) = ("service.k8s.aws/stack", "default/api");
const VOLUME: (&str, &str) = ("kubernetes.io/created-for/pv/name", "pvc-1");
const BINDING: &str = "elbv2.k8s.aws/targetGroupBinding%3Dshared";

fn command(site: &Site, line: &str) -> Run {
    site.run(&format!("{line} cluster.yaml --cloud-only --json"))
}

/// Returns the uid that the cluster's controllers are to tag things with.
fn apply(site: &Site) -> String {
    let find = |list: &Value, key: &str, name: &str| {
        list.as_array().unwrap().iter().find(|entry| entry[key] == name).unwrap().clone()
    };
    let cluster =
        find(&command(site, "apply --yes").succeeds().json()["changes"], "address", "cluster");
    find(&cluster["fields"], "path", "uid")["to"].as_str().unwrap().to_owned()
}

/// Applies the example, in a VPC of its own.
fn beside_a_cluster(site: &Site) -> (Others<'_>, String) {
    let (uid, mut others) = (apply(site), Others::at(site));
    others.vpc = short(&others.the(":vpc/", "").id).to_owned();
    others.subnet = short(&others.the(":subnet/", "private.quay").id).to_owned();
    (others, uid)
}

/// Applies the example in a VPC that is there already, where the others have a subnet.
fn beside_a_tenant(site: &Site) -> (Others<'_>, String) {
    let mut others = Others::at(site);
    let vpc = others.make("CreateVpc", "CidrBlock=10.30.0.0/16", "vpc", "vpcId", &[]);
    let vpc = short(&vpc);
    let gateway =
        others.make("CreateInternetGateway", "", "internet-gateway", "internetGatewayId", &[]);
    let form = format!("VpcId={vpc}&InternetGatewayId={}", short(&gateway));
    others.call("ec2", "AttachInternetGateway", &form);
    let form = format!("VpcId={vpc}&CidrBlock=10.30.200.0/24&AvailabilityZone=eu-west-1a");
    others.subnet =
        short(&others.make("CreateSubnet", &form, "subnet", "subnetId", &[])).to_owned();
    others.vpc = vpc.to_owned();
    site.edit_in("cluster.yaml", "  networkCIDR:", &format!("  networkID: {vpc}\n  networkCIDR:"));
    (others, apply(site))
}

fn node_group(others: &Others) -> String {
    others.the(":security-group/", "\"nodes.quay.k8s.local\"").id
}

fn ids_in(run: &Run, list: &str) -> BTreeSet<String> {
    let id = |entry: &Value| entry["id"].as_str().unwrap().to_owned();
    run.json()[list].as_array().unwrap().iter().map(id).collect()
}

#[track_caller]
fn assert_untouched<'a>(run: &Run, ids: impl IntoIterator<Item = &'a String>) {
    let writes: Vec<_> = run.requests.iter().filter(|request| request.mutating).collect();
    for id in ids {
        let aimed = writes.iter().find(|write| write.body.to_string().contains(short(id)));
        assert!(aimed.is_none(), "{id}: {aimed:?}");
    }
}

#[test]
fn all_that_the_controllers_made_goes_before_the_network_and_data_only_when_asked() {
    let site = Site::manifest("aws");
    let (others, uid) = beside_a_cluster(&site);
    let nodes = node_group(&others);
    let ours = ("moorage-cluster", uid.as_str());
    let classic = others.security_group("k8s-elb-a1", &[OWNED]);
    others.classic_balancer("a1", &classic, &[OWNED, SERVICE]);
    others.rule(&nodes, &classic, "");
    let by_controller = [("elbv2.k8s.aws/cluster", "quay.k8s.local"), STACK];
    let front = others.security_group("k8s-default-api", &by_controller);
    others.network_balancer("k8s-default-api", &front, &by_controller);
    others.rule(&nodes, &front, BINDING);
    others.interface(&nodes, &[OWNED, ("io.cilium/cilium-managed", "true")]);
    others.machine(&[OWNED, ("karpenter.sh/nodepool", "default")]);
    others.make("AllocateAddress", "Domain=vpc", "elastic-ip", "allocationId", &[ours, STACK]);
    let volume = others.volume(&[OWNED, ours, VOLUME]);
    let (form, tags) =
        (format!("VolumeId={}", short(&volume)), [ours, ("CSIVolumeSnapshotName", "s")]);
    let snapshot = others.make("CreateSnapshot", &form, "snapshot", "snapshotId", &tags);

    let run = command(&site, "destroy --yes").succeeds();
    let data = BTreeSet::from([volume, snapshot]);
    assert_eq!(ids_in(&run, "kept"), data);
    assert_eq!(BTreeSet::from_iter(site.cloud.ids()), data);
    command(&site, "destroy --yes --delete-data").succeeds();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn in_a_shared_vpc_the_name_alone_is_only_likely_and_look_alikes_get_no_write() {
    let site = Site::manifest("aws");
    let (others, uid) = beside_a_tenant(&site);
    let ours = [OWNED, STACK, ("moorage-cluster", uid.as_str())];
    let given = others.security_group("given", &[]);
    let front = others.security_group("front", &ours);
    let [balancer, targets] = others.network_balancer("ours", &front, &ours);
    others.rule(&given, &front, BINDING);

    let earlier = others.classic_balancer("earlier", &given, &[OWNED, SERVICE]);
    let likely = BTreeSet::from([earlier.clone(), others.volume(&[OWNED, VOLUME])]);
    let foreign = [
        others.classic_balancer("namesake", &given, &[OWNED, SERVICE, ("moorage-cluster", "0")]),
        others.classic_balancer(
            "longer",
            &given,
            &[("kubernetes.io/cluster/quay.k8s.local.au", "owned"), SERVICE],
        ),
        others.classic_balancer("shared", &given, &[(OWNED.0, "shared"), SERVICE]),
    ];

    let run = command(&site, "destroy --yes --delete-data").succeeds();
    assert_eq!(ids_in(&run, "kept"), likely);
    assert_untouched(&run, likely.iter().chain(&foreign));
    let left = site.cloud.ids();
    assert!([balancer, targets, front].iter().all(|id| !left.contains(id)), "{left:#?}");

    command(&site, &format!("destroy --yes --include {earlier}")).succeeds();
    let left = site.cloud.ids();
    assert!(!left.contains(&earlier) && foreign.iter().all(|id| left.contains(id)), "{left:#?}");
}

#[test]
fn every_blocker_is_named_before_anything_is_deleted_and_can_be_left_standing() {
    let site = Site::manifest("aws");
    let (others, _) = beside_a_cluster(&site);
    let database = others.security_group("database", &[]);
    let controllers = others.security_group("k8s-elb-a1", &[OWNED]);
    let role = others.the(":role/nodes.", "").id;
    let policy = "arn:aws:iam::aws:policy/ReadOnlyAccess";
    others.call(
        "iam",
        "AttachRolePolicy",
        &format!("RoleName={}&PolicyArn={policy}", short(&role)),
    );
    let [balancer, _] = others.network_balancer("billing", &database, &[]);
    let form = format!("Name=extra&Protocol=TCP&Port=80&VpcId={}", others.vpc);
    others.call("elbv2", "CreateTargetGroup", &form);
    let (api, extra) =
        (others.the(":loadbalancer/net/api", "").id, others.the(":targetgroup/extra", "").id);
    let blockers = BTreeSet::from([
        others.rule(&database, &node_group(&others), ""),
        others.rule(&database, &controllers, ""),
        others.interface(&database, &[]),
        others.machine(&[]),
        others.listener(&api, &extra),
        format!("{role}/attached-policy/{policy}"),
        balancer,
        database,
    ]);

    assert_eq!(ids_in(&command(&site, "plan --destroy"), "blockers"), blockers);
    command(&site, "destroy --yes").refuses();
    let run = command(&site, "destroy --yes --skip-blocked").succeeds();
    assert_untouched(&run, blockers.iter().filter(|id| !id.contains("/ingress/")));
    let left = site.cloud.ids();
    assert!([role, api, controllers].iter().all(|id| left.contains(id)), "{left:#?}");
    assert!(!left.iter().any(|id| id.contains(":autoScalingGroup:")), "{left:#?}");
}

#[test]
fn a_listing_that_fails_stops_the_destroy_before_any_write() {
    let site = Site::manifest("aws");
    beside_a_cluster(&site);
    for call in ["ec2:DescribeSnapshots", "elasticloadbalancing:DescribeTags"] {
        let fault = json!({"path": format!("^{call}$"), "times": 1000, "effect": {"status": 403}});
        site.cloud.inject(fault);
        command(&site, "destroy --yes").refuses().says(call);
        site.cloud.clear_faults();
    }
    assert_eq!(ids_in(&command(&site, "destroy --yes").succeeds(), "kept"), BTreeSet::new());
}

#[test]
fn a_rule_of_the_node_group_goes_before_the_load_balancers_group_that_it_names() {
    let site = Site::manifest("aws");
    let (others, _) = beside_a_cluster(&site);
    let front = others.security_group("k8s-elb-a1", &[OWNED]);
    others.classic_balancer("a1", &front, &[OWNED, SERVICE]);
    let nodes = node_group(&others);
    others.rule(&nodes, &front, "");

    let run = command(&site, "destroy --yes").succeeds();
    let first = |action: &str, group: &str| {
        let mut bodies = run.requests.iter().map(|request| &request.body);
        bodies.position(|body| body["Action"] == action && body["GroupId"] == short(group)).unwrap()
    };
    assert!(first("RevokeSecurityGroupIngress", &nodes) < first("DeleteSecurityGroup", &front));
    assert_eq!(site.cloud.ids(), [""; 0]);
}
