//! Makes persistent disks for claims, and attaches them. Upstream's manifests are a base for
//! Kustomize, so the images and the namespace are filled in here.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::{Identity, old_pod_goes_first},
    site::{Site, released},
    values::pod_patch,
};
use crate::Addon;

const NAME: &str = "gcp-pd-csi-driver";
pub(super) const DRIVER: &str = "pd.csi.storage.gke.io";
const VERSION: &str = "v1.22.1";
const FILES: [(&str, &str); 4] = [
    (
        "deploy/kubernetes/base/controller/cluster_setup.yaml",
        "128820a283dcfccdbf4a66b82d972b8d165a2013289314988f870cfd45a5eab7",
    ),
    (
        "deploy/kubernetes/base/controller/controller.yaml",
        "9056839ed73fa5075261d05afada3d4e0d190587f4d8ba6916ab7b2efab6dcff",
    ),
    (
        "deploy/kubernetes/base/controller/v1_csidriver.yaml",
        "0d88939b5339d9918cb2c56ee42a29e1b5c44931c81b7353688644a08030aa5e",
    ),
    (
        "deploy/kubernetes/base/node_linux/node.yaml",
        "78d3faed250c22facf5bbd79af594721280d7e63efc84113d056547a2455123b",
    ),
];
/// Some of upstream's objects name it.
const NAMESPACE: &str = "gce-pd-csi-driver";

const CONTROLLER: &str = "csi-gce-pd-controller-sa";
/// Each binding, and the service account that it names with no namespace.
const BINDINGS: [(&str, &str, &str); 9] = [
    ("ClusterRoleBinding", "csi-gce-pd-controller", CONTROLLER),
    ("ClusterRoleBinding", "csi-gce-pd-controller-attacher-binding", CONTROLLER),
    ("ClusterRoleBinding", "csi-gce-pd-controller-deploy", CONTROLLER),
    ("ClusterRoleBinding", "csi-gce-pd-controller-provisioner-binding", CONTROLLER),
    ("ClusterRoleBinding", "csi-gce-pd-controller-snapshotter-binding", CONTROLLER),
    ("ClusterRoleBinding", "csi-gce-pd-node", "csi-gce-pd-node-sa"),
    ("ClusterRoleBinding", "csi-gce-pd-node-win", "csi-gce-pd-node-sa-win"),
    ("ClusterRoleBinding", "csi-gce-pd-resizer-binding", CONTROLLER),
    ("RoleBinding", "csi-gce-pd-controller-leaderelection-binding", CONTROLLER),
];

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[Probe {
        group: "",
        kind: "PersistentVolume",
        depends: |volume| {
            let spec = &volume["spec"];
            spec["csi"]["driver"] == DRIVER || spec["gcePersistentDisk"].is_object()
        },
    }],
};

fn addon(site: &Site) -> Option<Addon> {
    let is_on = &site.cluster.addons.pd_csi_driver;
    let place = is_on.then_some(&is_on.place)?;
    let tag = site.settings.text("cloudConfig.gcpPDCSIDriver.version").unwrap_or(VERSION);
    let image =
        format!("registry.k8s.io/cloud-provider-gcp/gcp-compute-persistent-disk-csi-driver:{tag}");
    let bindings = BINDINGS.map(|(kind, name, account)| {
        json!({"kind": kind, "metadata": {"name": name}, "subjects": [{"name": account, "namespace": NAMESPACE}]})
    });
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}});
    let origin =
        released("kubernetes-sigs/gcp-compute-persistent-disk-csi-driver", VERSION, &FILES);
    let addon = site.addon(NAME, place, VERSION, origin).in_namespace(NAMESPACE);
    let addon = addon.patches([controller(site, &image), node(&image)]).patches(bindings);
    Some(addon.objects([namespace]).objects(storage_classes(site)))
}

fn sidecar(name: &str, image: &str) -> Json {
    json!({"name": name, "image": format!("registry.k8s.io/sig-storage/{image}")})
}

fn controller(site: &Site, image: &str) -> Json {
    let labels: Vec<_> =
        site.context.tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let flags = [
        "--v=2",
        "--endpoint=unix:/csi/csi.sock",
        "--run-node-service=false",
        "--supports-dynamic-iops-provisioning=hyperdisk-balanced,hyperdisk-extreme",
        "--supports-dynamic-throughput-provisioning=hyperdisk-balanced,hyperdisk-throughput,hyperdisk-ml",
        &format!("--extra-labels={}", labels.join(",")),
    ];
    let identity = Identity::of(site, NAME);
    // It acts as its machine's account, and needs no key.
    let pod = json!({
        "containers": [
            sidecar("csi-attacher", "csi-attacher:v4.8.1"),
            sidecar("csi-provisioner", "csi-provisioner:v6.0.0"),
            sidecar("csi-resizer", "csi-resizer:v2.0.0"),
            sidecar("csi-snapshotter", "csi-snapshotter:v8.2.1"),
            {"name": "gce-pd-driver", "image": image, "args": flags, "env": null},
        ],
        "nodeSelector": identity.node_selector,
        "tolerations": identity.tolerations,
        "volumes": [{"name": "cloud-sa-volume", "secret": null, "emptyDir": {}}],
    });
    let mut patch = pod_patch("Deployment", "csi-gce-pd-controller", pod);
    patch["spec"]["strategy"] = old_pod_goes_first();
    patch
}

fn node(image: &str) -> Json {
    let flags = ["--v=2", "--endpoint=unix:/csi/csi.sock", "--run-controller-service=false"];
    let containers = json!([
        sidecar("csi-driver-registrar", "csi-node-driver-registrar:v2.13.0"),
        {"name": "gce-pd-driver", "image": image, "args": flags},
    ]);
    pod_patch("DaemonSet", "csi-gce-pd-node", json!({"containers": containers}))
}

/// Under the names that claims on a kOps cluster already use.
fn storage_classes(site: &Site) -> Vec<Json> {
    let default = site.settings.text("cloudConfig.gcpPDCSIDriver.defaultStorageClassName");
    let default = default.unwrap_or("balanced-csi");
    let mut classes = vec![
        ("standard-csi", "pd-standard"),
        ("balanced-csi", "pd-balanced"),
        ("ssd-csi", "pd-ssd"),
    ];
    if classes.iter().all(|(name, _)| *name != default) {
        classes.push((default, "pd-balanced"));
    }
    let class = |(name, disk_type): (&str, &str)| {
        let is_default =
            json!({"storageclass.kubernetes.io/is-default-class": (name == default).to_string()});
        json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": name, "annotations": is_default},
            "provisioner": DRIVER,
            "parameters": {"type": disk_type},
            "allowVolumeExpansion": true,
            "volumeBindingMode": "WaitForFirstConsumer",
        })
    };
    classes.into_iter().filter(|_| site.manages_storage_classes()).map(class).collect()
}
