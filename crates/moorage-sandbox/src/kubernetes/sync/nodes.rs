//! A Node for each of the cluster's machines.

use std::collections::BTreeSet;

use reqwest::Result;
use serde_json::{Value, json};

use super::{Pass, find, now};
use crate::document::{Document, entries};
use crate::google::container::machines::Machine;
use crate::google::controllers::{Site, annotation, route};
use crate::kubernetes::api::NODES;

/// GKE notes here what it has set, so that it can change that and leave the rest alone.
const APPLIED_LABELS: &str = "node.gke.io/last-applied-node-labels";
const APPLIED_TAINTS: &str = "node.gke.io/last-applied-node-taints";

/// Adds, updates and removes Nodes, and returns those that have a machine.
pub async fn register(pass: &Pass<'_>) -> Result<Vec<Value>> {
    let (api, site) = (pass.api, &pass.site);
    let listed = api.list(NODES).await?;
    let names: BTreeSet<_> = site.machines.iter().map(Machine::name).collect();
    for node in listed.iter().filter(|node| !names.contains(node.text("metadata.name"))) {
        api.delete(NODES, node).await?;
    }

    let taken: BTreeSet<_> = listed.iter().map(|node| node.text("spec.podCIDR")).collect();
    let pods = site.cluster.text("clusterIpv4Cidr").parse::<ipnet::Ipv4Net>().ok();
    let ranges = pods.and_then(|pods| pods.subnets(24).ok()).into_iter().flatten();
    let mut free = ranges.map(|range| range.to_string()).filter(|it| !taken.contains(it.as_str()));
    let mut nodes = Vec::new();
    for machine in &site.machines {
        let mut wanted = node(site, machine);
        let Some(mut node) = find(&listed, "", machine.name()).cloned() else {
            wanted.set("spec.podCIDR", free.next());
            nodes.extend(api.create(NODES, &wanted).await?);
            continue;
        };
        let update = update(&node, &wanted);
        api.patch(NODES, &mut node, update).await?;
        let version = json!({ "status": { "nodeInfo": wanted.at("status.nodeInfo") } });
        api.patch(NODES, &mut node, version).await?;
        nodes.push(node);
    }
    // A route has no object to report a failure on.
    let _ = pass.in_cloud(|cloud| site.converge(cloud, route::OWNER, route::parts(site, &nodes)));
    Ok(nodes)
}

fn node(site: &Site, machine: &Machine) -> Value {
    let (pool, name, zone) =
        (&site.cluster["nodePools"][machine.pool], machine.name(), machine.zone());
    let labels = labels(site, machine, pool);
    let taints: Vec<_> = pool.items("config.taints").iter().map(taint).collect();
    let applied_labels: Vec<_> = entries(&labels)
        .map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default()))
        .collect();
    let applied_taints: Vec<_> = taints.iter().map(spelling).collect();
    let pods = pool.given("maxPodsConstraint.maxPodsPerNode").unwrap_or("110");
    let mut status = ready_status(name, &machine.address.to_string(), pods);
    status.set("nodeInfo.kubeletVersion", format!("v{}", pool.text("version")));
    json!({
        "metadata": {
            "name": name,
            "labels": labels,
            "annotations": { APPLIED_LABELS: applied_labels.join(","), APPLIED_TAINTS: applied_taints.join(",") },
        },
        "spec": { "providerID": format!("gce://{}/{zone}/{name}", site.project()), "taints": taints },
        "status": status,
    })
}

/// What a healthy kubelet reports.
pub fn ready_status(name: &str, address: &str, most_pods: &str) -> Value {
    let capacity = json!({ "cpu": "4", "memory": "16Gi", "pods": most_pods });
    json!({
        "addresses": [
            { "type": "InternalIP", "address": address },
            { "type": "Hostname", "address": name },
        ],
        "allocatable": capacity,
        "capacity": capacity,
        "conditions": [{
            "type": "Ready",
            "status": "True",
            "reason": "KubeletReady",
            "lastHeartbeatTime": now(),
            "lastTransitionTime": now(),
        }],
        "nodeInfo": { "architecture": "amd64", "operatingSystem": "linux" },
    })
}

fn labels(site: &Site, machine: &Machine, pool: &Value) -> Value {
    let (config, machine_type) = (&pool["config"], pool.text("config.machineType"));
    let mut labels = json!({
        "cloud.google.com/gke-boot-disk": config.text("diskType"),
        "cloud.google.com/gke-container-runtime": "containerd",
        "cloud.google.com/gke-nodepool": pool["name"],
        "cloud.google.com/machine-family": machine_type.split('-').next(),
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": machine.name(),
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": machine_type,
        "topology.gke.io/zone": machine.zone(),
        "topology.kubernetes.io/region": site.region(),
        "topology.kubernetes.io/zone": machine.zone(),
    });
    for kind in ["preemptible", "spot"].into_iter().filter(|kind| config.flag(kind)) {
        labels[format!("cloud.google.com/gke-{kind}")] = "true".into();
    }
    if let Some(accelerator) = config["accelerators"][0].given("acceleratorType") {
        labels["cloud.google.com/gke-accelerator"] = accelerator.into();
    }
    for (key, value) in entries(&config["labels"]) {
        labels[key] = value.clone();
    }
    labels
}

fn taint(of_pool: &Value) -> Value {
    let effect = match of_pool.text("effect") {
        "NO_EXECUTE" => "NoExecute",
        "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
        _ => "NoSchedule",
    };
    json!({ "key": of_pool.text("key"), "value": of_pool.text("value"), "effect": effect })
}

fn spelling(taint: &Value) -> String {
    format!("{}={}:{}", taint.text("key"), taint.text("value"), taint.text("effect"))
}

/// The merge patch that takes a Node from what GKE last set to what it wants now.
fn update(node: &Value, wanted: &Value) -> Value {
    let applied = |name| annotation(node, name);
    if [APPLIED_LABELS, APPLIED_TAINTS].iter().all(|name| applied(name) == annotation(wanted, name))
    {
        return json!({});
    }
    let mut metadata = wanted["metadata"].clone();
    for (key, _) in applied(APPLIED_LABELS).split(',').filter_map(|label| label.split_once('=')) {
        if let Some(labels) = metadata["labels"].as_object_mut() {
            labels.entry(key).or_insert(Value::Null);
        }
    }
    let others = node.items("spec.taints").iter();
    let others = others
        .filter(|taint| applied(APPLIED_TAINTS).split(',').all(|ours| ours != spelling(taint)));
    let taints: Vec<_> = others.chain(wanted.items("spec.taints")).collect();
    json!({ "metadata": metadata, "spec": { "taints": taints } })
}
