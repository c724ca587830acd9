//! What GKE, its controllers and its nodes do in a cluster, as one pass over its objects.
//!
//! A pass remembers nothing, and may be cut short anywhere.

mod addons;
mod ingresses;
pub mod kubelet;
mod nodes;
pub mod scheduler;
mod services;
mod volumes;
pub mod webhooks;

use reqwest::Result;
use serde_json::{Value, json};

pub use self::addons::furnish;
pub use self::nodes::ready_status;
use super::api::{Api, CLAIMS, EVENTS, INGRESSES, PODS, SERVICES, VOLUMES};
use crate::document::Document;
use crate::google::controllers::Site;
use crate::google::{Cloud, token};
use crate::simulation::Shared;

pub struct Pass<'a> {
    pub api: &'a Api,
    pub simulation: &'a Shared,
    pub site: Site,
}

/// Why a controller could not do in the cloud what an object asks.
type Attempt<T> = std::result::Result<T, String>;

impl Pass<'_> {
    pub async fn run(&self) -> Result<()> {
        let api = self.api;
        let nodes = nodes::register(self).await?;

        let mut services = api.list(SERVICES).await?;
        addons::keep_identity_service(self, &mut services).await?;
        services::sync(self, &mut services).await?;
        ingresses::sync(self, api.list(INGRESSES).await?, &mut services).await?;

        let mut pods = api.list(PODS).await?;
        let (mut claims, mut volumes) = (api.list(CLAIMS).await?, api.list(VOLUMES).await?);
        scheduler::bind(api, &mut pods, &nodes, &mut claims, &volumes).await?;
        volumes::sync(self, &claims, &mut volumes, &pods).await?;
        kubelet::run(api, &mut pods, &nodes).await
    }

    fn in_cloud<T>(&self, change: impl FnOnce(&mut Cloud) -> Attempt<T>) -> Attempt<T> {
        self.simulation.lock().behind_the_apis(|cloud| {
            if self.site.is_gone(cloud) {
                Err("the cluster is gone".to_owned())
            } else {
                change(cloud)
            }
        })?
    }

    /// Removes what was made for the objects of a kind that vanished in spite of their finalizers.
    fn remove_orphans(&self, kind: &str, present: &[String]) {
        let _ = self.in_cloud(|cloud| {
            for owner in self.site.owners(cloud, kind).iter().filter(|it| !present.contains(it)) {
                // What is held stays in the books, and is tried again.
                let _ = self.site.converge(cloud, owner, Vec::new());
            }
            Ok(())
        });
    }

    /// Tells of a failure where `kubectl describe` shows it, once.
    async fn warn(&self, kind: &str, object: &Value, reason: &str, message: &str) -> Result<()> {
        let metadata = &object["metadata"];
        let event = json!({
            "metadata": {
                "name": token::hex(&format!("{} {message}", metadata["uid"])),
                "namespace": metadata.given("namespace").unwrap_or("default"),
            },
            "involvedObject": {
                "kind": kind,
                "name": metadata["name"],
                "namespace": metadata["namespace"],
                "uid": metadata["uid"],
            },
            "type": "Warning",
            "reason": reason,
            "message": message,
            "lastTimestamp": now(),
        });
        self.api.create(EVENTS, &event).await.map(drop)
    }
}

fn is_leaving(object: &Value) -> bool {
    object.has("metadata.deletionTimestamp")
}

pub fn find<'a>(objects: &'a [Value], namespace: &str, name: &str) -> Option<&'a Value> {
    let is_it = |it: &&Value| {
        it.text("metadata.name") == name && it.text("metadata.namespace") == namespace
    };
    objects.iter().find(is_it)
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// A merge patch that sets these annotations, and removes those that are null.
fn annotating(object: &Value, mut annotations: Value) -> Value {
    if let Some(all) = annotations.as_object_mut() {
        all.retain(|name, value| object.at("metadata.annotations")[name] != *value);
    }
    if annotations == json!({}) {
        annotations
    } else {
        json!({ "metadata": { "annotations": annotations } })
    }
}
