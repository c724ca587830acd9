//! The kernel's settings, the distribution's packages, its clock and its updates.

use std::collections::{BTreeMap, BTreeSet};

use moorage_manifest::{Cloud, Manifests, NodeSetup, Target};

use crate::{File, settings::flags};

pub(super) const MODULES: [&str; 2] = ["br_netfilter", "overlay"];

pub(super) fn sysctls(manifests: &Manifests, node: &NodeSetup) -> BTreeMap<String, String> {
    let ports = &manifests.cluster.node_port_range;
    let mut sysctls = flags([
        ("net.bridge.bridge-nf-call-ip6tables", "1"),
        ("net.bridge.bridge-nf-call-iptables", "1"),
        ("net.ipv4.ip_forward", "1"),
        // An outgoing connection must not take a port that a Service may be given.
        ("net.ipv4.ip_local_reserved_ports", &format!("{}-{}", ports.start(), ports.end())),
        // The kernel's own limits are meant for one user's programs, not a hundred pods'.
        ("fs.inotify.max_user_instances", "8192"),
        ("fs.inotify.max_user_watches", "524288"),
        ("vm.max_map_count", "262144"),
    ]);
    // Such a kubelet sets none of these itself, and refuses to start without them.
    let protects = node.kubelet.get(Target::Configuration("protectKernelDefaults"));
    if protects.is_some_and(|it| it.value == true) {
        sysctls.extend(flags([
            ("kernel.keys.root_maxbytes", "25000000"),
            ("kernel.keys.root_maxkeys", "1000000"),
            ("kernel.panic", "10"),
            ("kernel.panic_on_oops", "1"),
            ("vm.overcommit_memory", "1"),
            ("vm.panic_on_oom", "0"),
        ]));
    }
    sysctls.extend(node.sysctls.clone());
    sysctls
}

pub(super) fn packages(node: &NodeSetup) -> Vec<String> {
    let formatters = node.mounts.iter().filter_map(|mount| match mount.filesystem.as_str() {
        "xfs" => Some("xfsprogs"),
        "btrfs" => Some("btrfs-progs"),
        _ => None,
    });
    let packages = (["apparmor", "conntrack", "iptables", "nfs-common"].into_iter())
        .chain(formatters)
        .chain(node.updates_itself.then_some("unattended-upgrades"))
        .chain(node.packages.iter().map(String::as_str));
    packages.map(String::from).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Images come with unattended upgrades on or off, so either policy is written down.
pub(super) fn updates(node: &NodeSetup) -> File {
    let days = u8::from(node.updates_itself);
    let text = format!(
        "APT::Periodic::Update-Package-Lists \"{days}\";\nAPT::Periodic::Unattended-Upgrade \"{days}\";\n"
    );
    File::new("/etc/apt/apt.conf.d/90moorage-updates", 0o644, text)
}

/// The cloud's own time service, which a machine reaches without a way out. An image that runs
/// chrony instead is set up for it already.
pub(super) fn clock(manifests: &Manifests) -> Option<File> {
    let server = match *manifests.cluster.cloud {
        Cloud::Aws => "169.254.169.123",
        Cloud::Gce => "metadata.google.internal",
    };
    let path = "/etc/systemd/timesyncd.conf.d/moorage.conf";
    let file = || File::new(path, 0o644, format!("[Time]\nNTP={server}\n"));
    manifests.cluster.components.manages_clock.then(file)
}
