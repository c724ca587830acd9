//! What GKE itself makes for a cluster, and what is made for its nodes and volumes.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::LazyLock,
};

use data_encoding::BASE32_NOPAD;
use moorage_core::{Identity, Nature, STAMP_KEY, Uid};
use regex::Regex;

use super::{
    description::Description, identity, listing::Item, machines::Machines, sighting::Evidence,
    sort::Sort,
};
use crate::{
    kops::ROLE_INFIX,
    names::{last_segment, relative},
};

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static NODE_TAG: LazyLock<Regex> = LazyLock::new(|| pattern("^gke-.+-([0-9a-f]{8})-node$"));
static ROLE_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("^(.+-[0-9a-f]{{8}}){ROLE_INFIX}[a-z-]+$")));
static NODE: LazyLock<Regex> = LazyLock::new(|| pattern("^gk[e3]-.+-[0-9a-f]{8}-[0-9a-z]{4}$"));
static OWN_RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^gke-.+-([0-9a-f]{8})-(all|ipv6-all|vms|inkubelet|exkubelet|master|ssh|mcsd)$")
});
static ROUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(.+)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$"));

/// The managed instance groups of a listing, and their machines.
#[derive(Default)]
pub(super) struct Groups<'a> {
    /// By the id of its manager. With the cluster that gives it as a pool's, if one does.
    managed: HashMap<String, Option<&'a Item>>,
    machines: HashMap<&'a str, &'a Item>,
}

impl<'a> Groups<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let mut groups = Self::default();
        for item in items {
            match item.sort {
                Sort::Cluster => {
                    let links = item.texts("nodePools/instanceGroupUrls").into_iter();
                    groups.managed.extend(links.map(|link| (relative(link).into(), Some(item))));
                }
                Sort::InstanceGroup
                    if Description::parse(item.text("description"))
                        == Description::ManagedGroup =>
                {
                    groups.managed.entry(manager_of_group(item)).or_default();
                }
                Sort::Instance => _ = groups.machines.insert(item.id.as_str(), item),
                _ => {}
            }
        }
        groups
    }

    fn cluster(&self, manager: &str) -> Option<Identity> {
        let cluster = (*self.managed.get(manager)?)?;
        Some(identity::cluster_id(cluster.server_id.as_str()))
    }

    /// A node is a machine that says it was created by a group that is still there. So a copy of
    /// one, however faithful, is never signed once the cluster has gone.
    fn node(&self, machine: &Item, signature: &str) -> Option<Evidence> {
        // It gives the project by number.
        let creator = last_segment(machine.metadata("created-by")?);
        let manager = format!("{}/instanceGroupManagers/{creator}", machine.place());
        let listed = self.cluster(&manager);
        let is_labelled = machine.label("goog-gke-node").is_some() && NODE.is_match(machine.name());
        (self.managed.contains_key(&manager) && (listed.is_some() || is_labelled)).then(|| {
            let cluster = listed.or_else(|| labelled_cluster(machine));
            let ties = cluster.or_else(|| tagged_cluster(machine)).into_iter().collect();
            Evidence { ties, ..Evidence::fixture(signature) }
        })
    }

    /// A boot disk has its node's name, and is attached to it.
    fn boot_disk(&self, disk: &Item) -> Option<Evidence> {
        let user = self.machines.get(relative(only(disk.texts("users").into_iter())?))?;
        self.node(user, "as a node's boot disk").filter(|_| user.name() == disk.name())
    }

    /// The likenesses of a target pool whose members are all named as nodes of one cluster. Names
    /// are all that is left of the nodes of a cluster that has gone.
    pub fn likenesses_of(&self, pool: &Item) -> BTreeSet<Identity> {
        let managers = pool.texts("instances").into_iter().map(manager_by_name);
        let managers = managers.collect::<Option<Vec<_>>>().unwrap_or_default();
        let clusters: HashSet<_> = managers.iter().map(|manager| self.cluster(manager)).collect();
        let of_one_cluster = managers.iter().filter(|_| clusters.len() == 1);
        of_one_cluster.map(|manager| identity::members_from(manager)).collect()
    }
}

fn manager_of_group(group: &Item) -> String {
    format!("{}/instanceGroupManagers/{}", group.place(), group.name())
}

pub(super) fn manager_by_name(machine: &str) -> Option<String> {
    let (place, name) = relative(machine).split_once("/instances/")?;
    let (stem, _) = name.rsplit_once('-').filter(|_| NODE.is_match(name))?;
    Some(format!("{place}/instanceGroupManagers/{stem}-grp"))
}

pub(super) fn cluster(item: &Item) -> Evidence {
    let tie = identity::cluster_id(item.server_id.as_str());
    Evidence { ties: [tie].into(), ..Evidence::fixture("as the cluster itself") }
}

