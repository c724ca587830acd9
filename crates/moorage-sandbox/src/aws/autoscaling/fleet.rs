//! Keeping a group at its size.

use serde_json::{Value, json};

use super::group::Group;
use super::members::{self, GROUP_TAG, MEMBERSHIP, Member};
use super::switches::is_suspended;
use super::{settings, source, warm_pool};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::ec2::instance::{self, MAX_INSTANCES};
use crate::aws::ec2::launch::{Launch, origin_tags};
use crate::aws::error::Result;
use crate::aws::tags;
use crate::document::Document;

/// Launches and ends instances until the group and its warm pool have their sizes.
pub fn scale(cloud: &mut Cloud, call: &Call, group: &Group) {
    let mut members = members::of(cloud, call, group.name());
    members.retain(|member| !member.is_ending && !member.is_on_standby);
    let (warm, active) = members.into_iter().partition(|member| member.is_warm);
    resize(cloud, call, group, active, group.desired(), false);
    resize(cloud, call, group, warm, warm_pool::size(group), true);
}

fn resize(
    cloud: &mut Cloud,
    call: &Call,
    group: &Group,
    present: Vec<Member>,
    size: i64,
    is_warm: bool,
) {
    let size = usize::try_from(size.min(MAX_INSTANCES)).unwrap_or_default();
    if !is_suspended(group, "Terminate") {
        let unprotected = present.iter().filter(|it| !it.shown.flag("ProtectedFromScaleIn"));
        for member in unprotected.take(present.len().saturating_sub(size)) {
            instance::shut_down(cloud, call, &member.id);
        }
    }
    let mut used: Vec<_> = present.into_iter().map(|member| member.subnet).collect();
    while used.len() < size && !is_suspended(group, "Launch") {
        let subnets = settings::subnet_ids(&group.body).into_iter();
        let emptiest = subnets.min_by_key(|subnet| used.iter().filter(|it| it == subnet).count());
        let subnet = emptiest.unwrap_or_default();
        // As at AWS, a launch that fails is no failure of the call that led to it.
        let Ok(mut launch) = prepare(cloud, call, group, subnet, used.len()) else { return };
        let is_protected = group.body.flag("NewInstancesProtectedFromScaleIn") && !is_warm;
        let pool_state = group.body.given("WarmPoolConfiguration.PoolState").filter(|_| is_warm);
        launch.instance[MEMBERSHIP].set("ProtectedFromScaleIn", is_protected);
        launch.instance[MEMBERSHIP].set("PoolState", pool_state);
        let runs = pool_state.is_none_or(|state| state == "Running");
        launch.start(cloud, call, if runs { "running" } else { "stopped" });
        used.push(subnet.to_owned());
    }
}

/// Checks that the group could launch an instance.
pub fn try_launch(cloud: &Cloud, call: &Call, group: &Group) -> Result<()> {
    let subnets = settings::subnet_ids(&group.body);
    prepare(cloud, call, group, subnets.first().unwrap_or(&""), 0).map(drop)
}

fn prepare(
    cloud: &Cloud,
    call: &Call,
    group: &Group,
    subnet: &str,
    others: usize,
) -> Result<Launch> {
    let mut version = source::version(cloud, call, &group.body)?;
    let mut data = version["LaunchTemplateData"].take();
    data.set("SubnetId", subnet);
    data.unset("Placement.AvailabilityZone");
    if let Some(name) = source::overriding_type(cloud, call, &group.body, &data) {
        data.set("InstanceType", name);
    }
    if source::is_spot(&group.body, others as i64) {
        data.set("InstanceMarketOptions.MarketType", "spot");
    }
    let propagated = group.body.items("Tags").iter().filter(|tag| tag.flag("PropagateAtLaunch"));
    let mut tags: Vec<_> = propagated.map(|tag| pick(tag, &["Key", "Value"])).collect();
    tags.push(json!({ "Key": GROUP_TAG, "Value": group.name() }));
    tags.extend(origin_tags(&version));

    let mut launch = Launch::prepare(cloud, call, &data).map_err(source::unusable)?;
    launch.tag(&tags).map_err(source::unusable)?;
    let mut origin = pick(&version, &["LaunchTemplateId", "LaunchTemplateName"]);
    origin.set("Version", version["VersionNumber"].to_string());
    launch.instance.set(MEMBERSHIP, json!({ "LaunchTemplate": origin }));
    Ok(launch)
}

/// Lets the group of an instance that was terminated through EC2 launch another.
pub fn replace(cloud: &mut Cloud, call: &Call, instance: &Value) {
    let group = tags::get(instance, GROUP_TAG).and_then(|name| Group::get(cloud, call, name));
    let replaces =
        |it: &Group| !is_suspended(it, "HealthCheck") && !is_suspended(it, "ReplaceUnhealthy");
    if let Some(group) = group.filter(|it| !it.is_deleting() && replaces(it)) {
        scale(cloud, call, &group);
    }
}
