//! Security group rules. They have no tags, so they are known by their description, by the group
//! that they name, and by the group that they are in.

use moorage_core::{Json, ResourceId};

use super::{evidence::Evidence, identity, listing::Item};
use crate::{arn::Arn, client::Reply, ec2};

/// How the load balancer controller describes the rules that admit its load balancers.
const BINDING: &str = "elbv2.k8s.aws/targetGroupBinding=";
/// The cloud controller's, which go on with `client=NAME`, `health=NAME` or `mtu=NAME`.
const NETWORK_BALANCER: &str = "kubernetes.io/rule/nlb/";

/// The group that `rule` names, unless that is the one that it is in.
pub(super) fn peer_group(rule: &Item) -> Option<&str> {
    rule.body.text("referencedGroupInfo.groupId").filter(|peer| *peer != rule.text("groupId"))
}

/// Whether it holds another group, or may outlive the load balancer that it was made for.
pub(super) fn matters(rule: &Item) -> bool {
    peer_group(rule).is_some() || balancer(rule).is_some()
}

/// As the ledger would have it, so that our own rules are known for ours.
pub(crate) fn id(body: &Json, place: Arn<'_>) -> Option<ResourceId> {
    let peers = ["referencedGroupInfo.groupId", "cidrIpv4", "cidrIpv6", "prefixListId"];
    Some(ec2::rule_id(
        &ec2::arn(place, body.text("groupId")?)?,
        body.flag("isEgress") == Some(true),
        body.text("ipProtocol")?,
        body.number("fromPort"),
        body.number("toPort"),
        peers.iter().find_map(|path| body.text(path))?,
    ))
}

/// `peer` is the evidence of the group that `rule` names.
pub(super) fn evidence(rule: &Item, peer: Option<&Evidence>) -> Evidence {
    let mut evidence = Evidence::default();
    if let Some(name) = balancer(rule) {
        evidence.signature = Some(format!("for load balancer {name}"));
        evidence.ties.insert(identity::load_balancer(name));
    } else if let Some(Evidence { signature: Some(signature), ties, .. }) = peer {
        evidence.signature = Some(format!("to admit a security group {signature}"));
        // Anyone can admit a load balancer to a group of theirs. Only the description shows that
        // the controller did, and without it the rule is tied by the group that it is in alone.
        if rule.text("description").starts_with(BINDING) {
            evidence.ties.clone_from(ties);
        }
    }
    if evidence.signature.is_some() {
        evidence.ties.insert(identity::security_group(rule.text("groupId")));
    }
    evidence
}

fn balancer(rule: &Item) -> Option<&str> {
    Some(rule.text("description").strip_prefix(NETWORK_BALANCER)?.split_once('=')?.1)
}
