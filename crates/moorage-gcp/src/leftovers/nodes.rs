//! What GKE itself makes for a cluster, and what is made for its nodes and volumes.

use std::{collections::HashMap, sync::LazyLock};

use data_encoding::BASE32_NOPAD;
use moorage_core::{Identity, Nature, STAMP_KEY, Uid};
use regex::Regex;

use super::{description::Description, identity, listing::Item, sighting::Evidence, sort::Sort};
use crate::names::relative;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static NODE_TAG: LazyLock<Regex> = LazyLock::new(|| pattern("^gke-.+-([0-9a-f]{8})-node$"));
static NODE: LazyLock<Regex> = LazyLock::new(|| pattern("^gk[e3]-.+-[0-9a-f]{8}-[0-9a-z]{4}$"));
static OWN_RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^gke-.+-([0-9a-f]{8})-(all|ipv6-all|vms|inkubelet|exkubelet|master|ssh|mcsd)$")
});
static ROUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(.+)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$"));

/// The instance groups that the listed clusters give as their pools', by place and by the stem
/// that a group shares with its machines and their boot disks.
pub(super) struct Groups<'a>(HashMap<(&'a str, &'a str), &'a Item>);

impl<'a> Groups<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let mut groups = HashMap::new();
        for cluster in items.iter().filter(|item| item.sort == Sort::Cluster) {
            for link in cluster.texts("nodePools/instanceGroupUrls") {
                if let Some((place, name)) = relative(link).split_once("/instanceGroupManagers/") {
                    groups.insert((place, name.strip_suffix("-grp").unwrap_or(name)), cluster);
                }
            }
        }
        Self(groups)
    }

    fn cluster(&self, item: &Item, stem: &str) -> Option<Identity> {
        let cluster = self.0.get(&(item.place(), stem))?;
        Some(identity::cluster_id(cluster.server_id.as_str()))
    }
}

pub(super) fn cluster(item: &Item) -> Evidence {
    let tie = identity::cluster_id(item.server_id.as_str());
    Evidence { ties: [tie].into(), ..fixture("as the cluster itself") }
}

/// The node tag, if the rule applies to those nodes and nothing else. One with no targets
/// applies to the whole network.
pub(super) fn sole_target(firewall: &Item) -> Option<&str> {
    let targets = firewall.texts("targetTags");
    let first = *targets.first()?;
    (NODE_TAG.is_match(first) && targets.iter().all(|tag| *tag == first)).then_some(first)
}

/// Whether the rule serves the nodes of more than one cluster.
pub(super) fn spans_clusters(firewall: &Item) -> bool {
    let mut tags = firewall.texts("targetTags").into_iter().filter(|tag| NODE_TAG.is_match(tag));
    tags.next().is_some_and(|first| tags.any(|tag| tag != first))
}

pub(super) fn own_rule(firewall: &Item) -> Option<Evidence> {
    let (rule, tag) = (OWN_RULE.captures(firewall.name())?, sole_target(firewall)?);
    (rule[1] == NODE_TAG.captures(tag)?[1]).then(|| fixture("as one of GKE's own rules"))
}

pub(super) fn managed_group(item: &Item, groups: &Groups) -> Option<Evidence> {
    let listed = groups.cluster(item, item.name().strip_suffix("-grp")?);
    let ties = listed.into_iter().chain([identity::node_group(item.id.as_str())]).collect();
    Some(Evidence { ties, ..fixture("for a node pool") })
}

pub(super) fn instance(item: &Item, groups: &Groups) -> Evidence {
    let mut evidence = of_node(item, groups, "as a node").unwrap_or_default();
    let tags = item.texts("tags/items").into_iter().filter(|tag| NODE_TAG.is_match(tag));
    // A pool can be given any tags, and so another cluster's too.
    if evidence.ties.is_empty() && labelled_cluster(item).is_none() {
        evidence.ties.extend(only(tags).map(identity::node_tag));
    }
    evidence
}

pub(super) fn disk(item: &Item, description: &Description, groups: &Groups) -> Evidence {
    let data = Evidence { nature: Nature::Data, ..Evidence::default() };
    match description {
        // A copy may have the description and labels of the original, but not its name.
        Description::Volume { name, claim } if item.name().ends_with(name.as_str()) => Evidence {
            signature: Some(format!("for the volume claim {claim}")),
            ties: [identity::volume_disk(item.name())].into(),
            ..data
        },
        Description::Empty => of_node(item, groups, "as a node's boot disk").unwrap_or(data),
        _ => data,
    }
}

pub(super) fn route(item: &Item, description: &Description) -> Evidence {
    let Some(name) = ROUTE.captures(item.name()) else { return Evidence::default() };
    Evidence {
        signature: (*description == Description::NodeRoute).then(|| "for a node's pods".to_owned()),
        ties: [identity::route_prefix(&name[1]), identity::node(&name[2])].into(),
        ..Evidence::default()
    }
}

/// What the labels that GKE passes on say of the cluster.
pub(super) fn label_ties(item: &Item) -> impl Iterator<Item = Identity> {
    let named = item.label("goog-k8s-cluster-location").zip(item.label("goog-k8s-cluster-name"));
    let named = named.map(|(location, name)| identity::cluster_labels(location, name));
    let stamp = item.label(STAMP_KEY).map(|owner| identity::inherited_stamp(&Uid::new(owner)));
    [labelled_cluster(item), named, stamp].into_iter().flatten()
}

fn labelled_cluster(item: &Item) -> Option<Identity> {
    let label = item.label("goog-gke-cluster-id-base32")?.to_ascii_uppercase();
    Some(identity::cluster_id(&hex::encode(BASE32_NOPAD.decode(label.as_bytes()).ok()?)))
}

/// A machine or its boot disk, which have one name.
fn of_node(item: &Item, groups: &Groups, signature: &str) -> Option<Evidence> {
    let (stem, suffix) = item.name().rsplit_once('-')?;
    let listed = groups.cluster(item, stem).filter(|_| suffix.len() == 4);
    let is_labelled = item.label("goog-gke-node").is_some() && NODE.is_match(item.name());
    (listed.is_some() || is_labelled)
        .then(|| Evidence { ties: listed.into_iter().collect(), ..fixture(signature) })
}

fn fixture(signature: &str) -> Evidence {
    Evidence { signature: Some(signature.into()), nature: Nature::Fixture, ..Evidence::default() }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
