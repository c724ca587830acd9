//! The two lists of a group whose entries are turned on and off by name.

use serde_json::{Value, json};

use super::check;
use super::group::Group;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::Result;
use crate::document::Document;

pub struct Switches {
    /// The request's member that names them. Naming none means all.
    requested: &'static str,
    /// The group's list, and the member that names an entry of it.
    kept_as: (&'static str, &'static str),
    /// The other member of an entry.
    detail: (&'static str, &'static str),
    known: &'static [&'static str],
}

pub const PROCESSES: Switches = Switches {
    requested: "ScalingProcesses",
    kept_as: ("SuspendedProcesses", "ProcessName"),
    detail: ("SuspensionReason", "User suspended"),
    known: &[
        "AZRebalance",
        "AddToLoadBalancer",
        "AlarmNotification",
        "HealthCheck",
        "InstanceRefresh",
        "Launch",
        "ReplaceUnhealthy",
        "ScheduledActions",
        "Terminate",
    ],
};

pub const METRICS: Switches = Switches {
    requested: "Metrics",
    kept_as: ("EnabledMetrics", "Metric"),
    detail: ("Granularity", "1Minute"),
    known: &[
        "GroupAndWarmPoolDesiredCapacity",
        "GroupAndWarmPoolTotalCapacity",
        "GroupDesiredCapacity",
        "GroupInServiceCapacity",
        "GroupInServiceInstances",
        "GroupMaxSize",
        "GroupMinSize",
        "GroupPendingCapacity",
        "GroupPendingInstances",
        "GroupStandbyCapacity",
        "GroupStandbyInstances",
        "GroupTerminatingCapacity",
        "GroupTerminatingInstances",
        "GroupTotalCapacity",
        "GroupTotalInstances",
        "WarmPoolDesiredCapacity",
        "WarmPoolMinSize",
        "WarmPoolPendingCapacity",
        "WarmPoolTerminatingCapacity",
        "WarmPoolTotalCapacity",
        "WarmPoolWarmedCapacity",
    ],
};

impl Switches {
    pub fn set(&self, cloud: &mut Cloud, call: &Call, is_listed: bool) -> Result<Value> {
        let mut group = Group::named(cloud, call)?;
        let ((list, member), (detail, value)) = (self.kept_as, self.detail);
        check(
            call.input.get(detail).is_none_or(|it| it == value),
            format!("{detail} must be {value}"),
        )?;
        let named = call.input.texts(self.requested);
        for name in if named.is_empty() { self.known } else { &named } {
            check(
                self.known.contains(name),
                format!("{name} is not among the valid {}", self.requested),
            )?;
            group.body.remove_items(list, |entry| entry[member] == *name);
            if is_listed {
                group.body.push(list, json!({ member: name, detail: value }));
            }
        }
        group.store_and_scale(cloud, call)
    }
}

pub fn is_suspended(group: &Group, process: &str) -> bool {
    group.body.items("SuspendedProcesses").iter().any(|it| it["ProcessName"] == process)
}
