//! Which cluster each resource speaks of, where no ledger says which clusters there are.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use moorage_core::{
    Identity, Nature, Sighting,
    inventory::{Bond, Tool, Trace},
};
use regex::Regex;

use super::{
    control_plane,
    identity::{self, ROUTE_PREFIX, SHORT_ID},
    listing::{Item, NAME_KEY},
    nodes::{self, pattern},
    sort::Sort,
};
use crate::{
    kops::{CLUSTER_LABEL, NAME_LABEL, ROLE_INFIX},
    names::relative,
};

const LONGEST_TAG: usize = 63;
/// However a node's name is cut, it has this much of its cluster's.
const NAME_IN_NODES: usize = 10;

/// How GKE begins its node tags and routes.
static GKE_STEM: LazyLock<Regex> = LazyLock::new(|| pattern("^gke-(.+)-([0-9a-f]{8})$"));
/// How moorage begins the node tags of a kOps cluster.
static STEM_WITH_UID: LazyLock<Regex> = LazyLock::new(|| pattern("^(.+)-([0-9a-f]{8})$"));

/// What only the whole listing tells.
#[derive(Default)]
pub(super) struct Traces<'a> {
    by_id: HashMap<&'a str, &'a Item>,
    /// Those that some machine has.
    tags: HashSet<&'a str>,
    /// The name of a kOps cluster by its label, which has dashes for dots.
    names: HashMap<&'a str, &'a str>,
    /// By what their node tags start with.
    by_stem: HashMap<&'a str, Trace>,
    by_route_prefix: HashMap<String, Trace>,
    /// How the names of living GKE clusters' nodes begin, after `gke-`.
    node_stems: HashSet<&'a str>,
}

impl<'a> Traces<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let by_id = items.iter().map(|item| (item.id.as_str(), item)).collect();
        let mut all = Self { by_id, ..Self::default() };
        let of = |sorts: &'static [Sort]| items.iter().filter(|item| sorts.contains(&item.sort));
        let machines = || of(&[Sort::Instance, Sort::Template]);
        all.names
            .extend(machines().filter_map(|it| it.label(NAME_LABEL).zip(it.metadata(NAME_KEY))));
        all.tags.extend(of(&[Sort::Instance]).flat_map(|machine| machine.texts("tags/items")));
        for machine in machines() {
            let Some(trace) = all.of_kops_machine(machine) else { continue };
            all.by_stem.extend(role_stems(machine).map(|stem| (stem, trace.clone())));
            if let Some(dashed) = trace.name.as_ref().map(|name| name.replace('.', "-")) {
                // A later cluster of that name has the prefix too.
                let trace = Trace { uid: None, ..trace };
                all.by_route_prefix.insert(cut(&dashed, ROUTE_PREFIX).to_owned(), trace);
            }
        }
        for cluster in of(&[Sort::Cluster]) {
            let prefix = format!("gke-{}-{}", cluster.name(), short(cluster.server_id.as_str()));
            all.by_route_prefix.insert(cut(&prefix, ROUTE_PREFIX).to_owned(), of_cluster(cluster));
            all.node_stems.insert(cut(cluster.name(), NAME_IN_NODES));
        }
        all
    }

    pub fn is_of_gke(item: &Item) -> bool {
        item.name().starts_with("gke-")
            || item.texts("targetTags").into_iter().any(|tag| of_node_tag(tag).is_some())
            || by_gke_labels(item).is_some()
    }

    pub fn on(&self, item: &Item, sighting: &Sighting) -> Vec<Trace> {
        let living = |trace| Trace { bond: Bond::Life, ..trace };
        let trace = match item.sort {
            Sort::Cluster => Some(living(of_cluster(item))),
            // Only a node whose group is still there is signed.
            Sort::Instance if sighting.nature == Nature::Fixture => {
                return of_node(item).map(living).collect();
            }
            Sort::Instance => self.of_kops_machine(item).map(living),
            // A group that is scaled to nothing has only its template to say whose it is.
            Sort::Manager => {
                let links = ["instanceTemplate", "versions/instanceTemplate"].into_iter();
                let mut templates = links.flat_map(|at| item.texts(at)).filter_map(|l| self.at(l));
                templates.find_map(|template| self.of_kops_machine(template)).map(living)
            }
            Sort::Template => self.of_kops_machine(item),
            Sort::Firewall => {
                let tags = item.texts("targetTags");
                let traces =
                    tags.iter().map(|tag| of_node_tag(tag).or_else(|| self.of_role_tag(tag)));
                // A rule that also serves other machines is no cluster's alone.
                return traces.collect::<Option<_>>().unwrap_or_default();
            }
            Sort::Route if sighting.signature.is_some() => self.of_route(item),
            Sort::TargetPool if sighting.signature.is_some() => self.of_former_members(item),
            _ => by_gke_labels(item)
                .or_else(|| self.by_kops_labels(item))
                .or_else(|| of_endpoint(item)),
        };
        Vec::from_iter(trace)
    }

    pub fn serves_machines(&self, item: &Item) -> bool {
        let any_exists = |path| item.texts(path).into_iter().any(|link| self.at(link).is_some());
        match item.sort {
            Sort::Disk => !item.texts("users").is_empty(),
            Sort::Firewall => item.texts("targetTags").iter().any(|tag| self.tags.contains(tag)),
            Sort::Route => any_exists("nextHopInstance"),
            Sort::TargetPool => any_exists("instances"),
            _ => false,
        }
    }

    fn at(&self, link: &str) -> Option<&'a Item> {
        self.by_id.get(relative(link)).copied()
    }

    /// Of a machine or a template. GKE's nodes have a cluster's name in their metadata too.
    fn of_kops_machine(&self, machine: &Item) -> Option<Trace> {
        self.by_kops_labels(machine).or_else(|| {
            let stem = role_stems(machine).next()?;
            let name = machine.metadata(NAME_KEY).unwrap_or(stem);
            Some(made(Tool::Kops, Some(name), None, identity::role_tags(stem)))
        })
    }

    fn by_kops_labels(&self, item: &Item) -> Option<Trace> {
        let (label, uid) = (item.label(NAME_LABEL), item.label(CLUSTER_LABEL));
        let mark = uid.map(identity::cluster_uid).or(label.map(identity::cluster_name_label))?;
        Some(made(Tool::Kops, label.map(|label| self.spelt(label)), uid, mark))
    }

    fn spelt<'n>(&'n self, dashed: &'n str) -> &'n str {
        self.names.get(dashed).copied().unwrap_or(dashed)
    }

    fn of_role_tag(&self, tag: &str) -> Option<Trace> {
        let (stem, _) = tag.split_once(ROLE_INFIX)?;
        let mark = identity::role_tags(stem);
        match (self.by_stem.get(stem), STEM_WITH_UID.captures(stem)) {
            (Some(known), _) => Some(Trace { mark, ..known.clone() }),
            (None, Some(parts)) => Some(made(Tool::Kops, Some(&parts[1]), Some(&parts[2]), mark)),
            // kOps cuts a long name differently for each role, so this may be a living cluster's.
            (None, None) if tag.len() == LONGEST_TAG => None,
            (None, None) => Some(made(Tool::Kops, Some(self.spelt(stem)), None, mark)),
        }
    }

    fn of_route(&self, route: &Item) -> Option<Trace> {
        let prefix = nodes::route_prefix(route)?;
        let mark = identity::route_prefix(prefix);
        match self.by_route_prefix.get(prefix) {
            Some(known) => Some(Trace { mark, ..known.clone() }),
            None => of_gke_stem(prefix, mark),
        }
    }

    /// Names are all that is left of the nodes of a cluster that has gone.
    fn of_former_members(&self, pool: &Item) -> Option<Trace> {
        let stem = |link| {
            let manager = nodes::manager_by_name(link).filter(|_| self.at(link).is_none())?;
            let (_, name) = manager.rsplit_once('/')?;
            let stem = name.get("gke-".len()..)?.to_owned();
            let could_live =
                (1..=NAME_IN_NODES).any(|length| self.node_stems.contains(cut(&stem, length)));
            (!could_live).then(|| (stem, identity::members_from(&manager)))
        };
        let stems = pool.texts("instances").into_iter().map(stem).collect::<Option<Vec<_>>>()?;
        let (stem, mark) = stems.into_iter().next()?;
        Some(made(Tool::Gke, stem.strip_suffix("-grp"), None, mark))
    }
}

