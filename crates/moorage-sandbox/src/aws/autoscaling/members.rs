//! The instances of a group, which are those that carry its name in a tag.

use serde_json::{Value, json};
use uuid::Uuid;

use super::group::{Group, NAME};
use super::{check, invalid, page};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::ec2::instance::{self, INSTANCE};
use crate::aws::error::Result;
use crate::aws::tags;
use crate::document::Document;

pub const GROUP_TAG: &str = "aws:autoscaling:groupName";
/// The member of an instance's body that holds what only Auto Scaling shows.
pub const MEMBERSHIP: &str = "AutoScaling";

const STANDBY: &str = "Standby";

pub struct Member {
    pub id: String,
    pub subnet: String,
    pub is_warm: bool,
    pub is_ending: bool,
    /// It does not count towards the group's size.
    pub is_on_standby: bool,
    pub shown: Value,
}

impl Member {
    fn new(id: &str, instance: &Value) -> Self {
        let (pool_state, is_ending) =
            (instance[MEMBERSHIP].given("PoolState"), instance::is_ending(instance));
        let is_on_standby = instance[MEMBERSHIP].flag(STANDBY);
        let state = match instance.text("State.Name") {
            _ if is_ending => "Terminating",
            _ if is_on_standby => STANDBY,
            "pending" => "Pending",
            _ => pool_state.unwrap_or("InService"),
        };
        let mut shown = pick(&instance[MEMBERSHIP], &["LaunchTemplate", "ProtectedFromScaleIn"]);
        shown.fill_all(&json!({
            "InstanceId": id, "InstanceType": instance["InstanceType"], NAME: tags::get(instance, GROUP_TAG),
            "AvailabilityZone": instance.at("Placement.AvailabilityZone"),
            "LifecycleState": format!("{}{state}", pool_state.map_or("", |_| "Warmed:")),
            "HealthStatus": if is_ending { "Unhealthy" } else { "Healthy" }, "ProtectedFromScaleIn": false,
        }));
        let subnet = instance.text("SubnetId").to_owned();
        let is_warm = pool_state.is_some();
        Self { id: id.to_owned(), subnet, is_warm, is_ending, is_on_standby, shown }
    }
}

/// Oldest first.
pub fn of(cloud: &Cloud, call: &Call, group: &str) -> Vec<Member> {
    let mut all = INSTANCE.all(cloud, call);
    all.retain(|(_, instance)| tags::get(instance, GROUP_TAG) == Some(group));
    all.sort_by_key(|(_, instance)| instance.text("LaunchTime"));
    all.into_iter().map(|(id, instance)| Member::new(id, instance)).collect()
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ids = call.input.texts("InstanceIds");
    let mut all = INSTANCE.all(cloud, call);
    all.retain(|(id, it)| {
        tags::get(it, GROUP_TAG).is_some() && (ids.is_empty() || ids.contains(id))
    });
    let keyed = all.into_iter().map(|(id, it)| (id.to_owned(), Member::new(id, it).shown));
    page(call, "AutoScalingInstances", keyed.collect())
}

/// The instances that a request names, which must be in service in its group.
fn named<'a>(cloud: &Cloud, call: &'a Call, group: &Group) -> Result<Vec<&'a str>> {
    let (ids, members) = (call.input.texts("InstanceIds"), of(cloud, call, group.name()));
    for id in &ids {
        let is_member = members.iter().any(|it| it.id == *id && !it.is_ending && !it.is_warm);
        check(
            is_member,
            format!("The instance {id} is not part of Auto Scaling group {}.", group.name()),
        )?;
    }
    Ok(ids)
}

pub fn protect(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let group = Group::named(cloud, call)?;
    let is_protected = call.input.flag("ProtectedFromScaleIn");
    for id in named(cloud, call, &group)? {
        INSTANCE
            .edit(cloud, call, id, |it| it[MEMBERSHIP].set("ProtectedFromScaleIn", is_protected));
    }
    group.store_and_scale(cloud, call)
}

pub fn terminate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = call.input.text("InstanceId");
    let instance = INSTANCE.get(cloud, call, id).filter(|it| !instance::is_ending(it));
    let is_warm = instance.as_ref().is_some_and(|it| it[MEMBERSHIP].has("PoolState"));
    check(!is_warm, format!("The instance {id} is in a warm pool."))?;
    let group = instance.and_then(|it| Group::get(cloud, call, tags::get(&it, GROUP_TAG)?));
    let mut group = group.ok_or_else(|| {
        invalid(format!("Instance Id not found - No managed instance found for instance ID: {id}"))
    })?;
    instance::shut_down(cloud, call, id);
    lose(cloud, call, &mut group, 1)?;
    Ok(json!({ "Activity": activity(call, &group, &format!("Terminating EC2 instance: {id}")) }))
}

pub fn stand_by(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    let (members, mut activities) = (of(cloud, call, group.name()), Vec::new());
    for id in named(cloud, call, &group)? {
        let serves = |it: &Member| it.id == id && it.shown["LifecycleState"] == "InService";
        check(members.iter().any(serves), format!("The instance {id} is not in InService."))?;
        INSTANCE.edit(cloud, call, id, |instance| instance[MEMBERSHIP].set(STANDBY, true));
        activities.push(activity(call, &group, &format!("Moving EC2 instance to Standby: {id}")));
    }
    lose(cloud, call, &mut group, activities.len() as i64)?;
    Ok(json!({ "Activities": activities }))
}

pub fn detach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    let mut activities = Vec::new();
    for id in named(cloud, call, &group)? {
        INSTANCE.edit(cloud, call, id, |instance| {
            tags::remove(instance, |tag| tag["Key"] == GROUP_TAG);
            instance.unset(MEMBERSHIP);
        });
        activities.push(activity(call, &group, &format!("Detaching EC2 instance: {id}")));
    }
    lose(cloud, call, &mut group, activities.len() as i64)?;
    Ok(json!({ "Activities": activities }))
}

/// Shrinks the group by the instances that left it, or replaces them.
fn lose(cloud: &mut Cloud, call: &Call, group: &mut Group, count: i64) -> Result<()> {
    if call.input.flag("ShouldDecrementDesiredCapacity") {
        let (desired, min) = (group.desired() - count, group.body.integer("MinSize"));
        let message =
            format!("A desired capacity of {desired} would violate the group's min size of {min}.");
        check(desired >= min, message)?;
        group.body.set("DesiredCapacity", desired);
    }
    group.store_and_scale(cloud, call).map(drop)
}

fn activity(call: &Call, group: &Group, description: &str) -> Value {
    json!({
        "ActivityId": Uuid::new_v4(), NAME: group.name(), "Description": description,
        "Cause": "A user asked for it.", "StartTime": call.time(), "StatusCode": "InProgress", "Progress": 0,
    })
}
