//! The cluster's names, as entries in a Route 53 zone that is not ours.

use moorage_core::{Place, Problem};
use moorage_manifest::{DnsKind, Written};

use super::{
    balancer::{Balancer, Balancers},
    etcd::Members,
    facts::Facts,
    network::Network,
    site::Site,
};
use crate::{
    graph::{Block, Graph, keyed},
    term::Term,
};

const RECORD: &str = "record";
const TTL_SECONDS: u32 = 60;

pub(super) struct Zone {
    pub id: String,
    name: String,
}

/// What the cluster's names lead to.
#[derive(Default)]
pub(super) struct Published {
    /// Whether the name for clients has a record.
    pub public_name: bool,
    /// Whether `api.internal` leads to the members' fixed addresses, or to the load balancer.
    pub members_inside: bool,
    pub balancer_inside: bool,
}

/// `None` until it is known whether there is a zone to publish in.
pub(super) fn find_zone(graph: &mut Graph, site: &Site) -> Option<Option<Zone>> {
    let dns = &site.cluster.dns;
    if *dns.kind == DnsKind::None {
        return Some(None);
    }
    let place = dns.zone.as_ref().map_or(&dns.kind.place, |zone| &zone.place);
    let (by, what) = match &dns.zone {
        Some(zone) if zone.contains('.') => ("name", zone.as_str()),
        Some(zone) => ("zone_id", zone.as_str()),
        None => ("containing", site.name),
    };
    let question = Block::new("aws.route53.zone", "the hosted zone", place)
        .set(by, what)
        .set("private_zone", *dns.kind == DnsKind::Private)
        .set_some("vpc_id", site.cluster.network.id.as_ref());
    // Once there are records, doing without the zone would delete them.
    let has_records =
        graph.world.recorded().any(|(address, _)| address.as_str().starts_with(RECORD));
    match graph.ask(question)? {
        Ok(zone) => Some(Some(Zone {
            id: zone.text("zone_id")?.to_owned(),
            name: zone.text("name")?.to_owned(),
        })),
        Err(problem) if dns.zone.is_some() || has_records => {
            graph.cannot_apply(problem);
            None
        }
        Err(problem) => {
            let message = format!("no DNS record is made: {}", problem.message);
            let hint = "create a zone for the cluster's name, or set topology.dns.type to None";
            graph.warn(Problem { message, ..problem }.hint(hint));
            Some(None)
        }
    }
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    facts: &Facts,
    network: &Network,
    balancers: &Balancers,
    members: &Members,
) -> Published {
    let cluster = site.cluster;
    let bastion = cluster.bastion.public_name.as_ref();
    let Some(zone) = &facts.zone else {
        if let Some(name) = bastion.filter(|_| *cluster.dns.kind == DnsKind::None) {
            graph.warn(
                Problem::new(format!("{name} is not published: the cluster has no DNS"))
                    .at(&name.place),
            );
        }
        return Published::default();
    };
    if *cluster.dns.kind == DnsKind::Private {
        let association =
            Block::new("aws.route53.zone_association", "zone_association", &cluster.dns.kind.place);
        graph.resource(association.set("zone_id", &zone.id).set("vpc_id", &network.id));
    }
    let mut publisher = Publisher { graph, zone };
    let (public, internal) =
        (&cluster.api.public_name, cluster.name.map(|name| format!("api.internal.{name}")));
    let is_balanced_inside =
        cluster.api.load_balancer.as_ref().is_some_and(|it| *it.use_for_internal_api);
    match &balancers.api {
        Some(balancer) => publisher.alias(public, balancer),
        None if *cluster.dns.kind == DnsKind::Private => publisher.addresses(public, members),
        None => {
            let message = format!(
                "{public} is not published: with no load balancer, the API has no fixed public address"
            );
            let problem = Problem::new(message).hint("add spec.api.loadBalancer");
            publisher.graph.warn(problem.at(&public.place));
        }
    }
    let public_name = balancers.api.is_some() || *cluster.dns.kind == DnsKind::Private;
    let mut published = Published { public_name, ..Published::default() };
    match &balancers.api {
        _ if internal.value == public.value => {}
        Some(balancer) if is_balanced_inside => {
            publisher.alias(&internal, balancer);
            published.balancer_inside = true;
        }
        _ => {
            publisher.addresses(&internal, members);
            published.members_inside = true;
        }
    }
    match bastion.zip(balancers.bastion.as_ref()) {
        Some((name, balancer)) => publisher.alias(name, balancer),
        None => bastion.into_iter().for_each(|name| {
            let message = format!("{name} is not published: no group has the role Bastion");
            publisher.graph.warn(Problem::new(message).at(&name.place));
        }),
    }
    published
}

struct Publisher<'a, 'w> {
    graph: &'a mut Graph<'w>,
    zone: &'a Zone,
}

impl Publisher<'_, '_> {
    fn alias(&mut self, name: &Written<String>, Balancer { handle, has_ipv6, .. }: &Balancer) {
        for kind in ["A"].into_iter().chain(has_ipv6.then_some("AAAA")) {
            let record = self.record(name, kind).set("alias.name", handle.get("dns_name"));
            self.graph.resource(record.set("alias.zone_id", handle.get("zone_id")));
        }
    }

    fn addresses(&mut self, name: &Written<String>, members: &Members) {
        let interfaces = || members.values().map(|member| &member.interface);
        let has_ipv6 = interfaces().all(|it| it.get("ipv6_address_count").value == 1.into());
        let families =
            [("A", "private_ip")].into_iter().chain(has_ipv6.then_some(("AAAA", "ipv6_address")));
        for (kind, path) in families.filter(|_| !members.is_empty()) {
            let addresses = Term::list(interfaces().map(|interface| interface.get(path)));
            let record = self.record(name, kind).set("ttl", TTL_SECONDS).set("records", addresses);
            self.graph.resource(record);
        }
    }

    fn record(&mut self, name: &Written<String>, kind: &str) -> Block {
        self.check_is_in_zone(name, &name.place);
        Block::new("aws.route53.record", keyed(RECORD, format_args!("{name} {kind}")), &name.place)
            .set("zone_id", &self.zone.id)
            .set("name", name.as_str())
            .set("type", kind)
    }

    fn check_is_in_zone(&mut self, name: &str, place: &Place) {
        let zone = &self.zone.name;
        let rest = name.trim_end_matches('.').strip_suffix(zone.as_str());
        if !rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.')) {
            let problem = Problem::new(format!("{name} is not in the hosted zone {zone}"));
            self.graph.cannot_apply(problem.hint("change the name, or set dnsZone").at(place));
        }
    }
}
