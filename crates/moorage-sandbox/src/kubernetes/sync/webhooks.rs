//! No pod runs here, so none can answer a webhook. One whose Service has a running pod is given a
//! condition that no request meets, which admits everything. One with none fails as it would.

use reqwest::Result;
use serde_json::{Value, json};

use super::{find, is_leaving};
use crate::document::{Document, entries};
use crate::kubernetes::api::{Api, Kind, SERVICES};

const CONFIGURATIONS: [Kind; 2] = [
    Kind("apis/admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"),
    Kind("apis/admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"),
];
const CONDITION: &str = "answered-by-the-sandbox";

pub async fn answer(api: &Api, pods: &[Value]) -> Result<()> {
    let services = api.list(SERVICES).await?;
    for kind in CONFIGURATIONS {
        for mut configuration in api.list(kind).await? {
            let mut webhooks = configuration.items("webhooks").to_vec();
            for webhook in &mut webhooks {
                let mut conditions = webhook.items("matchConditions").to_vec();
                conditions.retain(|condition| condition["name"] != CONDITION);
                if is_served(webhook.at("clientConfig.service"), &services, pods) {
                    conditions.push(json!({ "name": CONDITION, "expression": "false" }));
                }
                if conditions != webhook.items("matchConditions") {
                    webhook["matchConditions"] = conditions.into();
                }
            }
            if webhooks != configuration.items("webhooks") {
                let version = configuration.at("metadata.resourceVersion");
                let patch =
                    json!({ "metadata": { "resourceVersion": version }, "webhooks": webhooks });
                api.patch(kind, &mut configuration, patch).await?;
            }
        }
    }
    Ok(())
}

fn is_served(reference: &Value, services: &[Value], pods: &[Value]) -> bool {
    let namespace = reference.text("namespace");
    let Some(service) = find(services, namespace, reference.text("name")) else { return false };
    pods.iter().any(|pod| {
        pod.text("metadata.namespace") == namespace
            && pod.text("status.phase") == "Running"
            && !is_leaving(pod)
            && entries(service.at("spec.selector"))
                .all(|(key, value)| pod.at("metadata.labels")[key] == *value)
    })
}
