//! What a control-plane member keeps when its machine is replaced: its volumes and its address.

use std::collections::BTreeMap;

use moorage_manifest::{EtcdCluster, EtcdMember, InstanceGroup, Networking, Role};

use super::{firewall::Firewall, network::Network, site::Site};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

/// By group.
pub(super) type Members = BTreeMap<String, Member>;

pub(super) struct Member {
    /// Its machine attaches it at boot, as it does the volumes.
    pub interface: Handle,
    pub address: Term,
    /// By etcd cluster.
    pub volumes: BTreeMap<String, Handle>,
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    firewall: &Firewall,
) -> Members {
    let mut members = Members::new();
    for group in site.groups_with(Role::ControlPlane) {
        let Some(subnet) = site.manifests.subnets_of(group).next() else { continue };
        let subnet = network.subnet(subnet);
        let mut tags = site.tags(&site.named(format_args!("{}.address", group.name)));
        tags.insert("kops.k8s.io/instancegroup".to_owned(), group.name.as_str().into());
        let networking = *site.cluster.networking;
        if matches!(networking, Networking::AmazonVpc | Networking::Cilium { eni: true, .. }) {
            // Or the pod network would take the interface for its own.
            tags.insert("node.k8s.amazonaws.com/no_manage".to_owned(), "true".into());
        }
        let address = format!("{}.address", keyed("group", &group.name));
        let interface = Block::new("aws.ec2.network_interface", address, &group.place)
            .set("subnet_id", Term::at(&group.subnets[0].place, &subnet.id))
            .set("security_groups", Term::list(firewall.of(group).map(|side| &side.id)))
            .set_some("ipv6_address_count", subnet.has_ipv6.then(|| Term::default(1)))
            .set("tags", tags);

        let mut volumes = BTreeMap::new();
        for etcd in &site.cluster.etcd_clusters {
            let own = etcd
                .members
                .iter()
                .filter(|member| member.instance_group.value == group.name.value);
            volumes.extend(own.map(|member| {
                (etcd.name.to_string(), graph.resource(volume(site, etcd, member, group)))
            }));
        }
        let interface = graph.resource(interface);
        let address = interface.get(if subnet.has_ipv4 { "private_ip" } else { "ipv6_address" });
        members.insert(group.name.to_string(), Member { interface, address, volumes });
    }
    members
}

fn volume(site: &Site, etcd: &EtcdCluster, member: &EtcdMember, group: &InstanceGroup) -> Block {
    let mut all: Vec<_> = etcd.members.iter().map(|member| member.name.as_str()).collect();
    all.sort_unstable();
    let mut tags = site.tags(&site.named(format_args!("{}.etcd-{}", member.name, etcd.name)));
    tags.insert(
        format!("k8s.io/etcd/{}", etcd.name),
        format!("{}/{}", member.name, all.join(",")).into(),
    );
    tags.extend(
        ["control-plane", "master"].map(|role| (format!("k8s.io/role/{role}"), "1".into())),
    );

    let (volume, zone) = (&member.volume, group.zones.first());
    let address = keyed(&format!("{}.member", keyed("etcd", &etcd.name)), &member.name);
    Block::new("aws.ec2.volume", address, &member.place)
        .set_some("availability_zone", zone.map(|zone| Term::at(&zone.place, zone)))
        .set("size", &volume.size_gb)
        .set("type", &volume.kind)
        .set_some("iops", volume.iops.as_ref())
        .set_some("throughput", volume.throughput.as_ref())
        .set("encrypted", &volume.encrypted)
        .set_some("kms_key_id", volume.key.as_ref())
        .set("tags", tags)
}
