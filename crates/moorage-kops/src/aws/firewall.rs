//! Security groups, and who may reach whom.

use std::{collections::BTreeSet, ops::RangeInclusive};

use ipnet::IpNet;
use moorage_core::Place;
use moorage_manifest::{Access, InstanceGroup, Networking, Role, Written};

use super::{network::Network, site::Site};
use crate::{
    graph::{Block, Graph, keyed},
    names,
    term::Term,
};

pub(super) const SSH: u16 = 22;
pub(super) const API: u16 = 443;
/// Where clients with certificates go, when port 443 of the load balancer ends TLS itself.
pub(super) const API_PASSED_THROUGH: u16 = 8443;

/// Everything but etcd's ports. 4003 is that of Cilium's own etcd, which its agents use.
const OPEN_TO_NODES: [RangeInclusive<u16>; 4] = [1..=2378, 2385..=4000, 4003..=4003, 4006..=65535];

/// A security group, ours or someone else's.
#[derive(Clone)]
pub(super) struct Side {
    pub id: Term,
    label: String,
    is_ours: bool,
    place: Place,
}

pub(super) struct Firewall {
    control_plane: Vec<Side>,
    nodes: Vec<Side>,
    bastions: Vec<Side>,
    pub api_balancer: Option<Side>,
    pub bastion_balancer: Option<Side>,
}

#[derive(Clone)]
enum Traffic {
    All,
    Tcp(RangeInclusive<u16>),
    Udp(RangeInclusive<u16>),
    /// The replies by which a sender learns how large a packet may be.
    PathMtu,
    PathMtuV6,
    IpInIp,
}

impl Firewall {
    /// The one that gives a group's machines the rules of their role.
    pub fn of(&self, group: &InstanceGroup) -> Option<&Side> {
        let sides = match *group.role {
            Role::ControlPlane | Role::ApiServer => &self.control_plane,
            Role::Node => &self.nodes,
            Role::Bastion => &self.bastions,
        };
        sides.iter().find(|side| match &group.aws.security_group_override {
            Some(id) => side.label == **id,
            None => side.is_ours,
        })
    }

    /// Those of ours in which controllers make rules.
    pub fn our_machine_groups(&self) -> impl Iterator<Item = &Term> {
        let sides = self.control_plane.iter().chain(&self.nodes);
        sides.filter(|side| side.is_ours).map(|side| &side.id)
    }
}

struct Builder<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    network: &'a Network,
    declared: BTreeSet<String>,
}

pub(super) fn declare(graph: &mut Graph, site: &Site, network: &Network) -> Firewall {
    let mut builder = Builder { graph, site, network, declared: BTreeSet::new() };
    let bastions = builder.sides("bastion", &[Role::Bastion]);
    let api = site.cluster.api.load_balancer.as_ref();
    let firewall = Firewall {
        control_plane: builder.sides("masters", &[Role::ControlPlane, Role::ApiServer]),
        nodes: builder.sides("nodes", &[Role::Node]),
        api_balancer: api
            .map(|api| builder.side("api-elb", api.security_group_override.as_ref(), &api.place)),
        bastion_balancer: bastions
            .first()
            .map(|first| builder.side("bastion-elb", None, &first.place)),
        bastions,
    };
    builder.among_machines(&firewall);
    builder.for_the_api(&firewall);
    builder.by_ssh(&firewall);
    let (access, ports) = (&site.cluster.node_port_access, &site.cluster.node_port_range);
    for traffic in [Traffic::Tcp(ports.value.clone()), Traffic::Udp(ports.value.clone())] {
        builder.admit(access, &firewall.nodes, &traffic);
    }
    firewall
}

impl Builder<'_, '_> {
    fn sides(&mut self, name: &str, roles: &[Role]) -> Vec<Side> {
        let mut seen = BTreeSet::new();
        let groups = self.site.manifests.groups.iter().filter(|group| roles.contains(&group.role));
        let groups =
            groups.filter(|group| seen.insert(group.aws.security_group_override.as_deref()));
        let side = |group: &InstanceGroup| {
            self.side(name, group.aws.security_group_override.as_ref(), &group.place)
        };
        groups.map(side).collect()
    }

    fn side(&mut self, name: &str, existing: Option<&Written<String>>, place: &Place) -> Side {
        let side = match existing {
            Some(id) => Side {
                id: id.into(),
                label: id.to_string(),
                is_ours: false,
                place: id.place.clone(),
            },
            None => {
                let full_name = self.site.named(name);
                let group =
                    Block::new("aws.ec2.security_group", keyed("security_group", name), place)
                        .set("vpc_id", &self.network.id)
                        .set("name", names::fit(&full_name, 255))
                        .set("tags", self.site.tags(&full_name));
                let id = self.graph.resource(group).get("id");
                Side { id, label: name.to_owned(), is_ours: true, place: place.clone() }
            }
        };
        for (field, range) in [("cidr_block", "0.0.0.0/0"), ("ipv6_cidr_block", "::/0")] {
            self.rule(&side, "egress", &Traffic::All, (field, range.into(), range), &side.place);
        }
        side
    }

    fn among_machines(&mut self, Firewall { control_plane, nodes, .. }: &Firewall) {
        for (from, to) in [(control_plane, control_plane), (control_plane, nodes), (nodes, nodes)] {
            self.connect(from, to, &Traffic::All);
        }
        let networking = *self.site.cluster.networking;
        let has_own_etcd = matches!(networking, Networking::Cilium { etcd_managed: true, .. });
        let tunnels = matches!(networking, Networking::Calico { .. } | Networking::KubeRouter);
        let ports =
            OPEN_TO_NODES.into_iter().filter(|ports| has_own_etcd || *ports.start() != 4003);
        let others = [Traffic::Udp(1..=65535), Traffic::PathMtu]
            .into_iter()
            .chain(tunnels.then_some(Traffic::IpInIp));
        for traffic in ports.map(Traffic::Tcp).chain(others) {
            self.connect(nodes, control_plane, &traffic);
        }
    }

