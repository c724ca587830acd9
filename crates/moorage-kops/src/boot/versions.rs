//! Which version of Kubernetes each group gets. The control plane goes first.

use moorage_blueprint::{Running, Version};
use moorage_core::{Fields, Problem};
use moorage_engine::World;
use moorage_manifest::{InstanceGroup, Manifests};

use super::{Fleet, blueprints::on_record};
use crate::graph::Graph;

/// Refuses a version that the machines cannot go to. Returns the one that workers and addons stay
/// with, until every API server is seen to run the minor version of `wanted`.
pub(super) fn check(
    graph: &mut Graph,
    manifests: &Manifests,
    fleet: &Fleet,
    wanted: &Version,
) -> Option<Version> {
    let mut running = Running::default();
    let (mut last_applied, mut given_to_workers) = (Vec::new(), Vec::new());
    for group in &manifests.groups {
        let editions = on_record(graph.world, &group.name);
        let machines = fleet.get(group.name.as_str());
        let in_use = editions.all().filter(|(_, it)| machines.is_some_and(|all| all.runs(it)));
        let versions = in_use.filter_map(|(_, blueprint)| version_in(blueprint));
        if group.role.runs_api_server() {
            running.control_plane.extend(versions);
            last_applied.extend(editions.last().and_then(version_in));
        } else {
            running.workers.extend(versions);
            given_to_workers.extend(editions.last().and_then(version_in));
        }
    }
    let mut allowed = running.allowed_behind_control_plane(wanted);
    let mut cause = format!("the control plane runs {allowed}");
    // With no machine up, etcd still holds what the last one wrote, and workers go no further.
    if running.control_plane.is_empty() {
        running.control_plane = last_applied;
        allowed = given_to_workers.into_iter().max().unwrap_or(allowed);
        cause = "the control plane has no machine".to_owned();
    }
    let place = manifests.cluster.kubernetes_version.as_ref().map(|written| &written.place);
    if let Err(problem) = running.check(wanted) {
        // As undecided, it waits for machines that are yet to be read. As an error, it also stops
        // a run that targets one group.
        let problem = problem.at(place);
        graph.cannot_apply(problem.clone());
        graph.error(problem);
    }
    (allowed.minor < wanted.minor).then(|| {
        let message = format!("workers and addons do not get Kubernetes {wanted} while {cause}");
        let hint =
            "replace its machines with `moorage rolling-update cluster --yes`, and update again";
        graph.warn(Problem::new(message).hint(hint).at(place));
        allowed
    })
}

/// While the control plane is at `held`, a group that has got as far is left as it is.
pub(super) fn while_held(world: &World, group: &InstanceGroup, held: &Version) -> Version {
    let own = on_record(world, &group.name).last().and_then(version_in);
    own.filter(|own| own.minor >= held.minor).unwrap_or_else(|| held.clone())
}

fn version_in(blueprint: &Fields) -> Option<Version> {
    blueprint.text("_version")?.parse().ok()
}
