//! Initialises nodes on GCE, and makes routes, and load balancers for Services.
//!
//! It has no setting for labels of ours: what it makes is known by the machines that it serves.

use moorage_core::Json;
use moorage_manifest::Cloud;
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    cloud_controller::{self, BLOCK, Config},
    site::{Site, released},
    values::pod_patch,
};
use crate::Addon;

const NAME: &str = "gcp-cloud-controller-manager";
const VERSION: &str = "v35.0.0";
const FILES: [(&str, &str); 1] = [(
    "deploy/packages/default/manifest.yaml",
    "a3ba63e5d9b3c87cfabd93bdd2e3e3ded2880c94767985058383428d81270bd5",
)];
const WORKLOAD: &str = "cloud-controller-manager";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::CloudController,
    addon,
    dependents: &[Probe { group: "", kind: "Service", depends: cloud_controller::serves }],
};

fn addon(site: &Site) -> Option<Addon> {
    let (cluster, context) = (Some(site.cluster).filter(|_| site.is_on(Cloud::Gce))?, site.context);
    let config = site
        .values("cloudConfig", json!({"multizone": true, "network-name": context.network}))
        .set("project-id", cluster.project.as_ref().map(|project| project.as_str()))
        .set("network-project-id", cluster.network.project.as_ref().map(|it| it.as_str()))
        .set("subnetwork-name", context.subnetwork.as_deref())
        .set("node-tags", context.node_tag.as_deref())
        .pass(&[("multizone", "multizone"), ("nodeInstancePrefix", "node-instance-prefix")]);
    let config = Config::new(&config.into());
    let has_aliases = cluster.networking.uses_alias_ranges();
    let flags = json!({
        "cidr-allocator-type": if has_aliases { "CloudAllocator" } else { "RangeAllocator" },
        "cluster-name": cluster.name.replace('.', "-"),
    });
    let container = json!({
        "name": WORKLOAD,
        "image": format!("registry.k8s.io/cloud-provider-gcp/{WORKLOAD}:{VERSION}"),
        "command": [format!("/{WORKLOAD}")],
        "args": cloud_controller::flags(site, flags),
        "volumeMounts": [config.mount],
    });
    let container =
        site.values(BLOCK, container).pass(&[("image", "image")]).resources("resources");
    // Upstream's volume is a file that kOps's own machines have.
    let unused = json!({"name": "cloudconfig", "hostPath": null, "emptyDir": {}});
    let pod = json!({"containers": [Json::from(container)], "volumes": [unused, config.volume]});
    let mut patch = pod_patch("DaemonSet", WORKLOAD, pod);
    patch["spec"]["template"]["metadata"] = json!({"annotations": config.annotations});
    let origin = released("kubernetes/cloud-provider-gcp", VERSION, &FILES);
    Some(site.addon(NAME, &cluster.cloud.place, VERSION, origin).patches([patch]))
}