fn made(tool: Tool, name: Option<&str>, uid: Option<&str>, mark: Identity) -> Trace {
    let (name, uid) = (name.map(str::to_owned), uid.map(|uid| short(uid).to_owned()));
    Trace { tool, name, uid, mark, bond: Bond::Made }
}

fn of_cluster(cluster: &Item) -> Trace {
    let id = cluster.server_id.as_str();
    made(Tool::Gke, Some(cluster.name()), Some(id), identity::cluster_id(id))
}

/// Its tag counts beside its label, so that nothing rests on the two holding the same id. But a
/// pool can be given the tag of a cluster with another name.
fn of_node(node: &Item) -> impl Iterator<Item = Trace> {
    let cluster = node.metadata(NAME_KEY);
    let is_its_own = move |tagged: &Trace| {
        cluster.zip(tagged.name.as_deref()).is_none_or(|(name, start)| name.starts_with(start))
    };
    let by_tags = node.texts("tags/items").into_iter().filter_map(of_node_tag).filter(is_its_own);
    by_gke_labels(node).filter(|labelled| labelled.uid.is_some()).into_iter().chain(by_tags)
}

fn of_node_tag(tag: &str) -> Option<Trace> {
    of_gke_stem(tag.strip_suffix("-node")?, identity::node_tag(tag))
}

fn of_gke_stem(stem: &str, mark: Identity) -> Option<Trace> {
    let parts = GKE_STEM.captures(stem)?;
    Some(made(Tool::Gke, Some(&parts[1]), Some(&parts[2]), mark))
}

fn of_endpoint(item: &Item) -> Option<Trace> {
    let id = control_plane::short_id(item)?;
    Some(made(Tool::Gke, None, Some(id), identity::short_cluster_id(id)))
}

fn by_gke_labels(item: &Item) -> Option<Trace> {
    let (id, name) = (nodes::labelled_id(item), item.label("goog-k8s-cluster-name"));
    let by_name =
        || Some(identity::cluster_labels(item.label("goog-k8s-cluster-location")?, name?));
    let mark = id.as_deref().map(identity::cluster_id).or_else(by_name)?;
    Some(made(Tool::Gke, name, id.as_deref(), mark))
}

fn role_stems(machine: &Item) -> impl Iterator<Item = &str> {
    let tags = machine.texts("tags/items").into_iter();
    tags.filter_map(|tag| Some(tag.split_once(ROLE_INFIX)?.0))
}

fn short(id: &str) -> &str {
    cut(id, SHORT_ID)
}

fn cut(text: &str, length: usize) -> &str {
    text.get(..length).unwrap_or(text)
}
