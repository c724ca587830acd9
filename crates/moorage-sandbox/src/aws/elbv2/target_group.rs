//! Target groups. A listener holds the groups that it forwards to; an auto scaling group does not.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{BALANCER, INVALID, NAME, PAGING, TAGS, TARGET_GROUP, listener};
use crate::aws::call::{Call, pick, random_hex};
use crate::aws::cloud::Cloud;
use crate::aws::ec2;
use crate::aws::error::{ApiError, Result, require};
use crate::document::{Document, merge_patch};

const FIXED: &[&str] =
    &["Protocol", "ProtocolVersion", "Port", "VpcId", "TargetType", "IpAddressType"];
const HEALTH_CHECK: &[&str] = &[
    "HealthCheckEnabled",
    "HealthCheckProtocol",
    "HealthCheckPort",
    "HealthCheckPath",
    "HealthCheckIntervalSeconds",
    "HealthCheckTimeoutSeconds",
    "HealthyThresholdCount",
    "UnhealthyThresholdCount",
    "Matcher",
];

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    if call.input.text("TargetType") == "lambda" {
        return Err(ApiError::not_simulated("Lambda functions as targets"));
    }
    for member in ["Protocol", "Port", "VpcId"] {
        require(call.input.has(member), INVALID, format!("A {member} must be specified"))?;
    }
    let vpc = call.input.text("VpcId");
    let exists = vpc.starts_with("vpc-") && ec2::find(cloud, call, vpc).is_some();
    require(exists, INVALID, format!("The VPC ID '{vpc}' is not found"))?;

    let settings = [FIXED, HEALTH_CHECK].concat();
    let arn =
        call.arn(NAME, &format!("targetgroup/{}/{}", call.input.text("Name"), random_hex(16)));
    let mut group = TARGET_GROUP.completed(&arn, call.pick(&settings));
    check_health(&group)?;
    let agrees = |twin: &Value| pick(twin, &settings) == pick(&group, &settings);
    if let Some(twin) = TARGET_GROUP.twin(cloud, call, &agrees)? {
        return Ok(json!({ "TargetGroups": [twin] }));
    }
    TAGS.add(&mut group, call.input.items("Tags"))?;
    cloud.create(&arn, group.clone());
    Ok(json!({ "TargetGroups": [group] }))
}

pub fn complete(arn: &str, group: &mut Value) {
    group.fill("Protocol", "TCP");
    let is_web = is_http(group.text("Protocol"));
    group.fill("HealthCheckProtocol", if is_web { "HTTP" } else { "TCP" });
    let probe = group.text("HealthCheckProtocol");
    let defaults = json!({
        "TargetGroupName": arn.rsplit('/').nth(1),
        "TargetType": "instance",
        "IpAddressType": "ipv4",
        "ProtocolVersion": is_web.then_some("HTTP1"),
        "HealthCheckEnabled": true,
        "HealthCheckPort": "traffic-port",
        "HealthCheckIntervalSeconds": 30,
        "HealthCheckTimeoutSeconds": if is_web { 5 } else if probe == "HTTP" { 6 } else { 10 },
        "HealthyThresholdCount": 5,
        "UnhealthyThresholdCount": 2,
        "HealthCheckPath": is_http(probe).then_some("/"),
        "Matcher": is_http(probe).then(|| json!({ "HttpCode": if is_web { "200" } else { "200-399" } })),
    });
    group.fill_all(&defaults);
}

pub fn is_http(protocol: &str) -> bool {
    matches!(protocol, "HTTP" | "HTTPS")
}

fn check_health(group: &Value) -> Result<()> {
    let (probe, is_web) = (group.text("HealthCheckProtocol"), is_http(group.text("Protocol")));
    let message = format!("Health check protocol '{probe}' is not supported for this target group");
    require(is_http(probe) || probe == "TCP" && !is_web, INVALID, message)?;
    let message = "Health check paths and matchers are not supported for TCP health checks";
    require(
        is_http(probe) || !group.has("HealthCheckPath") && !group.has("Matcher"),
        INVALID,
        message,
    )?;
    require(group.flag("HealthCheckEnabled"), INVALID, "Health checks cannot be disabled")?;
    let port = group.text("HealthCheckPort");
    let message = format!("Health check port '{port}' must be 'traffic-port' or a port");
    require(
        port == "traffic-port" || port.parse::<std::num::NonZeroU16>().is_ok(),
        INVALID,
        message,
    )?;
    let spare =
        group.integer("HealthCheckIntervalSeconds") - group.integer("HealthCheckTimeoutSeconds");
    require(
        spare >= i64::from(is_web),
        INVALID,
        "Health check timeout must be smaller than the interval",
    )
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut groups = TARGET_GROUP.select(cloud, call)?;
    for (_, group) in &mut groups {
        group.set("LoadBalancerArns", Value::from_iter(balancers(cloud, call, group)));
    }
    if call.input.has("LoadBalancerArn") {
        let (arn, _) = BALANCER.requested(cloud, call)?;
        groups.retain(|(_, group)| group.texts("LoadBalancerArns").contains(&arn));
    }
    PAGING.reply(call, "TargetGroups", groups)
}

/// The load balancers that use a group. A planted group may name them, for want of listeners.
pub fn balancers(cloud: &Cloud, call: &Call, group: &Value) -> BTreeSet<String> {
    (listener::forwarding_to(cloud, call, group.text("TargetGroupArn")).map(listener::balancer_of))
        .chain(group.texts("LoadBalancerArns").into_iter().map(str::to_owned))
        .filter(|arn| cloud.get(arn).is_some())
        .collect()
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, mut group) = TARGET_GROUP.requested(cloud, call)?;
    if call.input.text("HealthCheckProtocol") == "TCP" {
        merge_patch(&mut group, &json!({ "HealthCheckPath": null, "Matcher": null }));
    }
    merge_patch(&mut group, &call.pick(HEALTH_CHECK));
    complete(arn, &mut group);
    check_health(&group)?;
    cloud.edit(arn, |stored| HEALTH_CHECK.iter().for_each(|it| stored.set(it, group[it].clone())));
    Ok(json!({ "TargetGroups": [group] }))
}

/// Succeeds if there is no such group.
pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = call.input.text("TargetGroupArn");
    TARGET_GROUP.check(arn)?;
    let is_free = listener::forwarding_to(cloud, call, arn).next().is_none()
        && cloud.get(arn).is_none_or(|group| balancers(cloud, call, group).is_empty());
    let message = format!("Target group '{arn}' is currently in use by a listener or a rule");
    require(is_free, "ResourceInUse", message)?;
    cloud.remove(arn);
    Ok(Value::Null)
}
