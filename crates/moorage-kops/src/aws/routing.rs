//! The ways out of our subnets: gateways, NAT and route tables. A shared subnet, or one whose
//! egress is external, is routed by someone else.

use std::collections::BTreeMap;

use ipnet::IpNet;
use moorage_core::{Place, Problem};
use moorage_manifest::{Egress, RouteTarget, Subnet, SubnetKind};

use super::{
    facts::Facts,
    network::{Network, zone_of},
    site::Site,
};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

const ALL_IPV4: &str = "0.0.0.0/0";
const ALL_IPV6: &str = "::/0";
/// Where DNS64 puts the addresses of hosts that have only IPv4.
const NAT64: &str = "64:ff9b::/96";

/// The field of a route that names its target, and the target's id.
type Target = (&'static str, Term);

struct Router<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    facts: &'a Facts,
    network: &'a Network,
    internet: Option<Term>,
    egress_only: Option<Term>,
    /// By zone.
    translators: BTreeMap<&'a str, Target>,
}

/// Returns the associations, each of which comes after its table's routes.
pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    facts: &Facts,
    network: &Network,
) -> Vec<Handle> {
    let mut tables: BTreeMap<String, Vec<&Subnet>> = BTreeMap::new();
    for subnet in site.cluster.subnets.iter().filter(|subnet| is_routed_by_us(subnet)) {
        let name = match subnet.kind.is_public() {
            true if needs_nat64(site, subnet) => format!("public-{}", zone_of(subnet)),
            true => "public".to_owned(),
            false => format!("private-{}", zone_of(subnet)),
        };
        tables.entry(name).or_default().push(subnet);
    }
    let (internet, egress_only, translators) = (None, None, BTreeMap::new());
    let mut router = Router { graph, site, facts, network, internet, egress_only, translators };
    tables.iter().flat_map(|(name, subnets)| router.table(name, subnets)).collect()
}

fn is_routed_by_us(subnet: &Subnet) -> bool {
    subnet.id.is_none() && subnet.egress.as_deref() != Some(&Egress::External)
}

/// A utility subnet holds the NAT gateway, and no pods.
fn needs_nat64(site: &Site, subnet: &Subnet) -> bool {
    site.cluster.is_ipv6_only() && subnet.ipv6_cidr.is_some() && *subnet.kind != SubnetKind::Utility
}

