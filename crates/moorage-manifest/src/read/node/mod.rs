//! The settings that make a machine a node.

mod assets;
mod component;
mod containerd;
mod control_plane;

use std::{collections::BTreeMap, net::IpAddr};

pub(super) use control_plane::components;

use super::{labels, refuse_repeats, required_text};
use crate::{
    NodeSetup, Role, RollingUpdate, Share, VolumeMount, Written,
    field::{Field, one_of},
    support::component::KUBELET,
    syntax::{self, Parsed},
};

/// What a group can say of its nodes.
const GROUP_FIELDS: &str = "containerd fileAssets hooks kubelet nodeLabels packages \
                            sysctlParameters taints updatePolicy volumeMounts";

/// One field as the cluster writes it, and then as a group does. Each is checked, and the last wins.
struct Layers<'a>(Vec<Field<'a>>);

impl<'a> Layers<'a> {
    fn get(&self, path: &str) -> Self {
        Self(self.0.iter().map(|layer| layer.get(path)).collect())
    }

    fn last<T>(&self, read: impl Fn(&Field<'a>) -> Option<Written<T>>) -> Option<Written<T>> {
        self.0.iter().fold(None, |earlier, layer| read(layer).or(earlier))
    }

    fn parse<T>(&self, read: impl Fn(&str) -> Parsed<T>) -> Option<T> {
        self.last(|layer| layer.parse(&read)).map(|written| written.value)
    }

    fn parse_each<T>(&self, read: impl Fn(&str) -> Parsed<T>) -> Vec<T> {
        self.0.iter().flat_map(|layer| values(layer.parse_each(&read))).collect()
    }

    fn boolean(&self) -> Option<bool> {
        self.last(Field::boolean).map(|written| written.value)
    }

    fn entries(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.0.iter().flat_map(Field::entries)
    }
}

fn values<T>(list: Vec<Written<T>>) -> Vec<T> {
    list.into_iter().map(|written| written.value).collect()
}

fn minor(cluster: &Field<'_>) -> Option<u32> {
    Some(syntax::kubernetes_version(cluster.get("kubernetesVersion").raw()?).ok()?.minor)
}

/// A cluster is stored before its groups, so what they will inherit is checked without them.
pub(super) fn check_cluster(spec: &Field<'_>) {
    let alone = Layers(vec![spec.clone()]);
    setup(&alone, Role::ControlPlane);
    rolling_update_of(&alone);
    spec.get("containerRuntime").one_of(&["containerd"]);
    let address = |text: &str| text.parse::<IpAddr>().map_err(|_| "write an IP address".into());
    spec.get("kubeDNS.serverIP").parse(address);
    spec.get("kubeDNS.nodeLocalDNS.localIP").parse(address);
    spec.get("kubeDNS.upstreamNameservers").parse_each(address);
}

pub(super) fn read(group: &Field<'_>, cluster: &Field<'_>, role: Role) -> NodeSetup {
    // kOps labels every group with its own name, a bastion too.
    let is_meant = |name: &&str| *name != "nodeLabels" || group.key(name).entries().len() > 1;
    for name in GROUP_FIELDS.split_whitespace().filter(|_| role == Role::Bastion).filter(is_meant) {
        if group.key(name).is_set() {
            group.key(name).warn("has no effect: a bastion is not set up as a node");
        }
    }
    setup(&Layers(vec![cluster.clone(), group.clone()]), role)
}

fn setup(spec: &Layers<'_>, role: Role) -> NodeSetup {
    let cluster = &spec.0[0];
    let mut kubelet = spec.get("kubelet");
    if role == Role::ControlPlane {
        kubelet.0.insert(1, cluster.get("masterKubelet"));
    }
    let and_the_groups = |name| kubelet.get(name).0.into_iter().chain(spec.get(name).0);
    let labels = and_the_groups("nodeLabels").flat_map(|map| labels::node_labels(&map));
    let taints = and_the_groups("taints").flat_map(|list| values(labels::taints(&list)));
    let taints: BTreeMap<_, _> = taints.map(|it| ((it.key.clone(), it.effect), it)).collect();
    let policy = spec.get("updatePolicy").parse(|text| one_of(text, &["automatic", "external"]));
    NodeSetup {
        kubelet: component::read(&KUBELET, &kubelet.0, minor(cluster)),
        labels: labels.map(|(key, value)| (key, value.value)).collect(),
        taints: taints.into_values().collect(),
        containerd: containerd::read(&spec.get("containerd")),
        files: assets::files(&spec.get("fileAssets"), role),
        hooks: assets::hooks(&spec.get("hooks"), role),
        sysctls: spec.get("sysctlParameters").parse_each(sysctl).into_iter().collect(),
        packages: spec.get("packages").parse_each(|text| {
            let hint = "write a Debian package's name, perhaps with `=VERSION`";
            syntax::accept(text, syntax::is_word(text, "-+.:=~_/"), hint)
        }),
        mounts: spec.get("volumeMounts").0.iter().flat_map(mounts).collect(),
        updates_itself: policy.is_none_or(|policy| policy == "automatic"),
    }
}

fn sysctl(text: &str) -> Parsed<(String, String)> {
    let hint = "write `NAME=VALUE` on one line";
    let (name, value) = text.split_once('=').ok_or(hint)?;
    let name = syntax::accept(name.trim(), syntax::is_word(name.trim(), "-._/*"), hint)?;
    Ok((name, syntax::line(value.trim()).map_err(|_| hint)?))
}

fn mounts(list: &Field<'_>) -> Vec<VolumeMount> {
    let (mut mounts, mut devices, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for mount in list.items() {
        let filesystem = required_text(&mount.get("filesystem"), "write `ext4`", |text| {
            // kOps spells it so.
            one_of(if text == "btfs" { "btrfs" } else { text }, &["ext4", "xfs", "btrfs"])
        });
        let device = required_text(&mount.get("device"), "name the device", syntax::absolute_path);
        let path =
            required_text(&mount.get("path"), "say where to mount it", syntax::absolute_path);
        // A command line may repeat a word, so these are not read as sets.
        let words =
            |name| mount.get(name).items().into_iter().filter_map(|it| it.parse(syntax::line));
        mounts.push(VolumeMount {
            device: device.to_string(),
            path: path.to_string(),
            filesystem: filesystem.value,
            format_options: values(words("formatOptions").collect()),
            mount_options: values(words("mountOptions").collect()),
        });
        devices.push(device);
        paths.push(path);
    }
    refuse_repeats(&devices, "mount of", list.report);
    refuse_repeats(&paths, "mount at", list.report);
    mounts
}

pub(super) fn rolling_update(group: &Field<'_>, cluster: &Field<'_>, role: Role) -> RollingUpdate {
    let surge = group.get("rollingUpdate.maxSurge");
    if role == Role::ControlPlane && surge.parse(share).is_some_and(|it| !is_nothing(*it)) {
        surge.warn("has no effect: a member of the control plane has one address and one disk");
    }
    rolling_update_of(&Layers(vec![cluster.clone(), group.clone()]))
}

fn rolling_update_of(spec: &Layers<'_>) -> RollingUpdate {
    let block = spec.get("rollingUpdate");
    let [max_surge, max_unavailable] =
        ["maxSurge", "maxUnavailable"].map(|name| block.get(name).last(|it| it.parse(share)));
    if let (Some(surge), Some(unavailable)) = (&max_surge, &max_unavailable)
        && is_nothing(**surge)
        // A percentage always leaves room for one machine.
        && **unavailable == Share::Machines(0)
    {
        let message = "`maxSurge` and `maxUnavailable` are both 0, so no machine could be replaced";
        block.0[0].report.warn(&surge.place, message, Some("raise one of them".into()));
    }
    let drains = block.get("drainAndTerminate").last(Field::boolean);
    RollingUpdate { drain_and_terminate: block.0[0].or(drains, true), max_surge, max_unavailable }
}

fn is_nothing(share: Share) -> bool {
    matches!(share, Share::Machines(0) | Share::Percent(0))
}

fn share(text: &str) -> Parsed<Share> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(Share::Percent),
        None => text.parse().map(Share::Machines),
    };
    share.map_err(|_| "write a number of machines, or a percentage such as `30%`".into())
}
