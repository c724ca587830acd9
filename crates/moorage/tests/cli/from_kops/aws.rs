//! Adopting on AWS.

use serde_json::json;

use super::{
    aws_layout::{CONTROLLER_ROLE, Layout, ZONE, manifests},
    others::short,
    store::{Kept, standing, stock},
};
use crate::{
    aws::lab::{IN_SHARED_VPC, actions_written, plant_vpc},
    gce::lab::ids_in,
    harness::Site,
};

fn ids(site: &Site) -> Vec<String> {
    stock(site).into_iter().map(|resource| resource.id).collect()
}

#[test]
fn a_cluster_is_adopted_and_destroyed_with_no_write_to_those_whose_names_hold_its_own() {
    let site = Site::empty();
    plant_vpc(&site);
    let [staging, longer, kops] =
        [(1, "eu.web.example.com"), (2, "web.example.com.example.com"), (3, "web.example.com")]
            .map(|(number, name)| Kept::store(&site, &manifests(name, number, IN_SHARED_VPC)));
    let neighbour = Layout::plant(&staging);
    Layout::plant(&longer);
    let untagged = neighbour.aws.security_group("bastion.web.example.com", &[]);
    let elsewhere = json!([{"Value": "192.0.2.1"}]);
    neighbour.record(json!({"Name": "bastion.web.example.com.", "Type": "A", "TTL": 60, "ResourceRecords": elsewhere}));
    let theirs = stock(&site);
    Layout::plant(&kops);

    let likely = standing(&kops.adopt(), "likely");
    assert_eq!(likely, [format!("{ZONE}/recordset/bastion.web.example.com/A"), untagged]);
    let destroyed = kops.run("delete cluster --yes --json").succeeds();
    for write in destroyed.requests.iter().filter(|request| request.mutating) {
        let sent = format!("{} {}", write.path, write.body);
        let named = theirs
            .iter()
            .find(|it| it.id != ZONE && sent.contains(&format!("\"{}\"", short(&it.id))));
        assert_eq!(named, None, "{sent}");
    }
    let is_no_zone = |it: &crate::harness::Resource| it.id != ZONE;
    let [now, theirs] =
        [stock(&site), theirs].map(|all| all.into_iter().partition::<Vec<_>, _>(is_no_zone));
    assert_eq!(now.0, theirs.0);
    let records = |zones: &[crate::harness::Resource]| {
        zones[0].body["ResourceRecordSets"].as_array().unwrap().len()
    };
    assert_eq!(records(&now.1), records(&theirs.1));
}

#[test]
fn a_destroy_takes_what_the_controllers_left_in_its_own_vpc_and_keeps_volumes() {
    let site = Site::empty();
    let kops = Kept::store(&site, &manifests("web.example.com", 1, ""));
    let layout = Layout::plant(&kops);
    let (aws, name) = (&layout.aws, format!("a{}", "1".repeat(31)));
    let group = aws.security_group(&format!("k8s-elb-{name}"), &layout.tags("", &[])[1..]);
    aws.classic_balancer(
        &name,
        &group,
        &layout.tags("", &[("kubernetes.io/service-name", "default/web")])[1..],
    );
    aws.rule(&aws.the(":security-group/", "\"nodes.web.example.com\"").id, &group, "");
    let data = aws.volume(&layout.tags("", &[("kubernetes.io/created-for/pv/name", "pvc-1")])[1..]);
    assert_eq!(standing(&kops.adopt(), "likely"), [""; 0]);

    assert_eq!(ids_in(&kops.run("delete cluster --yes --json").succeeds(), "kept"), [&*data]);
    assert_eq!(ids(&site), [data, ZONE.to_owned()]);
}

#[test]
fn what_an_earlier_cluster_left_or_another_hand_added_is_only_likely() {
    let site = Site::empty();
    let kops = Kept::store(&site, &manifests("web.example.com", 1, ""));
    let layout = Layout::plant(&kops);
    let tags = layout.tags("web.example.com", &[]);
    let earlier = layout.aws.make("CreateVpc", "CidrBlock=10.9.0.0/16", "vpc", "vpcId", &tags);
    layout.role("old.default.sa.web.example.com", &[]);
    layout.policy("nodes.web.example.com", "backups");

    let roles = "arn:aws:iam::123456789012:role";
    let policy = format!("{roles}/nodes.web.example.com/inline-policy/backups");
    let likely = [earlier, format!("{roles}/old.default.sa.web.example.com"), policy.clone()];
    assert_eq!(standing(&kops.adopt(), "likely"), likely);
    kops.run("delete cluster --yes").refuses().says(&policy);
}

#[test]
fn sizes_and_access_lists_change_in_place_and_an_unseen_addon_keeps_its_role() {
    let site = Site::empty();
    let kops = Kept::store(&site, &manifests("web.example.com", 1, ""));
    Layout::plant(&kops).role(&format!("{CONTROLLER_ROLE}.web.example.com"), &[]);
    kops.adopt().says("addons are not looked for");
    let grown = kops.change("ig nodes --set spec.maxSize=5").succeeds();
    assert_eq!(actions_written(&grown), ["UpdateAutoScalingGroup"]);
    grown.says("aws-load-balancer-controller is off, but its objects have not been adopted");

    let (grant, revoke) = ("AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress");
    let mut written = Vec::new();
    for range in ["203.0.113.0/24", "198.51.100.0/24"] {
        kops.run("edit cluster --unset spec.kubernetesApiAccess").succeeds();
        let run =
            kops.change(&format!("cluster --set spec.kubernetesApiAccess={range}")).succeeds();
        written.extend(actions_written(&run).into_iter().map(String::from));
        let group = stock(&site).into_iter().filter(|it| it.id.contains(":security-group"));
        let text: String = group.map(|it| it.body.to_string()).collect();
        assert_eq!(
            (text.contains(range), text.contains("203.0.113") && text.contains("198.51.100")),
            (true, false)
        );
    }
    written.sort();
    assert_eq!(written, [[grant; 4], [revoke; 4]].concat());
    kops.assert_settled();

    let off = kops.change("cluster --set spec.nodeTerminationHandler.enabled=false");
    off.refuses().says("run `moorage adopt` again");
}
