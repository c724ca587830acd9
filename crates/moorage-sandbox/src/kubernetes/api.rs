//! A small client of the Kubernetes API, for the simulated controllers.

use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{Method, StatusCode};
use reqwest::{Certificate, Client, Result};
use serde_json::{Value, json};

use crate::document::Document;

pub const TOKEN: &str = "controllers";

/// A collection, as its group's path and its plural name.
#[derive(Clone, Copy)]
pub struct Kind(pub &'static str, pub &'static str);

pub const CLAIMS: Kind = Kind("api/v1", "persistentvolumeclaims");
pub const CONFIG_MAPS: Kind = Kind("api/v1", "configmaps");
pub const EVENTS: Kind = Kind("api/v1", "events");
pub const INGRESSES: Kind = Kind("apis/networking.k8s.io/v1", "ingresses");
pub const NAMESPACES: Kind = Kind("api/v1", "namespaces");
pub const NODES: Kind = Kind("api/v1", "nodes");
pub const PODS: Kind = Kind("api/v1", "pods");
pub const SECRETS: Kind = Kind("api/v1", "secrets");
pub const SERVICES: Kind = Kind("api/v1", "services");
pub const SERVICE_ACCOUNTS: Kind = Kind("api/v1", "serviceaccounts");
pub const STORAGE_CLASSES: Kind = Kind("apis/storage.k8s.io/v1", "storageclasses");
pub const VOLUMES: Kind = Kind("api/v1", "persistentvolumes");

impl Kind {
    fn within(self, namespace: &str) -> String {
        match namespace {
            "" => format!("{}/{}", self.0, self.1),
            _ => format!("{}/namespaces/{namespace}/{}", self.0, self.1),
        }
    }

    pub fn path(self, object: &Value) -> String {
        format!(
            "{}/{}",
            self.within(object.text("metadata.namespace")),
            object.text("metadata.name")
        )
    }
}

/// An error means that the server was not reached. What it refuses is `None`, so that one bad
/// object does not hold up the others.
pub struct Api {
    http: Client,
    address: SocketAddr,
    refusals: PathBuf,
}

impl Api {
    pub fn new(address: SocketAddr, authority: &str, refusals: PathBuf) -> Result<Self> {
        let http = Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(authority.as_bytes())?])
            .timeout(Duration::from_secs(30))
            .build()?;
        Ok(Self { http, address, refusals })
    }

    fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.http.request(method, format!("https://{}/{path}", self.address)).bearer_auth(TOKEN)
    }

    async fn read(&self, path: &str) -> Result<Value> {
        self.request(Method::GET, path).send().await?.error_for_status()?.json().await
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Result<Option<Value>> {
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let request =
            self.request(method, path).header(CONTENT_TYPE, format!("application/{format}"));
        let response = request.body(body.to_string()).send().await?;
        match response.status() {
            status if status.is_success() => return response.json().await.map(Some),
            StatusCode::NOT_FOUND | StatusCode::CONFLICT => {}
            _ => {
                let answer = response.text().await?;
                let log = File::options().create(true).append(true).open(&self.refusals);
                let _ = log.and_then(|mut log| writeln!(log, "{path}: {}", answer.trim()));
            }
        }
        Ok(None)
    }

    /// The uid of `kube-system`, once the server is ready.
    pub async fn system_uid(&self) -> Result<String> {
        self.request(Method::GET, "readyz").send().await?.error_for_status()?;
        Ok(self.read("api/v1/namespaces/kube-system").await?.text("metadata.uid").to_owned())
    }

    /// A list's version is that of the whole store, so it moves when any object changes.
    pub async fn revision(&self) -> Result<String> {
        Ok(self.read("api/v1/podtemplates?limit=1").await?.text("metadata.resourceVersion").into())
    }

    pub async fn list(&self, kind: Kind) -> Result<Vec<Value>> {
        match self.read(&kind.within("")).await?.unset("items") {
            Some(Value::Array(items)) => Ok(items),
            _ => Ok(Vec::new()),
        }
    }

    pub async fn get(&self, kind: Kind, namespace: &str, name: &str) -> Result<Option<Value>> {
        let name = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
        match self.read(&format!("{}/{name}", kind.within(namespace))).await {
            Err(error) if error.status().is_some_and(|status| status.is_client_error()) => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn create(&self, kind: Kind, object: &Value) -> Result<Option<Value>> {
        self.send(Method::POST, &kind.within(object.text("metadata.namespace")), object).await
    }

    /// Merges `patch` into an object, unless that would change nothing, and keeps `object` current.
    /// It is refused if the object has changed meanwhile. A patch with a `status` goes there.
    pub async fn patch(&self, kind: Kind, object: &mut Value, mut patch: Value) -> Result<bool> {
        let mut merged = object.clone();
        crate::document::merge_patch(&mut merged, &patch);
        if merged == *object {
            return Ok(true);
        }
        let part = if patch.has("status") { "/status" } else { "" };
        patch.set("metadata.resourceVersion", object.at("metadata.resourceVersion").clone());
        let patched =
            self.send(Method::PATCH, &format!("{}{part}", kind.path(object)), &patch).await?;
        Ok(patched.map(|patched| *object = patched).is_some())
    }

    /// Leaves an object with the finalizers in `wanted`, and with none other of `ours`.
    pub async fn set_finalizers(
        &self,
        kind: Kind,
        object: &mut Value,
        ours: &[&str],
        wanted: &[&str],
    ) -> Result<bool> {
        let before = object.texts("metadata.finalizers");
        let kept = before.iter().filter(|it| wanted.contains(it) || !ours.contains(it));
        let after: Vec<_> =
            kept.chain(wanted.iter().filter(|it| !before.contains(it))).copied().collect();
        if after == before {
            return Ok(true);
        }
        let patch = json!({ "metadata": { "finalizers": after } });
        self.patch(kind, object, patch).await
    }

    /// Deletes this very object, with no grace period.
    pub async fn delete(&self, kind: Kind, object: &Value) -> Result<()> {
        let uid = object.at("metadata.uid");
        let options = json!({ "gracePeriodSeconds": 0, "preconditions": { "uid": uid } });
        self.send(Method::DELETE, &kind.path(object), &options).await.map(drop)
    }
}
