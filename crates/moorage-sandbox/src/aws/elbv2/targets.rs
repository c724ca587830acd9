//! The targets of a group: those that were registered, and the instances of its auto scaling groups.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{BALANCER, TARGET_GROUP, target_group};
use crate::aws::arn::tail;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::{ec2, tags};
use crate::document::Document;

const LIST: &str = "Targets";

pub fn register(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, group) = TARGET_GROUP.requested(cloud, call)?;
    let mut targets = group.items(LIST).to_vec();
    for target in requested(call, &group) {
        let id = target.text("Id");
        let is_valid = match group.text("TargetType") {
            "ip" => id.parse::<IpAddr>().is_ok(),
            "alb" => BALANCER.find(cloud, id).is_ok(),
            _ => ec2::find(cloud, call, id).is_some_and(|instance| is_running(&instance)),
        };
        require(is_valid, "InvalidTarget", format!("The following targets are not valid: '{id}'"))?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    cloud.edit(arn, |group| group.set_items(LIST, targets));
    Ok(Value::Null)
}

pub fn deregister(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, group) = TARGET_GROUP.requested(cloud, call)?;
    let (mut targets, gone) = (group.items(LIST).to_vec(), requested(call, &group));
    targets.retain(|target| !gone.iter().any(|other| is_same(target, other)));
    cloud.edit(arn, |group| group.set_items(LIST, targets));
    Ok(Value::Null)
}

/// A target is healthy as soon as a load balancer uses its group.
pub fn describe_health(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, group) = TARGET_GROUP.requested(cloud, call)?;
    let mut members = group.items(LIST).to_vec();
    members.extend(scaled(cloud, call, arn).map(|id| json!({ "Id": id, "Port": group["Port"] })));
    let is_used = !target_group::balancers(cloud, call, &group).is_empty();
    let describe = |target: &Value| {
        let health = match (members.iter().any(|member| is_same(member, target)), is_used) {
            (false, _) => json!({ "State": "unused", "Reason": "Target.NotRegistered" }),
            (true, false) => json!({ "State": "unused", "Reason": "Target.NotInUse" }),
            (true, true) => json!({ "State": "healthy" }),
        };
        json!({ "Target": target, "TargetHealth": health })
    };
    let asked = if call.input.has(LIST) { &requested(call, &group) } else { &members };
    Ok(json!({ "TargetHealthDescriptions": asked.iter().map(describe).collect::<Value>() }))
}

/// The ids of the running instances whose auto scaling group names this target group.
fn scaled<'a>(cloud: &'a Cloud, call: &Call, arn: &str) -> impl Iterator<Item = &'a str> {
    let groups: Vec<_> = (cloud.list(&call.arn("autoscaling", "autoScalingGroup")))
        .filter(|(_, group)| group.texts("TargetGroupARNs").contains(&arn))
        .map(|(arn, _)| tail(arn))
        .collect();
    (cloud.list(&call.arn("ec2", "instance/")).filter(|(_, instance)| is_running(instance)))
        .filter(move |(_, it)| {
            tags::get(it, "aws:autoscaling:groupName").is_some_and(|it| groups.contains(&it))
        })
        .map(|(arn, _)| tail(arn))
}

fn is_running(instance: &Value) -> bool {
    instance.given("State.Name").is_none_or(|state| state == "running")
}

fn requested(call: &Call, group: &Value) -> Vec<Value> {
    let mut targets = call.input.items(LIST).to_vec();
    targets.iter_mut().for_each(|target| target.fill("Port", group["Port"].clone()));
    targets
}

fn is_same(one: &Value, other: &Value) -> bool {
    one["Id"] == other["Id"] && one["Port"] == other["Port"]
}
