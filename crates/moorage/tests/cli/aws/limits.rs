//! What AWS would refuse halfway through an apply.

use serde_json::json;

use super::lab::{Cluster, HANDLER, NO_DNS, NO_HANDLER};
use crate::harness::Site;

#[test]
fn policies_that_outgrow_a_role_together_stop_the_apply_before_it_starts() {
    let buckets: Vec<_> = (0..380).map(|n| format!("arn:aws:s3:::bucket-{n:03}")).collect();
    let statements = json!([{"Effect": "Allow", "Action": "s3:ListBucket", "Resource": buckets}]);
    assert!(statements.to_string().len() < 10_240);
    let inline = format!("  additionalPolicies: {{master: '{statements}'}}\n");

    let site = Site::empty();
    let cluster = Cluster::write(&site, "quay.example", 1, &[NO_DNS, NO_HANDLER, &inline]);
    cluster.run("apply --yes").refuses().says("inline policies of the role masters.quay.example");
}

#[test]
fn a_plan_warns_of_quotas_that_may_not_have_been_raised() {
    let ranges: Vec<_> = (0..61).map(|n| format!("198.51.100.{n}/32")).collect();
    let managed: Vec<_> = (0..11).map(|n| format!("arn:aws:iam::aws:policy/p{n}")).collect();
    let (ranges, managed) = (json!(ranges), json!(managed));
    let settings = format!("  sshAccess: {ranges}\n  externalPolicies: {{node: {managed}}}\n");

    let site = Site::empty();
    let cluster = Cluster::write(&site, "quay.example", 1, &[NO_DNS, NO_HANDLER, &settings]);
    (cluster.run("plan").succeeds())
        .says("the role nodes.quay.example has 11 managed policies")
        .says("inbound rules for IPv4, and an account's quota starts at 60")
        .never_says("rules for IPv6");
}

#[test]
fn a_group_with_a_dot_in_its_name_gets_its_hook() {
    let site = Site::empty();
    let cluster = Cluster::write(&site, "quay.example", 1, &[NO_DNS, HANDLER]);
    cluster.edit("name: nodes,", "name: m6i.large,");
    cluster.apply();
    let has_hook = |body: String| body.contains("m6i-large-NTHLifecycleHook");
    assert!(cluster.resources().iter().any(|it| has_hook(it.body.to_string())));
}
