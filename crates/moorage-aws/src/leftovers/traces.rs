//! Which cluster each resource speaks of, where no ledger says which clusters there are.

use std::collections::BTreeMap;

use moorage_core::inventory::{Bond, Tool, Trace};

use super::{
    evidence::NAME_TAGS,
    identity::{self, UID_KEY},
    listing::Item,
};
use crate::tags::Tags;

const CLUSTER_PREFIX: &str = "kubernetes.io/cluster/";
const KOPS_NAME: &str = "KubernetesCluster";
const EKS_NAMES: [&str; 2] = ["eks:cluster-name", "aws:eks:cluster-name"];

pub(super) fn in_tags(tags: &Tags) -> Vec<Trace> {
    let tag = |key: &str| tags.get(key).map(String::as_str);
    // Where two tags have one name, the later counts.
    let aliases = NAME_TAGS.iter().filter_map(|key| Some((tag(key)?, Bond::Alias)));
    let mut names: BTreeMap<_, _> = aliases.collect();
    names.extend(tag(KOPS_NAME).map(|name| (name, Bond::Made)));
    for (name, value) in cluster_tags(tags) {
        match value {
            "owned" => names.insert(name, Bond::Made),
            "shared" => names.remove(name),
            _ => None,
        };
    }
    let trace = |name: Option<&str>, bond| {
        let mark = tag(UID_KEY).map(identity::uid).or(name.map(identity::name))?;
        let (name, uid) = (name.map(str::to_owned), tag(UID_KEY).map(str::to_owned));
        Some(Trace { tool: tool(tags), name, uid, mark, bond })
    };
    match names.is_empty() {
        true => Vec::from_iter(trace(None, Bond::Made)),
        false => names.into_iter().filter_map(|(name, bond)| trace(Some(name), bond)).collect(),
    }
}

/// A machine that names a cluster in any way is taken for a node of it.
pub(super) fn of_machines<'a>(machines: impl IntoIterator<Item = &'a Item>) -> Vec<Trace> {
    let mut traces = BTreeMap::new();
    for machine @ Item { tags, .. } in machines {
        let named = NAME_TAGS.iter().chain(&EKS_NAMES).filter_map(|key| machine.tag(key));
        for name in cluster_tags(tags).map(|(name, _)| name).chain(named) {
            traces.entry(name).or_insert_with(|| living(tool(tags), name));
        }
    }
    traces.into_values().collect()
}

/// An EKS cluster may have no machine at all, but its control plane has interfaces.
pub(super) fn of_control_plane(interface: &Item) -> Option<Trace> {
    Some(living(Tool::Eks, interface.text("description").strip_prefix("Amazon EKS ")?))
}

fn living(tool: Tool, name: &str) -> Trace {
    let mark = identity::name(name);
    Trace { tool, name: Some(name.to_owned()), uid: None, mark, bond: Bond::Life }
}

fn cluster_tags(tags: &Tags) -> impl Iterator<Item = (&str, &str)> {
    tags.iter().filter_map(|(key, value)| Some((key.strip_prefix(CLUSTER_PREFIX)?, &**value)))
}

fn tool(tags: &Tags) -> Tool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| tags.contains_key(*key));
    if has_any(&EKS_NAMES) {
        Tool::Eks
    } else if has_any(&[KOPS_NAME, UID_KEY, "kops.k8s.io/instancegroup"]) {
        Tool::Kops
    } else {
        Tool::Unknown
    }
}
