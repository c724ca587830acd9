//! Makes EBS volumes for claims, and attaches them.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::{CONTROL_PLANE, Identity, old_pod_goes_first},
    site::{Site, chart},
    values::{environment, pod_patch},
};
use crate::Addon;

pub(super) const NAME: &str = "aws-ebs-csi-driver";
pub(super) const DRIVER: &str = "ebs.csi.aws.com";
const BLOCK: &str = "cloudConfig.awsEBSCSIDriver";
const VERSION: &str = "2.64.0";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[Probe {
        group: "",
        kind: "PersistentVolume",
        depends: |volume| {
            let spec = &volume["spec"];
            spec["csi"]["driver"] == DRIVER || spec["awsElasticBlockStore"].is_object()
        },
    }],
};

fn addon(site: &Site) -> Option<Addon> {
    let (cluster, addons) = (site.cluster, &site.cluster.addons);
    let place = addons.ebs_csi_driver.then_some(&addons.ebs_csi_driver.place)?;
    let identity = Identity::of(site, NAME);
    // The driver sets those that begin so itself, and refuses them as extra ones.
    let mut tags = site.context.tags.clone();
    tags.retain(|key, _| !key.starts_with("kubernetes.io"));
    let values = json!({
        "controller": {
            "env": environment(&identity.variables),
            "extraVolumeTags": tags,
            "k8sTagClusterId": *cluster.name,
            "nodeSelector": identity.node_selector,
            "region": *cluster.region,
            "replicaCount": identity.replicas,
            "tolerations": identity.tolerations,
            "updateStrategy": old_pod_goes_first(),
            "volumeMounts": identity.mounts,
            "volumes": identity.volumes,
        },
        "helmTester": {"enabled": false},
        "node": {"enableWindows": false},
        "sidecars": {"snapshotter": {"forceEnable": *addons.snapshot_controller}},
        "storageClasses": Vec::from_iter(site.manages_storage_classes().then(storage_class)),
    });
    let rates = [("kubeAPIBurst", "kube-api-burst"), ("kubeAPIQPS", "kube-api-qps")];
    let rates = site.values(BLOCK, json!({})).pass(&rates).into_flags();
    let values = ["attacher", "provisioner", "resizer"]
        .iter()
        .fold(site.values(BLOCK, values), |values, sidecar| {
            values.set(&format!("sidecars.{sidecar}.additionalArgs"), rates.clone())
        });
    // On the host, the controller and the node's plugin would both take port 9808.
    let must_be_apart = identity.host_network && values.flag("hostNetwork") == Some(true);
    let values = values.set("node.affinity", must_be_apart.then(off_the_control_plane)).pass(&[
        ("hostNetwork", "node.hostNetwork"),
        ("podAnnotations", "controller.podAnnotations"),
        ("podAnnotations", "node.podAnnotations"),
        ("version", "image.tag"),
        ("volumeAttachLimit", "node.volumeAttachLimit"),
    ]);
    let on_host = pod_patch("Deployment", "ebs-csi-controller", json!({"hostNetwork": true}));
    let origin = chart("https://kubernetes-sigs.github.io/aws-ebs-csi-driver", NAME);
    let addon = site.addon(NAME, place, VERSION, origin).values(values);
    Some(addon.patches(identity.host_network.then_some(on_host)))
}

fn off_the_control_plane() -> Json {
    let terms = json!([{"matchExpressions": [{"key": CONTROL_PLANE, "operator": "DoesNotExist"}]}]);
    let required = json!({"nodeSelectorTerms": terms});
    json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}})
}

/// Under the name that claims on a kOps cluster already use.
fn storage_class() -> Json {
    json!({
        "name": "kops-csi-1-21",
        "annotations": {"storageclass.kubernetes.io/is-default-class": "true"},
        "parameters": {"type": "gp3", "encrypted": "true"},
        "allowVolumeExpansion": true,
        "volumeBindingMode": "WaitForFirstConsumer",
    })
}
