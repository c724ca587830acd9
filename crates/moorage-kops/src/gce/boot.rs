//! What machines' blueprints are told of Google Cloud.

use moorage_blueprint::{Admitted, CloudGroup};
use moorage_core::{Address, Fields};
use moorage_manifest::{DnsKind, InstanceGroup};

use super::{Site, balancer::Addresses, dns::Published, member::Members, template};
use crate::{
    boot::{self, Boot, Endpoints, Fleet, Running},
    graph::Graph,
    term::Term,
};

pub(super) fn roster(site: &Site) -> Vec<Admitted> {
    let admitted = |group: &InstanceGroup| {
        let managers = group.zones.iter().map(|zone| CloudGroup {
            name: site.names.manager(&group.name, zone),
            zone: Some(zone.to_string()),
        });
        Admitted::of(group, managers.collect())
    };
    site.manifests.groups.iter().filter_map(admitted).collect()
}

/// Where DNS or a load balancer leads to the members, workers use it, and so need no update when
/// a member is added.
pub(super) fn endpoints(
    site: &Site,
    addresses: &Addresses,
    published: &Published,
    members: &Members,
) -> Endpoints {
    let (balancer, cluster) =
        (addresses.internal.as_ref().map(|it| it.get("address")), site.cluster);
    let fixed = || members.values().map(|member| member.internal.get("address")).collect();
    let is_balanced_inside =
        cluster.api.load_balancer.as_ref().is_some_and(|it| *it.use_for_internal_api);
    // The load balancer has the join service's port only in a cluster without DNS.
    let (api_addresses, join_hosts) = match &balancer {
        Some(balancer) if *cluster.dns.kind == DnsKind::None => {
            (vec![balancer.clone()], vec![balancer.clone()])
        }
        _ if !published.is_seen_inside => (addresses.for_machines.clone(), fixed()),
        _ => (Vec::new(), if is_balanced_inside { fixed() } else { Vec::new() }),
    };
    let others = balancer.into_iter().filter(|_| addresses.public.is_some());
    let members = site.manifests.groups.iter().filter_map(|group| {
        let address = members.get(group.name.as_str())?.internal.get("address");
        let own = super::member::etcd_members(site, group);
        let disks =
            own.map(|(etcd, _)| (etcd.name.to_string(), super::member::device(etcd).into()));
        Some((
            group.name.to_string(),
            boot::Member { address, interface: None, disks: disks.collect() },
        ))
    });
    Endpoints {
        api_addresses,
        join_hosts,
        api_names: addresses.for_clients.iter().cloned().chain(others).collect(),
        issuer: None,
        members: members.collect(),
    }
}

pub(super) fn api_url(site: &Site, addresses: &Addresses, published: &Published) -> Term {
    let host = match addresses.for_clients.first() {
        _ if published.public_name => site.cluster.api.public_name.trim_end_matches('.').into(),
        first => first.cloned().unwrap_or_else(Term::unknown),
    };
    host.map(|host| format!("https://{host}"))
}

pub(super) fn fleet(graph: &Graph, site: &Site) -> Fleet {
    let boot_in = |(_, template): (&Address, &Fields)| {
        Boot::named_in(template.get("metadata")?.as_map()?.text(template::SCRIPT)?)
    };
    let running = |group| Running {
        machines: template::in_use(graph, group).into_iter().filter_map(boot_in).collect(),
        templates: template::recorded(graph, group).filter_map(boot_in).collect(),
        ..Running::default()
    };
    site.manifests.groups.iter().map(|group| (group.name.to_string(), running(group))).collect()
}
