//! The network, its subnetworks, and the way out of the private ones.

use std::collections::BTreeMap;

use ipnet::IpNet;
use moorage_core::{Address, Fields, Problem, Value};
use moorage_manifest::{InstanceGroup, Subnet, Written};

use super::{Site, block, template};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

const SUBNETWORK: &str = "gcp.compute.subnetwork";
const SECONDARY: &str = "secondary_ip_range";

pub(super) struct Network {
    pub id: Term,
    /// The project that has the network, and with it the subnetworks, rules and routes.
    pub project: Term,
    pub own: Option<Handle>,
    pub nat: Option<Handle>,
    subnets: BTreeMap<String, Subnetwork>,
}

#[derive(Clone)]
pub(super) struct Subnetwork {
    pub id: Term,
    /// The name of the range that pods take their addresses from, if they do.
    pub pod_range: Option<Term>,
}

impl Network {
    pub fn subnet(&self, name: &str) -> Subnetwork {
        let unknown = || Subnetwork { id: Term::unknown(), pod_range: None };
        self.subnets.get(name).cloned().unwrap_or_else(unknown)
    }

    /// On GCE a group has one.
    pub fn subnet_of(&self, group: &InstanceGroup) -> Subnetwork {
        self.subnet(group.subnets.first().map_or("", |name| name))
    }
}

pub(super) fn declare(graph: &mut Graph, site: &Site) -> Network {
    let cluster = site.cluster;
    let project = Term::from(cluster.network.project.as_ref().unwrap_or(site.project));
    let (id, own) = match &cluster.network.id {
        Some(name) => (shared_network(graph, &project, name), None),
        None => {
            let own = graph.resource(
                Block::new("gcp.compute.network", "network", &cluster.place)
                    .set("name", site.names.network())
                    .set("auto_create_subnetworks", false),
            );
            (Term::at(&cluster.place, own.reference()), Some(own))
        }
    };

    let mut network = Network { id, project, own, nat: None, subnets: BTreeMap::new() };
    for subnet in &cluster.subnets {
        let subnetwork = match &subnet.id {
            Some(name) => shared_subnet(graph, site, &network, subnet, name),
            None => own_subnet(graph, site, &network, subnet),
        };
        network.subnets.insert(subnet.name.to_string(), subnetwork);
    }
    network.nat = nat(graph, site, &network);
    network
}

fn shared_network(graph: &mut Graph, project: &Term, name: &Written<String>) -> Term {
    // Only so that a network that is not there stops the plan, and not the apply.
    let question = Block::new("gcp.compute.network", "network", &name.place);
    graph.look_up(question.set("project", project).set("name", name));
    Term::at(&name.place, project.map(|p| format!("projects/{p}/global/networks/{name}")))
}

/// The range that pods draw from, if it is one of the subnetwork's.
fn pod_range<'a>(site: &Site<'a>) -> Option<&'a Written<IpNet>> {
    site.cluster.network.pod_cidr.as_ref().filter(|_| site.cluster.networking.uses_alias_ranges())
}

/// The ranges that pods and services draw from, by what they are for.
fn alias_ranges<'a>(site: &Site<'a>) -> Vec<(&'static str, &'a Written<IpNet>)> {
    let services = ("services", &site.cluster.network.service_cidr);
    pod_range(site).map(|pods| vec![("pods", pods), services]).unwrap_or_default()
}

fn own_subnet(graph: &mut Graph, site: &Site, network: &Network, subnet: &Subnet) -> Subnetwork {
    let (address, aliases) = (keyed("subnet", &subnet.name), alias_ranges(site));
    if network.own.is_none() {
        let primary = subnet.cidr.iter().map(|range| range.map(|range| IpNet::V4(*range)));
        let wanted = primary.chain(aliases.iter().map(|(_, range)| (*range).clone()));
        check_ranges_are_free(graph, site, network, wanted);
    }
    check_pods_keep_their_range(graph, site, &address);
    let secondary = aliases.iter().map(|(purpose, range)| {
        block([("range_name", site.names.of(purpose).into()), ("ip_cidr_range", (*range).into())])
    });
    let handle = graph.resource(
        site.named(SUBNETWORK, address, &subnet.name, &subnet.place)
            .set("project", &network.project)
            .set("network", &network.id)
            .set_some("ip_cidr_range", subnet.cidr.as_ref())
            .set(SECONDARY, Term::list(secondary))
            .set("send_secondary_ip_range_if_empty", true)
            .set("private_ip_google_access", &subnet.kind.map(|kind| !kind.is_public())),
    );
    let pod_range = (!aliases.is_empty()).then(|| site.names.of("pods").into());
    Subnetwork { id: handle.reference(), pod_range }
}

/// Compute Engine would refuse, and only after the rest of the change had been made.
fn check_pods_keep_their_range(graph: &mut Graph, site: &Site, subnet: &str) {
    let (live, name) = (graph.world.live_at(&Address::new(subnet)), site.names.of("pods"));
    let mut ranges =
        live.into_iter().flat_map(|live| live.fields.list(SECONDARY)).filter_map(Value::as_map);
    let Some(now) = ranges.find(|range| text(range, "range_name") == name) else { return };
    let (now, wanted) = (text(now, "ip_cidr_range"), pod_range(site));
    let templates = site.manifests.groups.iter().flat_map(|group| template::in_use(graph, group));
    let mut mentions =
        templates.flat_map(|(_, fields)| fields.list("network_interfaces")).flat_map(Value::texts);
    if wanted.is_none_or(|wanted| wanted.to_string() != now) && mentions.any(|text| text == name) {
        let place = wanted.map_or(&site.cluster.networking.place, |wanted| &wanted.place);
        let message =
            format!("running machines have their pods' addresses from {now}, which would go");
        let hint = "keep `networking` and `podCIDR` as they were, or make a new cluster";
        graph.cannot_apply(Problem::new(message).hint(hint).at(place));
    }
}

