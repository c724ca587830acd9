//! What we make, counted as kOps's Terraform output counts it.

use std::collections::BTreeMap;
use std::fs;

use moorage_testbed::shared;
use serde_json::Value;

use super::differences;
use super::manifest::Manifest;
use crate::harness::Resource;

/// A Terraform type, the sandbox's kind that holds such things, and how many one body holds.
type Counter = (&'static str, &'static str, fn(&Value) -> usize);

const COUNTERS: &[Counter] = &[
    ("autoscaling_group", "autoscaling.group", |_| 1),
    ("autoscaling_lifecycle_hook", "autoscaling.group", |it| items(it, "LifecycleHooks").len()),
    ("cloudwatch_event_rule", "events.rule", |_| 1),
    ("cloudwatch_event_target", "events.rule", |it| items(it, "Targets").len()),
    ("ebs_volume", "ec2.volume", |it| items(it, "Attachments").is_empty().into()),
    ("egress_only_internet_gateway", "ec2.egress_only_internet_gateway", |_| 1),
    ("eip", "ec2.address", |_| 1),
    ("iam_instance_profile", "iam.instance_profile", |_| 1),
    ("iam_openid_connect_provider", "iam.openid_connect_provider", |_| 1),
    ("iam_role", "iam.role", |_| 1),
    // kOps gives a role one inline policy, and we give it one for each addon.
    ("iam_role_policy", "iam.role", |it| items(it, "RolePolicyList").len().min(1)),
    ("iam_role_policy_attachment", "iam.role", |it| items(it, "AttachedManagedPolicies").len()),
    ("internet_gateway", "ec2.internet_gateway", |_| 1),
    ("key_pair", "ec2.key_pair", |_| 1),
    ("launch_template", "ec2.launch_template", |_| 1),
    ("lb", "elbv2.load_balancer", |_| 1),
    ("lb_listener", "elbv2.listener", |_| 1),
    ("lb_target_group", "elbv2.target_group", |_| 1),
    ("nat_gateway", "ec2.nat_gateway", |_| 1),
    ("route", "ec2.route_table", |it| count(it, "Routes", |route| route["GatewayId"] != "local")),
    ("route53_record", "route53.zone", |it| items(it, "ResourceRecordSets").len()),
    ("route_table", "ec2.route_table", |it| 1 - count(it, "Associations", |it| it["Main"] == true)),
    ("route_table_association", "ec2.route_table", |it| {
        count(it, "Associations", |association| association["SubnetId"].is_string())
    }),
    ("security_group", "ec2.security_group", |it| (it["GroupName"] != "default").into()),
    ("security_group_rule", "ec2.security_group", rules),
    ("sqs_queue", "sqs.queue", |_| 1),
    ("subnet", "ec2.subnet", |_| 1),
    ("vpc", "ec2.vpc", |_| 1),
    ("vpc_dhcp_options", "ec2.dhcp_options", |_| 1),
    ("vpc_dhcp_options_association", "ec2.vpc", |it| {
        it["DhcpOptionsId"].as_str().is_some_and(|id| id != "default").into()
    }),
    ("vpc_ipv4_cidr_block_association", "ec2.vpc", |it| {
        items(it, "CidrBlockAssociationSet").len().saturating_sub(1)
    }),
];

/// Fails on a count that differs from kOps's by other than what is explained. A case has no counts.
pub fn compare(manifest: &Manifest, before: &[Resource], after: &[Resource]) -> Result<(), String> {
    let file = fs::read(shared().unwrap().join("corpus/kops/resource-counts.json")).unwrap();
    let mut all: BTreeMap<String, BTreeMap<String, i64>> = serde_json::from_slice(&file).unwrap();
    let Some(mut theirs) = all.remove(&manifest.label) else { return Ok(()) };

    let mut report = String::new();
    for (name, kind, in_body) in COUNTERS {
        let total = |resources: &[Resource]| {
            let of_kind = resources.iter().filter(|it| it.kind.strip_prefix("aws.") == Some(kind));
            of_kind.map(|resource| in_body(&resource.body) as i64).sum::<i64>()
        };
        let ours = total(after) - total(before);
        let theirs = theirs.remove(&format!("aws_{name}")).unwrap_or(0);
        let explained = differences::explained(manifest, name, theirs);
        if !explained.contains(&(ours - theirs)) {
            report += &format!("\n  {name}: ours {ours}, kOps's {theirs}, explained {explained:?}");
        }
    }
    report.extend(theirs.keys().map(|name| format!("\n  {name} is not counted")));
    if report.is_empty() { Ok(()) } else { Err(format!("the counts differ:{report}")) }
}

/// One for each source or destination. A VPC's default group comes with its own.
fn rules(group: &Value) -> usize {
    let permissions = [items(group, "IpPermissions"), items(group, "IpPermissionsEgress")].concat();
    let peers = ["IpRanges", "Ipv6Ranges", "PrefixListIds", "UserIdGroupPairs"];
    let all = permissions.iter().flat_map(|it| peers.map(|list| items(it, list).len())).sum();
    if group["GroupName"] == "default" { 0 } else { all }
}

fn count(body: &Value, list: &str, is_counted: fn(&Value) -> bool) -> usize {
    items(body, list).iter().filter(|item| is_counted(item)).count()
}

fn items<'a>(body: &'a Value, list: &str) -> &'a [Value] {
    body[list].as_array().map_or(&[], Vec::as_slice)
}
