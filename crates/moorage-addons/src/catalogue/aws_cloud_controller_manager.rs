//! Initialises nodes on AWS, and makes classic and network load balancers for Services.
//!
//! It has no setting for tags of ours: what it makes is known by the cluster's name tag.

use moorage_manifest::Cloud;
use serde_json::json;

use super::{
    Entry, Layer, Probe, aws_load_balancer_controller,
    cloud_controller::{self, BLOCK, Config},
    identity::Identity,
    site::{Site, chart},
    values::environment,
};
use crate::Addon;

const NAME: &str = "aws-cloud-controller-manager";
const VERSION: &str = "0.0.11";
const IMAGES: [(u32, &str); 7] = [
    (30, "v1.30.10"),
    (31, "v1.31.9"),
    (32, "v1.32.8"),
    (33, "v1.33.4"),
    (34, "v1.34.3"),
    (35, "v1.35.2"),
    (36, "v1.36.1"),
];

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::CloudController,
    addon,
    dependents: &[Probe {
        group: "",
        kind: "Service",
        depends: |it| cloud_controller::serves(it) && !aws_load_balancer_controller::serves(it),
    }],
};

fn addon(site: &Site) -> Option<Addon> {
    let cluster = Some(site.cluster).filter(|_| site.is_on(Cloud::Aws))?;
    let config = site
        .values("cloudConfig", json!({"KubernetesClusterID": *cluster.name}))
        .set("NodeIPFamilies", cluster.is_ipv6_only().then(|| json!(["ipv6", "ipv4"])))
        .pass(&[
            ("disableSecurityGroupIngress", "DisableSecurityGroupIngress"),
            ("elbSecurityGroup", "ElbSecurityGroup"),
            ("nlbSecurityGroupMode", "NLBSecurityGroupMode"),
            ("nodeIPFamilies", "NodeIPFamilies"),
        ]);
    let config = Config::new(&config.into());
    let Identity { mut variables, mut volumes, mut mounts, .. } = Identity::of(site, NAME);
    volumes.push(config.volume);
    mounts.push(config.mount);
    // No Service is routed until this has given the nodes their ranges.
    variables["KUBERNETES_SERVICE_HOST"] = "127.0.0.1".into();
    let values = json!({
        "args": cloud_controller::flags(site, json!({"cluster-name": *cluster.name})),
        "env": environment(&variables),
        "extraVolumeMounts": mounts,
        "extraVolumes": volumes,
        "hostNetworking": true,
        "image": {"tag": site.pinned(&IMAGES)},
        "podAnnotations": config.annotations,
        "serviceAccountName": NAME,
        "tolerations": [{"operator": "Exists"}],
    });
    let values = site.values(BLOCK, values).image("image", "image").resources("resources");
    let origin = chart("https://kubernetes.github.io/cloud-provider-aws", NAME);
    Some(site.addon(NAME, &cluster.cloud.place, VERSION, origin).values(values))
}
