//! What the kubelets would report. No container runs: a pod is ready as soon as it has a node,
//! and a Job's is done.

use reqwest::Result;
use serde_json::{Value, json};

use super::{find, is_leaving, now};
use crate::document::Document;
use crate::google::token;
use crate::kubernetes::api::{Api, PODS};

pub async fn run(api: &Api, pods: &mut [Value], nodes: &[Value]) -> Result<()> {
    for pod in pods.iter_mut().filter(|pod| pod.has("spec.nodeName")) {
        match find(nodes, "", pod.text("spec.nodeName")) {
            // Only a finalizer still keeps it.
            _ if pod.at("metadata.deletionGracePeriodSeconds") == 0 => {}
            Some(node) if !is_leaving(pod) => {
                if pod.text("status.phase") == "Pending" {
                    let is_a_job = pod["metadata"]["ownerReferences"][0]["kind"] == "Job";
                    let status =
                        if is_a_job { json!({ "phase": "Succeeded" }) } else { running(pod, node) };
                    api.patch(PODS, pod, json!({ "status": status })).await?;
                }
            }
            _ => api.delete(PODS, pod).await?,
        }
    }
    Ok(())
}

fn running(pod: &Value, node: &Value) -> Value {
    let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"]
        .map(|kind| json!({ "type": kind, "status": "True", "lastTransitionTime": now() }));
    let container = |container: &Value| {
        json!({
            "name": container["name"],
            "image": container["image"],
            "imageID": "",
            "ready": true,
            "restartCount": 0,
            "started": true,
            "state": { "running": { "startedAt": now() } },
        })
    };
    let host = node.at("status.addresses")[0].text("address");
    let range = node.text("spec.podCIDR").parse::<ipnet::Ipv4Net>().ok();
    let ordinal = usize::from(token::number(pod.text("metadata.uid")).to_be_bytes()[0] % 253);
    let own =
        range.filter(|_| !pod.flag("spec.hostNetwork")).and_then(|it| it.hosts().nth(1 + ordinal));
    json!({
        "conditions": conditions,
        "containerStatuses": pod.items("spec.containers").iter().map(container).collect::<Vec<_>>(),
        "hostIP": host,
        "phase": "Running",
        "podIP": own.map_or_else(|| host.to_owned(), |address| address.to_string()),
        "startTime": now(),
    })
}
