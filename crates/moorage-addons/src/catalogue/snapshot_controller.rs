//! Takes snapshots of volumes, through the disk driver.

use moorage_core::Json;
use moorage_manifest::Cloud;
use serde_json::json;

use super::{
    Entry, Layer, Probe, aws_ebs_csi_driver, gcp_pd_csi_driver,
    site::{Site, released},
    values::pod_patch,
};
use crate::Addon;

const NAME: &str = "snapshot-controller";
const GROUP: &str = "snapshot.storage.k8s.io";
const VERSION: &str = "v8.6.0";
const FILES: [(&str, &str); 5] = [
    (
        "client/config/crd/snapshot.storage.k8s.io_volumesnapshotclasses.yaml",
        "75e6565aac2c0f2949ed13ea884bbaa388cb7be576b558b709cf1168e011828d",
    ),
    (
        "client/config/crd/snapshot.storage.k8s.io_volumesnapshotcontents.yaml",
        "895a3c1e73b60f06a0deb566dd123d01bdf1b2efc5d5ff5231ff8bbcf42dafc7",
    ),
    (
        "client/config/crd/snapshot.storage.k8s.io_volumesnapshots.yaml",
        "b032116e987fb1d7d93cec7d942833adeb9d95c9bdc7e00c10b280c2fe4a6c33",
    ),
    (
        "deploy/kubernetes/snapshot-controller/rbac-snapshot-controller.yaml",
        "99c4ac480b6c9563be0d85599e29cc7b68b25a82d250b0e789726727551e8d38",
    ),
    (
        "deploy/kubernetes/snapshot-controller/setup-snapshot-controller.yaml",
        "920166ff9001203e9def2504903eb196cd1da55d520f022807cc6ac82ef8eeba",
    ),
];

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[Probe::all(GROUP, "VolumeSnapshot"), Probe::all(GROUP, "VolumeSnapshotContent")],
};

fn addon(site: &Site) -> Option<Addon> {
    let is_on = &site.cluster.addons.snapshot_controller;
    let place = is_on.then_some(&is_on.place)?;
    // At a tag, upstream's manifest still names the image of the release before.
    let container =
        json!({"name": NAME, "image": format!("registry.k8s.io/sig-storage/{NAME}:{VERSION}")});
    let patch = pod_patch("Deployment", NAME, json!({"containers": [container]}));
    let has_class = site.settings.flag("snapshotController.installDefaultClass") == Some(true);
    let origin = released("kubernetes-csi/external-snapshotter", VERSION, &FILES);
    let addon = site.addon(NAME, place, VERSION, origin).patches([patch]);
    Some(addon.objects(has_class.then(|| default_class(site))))
}

fn default_class(site: &Site) -> Json {
    let driver = match *site.cluster.cloud {
        Cloud::Aws => aws_ebs_csi_driver::DRIVER,
        Cloud::Gce => gcp_pd_csi_driver::DRIVER,
    };
    let is_default = json!({"snapshot.storage.kubernetes.io/is-default-class": "true"});
    json!({
        "apiVersion": format!("{GROUP}/v1"),
        "kind": "VolumeSnapshotClass",
        "metadata": {"name": "default", "annotations": is_default},
        "driver": driver,
        "deletionPolicy": "Delete",
    })
}
