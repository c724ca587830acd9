//! A kubeconfig context is only a name, and may be that of an earlier cluster or of someone
//! else's. Nothing is written through it until it shows a node that is one of our machines.

use std::collections::BTreeSet;

use moorage_core::{Json, Live, Place, Problem, Value};
use moorage_manifest::Manifests;

use super::KUBERNETES;
use crate::graph::{Block, Graph};

pub(super) fn is_proved(graph: &mut Graph, manifests: &Manifests) -> bool {
    let (name, place) = (&manifests.cluster.name, &manifests.cluster.place);
    let machines = machines(graph);
    let nodes = match machines.is_empty() {
        true => Ok(Vec::new()),
        false => match list(graph, "", "Node", place) {
            Some(nodes) => nodes,
            None => return false,
        },
    };
    let is_ours = |node: &Json| is_among(node, &machines);
    let problem = match nodes {
        Ok(nodes) if nodes.iter().any(is_ours) => return true,
        Ok(nodes) if !nodes.is_empty() => {
            let message = format!(
                "the kubeconfig context {name} leads to another cluster: none of its nodes is a machine of this one"
            );
            let hint = "correct the context, or pass --cloud-only to leave addons alone";
            graph.cannot_apply(Problem::new(message).hint(hint));
            return false;
        }
        Ok(_) => Problem::new(format!("{name} has no node yet")),
        Err(problem) => problem,
    };
    if has_addons(graph) {
        graph.cannot_apply(problem.hint("pass --cloud-only to leave addons alone"));
    } else {
        let message = format!("no addon is installed by this run: {}", problem.message);
        graph.warn(Problem::new(message).hint("run it again once the cluster's API is up"));
    }
    false
}

/// Asks for the nodes while the cloud is still being read, if the run cannot do without them.
pub(super) fn ask_ahead(graph: &mut Graph, manifests: &Manifests) {
    if has_addons(graph) {
        list(graph, "", "Node", &manifests.cluster.place);
    }
}

pub(super) fn is_among(node: &Json, machines: &BTreeSet<&str>) -> bool {
    let names = [&node["metadata"]["name"], &node["spec"]["providerID"]];
    let mut names = names.into_iter().filter_map(Json::as_str);
    // A host name may have a domain, and a provider's id ends with the machine's.
    names.any(|name| {
        machines
            .contains(name.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or(name))
    })
}

/// A kept definition is on record too, though its addon is gone.
fn has_addons(graph: &Graph) -> bool {
    let mut recorded = graph.world.recorded();
    recorded
        .any(|(at, fields)| at.as_str().starts_with("addon[") && fields.contains_key("_cluster"))
}

/// All objects of one kind. `None` until that is answered.
pub(super) fn list(
    graph: &mut Graph,
    group: &str,
    kind: &str,
    place: &Place,
) -> Option<Result<Vec<Json>, Problem>> {
    let about = format!(
        "the cluster's {kind} objects{}{group}",
        if group.is_empty() { "" } else { " in " }
    );
    let question = Block::new("kube.objects", about, place)
        .through(KUBERNETES)
        .set("group", group)
        .set("kind", kind);
    let parse = |items: Option<&str>| {
        serde_json::from_str(items.unwrap_or_default()).map_err(|error| {
            Problem::new(format!("cannot read the cluster's {kind} objects: {error}"))
        })
    };
    Some(graph.ask(question)?.and_then(|answer| parse(answer.text("items"))))
}

/// As the groups were found, whatever this run is about to do to them.
fn machines<'w>(graph: &Graph<'w>) -> BTreeSet<&'w str> {
    let world = graph.world;
    machines_of(world.recorded().filter_map(|(address, _)| world.found_at(address)))
}

pub(super) fn machines_of<'w>(groups: impl Iterator<Item = &'w Live>) -> BTreeSet<&'w str> {
    let machines =
        groups.flat_map(|group| ["instances", "machines"].map(|path| group.fields.list(path)));
    let machines = machines.flatten().filter_map(Value::as_map);
    machines.filter_map(|machine| machine.text("name").or(machine.text("id"))).collect()
}
