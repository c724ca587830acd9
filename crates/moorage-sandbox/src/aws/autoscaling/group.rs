//! Groups: finding, making, changing and deleting them.

use serde_json::{Value, json};
use uuid::Uuid;

use super::balancers::{CLASSIC, TARGET_GROUPS};
use super::{check, fleet, hooks, invalid, members, page, settings, tagging};
use crate::aws::call::Call;
use crate::aws::cloud::{Cloud, Step};
use crate::aws::ec2::instance;
use crate::aws::error::{Result, require};
use crate::document::Document;

pub const NAME: &str = "AutoScalingGroupName";
const DELETING: &str = "Delete in progress";

/// A copy of a group as it truly is.
pub struct Group {
    pub arn: String,
    pub body: Value,
}

impl Group {
    /// The group with this name, even if no client can see it yet.
    pub fn get(cloud: &Cloud, call: &Call, name: &str) -> Option<Self> {
        let (arn, body) = cloud.list(&prefix(call)).find(|(arn, _)| name_in(arn) == name)?;
        Some(Self { arn: arn.to_owned(), body: body.clone() })
    }

    pub fn find(cloud: &Cloud, call: &Call, name: &str) -> Result<Self> {
        Self::get(cloud, call, name).filter(|group| cloud.seen(&group.arn).is_some()).ok_or_else(
            || {
                invalid(format!(
                    "AutoScalingGroup name not found - AutoScalingGroup '{name}' not found"
                ))
            },
        )
    }

    /// The group that a request names.
    pub fn named(cloud: &Cloud, call: &Call) -> Result<Self> {
        Self::find(cloud, call, call.input.text(NAME))
    }

    pub fn name(&self) -> &str {
        name_in(&self.arn)
    }

    pub fn is_deleting(&self) -> bool {
        self.body.text("Status") == DELETING
    }

    pub fn desired(&self) -> i64 {
        self.body["DesiredCapacity"].as_i64().unwrap_or_else(|| self.body.integer("MinSize"))
    }

    /// Stores a change, unless the group is being deleted.
    pub fn store(&self, cloud: &mut Cloud) -> Result<Value> {
        check(!self.is_deleting(), format!("AutoScalingGroup {} is pending delete.", self.name()))?;
        cloud.edit(&self.arn, |body| body.clone_from(&self.body));
        Ok(json!({}))
    }

    /// Stores a change, and launches or ends instances to match it.
    pub fn store_and_scale(&self, cloud: &mut Cloud, call: &Call) -> Result<Value> {
        self.store(cloud).inspect(|_| fleet::scale(cloud, call, self))
    }
}

fn prefix(call: &Call) -> String {
    call.arn("autoscaling", "autoScalingGroup:")
}

fn name_in(arn: &str) -> &str {
    arn.split_once("autoScalingGroupName/").map_or(arn, |(_, name)| name)
}

/// All groups that a listing shows, complete but for their instances.
pub fn listed(cloud: &Cloud, call: &Call) -> Vec<Value> {
    let complete = |arn: &str, mut body: Value| {
        body.fill_all(&json!({ NAME: name_in(arn), "AutoScalingGroupARN": arn }));
        settings::fill_defaults(call, &mut body);
        body.items_mut("Tags").iter_mut().for_each(|tag| tagging::complete(tag, name_in(arn)));
        body
    };
    cloud.list_seen(&prefix(call)).map(|(arn, body)| complete(arn, body.into_owned())).collect()
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text(NAME);
    let is_valid = name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b':');
    check(is_valid, "A group's name must be printable ASCII, with no colon or space")?;
    let message = format!(
        "AutoScalingGroup by this name already exists - A group with the name {name} already exists"
    );
    require(Group::get(cloud, call, name).is_none(), "AlreadyExists", message)?;

    let arn = format!("{}{}:autoScalingGroupName/{name}", prefix(call), Uuid::new_v4());
    let body = json!({ NAME: name, "AutoScalingGroupARN": arn, "CreatedTime": call.time() });
    let mut group = Group { arn, body };
    tagging::add(&mut group, call.input.items("Tags"))?;
    settings::apply(cloud, call, &mut group)?;
    settings::fill_defaults(call, &mut group.body);
    CLASSIC.add(cloud, call, &mut group)?;
    TARGET_GROUPS.add(cloud, call, &mut group)?;
    for hook in call.input.items("LifecycleHookSpecificationList") {
        hooks::add(&mut group, hook)?;
    }
    cloud.create(&group.arn, group.body.clone());
    fleet::scale(cloud, call, &group);
    Ok(json!({}))
}

/// Instances that are running stay as they are, whatever the group now launches.
pub fn update(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    settings::apply(cloud, call, &mut group)?;
    group.store_and_scale(cloud, call)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let group = Group::named(cloud, call)?;
    if group.is_deleting() {
        return Ok(json!({}));
    }
    let members = members::of(cloud, call, group.name());
    if !call.input.flag("ForceDelete") {
        let message =
            "You cannot delete an AutoScalingGroup while there are instances still in the group.";
        require(members.iter().all(|it| it.is_ending), "ResourceInUse", message)?;
        let message = "You cannot delete an AutoScalingGroup while it has a warm pool.";
        require(!group.body.has("WarmPoolConfiguration"), "ResourceInUse", message)?;
        let message =
            "You cannot delete an AutoScalingGroup while there are scaling activities in progress.";
        require(members.is_empty(), "ScalingActivityInProgress", message)?;
    }
    for member in members {
        instance::shut_down(cloud, call, &member.id);
    }
    cloud.edit(&group.arn, |body| {
        body.set("Status", DELETING);
        ["MinSize", "MaxSize", "DesiredCapacity"].iter().for_each(|size| body.set(size, 0));
    });
    cloud.schedule(&group.arn, call.operation_time, Step::Remove);
    Ok(json!({}))
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let names = call.input.texts("AutoScalingGroupNames");
    let most = call.input["MaxRecords"].as_u64().unwrap_or(50);
    check(names.len() as u64 <= most, format!("The number of group names may not exceed {most}"))?;
    let mut all = listed(cloud, call);
    all.retain(|group| names.is_empty() || names.contains(&group.text(NAME)));
    for filter in call.input.items("Filters") {
        let admits = tagging::group_filter(filter)?;
        all.retain(|group| group.items("Tags").iter().any(&admits));
    }
    let keyed = all.into_iter().map(|group| (group.text(NAME).to_owned(), group));
    let mut reply = page(call, "AutoScalingGroups", keyed.collect())?;
    for group in reply.items_mut("AutoScalingGroups") {
        let (warm, active): (Vec<_>, Vec<_>) =
            members::of(cloud, call, group.text(NAME)).into_iter().partition(|it| it.is_warm);
        if call.input["IncludeInstances"] != false {
            group.fill("Instances", active.into_iter().map(|it| it.shown).collect::<Vec<_>>());
        }
        group.set("WarmPoolSize", group.has("WarmPoolConfiguration").then_some(warm.len()));
    }
    Ok(reply)
}