    fn for_the_api(&mut self, firewall: &Firewall) {
        let (api, https) = (&self.site.cluster.api, Traffic::Tcp(API..=API));
        let Some(settings) = &api.load_balancer else {
            return self.admit(&api.access, &firewall.control_plane, &https);
        };
        let balancer = firewall.api_balancer.as_slice();
        self.through(balancer, &api.access, &firewall.control_plane, &https);
        if settings.ssl_certificate.is_some() {
            self.admit(
                &api.access,
                balancer,
                &Traffic::Tcp(API_PASSED_THROUGH..=API_PASSED_THROUGH),
            );
        }
        if *settings.use_for_internal_api {
            self.connect(&firewall.nodes, balancer, &https);
            self.connect(&firewall.control_plane, balancer, &https);
        }
    }

    /// A bastion closes the direct way in.
    fn by_ssh(&mut self, firewall: &Firewall) {
        let (access, ssh) = (&self.site.cluster.ssh_access, Traffic::Tcp(SSH..=SSH));
        let machines = [firewall.control_plane.as_slice(), &firewall.nodes].concat();
        if firewall.bastions.is_empty() {
            return self.admit(access, &machines, &ssh);
        }
        self.through(firewall.bastion_balancer.as_slice(), access, &firewall.bastions, &ssh);
        self.connect(&firewall.bastions, &machines, &ssh);
    }

    fn through(
        &mut self,
        balancer: &[Side],
        access: &[Written<Access>],
        targets: &[Side],
        traffic: &Traffic,
    ) {
        for traffic in [traffic, &Traffic::PathMtu, &Traffic::PathMtuV6] {
            self.admit(access, balancer, traffic);
        }
        self.connect(balancer, targets, traffic);
        self.connect(balancer, targets, &Traffic::PathMtu);
        self.connect(targets, balancer, &Traffic::PathMtu);
    }

    fn connect(&mut self, from: &[Side], to: &[Side], traffic: &Traffic) {
        for (from, to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
            let peer = ("source_security_group_id", from.id.clone(), from.label.as_str());
            self.rule(to, "ingress", traffic, peer, &from.place);
        }
    }

    fn admit(&mut self, access: &[Written<Access>], to: &[Side], traffic: &Traffic) {
        for entry in access {
            let (field, peer) = match (&**entry, traffic) {
                (Access::Range(IpNet::V4(_)), Traffic::PathMtuV6)
                | (Access::Range(IpNet::V6(_)), Traffic::PathMtu) => continue,
                (Access::Range(range @ IpNet::V4(_)), _) => ("cidr_block", range.to_string()),
                (Access::Range(range), _) => ("ipv6_cidr_block", range.to_string()),
                (Access::PrefixList(id), _) => ("prefix_list_id", id.clone()),
            };
            for side in to {
                self.rule(
                    side,
                    "ingress",
                    traffic,
                    (field, Term::at(&entry.place, &peer), &peer),
                    &entry.place,
                );
            }
        }
    }

    /// The peer is the field that names it, its id or range, and what an address calls it.
    fn rule(
        &mut self,
        side: &Side,
        direction: &str,
        traffic: &Traffic,
        peer: (&str, Term, &str),
        place: &Place,
    ) {
        let (protocol, ports) = match traffic {
            Traffic::All => ("-1", None),
            Traffic::Tcp(ports) => ("tcp", Some((*ports.start(), *ports.end()))),
            Traffic::Udp(ports) => ("udp", Some((*ports.start(), *ports.end()))),
            // For ICMP, the two numbers are a type and a code.
            Traffic::PathMtu => ("icmp", Some((3, 4))),
            Traffic::PathMtuV6 => ("icmpv6", Some((2, 0))),
            Traffic::IpInIp => ("4", None),
        };
        let what = match (traffic, ports) {
            (Traffic::All, _) => "all".to_owned(),
            (Traffic::IpInIp, _) => "ipip".to_owned(),
            (Traffic::Tcp(_) | Traffic::Udp(_), Some((from, to))) if from == to => {
                format!("{protocol} {from}")
            }
            (Traffic::Tcp(_) | Traffic::Udp(_), Some((from, to))) => {
                format!("{protocol} {from}-{to}")
            }
            _ => protocol.to_owned(),
        };
        let (field, id, label) = peer;
        let way = if direction == "egress" { "to" } else { "from" };
        let rules = format!("{}.rule", keyed("security_group", &side.label));
        let address = keyed(&rules, format_args!("{what} {way} {label}"));
        if !self.declared.insert(address.clone()) {
            return;
        }
        let rule = Block::new("aws.ec2.security_group_rule", address, place)
            .set("security_group_id", &side.id)
            .set("type", direction)
            .set("protocol", protocol)
            .set_some("from_port", ports.map(|(from, _)| from))
            .set_some("to_port", ports.map(|(_, to)| to))
            .set(field, id);
        self.graph.resource(rule);
    }
}

#[cfg(test)]
mod tests {
    use moorage_blueprint::{Api, Join};

    use super::*;

    #[test]
    fn workers_reach_the_api_and_the_join_service_and_not_etcd() {
        let is_open = |port| OPEN_TO_NODES.iter().any(|ports| ports.contains(&port));
        assert_eq!([Api::PORT, Join::PORT].map(is_open), [true; 2]);
        assert_eq!([4001, 2380, 4002, 2381, 2382].map(is_open), [false; 5]);
    }
}
