//! The addons of an adopted cluster. Each runs as kOps rendered it until it is off, and then goes
//! as one of ours does: after the same check of what depends on it, and in the same order.

use std::collections::BTreeSet;

use moorage_addons::Context;
use moorage_core::{Address, Fields, Json, Live, Problem, Value};
use moorage_kube::ObjectId;
use moorage_manifest::Cloud;

use super::{
    Addons, CHARTS, KUBERNETES, access, address_of_addon, installed_addons,
    phase::{Phase, defined_by},
    removal,
};
use crate::{
    adopted::{ADDONS, Holding, KopsAddon, THROUGH_KOPS, Versions},
    graph::{CLUSTER, Graph},
};

pub(crate) fn declare(
    graph: &mut Graph,
    versions: &Versions,
    holding: &mut Holding,
    addons: Option<&Addons>,
) {
    let wanted = |manifests| moorage_addons::wanted(manifests, &Context::outline()).addons;
    let (now, adopted) = (wanted(versions.now), wanted(versions.adopted));
    let installed = installed_addons(graph.world.recorded());
    for addon in &ADDONS {
        let [is_on, was_on] =
            [&now, &adopted].map(|all| all.iter().any(|it| it.recipe.name == addon.name));
        let is_gone = versions.terms.addons.contains(addon.name) || !was_on;
        match (is_on, installed.contains_key(addon.name)) {
            (true, false) if is_gone => {
                let message = format!(
                    "{} cannot be turned on: it would need what only kOps gives this cluster's addons",
                    addon.name
                );
                graph.cannot_apply(at_switch(
                    Problem::new(message).hint(THROUGH_KOPS),
                    addon,
                    versions,
                ));
            }
            (true, _) => {}
            (false, _) => turn_off(graph, versions, holding, addon, was_on),
        }
    }

    let has_objects = graph.world.records().values().any(|it| it.connection.as_str() == KUBERNETES);
    let is_needed = has_objects || !installed.is_empty();
    let Some(Addons { inside, .. }) = addons.filter(|_| is_needed) else { return };
    graph.add_connection(KUBERNETES, inside.connection.clone());
    graph.add_connection(CHARTS, Fields::new());
    if access::is_proved(graph, versions.now) {
        removal::check(graph, versions.now, &now, &inside.force_remove);
        note_services(graph, versions, holding);
    }
}

fn turn_off(
    graph: &mut Graph,
    versions: &Versions,
    holding: &mut Holding,
    addon: &KopsAddon,
    was_on: bool,
) {
    let (name, whole) = (addon.name, address_of_addon(addon.name));
    let has_parts = !holding.within(&whole).is_empty();
    if versions.terms.unseen_addons.contains(name) {
        // Its role must not go while it may be running.
        let problem = Problem::new(format!("{name} is off, but its objects have not been adopted"))
            .hint("it keeps its role while it may be running. Unless you run it yourself, run `moorage adopt` again, where the cluster's API can be reached");
        match was_on {
            true => graph.cannot_apply(at_switch(problem, addon, versions)),
            false if has_parts => graph.warn(at_switch(problem, addon, versions)),
            false => {}
        }
        return;
    }
    let cluster = &versions.adopted.cluster;
    let shares_a_role = *cluster.cloud == Cloud::Aws
        && !*cluster.iam.use_service_account_external_permissions
        && addon.service_account.is_some();
    if has_parts && was_on && shares_a_role {
        graph.warn(Problem::new(format!(
            "what {name} may do in AWS stays in the control plane's policy, which kOps wrote as one"
        )));
    }
    holding.let_go(&whole);
}

fn at_switch(problem: Problem, addon: &KopsAddon, versions: &Versions) -> Problem {
    let place = addon.block.map(|block| versions.place_in_spec(&format!("{block}.enabled")));
    problem.at(place.as_ref())
}

/// kOps's controllers put no uid on what they make, but a load balancer is named after its
/// Service's. The estate keeps each one that the cluster's record has had.
fn note_services(graph: &mut Graph, versions: &Versions, holding: &mut Holding) {
    let place = &versions.now.cluster.place;
    let Some(Ok(services)) = access::list(graph, "", "Service", place) else { return };
    let uids: Value = Vec::from_iter(balanced_services(&services)).into();
    holding.edit(&Address::new(CLUSTER), "_services", uids, Some(place));
}

/// Whether one of `nodes` is a machine of one of `groups`, which shows whose API listed them.
pub fn has_machine_of<'a>(nodes: &[Json], groups: impl Iterator<Item = &'a Live>) -> bool {
    let machines = access::machines_of(groups);
    nodes.iter().any(|node| access::is_among(node, &machines))
}

/// The uids of those of `services` that have a load balancer.
pub fn balanced_services(services: &[Json]) -> BTreeSet<&str> {
    let balanced = services.iter().filter(|service| service["spec"]["type"] == "LoadBalancer");
    balanced.filter_map(|service| service["metadata"]["uid"].as_str()).collect()
}

/// An addon's objects in the order in which they would go in. They come out in the reverse.
pub fn in_phases(objects: &[Json]) -> Vec<Vec<(ObjectId, &Json)>> {
    let (defined, mut phases) =
        (defined_by(objects), std::collections::BTreeMap::<_, Vec<_>>::new());
    for (id, object) in objects.iter().filter_map(|it| Some((ObjectId::of(it)?, it))) {
        phases.entry(Phase::of(&id, &defined)).or_default().push((id, object));
    }
    phases.into_values().collect()
}
