//! The API's load balancers. A public one comes with an internal one, for the cluster's own use.

use moorage_manifest::{ApiLoadBalancer, DnsKind, LoadBalancerKind, Role};

use super::{
    API_PORT, JOIN_PORT, Site, block, group::Group, labels, member::Members, network::Network,
};
use crate::{
    graph::{Block, Graph, Handle},
    term::Term,
};

const ADDRESS: &str = "gcp.compute.address";

/// The IP addresses at which the API answers.
pub(super) struct Addresses {
    pub for_clients: Vec<Term>,
    pub for_machines: Vec<Term>,
    /// Those of the load balancers. The first is reached from every subnetwork of the region.
    pub internal: Option<Handle>,
    pub public: Option<Handle>,
}

struct Balancers<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    network: &'a Network,
    groups: &'a [Group<'a>],
    spec: &'a ApiLoadBalancer,
}

/// Blueprints name the addresses, so they come before the groups that the load balancers lead to.
pub(super) fn reserve(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    members: &Members,
) -> Addresses {
    let members = || site.manifests.groups.iter().filter_map(|it| members.get(it.name.as_str()));
    let inside = members().map(|member| member.internal.get("address")).collect();
    let Some(spec) = &site.cluster.api.load_balancer else {
        let outside = members().filter_map(|member| member.external.as_ref());
        let outside: Vec<_> = outside.map(|reserved| reserved.get("address")).collect();
        let for_clients = Vec::clone(if outside.is_empty() { &inside } else { &outside });
        return Addresses { for_clients, for_machines: inside, internal: None, public: None };
    };

    let balancers = Balancers { graph, site, network, groups: &[], spec };
    let (name, subnetwork) = balancers.subnet();
    let internal = (balancers.labelled(ADDRESS, "api.internal.address", &format!("api-{name}")))
        .set("address_type", "INTERNAL")
        .set("purpose", "SHARED_LOADBALANCER_VIP")
        .set("subnetwork", subnetwork);
    let public = (*spec.kind == LoadBalancerKind::Public)
        .then(|| balancers.labelled(ADDRESS, "api.public.address", "api"));
    let (internal, public) = (graph.resource(internal), public.map(|it| graph.resource(it)));
    Addresses {
        for_clients: vec![public.as_ref().unwrap_or(&internal).get("address")],
        for_machines: if *spec.use_for_internal_api {
            vec![internal.get("address")]
        } else {
            inside
        },
        internal: Some(internal),
        public,
    }
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    addresses: &Addresses,
    groups: &[Group],
) {
    let Some((spec, internal)) =
        site.cluster.api.load_balancer.as_ref().zip(addresses.internal.as_ref())
    else {
        return;
    };
    let mut balancers = Balancers { graph, site, network, groups, spec };
    let check = balancers.health_check("api", "api", API_PORT);
    balancers.internal(internal, &check);
    if let Some(public) = &addresses.public {
        balancers.public(public, &check);
    }
}

impl<'a> Balancers<'a, '_> {
    /// The name and id of the one that the internal load balancer is in.
    fn subnet(&self) -> (&'a str, Term) {
        let cluster = self.site.cluster;
        let servers =
            self.site.manifests.groups.iter().filter(|group| group.role.runs_api_server());
        let used: Vec<_> = servers.flat_map(|group| &group.subnets).map(|name| &**name).collect();
        let subnet = cluster.subnets.iter().find(|subnet| used.contains(&&*subnet.name));
        let (name, place) = subnet.map_or(("", &cluster.place), |s| (s.name.as_str(), &s.place));
        (name, Term::at(place, self.network.subnet(name).id))
    }

    fn internal(&mut self, address: &Handle, check: &Handle) {
        let (cluster, (name, subnetwork)) = (self.site.cluster, self.subnet());
        let thing = format!("api-{name}");
        let api = self.service("api.internal", "api", "INTERNAL", check, Role::runs_api_server);
        let mut rules = vec![self.rule("api.internal", &thing, address, &api, API_PORT)];

        // With no name to look up, this is how a new machine finds the join service.
        if *cluster.dns.kind == DnsKind::None {
            let join = if self.site.has_role(Role::ApiServer) {
                let check = self.health_check("api.join", "kops-controller", JOIN_PORT);
                let is_member = |role| role == Role::ControlPlane;
                self.service("api.join", "kops-controller", "INTERNAL", &check, is_member)
            } else {
                api
            };
            let thing = format!("kops-controller-{name}");
            rules.push(self.rule("api.join", &thing, address, &join, JOIN_PORT));
        }
        for rule in rules {
            self.graph
                .resource(rule.set("network", &self.network.id).set("subnetwork", &subnetwork));
        }
    }

    /// Where the cluster has API servers of their own, they alone face out.
    fn public(&mut self, address: &Handle, check: &Handle) {
        let front =
            if self.site.has_role(Role::ApiServer) { Role::ApiServer } else { Role::ControlPlane };
        let service =
            self.service("api.public", "api-public", "EXTERNAL", check, |role| role == front);
        let rule = self.rule("api.public", "api", address, &service, API_PORT);
        self.graph.resource(rule);
    }

    fn health_check(&mut self, within: &str, thing: &str, port: u16) -> Handle {
        let address = format!("{within}.health_check");
        let check = self.site.named("gcp.compute.health_check", address, thing, &self.spec.place);
        self.graph.resource(check.set("type", "TCP").set("tcp_health_check.port", port))
    }

    fn service(
        &mut self,
        within: &str,
        thing: &str,
        scheme: &str,
        check: &Handle,
        serves: impl Fn(Role) -> bool,
    ) -> Handle {
        let managers =
            self.groups.iter().filter(|g| serves(*g.spec.role)).flat_map(|g| &g.managers);
        let backends = managers.map(|manager| {
            let group = |id: &str| id.replacen("/instanceGroupManagers/", "/instanceGroups/", 1);
            block([
                ("group", manager.reference().map(group)),
                ("balancing_mode", "CONNECTION".into()),
            ])
        });
        let address = format!("{within}.backend_service");
        let service =
            (self.site.named("gcp.compute.backend_service", address, thing, &self.spec.place))
                .set("load_balancing_scheme", scheme)
                .set("protocol", "TCP")
                .set("health_checks", vec![check.reference()])
                .set("backends", Term::list(backends));
        self.graph.resource(service)
    }

    fn rule(
        &self,
        within: &str,
        thing: &str,
        address: &Handle,
        service: &Handle,
        port: u16,
    ) -> Block {
        self.labelled("gcp.compute.forwarding_rule", &format!("{within}.forwarding_rule"), thing)
            .set("load_balancing_scheme", service.get("load_balancing_scheme"))
            .set("ip_protocol", "TCP")
            .set("ports", vec![port.to_string()])
            .set("ip_address", address.reference())
            .set("_reservation", address.reference())
            .set("backend_service", service.reference())
    }

    fn labelled(&self, kind: &str, address: &str, thing: &str) -> Block {
        self.site
            .named(kind, address, thing, &self.spec.place)
            .set("labels", labels::cited(self.site, self.site.labels.clone()))
    }
}
