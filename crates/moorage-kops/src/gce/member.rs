//! A member of the control plane: one machine, with addresses and etcd disks that outlive it.

use std::collections::BTreeMap;

use moorage_core::{Address, Problem, Value};
use moorage_manifest::{EtcdCluster, EtcdMember, InstanceGroup, Role};

use super::{Site, address_of, labels, network::Network};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

const ADDRESS: &str = "gcp.compute.address";
const DISK: &str = "gcp.compute.disk";

/// By group.
pub(super) type Members = BTreeMap<String, Member>;

/// Its IP addresses, which blueprints name, and which so come before any template.
pub(super) struct Member {
    pub internal: Handle,
    pub external: Option<Handle>,
}

pub(super) fn reserve(graph: &mut Graph, site: &Site, network: &Network) -> Members {
    let member = |group: &InstanceGroup| {
        let reservation = |side: &str| {
            let address = format!("{}.{side}_address", address_of(group));
            site.named(ADDRESS, address, &format!("{}-{side}", group.name), &group.place)
                .set("labels", labels::cited(site, site.labels.clone()))
        };
        let subnet_place = group.subnets.first().map_or(&group.place, |name| &name.place);
        let internal = graph.resource(
            reservation("internal")
                .set("address_type", "INTERNAL")
                .set("subnetwork", Term::at(subnet_place, network.subnet_of(group).id)),
        );
        let external = group.associate_public_ip.then(|| graph.resource(reservation("external")));
        (group.name.to_string(), Member { internal, external })
    };
    let groups = site.manifests.groups.iter();
    groups.filter(|group| *group.role == Role::ControlPlane).map(member).collect()
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    group: &InstanceGroup,
    Member { internal, external }: &Member,
    manager: &Handle,
) {
    let disks = etcd_disks(graph, site, group, manager);

    let machine = site.names.of(&group.name);
    let config =
        Block::new("gcp.compute.per_instance_config", address_of(group) + ".member", &group.place)
            .set("name", &machine)
            .set("instance_group_manager", manager.get("name"))
            .set("zone", manager.get("zone"))
            .set("internal_address", internal.reference())
            .set_some("external_address", external.as_ref().map(Handle::reference))
            .set(
                "disks",
                Term::entries(disks.iter().map(|(device, disk)| (device, disk.reference()))),
            );
    graph.resource(config);
    keep_what_is_attached(graph, site, group, &machine);
}

/// The members of etcd that run on the group's machine.
pub(super) fn etcd_members<'a>(
    site: &Site<'a>,
    group: &InstanceGroup,
) -> impl Iterator<Item = (&'a EtcdCluster, &'a EtcdMember)> {
    let all = site.cluster.etcd_clusters.iter();
    let all = all.flat_map(|etcd| etcd.members.iter().map(move |member| (etcd, member)));
    all.filter(|(_, member)| *member.instance_group == *group.name)
}

pub(super) fn device(etcd: &EtcdCluster) -> String {
    format!("etcd-{}", etcd.name)
}

/// By device name.
fn etcd_disks(
    graph: &mut Graph,
    site: &Site,
    group: &InstanceGroup,
    manager: &Handle,
) -> Vec<(String, Handle)> {
    let mut disks = Vec::new();
    let zone = manager.get("zone").text().map(String::from).unwrap_or_default();
    let zone_place = group.zones.first().map_or(&group.place, |zone| &zone.place);
    for (etcd, member) in etcd_members(site, group) {
        let address = format!("{}.{}", keyed("etcd", &etcd.name), keyed("member", &member.name));
        let (thing, volume) = (format!("{}-etcd-{}", member.name, etcd.name), &member.volume);
        let disk = (site.named(DISK, address, &thing, &member.place))
            .set("zone", Term::at(zone_place, &zone))
            .set("type", &volume.kind)
            .set("size", &volume.size_gb)
            .set_some("provisioned_iops", volume.iops.as_ref())
            .set_some("provisioned_throughput", volume.throughput.as_ref())
            .set("labels", labels::cited(site, labels::of_etcd_disk(site, etcd, member)));
        disks.push((device(etcd), graph.resource(disk)));
    }
    disks
}

/// A running machine keeps a disk or an address that the manifest has dropped, until it is
/// updated. Compute Engine would refuse to delete either meanwhile.
fn keep_what_is_attached(graph: &mut Graph, site: &Site, group: &InstanceGroup, machine: &str) {
    let (world, link) = (graph.world, format!("/instances/{machine}"));
    let external = Address::new(format!("{}.external_address", address_of(group)));
    let is_wanted = |address: &Address| {
        let mut etcds = site.cluster.etcd_clusters.iter();
        etcds.any(|etcd| address.is_within(&Address::new(keyed("etcd", &etcd.name))))
    };
    for (address, applied) in world.recorded() {
        let kind = match address {
            _ if *address == external && !*group.associate_public_ip => ADDRESS,
            _ if address.is_within(&Address::new("etcd")) && !is_wanted(address) => DISK,
            _ => continue,
        };
        let users =
            world.live_at(address).map(|live| live.fields.list("users")).unwrap_or_default();
        if users.iter().filter_map(Value::as_text).any(|user| user.ends_with(&link)) {
            graph.resource(Block::as_recorded(kind, address, applied, &group.place));
            let message = format!("{address} stays until machine {machine} is updated");
            graph.warn(Problem::new(message).at(&group.place));
        }
    }
}
