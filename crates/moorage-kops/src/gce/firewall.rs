//! Firewall rules. Compute Engine takes a rule with no source as open to all, so a rule that
//! would have none is not declared.

use moorage_core::{Place, Value};
use moorage_manifest::{Access, DnsKind, Networking, Role, Written};

use super::{API_PORT, JOIN_PORT, Site, block, network::Network};
use crate::{
    graph::{Graph, Handle, keyed},
    term::Term,
};

/// Where Google's health checks of passthrough load balancers come from.
const HEALTH_CHECKERS: [&str; 4] =
    ["35.191.0.0/16", "130.211.0.0/22", "209.85.152.0/22", "209.85.204.0/22"];

const SSH_PORT: u16 = 22;
const KUBELET_PORT: u16 = 10250;
/// Of etcd (main and events), the node exporter, kube-proxy, the controller manager and the
/// scheduler.
const METRICS_PORTS: [u16; 6] = [2382, 2384, 9100, 10249, 10257, 10259];
const BGP_PORT: u16 = 179;
const VXLAN_PORT: u16 = 8472;
/// Calico and Kopeio use the registered port, and the others that of Linux.
const REGISTERED_VXLAN_PORT: u16 = 4789;
const GENEVE_PORT: u16 = 6081;
const FLANNEL_UDP_PORT: u16 = 8285;
const CILIUM_ETCD_PORT: u16 = 4003;

const NODES: &[Role] = &[Role::Node];
const BASTIONS: &[Role] = &[Role::Bastion];

struct Rules<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    network: &'a Network,
    /// The roles that serve the API.
    control: Vec<Role>,
}

/// Returns the rules for traffic within the cluster.
pub(super) fn declare(graph: &mut Graph, site: &Site, network: &Network) -> Vec<Handle> {
    let front = site.has_role(Role::ApiServer).then_some(Role::ApiServer);
    let control = [Role::ControlPlane].into_iter().chain(front).collect();
    let mut rules = Rules { graph, site, network, control };
    rules.for_ssh();
    rules.for_clients();
    rules.within_the_cluster()
}

impl Rules<'_, '_> {
    fn within_the_cluster(&mut self) -> Vec<Handle> {
        let (cluster, control) = (self.site.cluster, &self.control.clone());
        let networking = *cluster.networking;
        let mut protocols = vec!["tcp", "udp", "icmp", "esp", "ah", "sctp"];
        let mut ports = [&[API_PORT, JOIN_PORT, KUBELET_PORT][..], &METRICS_PORTS].concat();
        let mut tunnels = Vec::new();
        let setting = |path| cluster.addons.settings.text(path);
        match networking {
            Networking::Calico { .. } | Networking::KubeRouter => {
                protocols.push("ipip");
                ports.push(BGP_PORT);
                tunnels.push(any_port("ipip"));
                if setting("networking.calico.encapsulationMode") == Some("vxlan") {
                    tunnels.push(on_ports("udp", &[REGISTERED_VXLAN_PORT]));
                }
            }
            Networking::Cilium { etcd_managed, .. } => {
                ports.extend(etcd_managed.then_some(CILIUM_ETCD_PORT));
                let is_geneve = setting("networking.cilium.tunnel") == Some("geneve");
                tunnels.push(on_ports("udp", &[if is_geneve { GENEVE_PORT } else { VXLAN_PORT }]));
            }
            Networking::Flannel => {
                let is_udp = setting("networking.flannel.backend") == Some("udp");
                let port = if is_udp { FLANNEL_UDP_PORT } else { VXLAN_PORT };
                tunnels.push(on_ports("udp", &[port]));
            }
            Networking::Kopeio => tunnels.push(on_ports("udp", &[REGISTERED_VXLAN_PORT])),
            _ => {}
        }
        let all: Vec<_> = protocols.into_iter().map(any_port).collect();
        let limited = [vec![on_ports("tcp", &ports)], tunnels].concat();
        let mut rules = vec![
            self.between("node-to-node", NODES, NODES, &all),
            self.between("master-to-master", control, control, &all),
            self.between("master-to-node", control, NODES, &all),
            self.between("node-to-master", NODES, control, &limited),
        ];

        // What a pod sends from an address of its own has no tag.
        let pods =
            Vec::from_iter(cluster.network.pod_cidr.iter().map(|r| r.with(Access::Range(**r))));
        if networking.uses_alias_ranges() || networking == Networking::Kubenet {
            rules.extend(self.open("pod-cidrs-to-node", &pods, NODES, &all));
        }
        if networking.uses_alias_ranges() {
            let api = [on_ports("tcp", &[API_PORT])];
            rules.extend(self.open("pod-cidrs-to-https-api", &pods, control, &api));
        }
        rules
    }

