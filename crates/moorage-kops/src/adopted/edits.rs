//! Holds the manifests against those that were adopted. Every difference is either one that
//! another file here carries out, or is refused.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Json, Problem};
use moorage_manifest::{File, Kind, Role, documents, locate};

use super::{ADDONS, List, THROUGH_KOPS, Versions};
use crate::graph::Graph;

type Objects = BTreeMap<(Kind, String), Json>;

const NEW_MACHINES: &str = "it would take new machines, which only kOps can boot";

pub(super) fn check(graph: &mut Graph, versions: &Versions) {
    let (before, after) = (objects(&versions.terms.manifests), objects(versions.files));
    if after.is_empty() {
        let message = "the manifests' text is needed, to hold it against what was adopted";
        return graph.cannot_apply(Problem::new(message));
    }
    for (key @ (kind, name), now) in &after {
        let object = title(*kind, name);
        let refusal = |path: &[String], message: String| {
            let place = locate(versions.files, *kind, name, path);
            Problem::new(message).hint(THROUGH_KOPS).at(place.as_ref())
        };
        let Some(adopted) = before.get(key) else {
            let message = format!("{object} cannot be added: {}", reason(*kind, &[]));
            graph.cannot_apply(refusal(&[], message));
            continue;
        };
        for path in changes(adopted, now) {
            if !is_carried_out(*kind, &path, versions) {
                let (field, reason) = (path.join("."), reason(*kind, &path));
                let message = format!("{field} of {object} cannot change: {reason}");
                graph.cannot_apply(refusal(&path, message));
            }
        }
    }
    for (kind, name) in before.keys().filter(|key| !after.contains_key(key)) {
        let is_node = versions.adopted.group(name).is_some_and(|it| *it.role == Role::Node);
        let object = title(*kind, name);
        let why = match kind {
            Kind::InstanceGroup if is_node => continue,
            Kind::InstanceGroup => "only a group of nodes can go and leave the rest as it is",
            // A file of kOps's manifests seldom has the key, which kOps keeps apart.
            Kind::SshCredential => {
                let message =
                    format!("{object} is not in the manifests, but stays on the machines");
                graph.warn(Problem::new(message).hint("only kOps can take it off"));
                continue;
            }
            _ => reason(*kind, &[]),
        };
        let message = format!("{object} cannot be removed: {why}");
        graph.cannot_apply(Problem::new(message).hint(THROUGH_KOPS));
    }
}

/// Each object or field that is not the same in both, as `spec.minSize of instancegroup/nodes`.
pub fn differences(one: &[File], other: &[File]) -> Vec<String> {
    let (one, other) = (objects(one), objects(other));
    let keys: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    let of_object = |key @ (kind, name): &(Kind, String)| match one.get(key).zip(other.get(key)) {
        Some((one, other)) => (changes(one, other).into_iter())
            .map(|path| format!("{} of {}", path.join("."), title(*kind, name)))
            .collect(),
        None => vec![title(*kind, name)],
    };
    keys.into_iter().flat_map(of_object).collect()
}

fn title(kind: Kind, name: &str) -> String {
    format!("{}/{name}", kind.as_str().to_lowercase())
}

fn objects(files: &[File]) -> Objects {
    let found = files.iter().filter_map(|file| documents(file).ok()).flat_map(|it| it.documents);
    let entry = |document: moorage_manifest::Document| {
        let json = match (document.kind, document.to_json()) {
            (Kind::Additional, whole) => whole,
            // What else it has, such as its generation, asks for nothing.
            (_, mut whole) => serde_json::json!({"spec": whole["spec"].take()}),
        };
        ((document.kind, document.name), json)
    };
    found.map(entry).collect()
}

/// The paths of the deepest fields that differ. A block that comes or goes counts by its fields.
fn changes(before: &Json, after: &Json) -> Vec<Vec<String>> {
    let is_block = |json: &Json| json.is_object() || json.is_null();
    let steps: Vec<(String, &Json, &Json)> = match (before, after) {
        _ if before == after => return Vec::new(),
        (Json::Array(one), Json::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).enumerate().map(|(at, (a, b))| (at.to_string(), a, b)).collect()
        }
        _ if is_block(before) && is_block(after) => {
            let blocks = [before, after].into_iter().filter_map(Json::as_object);
            let keys: BTreeSet<_> = blocks.flat_map(|block| block.keys()).collect();
            keys.into_iter().map(|key| (key.clone(), &before[key], &after[key])).collect()
        }
        _ => Vec::new(),
    };
    if steps.is_empty() {
        return vec![Vec::new()];
    }
    let below = |(step, before, after): (String, _, _)| {
        changes(before, after).into_iter().map(move |rest| [vec![step.clone()], rest].concat())
    };
    steps.into_iter().flat_map(below).collect()
}

fn is_carried_out(kind: Kind, path: &[String], versions: &Versions) -> bool {
    let field = path.get(1).map_or("", String::as_str);
    match kind {
        // Only one size is valid for the control plane, whether or not it is written.
        Kind::InstanceGroup => ["minSize", "maxSize"].contains(&field),
        Kind::Cluster if List::ALL.iter().any(|list| list.field() == field) => true,
        Kind::Cluster => ADDONS.iter().any(|addon| {
            let dotted = path[1..].join(".");
            let Some(rest) = addon.block.and_then(|block| dotted.strip_prefix(block)) else {
                return false;
            };
            matches!(rest, "" | ".enabled") || (rest.starts_with('.') && !addon.is_on(versions.now))
        }),
        _ => false,
    }
}

fn reason(kind: Kind, path: &[String]) -> &'static str {
    let field = path.get(1).map_or("", String::as_str);
    let is_of_addon = ADDONS.iter().any(|addon| addon.block == Some(field));
    match (kind, field) {
        (Kind::Cluster, "etcdClusters") => "kOps's etcd-manager runs this cluster's etcd",
        (Kind::Cluster, "kubernetesVersion") | (Kind::InstanceGroup | Kind::SshCredential, _) => {
            NEW_MACHINES
        }
        (Kind::Additional, _) => "kOps's channels applies it, from kOps's store",
        _ if is_of_addon => "the addon runs as kOps rendered it, and can only be turned off",
        _ => "the cluster keeps the layout and the boot that kOps gave it",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_change_is_named_by_its_deepest_field_and_an_empty_block_by_itself() {
        let before = json!({"a": {"b": 1, "c": 2}, "list": [{"x": 1}, {"x": 2}], "long": [1]});
        let after = json!({"a": {"b": 1}, "list": [{"x": 1}, {"x": 3}], "long": [1, 2], "new": {}});
        let named: Vec<_> = changes(&before, &after).iter().map(|path| path.join(".")).collect();
        assert_eq!(named, ["a.c", "list.1.x", "long", "new"]);
    }
}
