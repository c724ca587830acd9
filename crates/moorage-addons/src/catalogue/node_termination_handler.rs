//! Drains a node before its machine ends. It reads a queue, or else runs on every node and asks
//! the metadata service.

use serde_json::json;

use super::{
    Entry, Layer,
    identity::{Identity, old_pod_goes_first},
    site::{Site, chart},
    values::{environment, pod_patch},
};
use crate::Addon;

const NAME: &str = "node-termination-handler";
/// Also the name of its workload, container and service account.
const CHART: &str = "aws-node-termination-handler";
const VERSION: &str = "0.27.6";

const VALUES: [(&str, &str); 8] = [
    ("deleteSQSMsgIfNodeNotFound", "deleteSqsMsgIfNodeNotFound"),
    ("enableOutOfServiceTaint", "enableOutOfServiceTaint"),
    ("excludeFromLoadBalancers", "excludeFromLoadBalancers"),
    ("podTerminationGracePeriod", "podTerminationGracePeriod"),
    ("prometheusEnable", "enablePrometheusServer"),
    ("taintNode", "taintNode"),
    ("version", "image.tag"),
    ("webhookTemplate", "webhookTemplate"),
];

pub(super) const ENTRY: Entry = Entry { name: NAME, layer: Layer::Service, addon, dependents: &[] };

fn addon(site: &Site) -> Option<Addon> {
    let handler = site.cluster.addons.node_termination_handler.as_ref()?;
    let values = json!({
        "enableRebalanceDraining": *handler.rebalance_draining,
        "enableRebalanceMonitoring": *handler.rebalance_monitoring,
        "enableScheduledEventDraining": *handler.scheduled_event_draining,
        "enableSpotInterruptionDraining": *handler.spot_interruption_draining,
        "enableSqsTerminationDraining": *handler.queue_mode,
        "excludeFromLoadBalancers": true,
        "fullnameOverride": CHART,
        "rbac": {"pspEnabled": false},
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}},
        "serviceAccount": {"name": CHART},
    });
    let values = site.values("nodeTerminationHandler", values).pass(&VALUES).resources("resources");
    let secret = values.text("webhookURL").map(|url| {
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": CHART}, "stringData": {"webhookurl": url}})
    });
    let values = values.set("webhookURLSecretName", secret.is_some().then_some(CHART));
    let origin = chart("oci://public.ecr.aws/aws-ec2/helm", CHART);
    let addon = site.addon(NAME, &handler.place, VERSION, origin).objects(secret);
    if !*handler.queue_mode {
        return Some(addon.values(values));
    }

    let identity = Identity::of(site, NAME);
    let values = values
        .set("awsRegion", site.cluster.region.as_str())
        .set("extraEnv", environment(&identity.variables))
        .set("managedTag", handler.managed_asg_tag.as_str())
        .set("nodeSelector", identity.node_selector)
        .set("queueURL", site.context.queue_url.as_deref())
        .set("strategy", old_pod_goes_first())
        .set("tolerations", identity.tolerations)
        .set("useProviderId", true);
    // The chart has no values for either. On the host, 8080 may be another controller's.
    let (values, pod) = match identity.host_network {
        true => (values.set("probes.httpGet.port", 8079), json!({"hostNetwork": true})),
        false => {
            let container = json!({"name": CHART, "volumeMounts": identity.mounts});
            (values, json!({"containers": [container], "volumes": identity.volumes}))
        }
    };
    Some(addon.values(values).patches([pod_patch("Deployment", CHART, pod)]))
}
