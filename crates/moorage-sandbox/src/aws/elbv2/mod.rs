//! Elastic Load Balancing: network and application load balancers. No traffic flows.
//!
//! A body also holds its `Tags` and `Attributes`, and a target group's its `Targets`.

mod attributes;
mod balancer;
mod listener;
pub(super) mod placement;
mod tagging;
mod target_group;
mod targets;

use std::sync::LazyLock;

use serde_json::Value;

pub use self::balancer::zone_of_host;
use super::arn::Arn;
use super::call::Call;
use super::cloud::Cloud;
use super::error::{ApiError, Result, require};
use super::page::Paging;
use super::schema::Schema;
use super::service::Service;
use super::tag_rules::TagRules;
use crate::document::Document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("elbv2.schema")));

pub static SERVICE: Service = Service {
    signing_name: NAME,
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |arn| Family::of(arn).map(|family| family.kind),
    actions: &[
        ("CreateLoadBalancer", balancer::create),
        ("DescribeLoadBalancers", balancer::describe),
        ("SetSubnets", balancer::set_subnets),
        ("SetSecurityGroups", balancer::set_security_groups),
        ("SetIpAddressType", balancer::set_address_type),
        ("DeleteLoadBalancer", balancer::delete),
        ("DescribeLoadBalancerAttributes", attributes::describe),
        ("ModifyLoadBalancerAttributes", attributes::modify),
        ("CreateTargetGroup", target_group::create),
        ("DescribeTargetGroups", target_group::describe),
        ("ModifyTargetGroup", target_group::modify),
        ("DeleteTargetGroup", target_group::delete),
        ("DescribeTargetGroupAttributes", attributes::describe),
        ("ModifyTargetGroupAttributes", attributes::modify),
        ("RegisterTargets", targets::register),
        ("DeregisterTargets", targets::deregister),
        ("DescribeTargetHealth", targets::describe_health),
        ("CreateListener", listener::create),
        ("DescribeListeners", listener::describe),
        ("ModifyListener", listener::modify),
        ("DeleteListener", listener::delete),
        ("AddTags", tagging::add),
        ("RemoveTags", tagging::remove),
        ("DescribeTags", tagging::describe),
    ],
};

pub const NAME: &str = "elasticloadbalancing";
pub const INVALID: &str = "ValidationError";
const MISCONFIGURED: &str = "InvalidConfigurationRequest";
/// How many names or ARNs one call takes.
pub const MAX_NAMED: usize = 20;

pub const TAGS: TagRules =
    TagRules { invalid: INVALID, duplicate: "DuplicateTagKeys", too_many: "TooManyTags" };
pub const PAGING: Paging = Paging {
    token: "Marker",
    next_token: "NextMarker",
    limit: "PageSize",
    default_limit: 400,
    bad_token: INVALID,
};

/// A type of resource.
struct Family {
    kind: &'static str,
    noun: &'static str,
    /// How many parts an ARN's resource has, between its slashes.
    parts: usize,
    /// In the names of members and errors, as in `ListenerArn` and `ListenerNotFound`.
    title: &'static str,
    /// Adds what follows from the ARN, and the defaults.
    complete: fn(&str, &mut Value),
}

const BALANCER: Family = Family {
    kind: "aws.elbv2.load_balancer",
    noun: "loadbalancer",
    parts: 4,
    title: "LoadBalancer",
    complete: balancer::complete,
};
const TARGET_GROUP: Family = Family {
    kind: "aws.elbv2.target_group",
    noun: "targetgroup",
    parts: 3,
    title: "TargetGroup",
    complete: target_group::complete,
};
const LISTENER: Family = Family {
    kind: "aws.elbv2.listener",
    noun: "listener",
    parts: 5,
    title: "Listener",
    complete: listener::complete,
};

