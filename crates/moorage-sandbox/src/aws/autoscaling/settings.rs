//! The settings that a group is both made and updated with.

use serde_json::{Value, json};

use super::group::Group;
use super::{check, fleet, invalid, source};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::ec2::subnet::SUBNET;
use crate::aws::error::Result;
use crate::document::{Document, entries};

const PLAIN: &[&str] = &[
    "CapacityRebalance",
    "DefaultCooldown",
    "DefaultInstanceWarmup",
    "DesiredCapacity",
    "HealthCheckGracePeriod",
    "HealthCheckType",
    "InstanceMaintenancePolicy",
    "MaxInstanceLifetime",
    "MaxSize",
    "MinSize",
    "NewInstancesProtectedFromScaleIn",
    "ServiceLinkedRoleARN",
    "TerminationPolicies",
];

const TERMINATION_POLICIES: &[&str] = &[
    "AllocationStrategy",
    "ClosestToNextInstanceHour",
    "Default",
    "NewestInstance",
    "OldestInstance",
    "OldestLaunchConfiguration",
    "OldestLaunchTemplate",
];

pub fn fill_defaults(call: &Call, group: &mut Value) {
    let role = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";
    group.fill_all(&json!({
        "MinSize": 0, "MaxSize": group.integer("DesiredCapacity").max(group.integer("MinSize")),
        "DesiredCapacity": group.integer("MinSize"), "CreatedTime": "2025-01-01T00:00:00Z",
        "DefaultCooldown": 300, "HealthCheckType": "EC2", "HealthCheckGracePeriod": 0,
        "TerminationPolicies": ["Default"], "NewInstancesProtectedFromScaleIn": false,
        "ServiceLinkedRoleARN": call.global_arn("iam", role), "AvailabilityZones": [], "Tags": [],
        "LoadBalancerNames": [], "TargetGroupARNs": [], "SuspendedProcesses": [], "EnabledMetrics": [],
    }));
}

/// Changes a group by the members of a request, and checks that it could launch an instance.
pub fn apply(cloud: &Cloud, call: &Call, group: &mut Group) -> Result<()> {
    let (input, is_new) = (&call.input, call.action == "CreateAutoScalingGroup");
    entries(&call.pick(PLAIN)).for_each(|(member, value)| group.body.set(member, value.clone()));
    settle_sizes(input, group)?;
    check_plain(&mut group.body)?;
    let moves = is_new || input.has("VPCZoneIdentifier") || input.has("AvailabilityZones");
    if moves {
        place(cloud, call, &mut group.body)?;
    }
    let changes_source = is_new || input.has("LaunchTemplate") || input.has("MixedInstancesPolicy");
    if changes_source {
        source::apply(cloud, call, &mut group.body)?;
    }
    if moves || changes_source {
        fleet::try_launch(cloud, call, group)?;
    }
    Ok(())
}

/// New bounds pull the desired capacity along, unless the request gives that too.
fn settle_sizes(input: &Value, group: &mut Group) -> Result<()> {
    let min = group.body.integer("MinSize");
    let max = group.body["MaxSize"].as_i64().unwrap_or_else(|| group.desired().max(min));
    check(
        0 <= min && min <= max,
        format!("Max bound, {max}, must be greater than or equal to min bound, {min}"),
    )?;
    let desired =
        input["DesiredCapacity"].as_i64().unwrap_or_else(|| group.desired().clamp(min, max));
    let message = format!(
        "Desired capacity:{desired} must be between the specified min size:{min} and max size:{max}"
    );
    check((min..=max).contains(&desired), message)?;
    group.body.set("DesiredCapacity", desired);
    Ok(())
}

fn check_plain(group: &mut Value) -> Result<()> {
    for (member, clears) in [("MaxInstanceLifetime", 0), ("DefaultInstanceWarmup", -1)] {
        if group[member] == clears {
            group.unset(member);
        }
    }
    let lifetime = group["MaxInstanceLifetime"].as_i64();
    let message = "maxInstanceLifetime must be 0, or between 86400 and 31536000 seconds";
    check(lifetime.is_none_or(|it| (86_400..=31_536_000).contains(&it)), message)?;
    for kind in group.given("HealthCheckType").unwrap_or("EC2").split(',') {
        let is_known = matches!(kind, "EC2" | "EBS" | "ELB" | "VPC_LATTICE");
        check(is_known, format!("{kind} is not a valid health check type"))?;
    }
    group.texts("TerminationPolicies").iter().try_for_each(|policy| {
        let is_known = TERMINATION_POLICIES.contains(policy) || policy.starts_with("arn:");
        check(is_known, format!("The termination policy {policy} is not valid"))
    })
}

pub fn subnet_ids(group: &Value) -> Vec<&str> {
    group.text("VPCZoneIdentifier").split(',').map(str::trim).filter(|id| !id.is_empty()).collect()
}

/// Sets the subnets, and the zones that follow from them. There is no default VPC.
fn place(cloud: &Cloud, call: &Call, group: &mut Value) -> Result<()> {
    if let Some(subnets) = call.input.given("VPCZoneIdentifier") {
        group.set("VPCZoneIdentifier", subnets);
    }
    let find = |id| SUBNET.find(cloud, call, id).map_err(|error| invalid(error.message));
    let subnets = subnet_ids(group).into_iter().map(find).collect::<Result<Vec<_>>>()?;
    check(!subnets.is_empty(), "At least one VPC Subnet is required.")?;
    let mut vpcs: Vec<_> = subnets.iter().filter_map(|subnet| subnet.given("VpcId")).collect();
    vpcs.dedup();
    check(vpcs.len() <= 1, "The subnets must all belong to the same VPC")?;
    let mut zones: Vec<_> = subnets.iter().map(|subnet| subnet.text("AvailabilityZone")).collect();
    zones.sort_unstable();
    zones.dedup();
    let mut given = call.input.texts("AvailabilityZones");
    given.sort_unstable();
    let message =
        "The availability zones of the specified subnets and the Auto Scaling group do not match";
    check(given.is_empty() || given == zones, message)?;
    group.set("AvailabilityZones", zones);
    Ok(())
}
