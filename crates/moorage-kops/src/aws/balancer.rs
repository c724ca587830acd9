//! The network load balancers in front of the API and of the bastions.

use std::collections::BTreeMap;

use moorage_core::{Place, Problem};
use moorage_manifest::{ApiLoadBalancer, LoadBalancerKind, Role, Subnet, SubnetKind, Written};

use super::{
    firewall::{API, API_PASSED_THROUGH, Firewall, SSH, Side},
    network::{Network, zone_of},
    site::Site,
};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

pub(super) struct Balancers {
    pub api: Option<Balancer>,
    pub bastion: Option<Balancer>,
}

pub(super) struct Balancer {
    pub handle: Handle,
    pub has_ipv6: bool,
    pub target_groups: Vec<Handle>,
}

struct Builder<'a, 'w> {
    graph: &'a mut Graph<'w>,
    site: &'a Site<'a>,
    network: &'a Network,
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    firewall: &Firewall,
) -> Balancers {
    let mut builder = Builder { graph, site, network };
    let api = site.cluster.api.load_balancer.as_ref().zip(firewall.api_balancer.as_ref());
    Balancers {
        api: api.map(|(settings, side)| builder.api(settings, side)),
        bastion: firewall.bastion_balancer.as_ref().map(|side| builder.bastion(side)),
    }
}

