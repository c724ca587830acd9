//! EC2 Auto Scaling: groups that launch instances from a template.

mod balancers;
mod fleet;
mod group;
mod hooks;
mod members;
mod settings;
mod source;
mod switches;
mod tagging;
mod warm_pool;

use std::sync::LazyLock;

use serde_json::Value;

use self::balancers::{CLASSIC, TARGET_GROUPS};
pub use self::fleet::replace;
use self::switches::{METRICS, PROCESSES};
use super::call::Call;
use super::error::{ApiError, Result, require};
use super::page::Paging;
use super::schema::Schema;
use super::service::Service;

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::parse(include_str!("autoscaling.schema")));

pub static SERVICE: Service = Service {
    signing_name: "autoscaling",
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |arn| (arn.noun() == "autoScalingGroup").then_some("aws.autoscaling.group"),
    actions: &[
        ("AttachLoadBalancerTargetGroups", |cloud, call| TARGET_GROUPS.attach(cloud, call)),
        ("AttachLoadBalancers", |cloud, call| CLASSIC.attach(cloud, call)),
        ("CreateAutoScalingGroup", group::create),
        ("CreateOrUpdateTags", tagging::create_or_update),
        ("DeleteAutoScalingGroup", group::delete),
        ("DeleteLifecycleHook", hooks::delete),
        ("DeleteTags", tagging::delete),
        ("DeleteWarmPool", warm_pool::delete),
        ("DescribeAutoScalingGroups", group::describe),
        ("DescribeAutoScalingInstances", members::describe),
        ("DescribeLifecycleHooks", hooks::describe),
        ("DescribeLoadBalancerTargetGroups", |cloud, call| TARGET_GROUPS.describe(cloud, call)),
        ("DescribeLoadBalancers", |cloud, call| CLASSIC.describe(cloud, call)),
        ("DescribeTags", tagging::describe),
        ("DescribeWarmPool", warm_pool::describe),
        ("DetachInstances", members::detach),
        ("DetachLoadBalancerTargetGroups", |cloud, call| TARGET_GROUPS.detach(cloud, call)),
        ("DetachLoadBalancers", |cloud, call| CLASSIC.detach(cloud, call)),
        ("DisableMetricsCollection", |cloud, call| METRICS.set(cloud, call, false)),
        ("EnableMetricsCollection", |cloud, call| METRICS.set(cloud, call, true)),
        ("EnterStandby", members::stand_by),
        ("PutLifecycleHook", hooks::put),
        ("PutWarmPool", warm_pool::put),
        ("ResumeProcesses", |cloud, call| PROCESSES.set(cloud, call, false)),
        ("SetDesiredCapacity", group::update),
        ("SetInstanceProtection", members::protect),
        ("SuspendProcesses", |cloud, call| PROCESSES.set(cloud, call, true)),
        ("TerminateInstanceInAutoScalingGroup", members::terminate),
        ("UpdateAutoScalingGroup", group::update),
    ],
};

const PAGING: Paging = Paging {
    token: "NextToken",
    next_token: "NextToken",
    limit: "MaxRecords",
    default_limit: 50,
    bad_token: "InvalidNextToken",
};

fn page(call: &Call, list: &str, items: Vec<(String, Value)>) -> Result<Value> {
    let most = if matches!(list, "AutoScalingInstances" | "Instances") { 50 } else { 100 };
    let fits = call.input["MaxRecords"].as_i64().is_none_or(|size| (1..=most).contains(&size));
    check(fits, format!("MaxRecords must be between 1 and {most}"))?;
    PAGING.reply(call, list, items)
}

/// Nearly every refusal of this service has the one code, even for what does not exist.
fn invalid(message: impl Into<String>) -> ApiError {
    ApiError::new("ValidationError", message)
}

fn check(holds: bool, message: impl Into<String>) -> Result<()> {
    require(holds, "ValidationError", message)
}
