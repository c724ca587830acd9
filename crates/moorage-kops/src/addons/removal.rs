//! An addon is not removed from under what depends on it.

use std::collections::BTreeMap;

use moorage_addons::{Addon, Probe};
use moorage_core::{Address, Json, Problem, STAMP_KEY};
use moorage_kube::ObjectId;
use moorage_manifest::Manifests;

use super::{access, address_of_addon, installed_addons, rendering::converted_by};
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
                    let left =
                        objects.iter().filter(|it| depends(it) && !goes_with(graph, it, &going));
                    dependents.extend(left.filter_map(ObjectId::of).map(|id| id.to_string()));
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

/// Whether `object` is part of one of the addons that are `going`.
fn goes_with(graph: &Graph, object: &Json, going: &[&str]) -> bool {
    let Some(id) = ObjectId::of(object) else { return false };
    let is_recorded = |name: &&str| {
        let address = keyed(&format!("{}.object", address_of_addon(name)), &id);
        graph.world.last_applied(&Address::new(address)).is_some()
    };
    // What was adopted from kOps has no stamp.
    let is_adopted = graph.world.last_applied(&Address::new(Terms::ADDRESS)).is_some();
    let is_stamped = object["metadata"]["annotations"][STAMP_KEY].is_string();
    (is_stamped || is_adopted) && going.iter().any(is_recorded)
}

fn list(mut names: Vec<String>) -> Option<String> {
    let more = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    names.extend((more > 0).then(|| format!("and {more} more")));
    (!names.is_empty()).then(|| names.join(", "))
}
