//! The table of a group's fields.

use std::sync::LazyLock;

use moorage_core::{Call, Field, Json, Order, Schema, Type, Value, Wire};

use super::{NAME, launch};
use crate::{
    client::Reply,
    rows::{self, flag, number, output, text},
    tags,
};

pub(super) const UPDATE: Call = Call("UpdateAutoScalingGroup");

pub(super) const SUBNETS: &str = "vpc_zone_identifier";
pub(super) const TARGET_GROUPS: &str = "target_group";
pub(super) const LOAD_BALANCERS: &str = "load_balancer";
pub(super) const METRICS: &str = "enabled_metrics";
pub(super) const SUSPENDED: &str = "suspended_processes";
pub(super) const LIFETIME: &str = "max_instance_lifetime";
/// The id of the cluster's record.
pub(super) const CLUSTER: &str = "_cluster";
pub(super) const STATEFUL: &str = "_stateful";

const DAY: i64 = 24 * 60 * 60;

pub(super) static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let setting = |row: Field, api| row.api(api).in_place(UPDATE);
    let switches =
        |path, call| Field::new(path, Type::text_set()).by_kind().in_place(call).resets();
    let mut rows = vec![
        text("name").api(NAME).required(),
        setting(number("min_size"), "MinSize").required(),
        setting(number("max_size"), "MaxSize").required(),
        setting(Field::new(SUBNETS, Type::text_set()), "VPCZoneIdentifier")
            .required()
            .wire(Wire::Custom { encode: |ids| ids.texts().join(",").into(), decode: at_commas }),
        setting(number(LIFETIME), "MaxInstanceLifetime")
            .check(check_lifetime)
            .zero_dropped()
            .resets(),
        setting(flag("protect_from_scale_in"), "NewInstancesProtectedFromScaleIn")
            .zero_dropped()
            .resets(),
        setting(flag("capacity_rebalance"), "CapacityRebalance").zero_dropped().resets(),
        attachments(TARGET_GROUPS, &["arn"], Call("AttachLoadBalancerTargetGroups")),
        attachments(LOAD_BALANCERS, &["name"], Call("AttachLoadBalancers")),
        switches(METRICS, Call("EnableMetricsCollection")).after_create(),
        switches(SUSPENDED, Call("SuspendProcesses")).after_create(),
        tags::row(),
        // The autoscaler's to set. AWS moves it only to keep it within the two sizes.
        number("desired_capacity").api("DesiredCapacity").computed(),
        Field::new("instances", instances()).api("Instances").computed(),
        flag(STATEFUL).local(),
        text(CLUSTER).local(),
    ];
    rows.extend(launch::rows());
    rows::regional(rows)
});

/// Blocks of one field, and not a set, so that what others attach is left attached.
fn attachments(path: &str, key: &'static [&'static str; 1], call: Call) -> Field {
    let blocks = Type::blocks(Order::Keyed(key), vec![text(key[0]).required()]);
    Field::new(path, blocks).by_kind().in_place(call).resets()
}

fn instances() -> Type {
    let rows = [
        ("id", "InstanceId"),
        ("availability_zone", "AvailabilityZone"),
        ("lifecycle_state", "LifecycleState"),
        ("health_status", "HealthStatus"),
        ("launch_template_id", "LaunchTemplate.LaunchTemplateId"),
        ("launch_template_version", "LaunchTemplate.Version"),
    ];
    Type::blocks(Order::Unordered, rows.map(|(path, api)| output(path).api(api)).into())
}

fn at_commas(json: &Json) -> Option<Value> {
    Some(json.text("")?.split(',').map(str::trim).collect::<Vec<_>>().into())
}

fn check_lifetime(value: &Value) -> Option<String> {
    let seconds = value.as_int()?;
    (seconds != 0 && !(DAY..=365 * DAY).contains(&seconds))
        .then(|| "must be 0, or from one day to 365 days".to_owned())
}