impl<'a> Builder<'a, '_> {
    fn api(&mut self, settings: &ApiLoadBalancer, side: &Side) -> Balancer {
        let (cluster, place) = (self.site.cluster, &settings.place);
        let mut mappings = Vec::new();
        for written in &settings.subnets {
            let Some(subnet) = cluster.subnet(&written.name) else { continue };
            let addresses = [
                ("allocation_id", written.allocation_id.as_ref().map(Term::from)),
                ("private_ipv4_address", written.private_ipv4_address.as_ref().map(Term::spelt)),
            ];
            mappings.push((
                subnet,
                addresses.into_iter().filter_map(|(key, term)| Some((key, term?))).collect(),
            ));
        }
        let (block, has_ipv6) = self.block(
            "api",
            place,
            &settings.kind,
            mappings,
            side,
            &settings.additional_security_groups,
        );
        let log = settings.access_log.as_ref();
        let block = block
            .set("enable_cross_zone_load_balancing", &settings.cross_zone)
            .set_some("access_logs.enabled", log.map(|log| Term::at(&log.bucket.place, true)))
            .set_some("access_logs.bucket", log.map(|log| &log.bucket))
            .set_some("access_logs.prefix", log.and_then(|log| log.prefix.as_ref()));
        let handle = self.graph.resource(block);

        let mut target_groups = vec![self.target_group(&handle, "tcp", "TCP", API, place)];
        // A listener that ends TLS hides the client's certificate, so such clients get another.
        let port = if settings.ssl_certificate.is_some() { API_PASSED_THROUGH } else { API };
        let mut listeners = vec![listener(&handle, port, "TCP", &target_groups[0], place)];
        if let Some(certificate) = &settings.ssl_certificate {
            let targets = self.target_group(&handle, "tls", "TLS", API, &certificate.place);
            let secure = listener(&handle, API, "TLS", &targets, &certificate.place);
            listeners.push(
                secure
                    .set("certificate_arn", certificate)
                    .set_some("ssl_policy", settings.ssl_policy.as_ref()),
            );
            target_groups.push(targets);
        }
        self.listen(&handle, listeners);
        Balancer { handle, has_ipv6, target_groups }
    }

    fn bastion(&mut self, side: &Side) -> Balancer {
        let settings = &self.site.cluster.bastion;
        let place = self
            .site
            .groups_with(Role::Bastion)
            .next()
            .map_or(&settings.place, |group| &group.place);
        let (block, has_ipv6) = self.block(
            "bastion",
            place,
            &settings.load_balancer,
            Vec::new(),
            side,
            &settings.additional_security_groups,
        );
        // A bastion is in one zone, and the name has an address in each.
        let handle = self.graph.resource(block.set("enable_cross_zone_load_balancing", true));
        let targets = self.target_group(&handle, "bastion", "TCP", SSH, place);
        self.listen(&handle, vec![listener(&handle, SSH, "TCP", &targets, place)]);
        Balancer { handle, has_ipv6, target_groups: vec![targets] }
    }

    fn listen(&mut self, balancer: &Handle, listeners: Vec<Block>) {
        let tags = balancer.get("tags");
        listeners
            .into_iter()
            .for_each(|listener| _ = self.graph.resource(listener.set("tags", &tags)));
    }

    /// Also returns whether it has IPv6 addresses.
    fn block(
        &mut self,
        name: &str,
        place: &Place,
        kind: &Written<LoadBalancerKind>,
        mut mappings: Vec<(&'a Subnet, Vec<(&str, Term)>)>,
        side: &Side,
        more_groups: &[Written<String>],
    ) -> (Block, bool) {
        if mappings.is_empty() {
            mappings.extend(
                self.one_subnet_a_zone(kind).into_iter().map(|subnet| (subnet, Vec::new())),
            );
        }
        let (site, network) = (self.site, self.network);
        let has_ipv6 = mappings.iter().all(|(subnet, _)| network.subnet(subnet).has_ipv6);
        let mappings = mappings.into_iter().map(|(subnet, addresses)| {
            Term::entries(
                addresses.into_iter().chain([("subnet_id", network.subnet(subnet).id.clone())]),
            )
        });
        let groups = [side.id.clone()].into_iter().chain(more_groups.iter().map(Term::from));
        let block = Block::new("aws.elb.load_balancer", keyed("load_balancer", name), place)
            .set("name", site.short_name(name))
            .set("internal", Term::at(&kind.place, **kind == LoadBalancerKind::Internal))
            .set("subnet_mapping", Term::list(mappings))
            .set("security_groups", Term::list(groups))
            .set("ip_address_type", if has_ipv6 { "dualstack" } else { "ipv4" })
            .set("tags", site.tags(&site.named(name)))
            .after(&network.ways_out);
        (block, has_ipv6)
    }

    fn one_subnet_a_zone(&mut self, kind: &Written<LoadBalancerKind>) -> Vec<&'a Subnet> {
        let (site, is_public) = (self.site, **kind == LoadBalancerKind::Public);
        let merit = |subnet: &Subnet| {
            let mut used = site.groups_with(Role::ControlPlane).flat_map(|group| &group.subnets);
            let is_meant_for_it =
                matches!(*subnet.kind, SubnetKind::Utility | SubnetKind::DualStack);
            (is_meant_for_it, used.any(|name| name.value == subnet.name.value))
        };
        let mut best: BTreeMap<&str, &Subnet> = BTreeMap::new();
        for subnet in &site.cluster.subnets {
            if subnet.kind.is_public() == is_public && self.network.subnet(subnet).has_ipv4 {
                let holder = best.entry(zone_of(subnet)).or_insert(subnet);
                if merit(subnet) > merit(holder) {
                    *holder = subnet;
                }
            }
        }
        if best.is_empty() {
            let sort = if is_public { "Public or Utility" } else { "Private or DualStack" };
            let problem =
                Problem::new(format!("there is no subnet for a load balancer of the type {kind}"));
            self.graph.error(
                problem
                    .hint(format!("add one of the type {sort}, with an IPv4 range"))
                    .at(&kind.place),
            );
        }
        best.into_values().collect()
    }

    fn target_group(
        &mut self,
        balancer: &Handle,
        name: &str,
        protocol: &str,
        port: u16,
        place: &Place,
    ) -> Handle {
        let (address, name) =
            (keyed(&format!("{}.targets", balancer.address), name), self.site.short_name(name));
        let block = Block::new("aws.elb.target_group", address, place)
            .set("name", &name)
            .set("vpc_id", &self.network.id)
            .set("port", port)
            .set("protocol", protocol)
            .set("health_check.protocol", "TCP")
            .set("health_check.interval", 10)
            .set("health_check.healthy_threshold", 2)
            .set("health_check.unhealthy_threshold", 2)
            .set("deregistration_delay", 30)
            .set("connection_termination", true)
            .set("tags", self.site.tags(&name));
        self.graph.resource(block)
    }
}

fn listener(
    balancer: &Handle,
    port: u16,
    protocol: &str,
    targets: &Handle,
    place: &Place,
) -> Block {
    Block::new("aws.elb.listener", format!("{}.listener[{port}]", balancer.address), place)
        .set("load_balancer_arn", balancer.get("arn"))
        .set("port", port)
        .set("protocol", protocol)
        .set("default_action.target_group_arn", targets.get("arn"))
}
