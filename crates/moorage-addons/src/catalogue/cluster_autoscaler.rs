//! Resizes the groups of nodes, each within its bounds. It is told of each by name, so it can
//! touch no other cluster's.

use std::collections::BTreeMap;

use moorage_core::{Json, Problem};
use moorage_manifest::{InstanceGroup, Manager, Role};
use serde_json::json;

use super::{
    Entry, Layer, ScalingGroup,
    identity::{Identity, old_pod_goes_first},
    site::{Site, chart},
};
use crate::Addon;

const NAME: &str = "cluster-autoscaler";
const BLOCK: &str = "clusterAutoscaler";
const VERSION: &str = "9.59.0";
/// It has the scheduler inside, so it follows Kubernetes.
const IMAGES: [(u32, &str); 7] = [
    (30, "v1.30.7"),
    (31, "v1.31.5"),
    (32, "v1.32.7"),
    (33, "v1.33.5"),
    (34, "v1.34.4"),
    (35, "v1.35.1"),
    (36, "v1.36.0"),
];

const FLAGS: [(&str, &str); 15] = [
    ("awsUseStaticInstanceList", "aws-use-static-instance-list"),
    ("balanceSimilarNodeGroups", "balance-similar-node-groups"),
    ("cordonNodeBeforeTerminating", "cordon-node-before-terminating"),
    ("emitPerNodegroupMetrics", "emit-per-nodegroup-metrics"),
    ("expander", "expander"),
    ("ignoreDaemonSetsUtilization", "ignore-daemonsets-utilization"),
    ("maxNodeProvisionTime", "max-node-provision-time"),
    ("newPodScaleUpDelay", "new-pod-scale-up-delay"),
    ("scaleDownDelayAfterAdd", "scale-down-delay-after-add"),
    ("scaleDownUnneededTime", "scale-down-unneeded-time"),
    ("scaleDownUnreadyTime", "scale-down-unready-time"),
    ("scaleDownUtilizationThreshold", "scale-down-utilization-threshold"),
    ("skipNodesWithCustomControllerPods", "skip-nodes-with-custom-controller-pods"),
    ("skipNodesWithLocalStorage", "skip-nodes-with-local-storage"),
    ("skipNodesWithSystemPods", "skip-nodes-with-system-pods"),
];

pub(super) const ENTRY: Entry = Entry { name: NAME, layer: Layer::Service, addon, dependents: &[] };

fn addon(site: &Site) -> Option<Addon> {
    let (cluster, is_on) = (site.cluster, &site.cluster.addons.cluster_autoscaler);
    let place = is_on.then_some(&is_on.place)?;
    let groups: Vec<_> = (site.context.scaling_groups.iter())
        .filter_map(|scaling| Some((scaling, site.manifests.group(&scaling.group)?)))
        .filter(|(_, group)| *group.role == Role::Node && *group.autoscale)
        .collect();
    let may_resize = |group: &InstanceGroup| {
        *group.role == Role::Node && *group.autoscale && *group.manager == Manager::CloudGroup
    };
    if !site.manifests.groups.iter().any(may_resize) {
        let message = "the cluster autoscaler is left out: there is no group that it may resize";
        site.warn(Problem::new(message).hint("add a `Node` group, or turn it off").at(place));
        return None;
    }
    let bounds = groups.iter().map(|(group, _)| {
        json!({"name": group.id, "minSize": group.min_size, "maxSize": group.max_size})
    });
    let identity = Identity::of(site, NAME);
    let flags = site.values(BLOCK, json!({"expander": "random"})).pass(&FLAGS);
    let values = json!({
        "autoscalingGroups": bounds.collect::<Vec<_>>(),
        "awsRegion": *cluster.region,
        "cloudProvider": cluster.cloud.as_str(),
        "extraArgs": Json::from(flags),
        "extraEnv": identity.variables,
        "extraVolumeMounts": identity.mounts,
        "extraVolumes": identity.volumes,
        "fullnameOverride": NAME,
        "hostNetwork": identity.host_network,
        "image": {"tag": site.pinned(&IMAGES)},
        "nodeSelector": identity.node_selector,
        "rbac": {"serviceAccount": {"name": NAME}},
        "resources": {"requests": {"cpu": "100m", "memory": "300Mi"}},
        "tolerations": identity.tolerations,
        "updateStrategy": old_pod_goes_first(),
    });
    let values = site.values(BLOCK, values);
    let priorities = (values.flag("createPriorityExpanderConfig") != Some(false)).then(|| {
        values.get("customPriorityExpanderConfig").cloned().unwrap_or_else(|| priorities(&groups))
    });
    let values = values
        .set("expanderPriorities", priorities)
        .pass(&[("podAnnotations", "podAnnotations")])
        .image("image", "image")
        .resources("resources");
    let origin = chart("https://kubernetes.github.io/autoscaler", NAME);
    Some(site.addon(NAME, place, VERSION, origin).values(values))
}

/// The expander takes patterns, and one group's name may be the end of another's.
fn priorities(groups: &[(&ScalingGroup, &InstanceGroup)]) -> Json {
    let mut patterns = BTreeMap::<_, Vec<_>>::new();
    for (scaling, group) in groups {
        let priority = group.autoscale_priority.as_ref().map_or(0, |priority| **priority);
        let name = scaling.id.rsplit('/').next().unwrap_or_default().replace('.', r"\.");
        patterns.entry(priority.to_string()).or_default().push(format!("(^|/){name}$"));
    }
    json!(patterns)
}
