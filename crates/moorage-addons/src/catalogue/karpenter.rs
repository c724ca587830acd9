//! Makes machines for pods that fit on none. Its NodePools and node classes are the user's to write.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::Identity,
    site::{Site, chart},
    values::environment,
};
use crate::Addon;

const NAME: &str = "karpenter";
const VERSION: &str = "1.14.1";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[
        Probe::all("karpenter.sh", "NodePool"),
        Probe::all("karpenter.sh", "NodeClaim"),
        Probe::all("karpenter.k8s.aws", "EC2NodeClass"),
    ],
};

fn addon(site: &Site) -> Option<Addon> {
    let is_on = &site.cluster.addons.karpenter;
    let place = is_on.then_some(&is_on.place)?;
    let identity = Identity::of(site, NAME).with_region(site);
    let values = json!({
        "controller": {
            "env": environment(&identity.variables),
            "extraVolumeMounts": identity.mounts,
            "resources": {"limits": {"memory": "1Gi"}, "requests": {"cpu": "100m", "memory": "500Mi"}},
        },
        // The cluster's DNS may be waiting for a node.
        "dnsPolicy": "Default",
        "extraVolumes": identity.volumes,
        "replicas": identity.replicas,
        "serviceAccount": {"name": NAME},
        "settings": {
            "clusterEndpoint": format!("https://{}", site.internal_api_name()),
            "clusterName": *site.cluster.name,
        },
        "tolerations": identity.tolerations,
    });
    let values = site.values(NAME, values);
    // The chart's digest would win over any tag.
    let digest = values.text("image").map(|_| "");
    let gates = values.text("featureGates").map(feature_gates);
    let values = values
        .set("controller.image.digest", digest)
        .set("settings.featureGates", gates)
        .image("image", "controller.image")
        .pass(&[("logLevel", "logLevel")])
        .resources("controller.resources");
    let origin = chart("oci://public.ecr.aws/karpenter", NAME);
    Some(site.addon(NAME, place, VERSION, origin).values(values))
}

/// From `NodeRepair=true` to the chart's `nodeRepair: true`.
fn feature_gates(text: &str) -> Json {
    let gate = |gate: &str| {
        let (name, value) = gate.trim().split_once('=')?;
        let (first, rest) = name.split_at_checked(1)?;
        Some((first.to_lowercase() + rest, value == "true"))
    };
    text.split(',').filter_map(gate).collect()
}
