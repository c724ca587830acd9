//! An addon is not removed from under what depends on it.

use std::collections::{BTreeMap, BTreeSet};

use moorage_addons::{Addon, Context, Probe};
use moorage_core::{Address, Json, Problem, STAMP_KEY};
use moorage_engine::World;
use moorage_kube::ObjectId;
use moorage_manifest::Manifests;

use super::{
    access, address_of_addon, installed_addons, rendering::converted_by, rendering_address,
};
use crate::{
    adopted::Terms,
    graph::{Graph, keyed},
};

/// How many dependents a message names.
const MOST_NAMED: usize = 20;

pub(super) fn check(graph: &mut Graph, manifests: &Manifests, wanted: &[Addon], forced: &[String]) {
    let is_wanted = |name: &str| wanted.iter().any(|addon| addon.recipe.name == name);
    let mut going: Vec<_> = installed_addons(graph.world.recorded()).into_keys().collect();
    going.retain(|name| !is_wanted(name));

    for name in &going {
        let needers = wanted.iter().filter(|addon| addon.needs.iter().any(|needed| needed == name));
        let mut dependents: Vec<_> =
            needers.map(|addon| format!("the addon {}", addon.recipe.name)).collect();
        let is_forced = forced.iter().any(|forced| forced == name);
        let mut probes = BTreeMap::new();
        for Probe { group, kind, depends } in moorage_addons::dependents(name) {
            probes.insert((*group, *kind), *depends);
        }
        // Their definition would be kept, and its webhook would point at a workload that is gone.
        let converted = converted_by(graph.world, name);
        for (group, kind) in &converted {
            probes.insert((group, kind), |_| true);
        }
        for ((group, kind), depends) in probes {
            match access::list(graph, group, kind, &manifests.cluster.place) {
                None => {}
                Some(Ok(objects)) => {
                    let held = objects.iter().filter(|it| depends(it));
                    dependents.extend(held.filter_map(|it| holder(graph.world, it, name, &going)));
                }
                Some(Err(problem)) if is_forced => graph.warn(problem),
                Some(Err(problem)) => graph.cannot_apply(problem),
            }
        }
        match (list(dependents), is_forced) {
            (None, _) => {}
            (Some(named), true) => {
                graph.warn(Problem::new(format!("removing {name} orphans {named}")))
            }
            (Some(named), false) => graph.cannot_apply(
                Problem::new(format!(
                    "{name} cannot be removed, since these depend on it: {named}"
                ))
                .hint(format!(
                    "remove them first, turn it on again, or pass --force-remove {name}"
                )),
            ),
        }
    }

    for addon in wanted {
        let lacking =
            addon.needs.iter().filter(|name| !is_wanted(name) && !going.contains(&name.as_str()));
        for needed in lacking {
            let problem = Problem::new(format!(
                "the addon {} needs {needed}, which is off",
                addon.recipe.name
            ));
            let problem = problem.hint(format!("turn {needed} on")).at(&addon.place);
            // One that is installed without it got there by --force-remove.
            match installed_addons(graph.world.recorded()).contains_key(addon.recipe.name.as_str())
            {
                true => graph.warn(problem),
                false => graph.cannot_apply(problem),
            }
        }
    }
    for name in forced.iter().filter(|name| !going.contains(&name.as_str())) {
        graph.warn(Problem::new(format!(
            "--force-remove {name} has no effect: no such addon is being removed"
        )));
    }
}

/// For a run that does not contact the cluster. A pod network's permissions and firewall rules are
/// part of the machines' own, so they cannot be kept apart until it has gone.
pub(crate) fn check_pod_network_stays(graph: &mut Graph, manifests: &Manifests) {
    // Other runs change nothing of the machines', or only pin builds.
    if graph.hosting.is_none_or(|hosting| hosting.repins) {
        return;
    }
    let installed = installed_addons(graph.world.recorded()).into_keys();
    for name in installed.filter(|name| moorage_addons::is_pod_network(name)) {
        let wanted = moorage_addons::wanted(manifests, &Context::outline()).addons;
        if wanted.iter().all(|addon| addon.recipe.name != name) {
            let problem = Problem::new(format!(
                "{name} would lose its permissions and firewall rules while it still runs"
            ));
            let hint = "first update the whole cluster with its API in reach, or undo this edit";
            // An error, so that it also stops a run that targets one group.
            graph.error(problem.hint(hint).at(&manifests.cluster.networking.place));
        }
    }
}

/// What to call `object`, which depends on `addon`. `None` if this run deletes it first.
fn holder(world: &World, object: &Json, addon: &str, going: &[&str]) -> Option<String> {
    let id = ObjectId::of(object)?;
    // What was adopted from kOps has no stamp, and no addon of kOps's waits for another to let go.
    let is_adopted = world.last_applied(&Address::new(Terms::ADDRESS)).is_some();
    let is_stamped = object["metadata"]["annotations"][STAMP_KEY].is_string();
    let owner = going.iter().filter(|_| is_stamped || is_adopted).find(|name| {
        let address = keyed(&format!("{}.object", address_of_addon(name)), &id);
        world.last_applied(&Address::new(address)).is_some()
    });
    match owner {
        None => Some(id.to_string()),
        Some(owner) if is_adopted || goes_before(world, owner, addon) => None,
        Some(owner) => Some(format!("{id} (remove its addon {owner} in an earlier run)")),
    }
}

/// Whether the ledger has the addon `first` need `then`, itself or through others.
fn goes_before(world: &World, first: &str, then: &str) -> bool {
    let records = world.records();
    let by_id: BTreeMap<_, _> = records.iter().map(|(address, it)| (&it.id, address)).collect();
    let (start, goal) = (rendering_address(first), address_of_addon(then));
    let (mut pending, mut seen) = (vec![&start], BTreeSet::new());
    while let Some(address) = pending.pop() {
        if address.is_within(&goal) {
            return true;
        }
        let needs = records.get(address).into_iter().flat_map(|record| &record.needs);
        pending.extend(needs.filter(|id| seen.insert(*id)).filter_map(|id| by_id.get(id)));
    }
    false
}

fn list(mut names: Vec<String>) -> Option<String> {
    let more = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    names.extend((more > 0).then(|| format!("and {more} more")));
    (!names.is_empty()).then(|| names.join(", "))
}