    /// Where there is a bastion, it is the only way in.
    fn for_ssh(&mut self) {
        let (access, control) = (&self.site.cluster.ssh_access, &self.control.clone());
        let ssh = &[on_ports("tcp", &[SSH_PORT])];
        if self.site.has_role(Role::Bastion) {
            self.open("ssh-external-to-bastion", access, BASTIONS, ssh);
            self.between("bastion-to-master-ssh", BASTIONS, control, ssh);
            self.between("bastion-to-node-ssh", BASTIONS, NODES, ssh);
        } else {
            self.open("ssh-external-to-master", access, control, ssh);
            self.open("ssh-external-to-node", access, NODES, ssh);
        }
    }

    fn for_clients(&mut self) {
        let (cluster, control) = (self.site.cluster, &self.control.clone());
        let balancer = cluster.api.load_balancer.as_ref();
        let name = if balancer.is_some() { "https-api" } else { "kubernetes-master-https" };
        self.open(name, &cluster.api.access, control, &[on_ports("tcp", &[API_PORT])]);
        if let Some(balancer) = balancer {
            let join = (*cluster.dns.kind == DnsKind::None).then_some(JOIN_PORT);
            let checked = on_ports("tcp", &Vec::from_iter([API_PORT].into_iter().chain(join)));
            let sources = ("source_ranges", Term::list(HEALTH_CHECKERS));
            self.rule("lb-health-checks", &balancer.place, sources, control, &[checked]);
        }

        let range = cluster.node_port_range.map(|r| format!("{}-{}", r.start(), r.end()));
        let node_ports = ["tcp", "udp"]
            .map(|protocol| block([("protocol", protocol.into()), ("ports", vec![&range].into())]));
        self.open("nodeport-external-to-node", &cluster.node_port_access, NODES, &node_ports);
    }

    fn between(&mut self, name: &str, from: &[Role], to: &[Role], allow: &[Term]) -> Handle {
        let sources = ("source_tags", self.tags(from));
        self.rule(name, &self.site.cluster.place, sources, to, allow)
    }

    /// One rule for each family of addresses that `access` has: no rule can hold both.
    fn open(
        &mut self,
        name: &str,
        access: &[Written<Access>],
        to: &[Role],
        allow: &[Term],
    ) -> Vec<Handle> {
        let ranges = access.iter().filter_map(|entry| match &**entry {
            Access::Range(range) => Some(entry.with(range.trunc())),
            Access::PrefixList(_) => None,
        });
        let (v4, v6): (Vec<_>, Vec<_>) = ranges.partition(|range| range.addr().is_ipv4());
        let rule = |(name, ranges): (String, Vec<Written<_>>)| {
            let sources = ("source_ranges", Term::list(&ranges));
            Some(self.rule(&name, &ranges.first()?.place, sources, to, allow))
        };
        [(name.to_owned(), v4), (format!("{name}-ipv6"), v6)].into_iter().filter_map(rule).collect()
    }

    fn rule(
        &mut self,
        name: &str,
        place: &Place,
        (path, sources): (&str, Term),
        to: &[Role],
        allow: &[Term],
    ) -> Handle {
        // The fields that stay empty are declared too: what is added to them by hand is drift.
        let rule = (self.site.named("gcp.compute.firewall", keyed("firewall", name), name, place))
            .set("project", &self.network.project)
            .set("network", &self.network.id)
            .set("disabled", false)
            .set("source_ranges", Value::List(Vec::new()))
            .set("source_tags", Value::List(Vec::new()))
            .set(path, sources)
            .set("target_tags", self.tags(to))
            .set("allow", Term::list(allow));
        self.graph.resource(rule)
    }

    fn tags(&self, roles: &[Role]) -> Term {
        Term::list(roles.iter().map(|role| self.site.names.tag(*role)))
    }
}

fn any_port(protocol: &str) -> Term {
    block([("protocol", protocol.into())])
}

fn on_ports(protocol: &str, ports: &[u16]) -> Term {
    block([("protocol", protocol.into()), ("ports", Term::list(ports.iter().map(u16::to_string)))])
}
