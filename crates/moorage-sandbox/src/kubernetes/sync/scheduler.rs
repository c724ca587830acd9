//! Binds each pending pod to the emptiest node that it may run on.

use http::Method;
use reqwest::Result;
use serde_json::{Value, json};

use super::volumes::{SELECTED_NODE, claims_of};
use super::{annotating, find, is_leaving};
use crate::document::{Document, entries};
use crate::google::controllers::annotation;
use crate::kubernetes::api::{Api, CLAIMS, PODS};

pub async fn bind(
    api: &Api,
    pods: &mut [Value],
    nodes: &[Value],
    claims: &mut [Value],
    volumes: &[Value],
) -> Result<()> {
    let count = |node: &Value| {
        pods.iter().filter(|pod| pod.at("spec.nodeName") == node.at("metadata.name")).count()
    };
    let mut loads: Vec<_> = nodes.iter().map(|node| (count(node), node)).collect();
    for pod in pods.iter_mut().filter(|pod| is_waiting(pod)) {
        let needed: Option<Vec<_>> =
            claims_of(pod).map(|name| find(claims, pod.text("metadata.namespace"), name)).collect();
        let fits = |node: &Value| {
            let reaches = |all: &Vec<&Value>| all.iter().all(|claim| reaches(node, claim, volumes));
            admits(node, pod) && needed.as_ref().is_some_and(reaches)
        };
        let Some((load, node)) =
            loads.iter_mut().filter(|(_, node)| fits(node)).min_by_key(|(load, _)| *load)
        else {
            if !pod.has("status.conditions") {
                let condition =
                    json!({ "type": "PodScheduled", "status": "False", "reason": "Unschedulable" });
                api.patch(PODS, pod, json!({ "status": { "conditions": [condition] } })).await?;
            }
            continue;
        };
        let node = node.text("metadata.name");

        // A volume is made in the zone of its first pod, which waits for it.
        let is_unbound = |claim: &&mut Value| {
            claim.text("status.phase") != "Bound"
                && claim.at("metadata.namespace") == pod.at("metadata.namespace")
                && claims_of(pod).any(|name| name == claim.text("metadata.name"))
        };
        let unbound: Vec<_> = claims.iter_mut().filter(is_unbound).collect();
        if unbound.is_empty() {
            let binding = json!({ "metadata": { "name": pod.at("metadata.name") }, "target": { "name": node } });
            api.send(Method::POST, &format!("{}/binding", PODS.path(pod)), &binding).await?;
            *load += 1;
        }
        for claim in unbound.into_iter().filter(|claim| annotation(claim, SELECTED_NODE).is_empty())
        {
            let patch = annotating(claim, json!({ SELECTED_NODE: node }));
            api.patch(CLAIMS, claim, patch).await?;
        }
    }
    Ok(())
}

fn is_waiting(pod: &Value) -> bool {
    !pod.has("spec.nodeName") && !pod.has("spec.schedulingGates") && !is_leaving(pod)
}

fn admits(node: &Value, pod: &Value) -> bool {
    let cordon = json!({ "key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule" });
    let mut taints =
        node.items("spec.taints").iter().chain(node.flag("spec.unschedulable").then_some(&cordon));
    let required =
        pod.at("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
    taints.all(|taint| taint["effect"] == "PreferNoSchedule" || tolerates(pod, taint))
        && entries(pod.at("spec.nodeSelector"))
            .all(|(key, value)| node.at("metadata.labels")[key] == *value)
        && selects(required, node)
}

fn tolerates(pod: &Value, taint: &Value) -> bool {
    pod.items("spec.tolerations").iter().any(|toleration| {
        ["key", "effect"]
            .iter()
            .all(|field| toleration.given(field).is_none_or(|it| it == taint.text(field)))
            && (toleration["operator"] == "Exists"
                || toleration.text("value") == taint.text("value"))
    })
}

fn reaches(node: &Value, claim: &Value, volumes: &[Value]) -> bool {
    let volume = find(volumes, "", claim.text("spec.volumeName"));
    volume.is_none_or(|volume| selects(volume.at("spec.nodeAffinity.required"), node))
}

/// Whether a node meets a `NodeSelector`. Any node meets an absent one.
fn selects(selector: &Value, node: &Value) -> bool {
    let meets = |term: &Value| {
        let label = |it: &Value| holds(it, &node.at("metadata.labels")[it.text("key")]);
        term.items("matchExpressions").iter().all(label)
            && term.items("matchFields").iter().all(|it| holds(it, node.at(it.text("key"))))
    };
    selector.is_null() || selector.items("nodeSelectorTerms").iter().any(meets)
}

fn holds(requirement: &Value, value: &Value) -> bool {
    let number = |value: &Value| value.as_str()?.parse::<i64>().ok();
    let numbers = number(value).zip(number(&requirement["values"][0]));
    match requirement.text("operator") {
        "In" => requirement.items("values").contains(value),
        "NotIn" => !requirement.items("values").contains(value),
        "Exists" => !value.is_null(),
        "DoesNotExist" => value.is_null(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        _ => numbers.is_some_and(|(value, bound)| value < bound),
    }
}
