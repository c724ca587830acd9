//! etcd clusters, and their ties to the control plane's groups.

use super::{
    Extent, etcd_settings, refuse_repeats, required_text,
    volume::{self, Purpose},
};
use crate::{
    BucketPath, Cloud, EtcdCluster, EtcdMember, Manifests, Role,
    field::{Field, one_of},
    report::{Report, did_you_mean},
    syntax,
};

pub(super) fn read(list: &Field<'_>, cloud: Cloud) -> Vec<EtcdCluster> {
    let clusters: Vec<_> = list.items().iter().map(|block| cluster(block, cloud)).collect();
    refuse_repeats(clusters.iter().map(|etcd| &etcd.name), "etcd cluster", list.report);
    let may_have_main = clusters.iter().any(|etcd| ["main", ""].contains(&etcd.name.as_str()));
    if !may_have_main && !list.is_rejected() {
        list.error(
            "has no cluster named `main`",
            "add it, with a member for each control-plane group",
        );
    }
    let stores = clusters.iter().filter_map(|etcd| etcd.backup_store.as_ref());
    let stores: Vec<_> = stores.map(|store| store.map(BucketPath::to_string)).collect();
    refuse_repeats(&stores, "backup store", list.report);
    warn_of_other_versions(&clusters, list.report);
    clusters
}

/// A machine installs etcd once.
fn warn_of_other_versions(clusters: &[EtcdCluster], report: &Report) {
    let main = clusters.iter().find(|etcd| *etcd.name == "main");
    let installed = main.and_then(|main| main.settings.version.as_deref());
    for version in clusters.iter().filter_map(|etcd| etcd.settings.version.as_ref()) {
        if Some(&version.value) != installed {
            let message =
                "`etcdClusters.version` has no effect here: all run the version of `main`";
            report.warn(&version.place, message, None);
        }
    }
}

fn cluster(block: &Field<'_>, cloud: Cloud) -> EtcdCluster {
    let list = block.get("etcdMembers");
    let members: Vec<_> = list.items().iter().map(|block| member(block, cloud)).collect();
    if members.len().is_multiple_of(2) && !list.is_rejected() {
        let fault = format!("has {} members, and a quorum needs an odd number", members.len());
        list.error(fault, "list 1, 3 or 5, each in a control-plane group of its own");
    }
    refuse_repeats(members.iter().map(|member| &member.name), "etcd member", block.report);
    let groups = members.iter().map(|member| &member.instance_group);
    refuse_repeats(groups, "member in the group", block.report);
    EtcdCluster {
        place: block.place.clone(),
        name: required_text(&block.get("name"), "write `main` or `events`", |text| {
            one_of(text, &["main", "events", "cilium", "leases"])
        }),
        members,
        backup_store: block.get("backups.backupStore").parse(syntax::bucket_path),
        settings: block.report.of_machines(|| etcd_settings::read(block)),
    }
}

fn member(block: &Field<'_>, cloud: Cloud) -> EtcdMember {
    let group = block.get("instanceGroup");
    EtcdMember {
        place: block.place.clone(),
        name: required_text(&block.get("name"), "name the member", syntax::dns_name),
        instance_group: required_text(&group, "name a control-plane group", syntax::dns_name),
        volume: volume::read(block, Purpose::Etcd, cloud),
    }
}

/// Each member is in a control-plane group, and each such group has a member of each cluster.
pub(super) fn check_groups(manifests: &Manifests, extent: Extent, report: &Report) {
    let (cluster, is_whole) = (&manifests.cluster, extent == Extent::Whole);
    if is_whole && manifests.groups.is_empty() {
        let message = format!("the cluster `{}` has no instance groups", cluster.name);
        return report.error(&cluster.place, message, "add its InstanceGroup manifests");
    }
    let control_plane = || manifests.groups.iter().filter(|it| *it.role == Role::ControlPlane);
    for etcd in &cluster.etcd_clusters {
        let mut all_are_placed = !etcd.members.is_empty();
        for name in etcd.members.iter().map(|member| &member.instance_group) {
            let group = manifests.group(name);
            all_are_placed &= group.is_some_and(|group| *group.role == Role::ControlPlane);
            match group {
                None if is_whole && !name.is_empty() => {
                    let hint = did_you_mean(name, control_plane().map(|group| group.name.as_str()))
                        .unwrap_or_else(|| "add the group, or remove the member".into());
                    report.error(&name.place, format!("there is no instance group `{name}`"), hint);
                }
                Some(group) if *group.role != Role::ControlPlane && !group.role.is_default => {
                    let message = format!("etcd cannot run in `{name}`, a {} group", group.role);
                    report.error(&name.place, message, "name a group whose role is `Master`");
                }
                _ => {}
            }
        }
        for group in control_plane().filter(|_| is_whole && all_are_placed) {
            if !etcd.members.iter().any(|member| *member.instance_group == *group.name) {
                let message =
                    format!("`{}` has no member of the etcd cluster `{}`", group.name, etcd.name);
                report.error(&group.place, message, format!("add one at {}", etcd.place));
            }
        }
    }
}