/// A subnetwork is deleted, with its groups, before the one that replaces it would be refused.
fn check_ranges_are_free(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    wanted: impl Iterator<Item = Written<IpNet>>,
) {
    // A subnet that is renamed or replaced frees its ranges first.
    let recorded = graph.world.recorded().filter(|(at, _)| at.is_within(&Address::new("subnet")));
    let in_network = recorded.filter(|(_, fields)| {
        network.id.text().is_some_and(|id| text(fields, "network").ends_with(id))
    });
    let ours: Vec<_> =
        in_network.flat_map(|(_, fields)| fields.values()).flat_map(Value::texts).collect();
    let wanted: Vec<_> = wanted.filter(|range| !ours.contains(&&*range.to_string())).collect();
    if wanted.is_empty() {
        return;
    }
    let question = Block::new("gcp.compute.network_ranges", "network.ranges", &site.cluster.place);
    let question = question.set("project", &network.project).set("network", &network.id);
    let Some(answer) = graph.look_up(question) else { return };
    let others =
        answer.list("ranges").iter().filter_map(Value::as_text).filter(|r| !ours.contains(r));
    let taken: Vec<IpNet> = others.filter_map(|range| range.parse().ok()).collect();
    for range in wanted {
        if let Some(other) = taken.iter().find(|t| t.contains(&*range) || range.contains(*t)) {
            let message = format!("{range} overlaps {other}, which the network already has");
            graph.cannot_apply(
                Problem::new(message).hint("write a range that is free").at(&range.place),
            );
        }
    }
}

/// It is someone else's, and is never written to: it must have what the cluster needs.
fn shared_subnet(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    subnet: &Subnet,
    name: &Written<String>,
) -> Subnetwork {
    let question = Block::new(SUBNETWORK, keyed("subnet", &subnet.name), &name.place);
    let pods = pod_range(site);
    let Some(found) = graph.look_up(question.set("project", &network.project).set("name", name))
    else {
        return Subnetwork { id: Term::unknown(), pod_range: pods.map(|_| Term::unknown()) };
    };
    let mut refuse = |place, message: String, hint: &str| {
        graph.cannot_apply(
            Problem::new(format!("subnetwork {name} {message}")).hint(hint).at(place),
        );
    };
    let (its_network, its_range) = (text(&found, "network"), text(&found, "ip_cidr_range"));
    if network.id.text().is_some_and(|id| !its_network.ends_with(id)) {
        refuse(&name.place, format!("is in {its_network}"), "write that network as `networkID`");
    }
    if let Some(range) =
        subnet.cidr.as_ref().filter(|r| !r.is_default && r.to_string() != its_range)
    {
        refuse(&range.place, format!("has the range {its_range}"), "write that range, or none");
    }
    let pod_range = pods.map(|pods| {
        let mut ranges = found.list(SECONDARY).iter().filter_map(Value::as_map);
        let fitting = ranges.find(|range| text(range, "ip_cidr_range") == pods.to_string());
        fitting.map(|range| text(range, "range_name").into()).unwrap_or_else(|| {
            let hint = "add that range to it, or write one of its secondary ranges as `podCIDR`";
            refuse(&pods.place, format!("has no secondary range {pods} for pods"), hint);
            Term::unknown()
        })
    });
    Subnetwork { id: Term::at(&name.place, text(&found, "id")), pod_range }
}

fn text<'a>(fields: &'a Fields, path: &str) -> &'a str {
    fields.text(path).unwrap_or_default()
}

/// A subnet that is shared, or whose egress is `External`, has a way out that is not ours.
fn nat(graph: &mut Graph, site: &Site, network: &Network) -> Option<Handle> {
    let needs_one = |s: &&Subnet| !s.kind.is_public() && s.id.is_none() && s.egress.is_none();
    let private: Vec<_> = site.cluster.subnets.iter().filter(needs_one).collect();
    let place = &private.first()?.place;
    let router = graph.resource(
        site.named("gcp.compute.router", "router", "nat", place)
            .set("project", &network.project)
            .set("network", &network.id),
    );
    let served = private.iter().map(|subnet| {
        let name = Term::at(&subnet.place, network.subnet(&subnet.name).id);
        block([("name", name), ("source_ip_ranges_to_nat", vec!["ALL_IP_RANGES"].into())])
    });
    let nat = site
        .named("gcp.compute.router_nat", "router.nat", "nat", place)
        .set("project", &network.project)
        .set("router", router.get("name"))
        .set("nat_ip_allocate_option", "AUTO_ONLY")
        .set("source_subnetwork_ip_ranges_to_nat", "LIST_OF_SUBNETWORKS")
        .set("subnetwork", Term::list(served));
    Some(graph.resource(nat))
}
