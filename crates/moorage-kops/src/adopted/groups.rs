//! The sizes of an adopted cluster's groups, and the removal of a group of nodes. A group of the
//! control plane is never resized or removed: its machine is a member of etcd.

use moorage_core::{Address, Problem};
use moorage_manifest::{InstanceGroup, Manager, Role};

use super::{Holding, THROUGH_KOPS, Versions};
use crate::{
    gce::sizes::spread,
    graph::{Graph, keyed},
};

pub(super) const MANAGER: &str = "gcp.compute.instance_group_manager";
const SCALING_GROUP: &str = "aws.autoscaling.group";

pub(super) fn declare(graph: &mut Graph, versions: &Versions, holding: &mut Holding) {
    for adopted in &versions.adopted.groups {
        let whole = Address::new(keyed("group", &adopted.name));
        let Some(group) = versions.now.group(&adopted.name) else {
            if *adopted.role == Role::Node {
                holding.let_go(&whole);
            }
            continue;
        };
        let of_kind = |kind| {
            let parts = holding.within(&whole).into_iter();
            let parts = parts.filter(|(_, record)| record.kind.as_str() == kind);
            parts.map(|(address, _)| address).collect::<Vec<_>>()
        };
        let (managers, scaling_groups) = (of_kind(MANAGER), of_kind(SCALING_GROUP));
        let is_resized =
            (*group.min_size, *group.max_size) != (*adopted.min_size, *adopted.max_size);
        if managers.is_empty() && scaling_groups.is_empty() {
            report_absence(graph, group, is_resized);
            continue;
        }
        if *adopted.role == Role::ControlPlane {
            continue;
        }
        for address in scaling_groups {
            for (path, size) in [("min_size", &group.min_size), ("max_size", &group.max_size)] {
                holding.edit(address, path, i64::from(**size), Some(&size.place));
            }
        }
        keep_within_bounds(graph, group, &managers, holding);
        if is_resized && *versions.now.cluster.addons.cluster_autoscaler && *group.autoscale {
            let message = format!(
                "the cluster autoscaler keeps the bounds that kOps gave it for group {}",
                group.name
            );
            let hint = "edit its Deployment's --nodes flag to match";
            graph.warn(Problem::new(message).hint(hint).at(&group.max_size.place));
        }
    }
}

fn report_absence(graph: &mut Graph, group: &InstanceGroup, is_resized: bool) {
    let name = &group.name;
    if is_resized {
        let message =
            format!("group {name} cannot be resized: it has no adopted group in the cloud");
        graph.cannot_apply(Problem::new(message).hint(THROUGH_KOPS).at(&group.min_size.place));
    } else if *group.manager == Manager::CloudGroup {
        let message = format!("group {name} has no effect: only kOps could make its machines");
        graph.warn(Problem::new(message).at(&group.place));
    }
}

/// Within its bounds, a size is the autoscaler's.
fn keep_within_bounds(
    graph: &Graph,
    group: &InstanceGroup,
    managers: &[&Address],
    holding: &mut Holding,
) {
    let size = |address: &&Address| {
        u32::try_from(graph.world.live_at(address)?.fields.int("target_size")?).ok()
    };
    let now: Vec<_> = managers.iter().map(size).collect();
    if now.is_empty() || now.contains(&None) {
        return;
    }
    let wanted = spread(&now, *group.min_size, *group.max_size);
    for ((address, now), wanted) in managers.iter().zip(now).zip(wanted) {
        let bound = match Some(wanted).cmp(&now) {
            std::cmp::Ordering::Greater => Some(&group.min_size.place),
            std::cmp::Ordering::Less => Some(&group.max_size.place),
            std::cmp::Ordering::Equal => None,
        };
        holding.edit(address, "target_size", i64::from(wanted), bound);
    }
}