impl<'a> Router<'a, '_> {
    fn table(&mut self, name: &str, subnets: &[&'a Subnet]) -> Vec<Handle> {
        let (site, first) = (self.site, subnets[0]);
        let mut tags =
            site.tags(&if name == "public" { site.name.to_owned() } else { site.named(name) });
        tags.insert("kubernetes.io/kops/role".to_owned(), name.into());
        let table = Block::new("aws.ec2.route_table", keyed("route_table", name), &first.place);
        let table = self.graph.resource(table.set("vpc_id", &self.network.id).set("tags", tags));

        let has_ipv6 = subnets.iter().any(|subnet| subnet.ipv6_cidr.is_some());
        let mut routes = Vec::new();
        if first.kind.is_public() {
            let gateway = ("gateway_id", self.internet_gateway(first));
            routes.extend(has_ipv6.then(|| (ALL_IPV6, gateway.clone())));
            routes.push((ALL_IPV4, gateway));
        } else {
            self.check_egress_agrees(subnets);
            routes.push((ALL_IPV4, self.translator(first)));
            routes.extend(
                has_ipv6
                    .then(|| (ALL_IPV6, ("egress_only_gateway_id", self.egress_only_gateway()))),
            );
        }
        if subnets.iter().any(|subnet| needs_nat64(site, subnet)) {
            routes.push((NAT64, self.translator(first)));
        }
        let mut routes: BTreeMap<_, _> = routes
            .into_iter()
            .map(|(to, target)| (to.to_owned(), (target, &first.place)))
            .collect();
        for route in subnets.iter().flat_map(|subnet| &subnet.additional_routes) {
            let (field, id) = match &*route.target {
                RouteTarget::PeeringConnection(id) => ("vpc_peering_connection_id", id),
                RouteTarget::Instance(id) => ("instance_id", id),
                RouteTarget::NatGateway(id) => ("nat_gateway_id", id),
                RouteTarget::TransitGateway(id) => ("transit_gateway_id", id),
                RouteTarget::InternetGateway(id) => ("gateway_id", id),
                RouteTarget::EgressOnlyGateway(id) => ("egress_only_gateway_id", id),
            };
            let target = (field, Term::at(&route.target.place, id));
            routes.insert(route.cidr.to_string(), (target, &route.cidr.place));
        }
        let routes =
            routes.into_iter().map(|(to, (target, place))| self.route(&table, &to, target, place));
        let routes: Vec<_> = routes.collect();

        let associate = |subnet: &&Subnet| {
            let address = format!("{}.route_table", keyed("subnet", &subnet.name));
            let association = Block::new("aws.ec2.route_table_association", address, &subnet.place)
                .after(&routes)
                .set("subnet_id", &self.network.subnet(subnet).id)
                .set("route_table_id", table.get("id"));
            self.graph.resource(association)
        };
        subnets.iter().map(associate).collect()
    }

    fn route(
        &mut self,
        table: &Handle,
        destination: &str,
        (field, id): Target,
        place: &Place,
    ) -> Handle {
        let to = match destination.parse() {
            Ok(IpNet::V6(_)) => "destination_ipv6_cidr_block",
            _ => "destination_cidr_block",
        };
        let address = keyed(&format!("{}.route", table.address), destination);
        let route =
            Block::new("aws.ec2.route", address, place).set("route_table_id", table.get("id"));
        self.graph.resource(route.set(to, destination).set(field, id))
    }

    /// The private subnets of a zone share one table, and so one way out.
    fn check_egress_agrees(&mut self, subnets: &[&Subnet]) {
        let way = |s: &Subnet| (s.egress.as_deref().cloned(), s.public_ip.as_deref().copied());
        if let Some(other) = subnets.iter().find(|other| way(other) != way(subnets[0])) {
            let (one, zone) = (&subnets[0].name, zone_of(other));
            let message = format!(
                "the subnets {one} and {} are both in {zone}, and differ in their egress",
                other.name
            );
            let problem = Problem::new(message).hint("give them the same egress and publicIP");
            self.graph.error(problem.at(&other.place));
        }
    }

    fn internet_gateway(&mut self, needed_by: &Subnet) -> Term {
        if let Some(id) = &self.internet {
            return id.clone();
        }
        let id = match self.facts.vpc.as_ref().map(|vpc| vpc.text("internet_gateway_id")) {
            None => self.gateway("aws.ec2.internet_gateway", "internet_gateway"),
            Some(Some(id)) => id.into(),
            Some(None) => {
                let message = format!(
                    "the shared VPC has no internet gateway for the subnet {}",
                    needed_by.name
                );
                let hint = "attach one to the VPC, or write `egress: External` to route the subnet yourself";
                self.graph.cannot_apply(Problem::new(message).hint(hint).at(&needed_by.place));
                Term::unknown()
            }
        };
        self.internet.insert(id).clone()
    }

    fn egress_only_gateway(&mut self) -> Term {
        const ADDRESS: &str = "egress_only_gateway";
        if let Some(id) = &self.egress_only {
            return id.clone();
        }
        // A shared VPC's own gateway is used, unless the one that it has is ours.
        let is_ours = self.graph.world.recorded().any(|(address, _)| address.as_str() == ADDRESS);
        let id = match self.facts.vpc.as_ref().and_then(|vpc| vpc.text("egress_only_gateway_id")) {
            Some(id) if !is_ours => id.into(),
            _ => self.gateway("aws.ec2.egress_only_internet_gateway", ADDRESS),
        };
        self.egress_only.insert(id).clone()
    }

    fn gateway(&mut self, kind: &str, address: &str) -> Term {
        let site = self.site;
        let gateway =
            Block::new(kind, address, &site.cluster.place).set("vpc_id", &self.network.id);
        self.graph.resource(gateway.set("tags", site.tags(site.name))).get("id")
    }

    /// What takes IPv4 out of the zone of `subnet`.
    fn translator(&mut self, subnet: &'a Subnet) -> Target {
        let written =
            |id: &String| Term::at(subnet.egress.as_ref().map_or(&subnet.place, |e| &e.place), id);
        let allocation = match subnet.egress.as_deref() {
            Some(Egress::NatGateway(id)) => return ("nat_gateway_id", written(id)),
            Some(Egress::NatInstance(id)) => return ("instance_id", written(id)),
            Some(Egress::TransitGateway(id)) => return ("transit_gateway_id", written(id)),
            Some(Egress::ElasticIp(id)) => Some(written(id)),
            Some(Egress::External) | None => subnet.public_ip.as_ref().and_then(|address| {
                let found = self.facts.addresses.get(subnet.name.as_str())?;
                Some(Term::at(&address.place, found.text("id")?))
            }),
        };
        if let Some(target) = self.translators.get(zone_of(subnet)) {
            return target.clone();
        }
        let target = ("nat_gateway_id", self.nat_gateway(subnet, allocation));
        self.translators.insert(zone_of(subnet), target.clone());
        target
    }

    fn nat_gateway(&mut self, subnet: &Subnet, allocation: Option<Term>) -> Term {
        let (site, zone) = (self.site, zone_of(subnet));
        let homes = site.cluster.subnets.iter();
        let homes = homes.filter(|home| home.kind.is_public() && zone_of(home) == zone);
        let Some(home) = homes.min_by_key(|home| *home.kind != SubnetKind::Utility) else {
            let message = format!(
                "the subnet {} needs a NAT gateway, and {zone} has no public subnet to hold one",
                subnet.name
            );
            let hint = "add a subnet of the type Utility there, or give this one an egress";
            self.graph.error(Problem::new(message).hint(hint).at(&subnet.place));
            return Term::unknown();
        };
        let (address, tags) = (keyed("nat_gateway", zone), site.tags(&site.named(zone)));
        // A public address can be mapped only while the VPC has its gateway.
        let gateway = if self.network.is_ours {
            self.internet_gateway(home).needs
        } else {
            Default::default()
        };
        let mut allocation = allocation.unwrap_or_else(|| {
            let reserved = Block::new("aws.ec2.eip", format!("{address}.address"), &subnet.place);
            self.graph.resource(reserved.set("tags", tags.clone())).get("id")
        });
        allocation.needs.extend(gateway);
        let nat = Block::new("aws.ec2.nat_gateway", address, &subnet.place)
            .set("subnet_id", &self.network.subnet(home).id)
            .set("allocation_id", allocation)
            .set("tags", tags);
        self.graph.resource(nat).get("id")
    }
}