/// Whose nodes have `tag`, if it is a node tag of GKE's or of a kOps cluster's.
fn tagged_nodes(tag: &str) -> Option<Identity> {
    let by_role = || Some(identity::role_tags(&ROLE_TAG.captures(tag)?[1]));
    NODE_TAG.is_match(tag).then(|| identity::node_tag(tag)).or_else(by_role)
}

/// One cluster's nodes, if the rule applies to those and nothing else. One with no targets
/// applies to the whole network.
pub(super) fn sole_target(firewall: &Item) -> Option<Identity> {
    let targets: BTreeSet<_> = firewall.texts("targetTags").into_iter().map(tagged_nodes).collect();
    only(targets.into_iter())?
}

/// The clusters' nodes among a rule's targets.
pub(super) fn targets(firewall: &Item) -> impl Iterator<Item = Identity> {
    firewall.texts("targetTags").into_iter().filter_map(tagged_nodes)
}

pub(super) fn own_rule(firewall: &Item) -> Option<Evidence> {
    let rule = OWN_RULE.captures(firewall.name())?;
    let tag = sole_target(firewall).and(firewall.texts("targetTags").pop())?;
    (rule[1] == NODE_TAG.captures(tag)?[1]).then(|| Evidence::fixture("as one of GKE's own rules"))
}

pub(super) fn managed_group(item: &Item, groups: &Groups) -> Option<Evidence> {
    let manager = item.name().ends_with("-grp").then(|| manager_of_group(item))?;
    let ties = groups.cluster(&manager).into_iter().chain([identity::node_group(&manager)]);
    let signed =
        groups.managed.contains_key(&manager).then(|| Evidence::fixture("for a node pool"));
    Some(Evidence { ties: ties.collect(), ..signed.unwrap_or_default() })
}

pub(super) fn instance(item: &Item, groups: &Groups) -> Evidence {
    groups.node(item, "as a node").unwrap_or_else(|| Evidence {
        ties: tagged_cluster(item).into_iter().collect(),
        ..Evidence::default()
    })
}

pub(super) fn disk(item: &Item, description: &Description, groups: &Groups) -> Evidence {
    let data = Evidence { nature: Nature::Data, ..Evidence::default() };
    match description {
        // A copy may have the description and labels of the original, but not its name.
        Description::Volume { name, claim } if item.name().ends_with(name.as_str()) => Evidence {
            signature: Some(format!("for the volume claim {claim}")),
            // A migration copies volumes to the next cluster, but the label stays the maker's.
            ties: [labelled_cluster(item).unwrap_or_else(|| identity::volume_disk(item.name()))]
                .into(),
            ..data
        },
        Description::Empty => groups.boot_disk(item).unwrap_or(data),
        _ => data,
    }
}

/// What comes before the Node's uid in a route's name.
pub(super) fn route_prefix(route: &Item) -> Option<&str> {
    Some(ROUTE.captures(route.name())?.get(1)?.as_str())
}

pub(super) fn route(item: &Item, description: &Description, machines: &Machines) -> Evidence {
    let Some(name) = ROUTE.captures(item.name()) else { return Evidence::default() };
    let (prefix, node) = (&name[1], identity::node(&name[2]));
    let mut evidence = Evidence {
        ties: [identity::route_prefix(prefix), node.clone()].into(),
        ..Evidence::default()
    };
    if *description == Description::NodeRoute {
        evidence.signature = Some("for a node's pods".to_owned());
        if let Some(tie) = machines.route_tie(item, prefix) {
            evidence.ties.insert(tie);
            // The machine goes before the route does, and takes this evidence with it.
            evidence.vouches_for.insert(node);
        }
    }
    evidence
}

/// What the labels that GKE passes on say of the cluster.
pub(super) fn label_ties(item: &Item) -> impl Iterator<Item = Identity> {
    let named = item.label("goog-k8s-cluster-location").zip(item.label("goog-k8s-cluster-name"));
    let named = named.map(|(location, name)| identity::cluster_labels(location, name));
    let stamp = item.label(STAMP_KEY).map(|owner| identity::inherited_stamp(&Uid::new(owner)));
    [labelled_cluster(item), named, stamp].into_iter().flatten()
}

fn labelled_cluster(item: &Item) -> Option<Identity> {
    Some(identity::cluster_id(&labelled_id(item)?))
}

pub(super) fn labelled_id(item: &Item) -> Option<String> {
    let label = item.label("goog-gke-cluster-id-base32")?.to_ascii_uppercase();
    Some(hex::encode(BASE32_NOPAD.decode(label.as_bytes()).ok()?))
}

/// A pool can be given any tags, and so another cluster's too. The label is the better witness.
fn tagged_cluster(machine: &Item) -> Option<Identity> {
    let tags = machine.texts("tags/items").into_iter().filter(|tag| NODE_TAG.is_match(tag));
    only(tags).filter(|_| labelled_cluster(machine).is_none()).map(identity::node_tag)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
