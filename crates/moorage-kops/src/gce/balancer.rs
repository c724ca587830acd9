//! The API's load balancers. A public one comes with an internal one, for the cluster's own use.

use moorage_manifest::{ApiLoadBalancer, DnsKind, LoadBalancerKind, Role};

use super::{API_PORT, JOIN_PORT, Site, block, group::Group, labels, network::Network};
use crate::{
    graph::{Block, Graph, Handle},
    term::Term,
};

/// The IP addresses at which the API answers.
pub(super) struct Endpoints {
    pub for_clients: Vec<Term>,
    pub for_machines: Vec<Term>,
}

struct Balancers<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    network: &'a Network,
    groups: &'a [Group<'a>],
    spec: &'a ApiLoadBalancer,
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    groups: &[Group],
) -> Endpoints {
    let members = || groups.iter().filter_map(|group| group.member.as_ref());
    let inside = members().map(|member| member.internal.clone()).collect();
    let Some(spec) = &site.cluster.api.load_balancer else {
        let outside: Vec<_> = members().filter_map(|member| member.external.clone()).collect();
        let for_clients = Vec::clone(if outside.is_empty() { &inside } else { &outside });
        return Endpoints { for_clients, for_machines: inside };
    };

    let mut balancers = Balancers { graph, site, network, groups, spec };
    let check = balancers.health_check("api", "api", API_PORT);
    let internal = balancers.internal(&check).get("address");
    let public = (*spec.kind == LoadBalancerKind::Public).then(|| balancers.public(&check));
    Endpoints {
        for_clients: vec![public.map_or(internal.clone(), |address| address.get("address"))],
        for_machines: if *spec.use_for_internal_api { vec![internal] } else { inside },
    }
}

impl Balancers<'_, '_> {
    /// Returns its address. That is reached from every subnetwork of the region.
    fn internal(&mut self, check: &Handle) -> Handle {
        let cluster = self.site.cluster;
        let servers = self.groups.iter().filter(|group| group.spec.role.runs_api_server());
        let used: Vec<_> =
            servers.flat_map(|group| &group.spec.subnets).map(|name| &**name).collect();
        let subnet = cluster.subnets.iter().find(|subnet| used.contains(&&*subnet.name));
        let (name, place) = subnet.map_or(("", &cluster.place), |s| (s.name.as_str(), &s.place));
        let subnetwork = Term::at(place, self.network.subnet(name).id);

        let thing = format!("api-{name}");
        let address = (self.labelled("gcp.compute.address", "api.internal.address", &thing))
            .set("address_type", "INTERNAL")
            .set("purpose", "SHARED_LOADBALANCER_VIP")
            .set("subnetwork", &subnetwork);
        let address = self.graph.resource(address);
        let api = self.service("api.internal", "api", "INTERNAL", check, Role::runs_api_server);
        let mut rules = vec![self.rule("api.internal", &thing, &address, &api, API_PORT)];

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
            rules.push(self.rule("api.join", &thing, &address, &join, JOIN_PORT));
        }
        for rule in rules {
            self.graph
                .resource(rule.set("network", &self.network.id).set("subnetwork", &subnetwork));
        }
        address
    }

    /// Returns its address. Where the cluster has API servers of their own, they alone face out.
    fn public(&mut self, check: &Handle) -> Handle {
        let front =
            if self.site.has_role(Role::ApiServer) { Role::ApiServer } else { Role::ControlPlane };
        let address = self.labelled("gcp.compute.address", "api.public.address", "api");
        let address = self.graph.resource(address);
        let service =
            self.service("api.public", "api-public", "EXTERNAL", check, |role| role == front);
        let rule = self.rule("api.public", "api", &address, &service, API_PORT);
        self.graph.resource(rule);
        address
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
