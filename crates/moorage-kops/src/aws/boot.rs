//! What machines' blueprints are told of AWS.

use std::collections::BTreeSet;

use moorage_blueprint::{Admitted, CloudGroup};
use moorage_core::{Address, Fields, Value};
use moorage_manifest::{InstanceGroup, Manager};

use super::{balancer::Balancers, dns::Published, etcd::Members, groups, site::Site, template};
use crate::{
    boot::{self, Boot, Endpoints, Fleet, Running},
    graph::{Block, Graph, keyed},
    names,
    term::Term,
};

pub(super) fn roster(site: &Site) -> Vec<Admitted> {
    let admitted = |group: &InstanceGroup| {
        let name = names::fit(&groups::name_of(site, group), groups::LONGEST_NAME);
        let own =
            (*group.manager == Manager::CloudGroup).then_some(CloudGroup { name, zone: None });
        Admitted::of(group, own.into_iter().collect())
    };
    site.manifests.groups.iter().filter_map(admitted).collect()
}

/// Where DNS leads to the members, workers use it, and so need no update when a member is added.
pub(super) fn endpoints(
    site: &Site,
    published: &Published,
    balancers: &Balancers,
    members: &Members,
    issuer: Option<String>,
) -> Endpoints {
    let fixed = || members.values().map(|member| member.address.clone()).collect();
    let ends_tls =
        site.cluster.api.load_balancer.as_ref().is_some_and(|it| it.ssl_certificate.is_some());
    let leads_to_api = published.members_inside || (published.balancer_inside && !ends_tls);
    let members = members.iter().map(|(group, member)| {
        let disks = member.volumes.iter().map(|(etcd, volume)| (etcd.clone(), volume.get("id")));
        let (address, interface) = (member.address.clone(), Some(member.interface.get("id")));
        (group.clone(), boot::Member { address, interface, disks: disks.collect() })
    });
    Endpoints {
        api_addresses: if leads_to_api { Vec::new() } else { fixed() },
        join_hosts: if published.members_inside { Vec::new() } else { fixed() },
        api_names: balancers.api.iter().map(|balancer| balancer.handle.get("dns_name")).collect(),
        issuer,
        members: members.collect(),
    }
}

/// Where a client with a certificate reaches the API.
pub(super) fn api_url(
    site: &Site,
    published: &Published,
    balancers: &Balancers,
    members: &Members,
) -> Term {
    let api = &site.cluster.api;
    let ends_tls = api.load_balancer.as_ref().is_some_and(|it| it.ssl_certificate.is_some());
    let port =
        if ends_tls { format!(":{}", super::firewall::API_PASSED_THROUGH) } else { String::new() };
    let host = match (&balancers.api, members.values().next()) {
        _ if published.public_name => api.public_name.trim_end_matches('.').into(),
        (Some(balancer), _) => balancer.handle.get("dns_name"),
        (None, Some(member)) => member.address.clone(),
        (None, None) => Term::unknown(),
    };
    host.map(|host| match host.contains(':') {
        true => format!("https://[{host}]{port}"),
        false => format!("https://{host}{port}"),
    })
}

pub(super) fn fleet(graph: &mut Graph, site: &Site) -> Fleet {
    site.cloud_groups().map(|group| (group.name.to_string(), running(graph, group))).collect()
}

fn running(graph: &mut Graph, group: &InstanceGroup) -> Running {
    let (world, address) = (graph.world, keyed("group", &group.name));
    let boot_in = |fields: &Fields| Boot::named_in(fields.text("user_data")?);
    let template = Address::new(template::address(group));
    let latest = world.found_at(&template).map(|live| &live.fields);
    let mut running = Running {
        templates: latest
            .into_iter()
            .chain(world.last_applied(&template))
            .filter_map(boot_in)
            .collect(),
        has_reserve: world.last_applied(&Address::new(format!("{address}.warm_pool"))).is_some(),
        ..Running::default()
    };
    let Some(live) = world.live_at(&Address::new(address)) else { return running };
    let machines = live.fields.list("instances").iter().filter_map(Value::as_map);
    let versions: BTreeSet<_> = machines
        .filter_map(|it| it.text("launch_template_id").zip(it.text("launch_template_version")))
        .collect();
    for (id, version) in versions {
        let is_it = |it: &&Fields| {
            it.text("id") == Some(id) && it.int("latest_version") == version.parse().ok()
        };
        let found = latest.filter(is_it).cloned().map(Ok).or_else(|| {
            let about = format!("version {version} of {id}");
            let question = Block::new("aws.ec2.launch_template_version", about, &group.place);
            graph.ask(question.set("id", id).set("version", version))
        });
        match found {
            Some(Ok(fields)) => running.machines.extend(boot_in(&fields)),
            Some(Err(_)) => running.is_in_doubt = true,
            // Nothing is done until it is answered, and a doubt meanwhile could refuse an upgrade.
            None => {}
        }
    }
    running
}
