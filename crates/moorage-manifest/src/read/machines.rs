//! Settings for machines. None is acted on yet, but a mistake is better found now than at a boot.

use std::net::IpAddr;

use super::{refuse_repeats, required_text};
use crate::{field::Field, syntax};

/// What a cluster and a group can both say.
fn check_shared(spec: &Field<'_>) {
    spec.get("updatePolicy").one_of(&["automatic", "external"]);
    spec.get("sysctlParameters")
        .parse_each(|text| syntax::accept(text, text.contains('='), "write `NAME=VALUE`"));
    for asset in spec.get("fileAssets").items() {
        asset.get("name").required("name the file");
        asset.get("content").required("write what the file holds");
    }
    for hook in spec.get("hooks").items().iter().filter(|hook| !*hook.get("disabled").flag(false)) {
        let container = hook.get("execContainer");
        if container.is_set() && !*hook.get("useRawManifest").flag(false) {
            container.get("image").required("name the image to run");
        } else {
            hook.get("manifest").required("write the systemd unit, or use `execContainer`");
        }
    }
}

pub(super) fn check_cluster(spec: &Field<'_>) {
    check_shared(spec);
    spec.get("containerRuntime").one_of(&["containerd"]);
    let proxy = spec.get("assets.containerProxy");
    if proxy.is_set() && spec.get("assets.containerRegistry").is_set() {
        proxy.error("cannot stand beside `containerRegistry`", "keep one");
    }
    let address = |text: &str| text.parse::<IpAddr>().map_err(|_| "write an IP address".into());
    spec.get("kubeDNS.serverIP").parse(address);
    spec.get("kubeDNS.nodeLocalDNS.localIP").parse(address);
    spec.get("kubeDNS.upstreamNameservers").parse_each(address);
}

pub(super) fn check_group(spec: &Field<'_>) {
    check_shared(spec);
    let (mut devices, mut paths) = (Vec::new(), Vec::new());
    for mount in spec.get("volumeMounts").items() {
        mount.get("filesystem").required("write `ext4`").one_of(&["ext4", "xfs", "btfs"]);
        devices.push(required_text(&mount.get("device"), "name the device", syntax::line));
        paths.push(required_text(&mount.get("path"), "say where to mount it", syntax::line));
    }
    refuse_repeats(&devices, "mount of", spec.report);
    refuse_repeats(&paths, "mount at", spec.report);
}
