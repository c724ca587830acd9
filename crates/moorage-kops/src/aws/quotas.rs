//! Limits on what several resources add up to. AWS would refuse only the last of them, halfway
//! through an apply.

use std::collections::BTreeMap;

use moorage_core::{Desired, Problem};

use crate::graph::Graph;

/// No account can have this raised.
const INLINE_POLICY_CHARACTERS: usize = 10_240;
const MANAGED_POLICIES: usize = 10;
const INBOUND_RULES: usize = 60;

pub(super) fn check(graph: &mut Graph) {
    let all = graph.declared();
    let (impossible, doubtful) = (inline_policies(all), [managed_policies(all), rules(all)]);
    impossible.into_iter().for_each(|problem| graph.cannot_apply(problem));
    doubtful.into_iter().flatten().for_each(|problem| graph.warn(problem));
}

fn inline_policies(all: &[Desired]) -> Vec<Problem> {
    let size = |policy: &Desired| {
        let document = policy.declared.fields.text("policy").unwrap_or_default();
        document.split_whitespace().map(|word| word.chars().count()).sum::<usize>()
    };
    let problem = |(role, policies): (&str, Vec<&Desired>)| {
        let total: usize = policies.iter().copied().map(size).sum();
        let over = (total > INLINE_POLICY_CHARACTERS).then_some(policies)?;
        let message = format!(
            "the inline policies of the role {role} have {total} characters, \
             and IAM takes {INLINE_POLICY_CHARACTERS}"
        );
        let hint = "move your statements to a managed policy, or give addons roles of their own \
                    with iam.useServiceAccountExternalPermissions";
        Some(
            Problem::new(message).hint(hint).at(&over.into_iter().max_by_key(|it| size(it))?.place),
        )
    };
    grouped(all, "aws.iam.role_policy", role_of).into_iter().filter_map(problem).collect()
}

fn managed_policies(all: &[Desired]) -> Vec<Problem> {
    let problem = |(role, grants): (&str, Vec<&Desired>)| {
        let what = format!("the role {role} has {} managed policies", grants.len());
        beyond_quota(&grants, MANAGED_POLICIES, &what)
    };
    let roles = grouped(all, "aws.iam.role_policy_attachment", role_of);
    roles.into_iter().filter_map(problem).collect()
}

/// IPv4 and IPv6 have a quota each, and a rule that names a group counts towards both.
fn rules(all: &[Desired]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (group, rules) in grouped(all, "aws.ec2.security_group_rule", group_of_inbound) {
        for (family, other) in [("IPv4", "ipv6_cidr_block"), ("IPv6", "cidr_block")] {
            let mut rules = rules.clone();
            rules.retain(|rule| !rule.declared.fields.contains_key(other));
            let what = format!("{group} has {} inbound rules for {family}", rules.len());
            problems.extend(beyond_quota(&rules, INBOUND_RULES, &what));
        }
    }
    problems
}

/// At the first of `members` that has no room.
fn beyond_quota(members: &[&Desired], quota: usize, what: &str) -> Option<Problem> {
    let problem = Problem::new(format!("{what}, and an account's quota starts at {quota}"));
    Some(problem.hint("see that yours has been raised").at(&members.get(quota)?.place))
}

fn grouped<'a>(
    all: &'a [Desired],
    kind: &str,
    container: fn(&Desired) -> Option<&str>,
) -> BTreeMap<&'a str, Vec<&'a Desired>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let of_kind = all.iter().filter(|it| it.kind.as_str() == kind);
    for (container, member) in of_kind.filter_map(|it| Some((container(it)?, it))) {
        groups.entry(container).or_default().push(member);
    }
    groups
}

fn role_of(policy: &Desired) -> Option<&str> {
    policy.declared.fields.text("role")?.rsplit('/').next()
}

/// Its address, since it has no id until it is made.
fn group_of_inbound(rule: &Desired) -> Option<&str> {
    let (group, _) = rule.address.as_str().split_once(".rule[")?;
    (rule.declared.fields.text("type") == Some("ingress")).then_some(group)
}