impl Family {
    fn of(arn: &Arn) -> Option<&'static Self> {
        [&BALANCER, &TARGET_GROUP, &LISTENER].into_iter().find(|family| family.has(arn))
    }

    fn has(&self, arn: &Arn) -> bool {
        arn.noun() == self.noun && arn.resource.split('/').count() == self.parts
    }

    fn check(&self, arn: &str) -> Result<()> {
        let message = format!("'{arn}' is not a valid {} ARN", self.title);
        require(Arn::parse(arn).is_some_and(|arn| self.has(&arn)), INVALID, message)
    }

    fn completed(&self, arn: &str, mut body: Value) -> Value {
        body.set(&format!("{}Arn", self.title), arn);
        (self.complete)(arn, &mut body);
        body
    }

    fn find(&self, cloud: &Cloud, arn: &str) -> Result<Value> {
        self.check(arn)?;
        let body = cloud.seen(arn).ok_or_else(|| self.not_found(arn))?;
        Ok(self.completed(arn, body.into_owned()))
    }

    /// The one whose ARN is in the request.
    fn requested<'a>(&self, cloud: &Cloud, call: &'a Call) -> Result<(&'a str, Value)> {
        let arn = call.input.text(&format!("{}Arn", self.title));
        Ok((arn, self.find(cloud, arn)?))
    }

    /// All in the call's region, whether or not they are seen yet.
    fn all(&self, cloud: &Cloud, call: &Call) -> Vec<(String, Value)> {
        (cloud.list(&call.arn(NAME, self.noun)))
            .filter(|(arn, _)| Arn::parse(arn).is_some_and(|arn| self.has(&arn)))
            .map(|(arn, body)| (arn.to_owned(), self.completed(arn, body.clone())))
            .collect()
    }

    /// Those that a `Describe` asks for. If one that it names is missing, the whole call fails.
    fn select(&self, cloud: &Cloud, call: &Call) -> Result<Vec<(String, Value)>> {
        let arns = call.input.texts(&format!("{}Arns", self.title));
        let names = call.input.texts("Names");
        require(arns.is_empty() || names.is_empty(), INVALID, "Give names or ARNs, not both")?;
        check_count(arns.len() + names.len())?;
        if !arns.is_empty() {
            return arns.iter().map(|&arn| Ok((arn.to_owned(), self.find(cloud, arn)?))).collect();
        }
        let mut all = self.all(cloud, call);
        all.retain(|(arn, _)| cloud.seen(arn).is_some());
        if names.is_empty() {
            return Ok(all);
        }
        let named = |name: &&str| {
            check_name(name)?;
            let found = all.iter().find(|(_, body)| self.is_named(body, name));
            found.cloned().ok_or_else(|| self.not_found(name))
        };
        names.iter().map(named).collect()
    }

    fn is_named(&self, body: &Value, name: &str) -> bool {
        body.text(&format!("{}Name", self.title)).eq_ignore_ascii_case(name)
    }

    /// The one that has the name of a new one. It is returned in its place if the two agree in
    /// `settings`, and keeps its own tags.
    fn twin(
        &self,
        cloud: &Cloud,
        call: &Call,
        settings: &dyn Fn(&Value) -> bool,
    ) -> Result<Option<Value>> {
        let name = call.input.text("Name");
        check_name(name)?;
        let all = self.all(cloud, call);
        let Some((_, twin)) = all.into_iter().find(|(_, body)| self.is_named(body, name)) else {
            return Ok(None);
        };
        let message = format!(
            "A {} with the same name '{name}' exists, but with different settings",
            self.title
        );
        require(settings(&twin), &format!("Duplicate{}Name", self.title), message)?;
        Ok(Some(twin))
    }

    fn not_found(&self, what: &str) -> ApiError {
        ApiError::new(
            format!("{}NotFound", self.title),
            format!("{} '{what}' not found", self.title),
        )
    }
}

pub fn check_name(name: &str) -> Result<()> {
    let is_valid = (1..=32).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && name.trim_matches('-') == name;
    let message = format!(
        "The name '{name}' must have 1 to 32 letters, digits or hyphens, and cannot begin or end \
         with a hyphen"
    );
    require(is_valid, INVALID, message)
}

pub fn check_count(named: usize) -> Result<()> {
    require(named <= MAX_NAMED, INVALID, format!("You can specify at most {MAX_NAMED} resources"))
}
