//! A sandbox in this process, seen through its control routes.

use std::time::Duration;

use moorage_sandbox::{Options, Sandbox};
use percent_encoding::percent_decode_str;
use reqwest::{Method, blocking::Client};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

pub struct Cloud {
    sandbox: Sandbox,
    client: Client,
    _runtime: Runtime,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub body: Value,
    pub mutating: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Resource {
    pub id: String,
    pub kind: String,
    pub body: Value,
}

impl Request {
    /// The method and the end of the path: `POST networks` or `DELETE networks/main`.
    pub fn summary(&self) -> String {
        let kept = if self.method == "POST" { 1 } else { 2 };
        let segments: Vec<_> = self.path.split('/').collect();
        format!("{} {}", self.method, segments[segments.len() - kept..].join("/"))
    }
}

impl Cloud {
    pub fn start(operation_time: Duration) -> Self {
        Self::with(Options::default().with_operation_time(operation_time))
    }

    pub fn with(options: Options) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let sandbox = runtime.block_on(Sandbox::start(options)).unwrap();
        // With no roots to load, a client is far cheaper to make.
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { sandbox, client, _runtime: runtime }
    }

    pub fn url(&self) -> &str {
        self.sandbox.url()
    }

    /// Calls an API or a control route, as somebody other than moorage.
    #[track_caller]
    pub fn call(&self, method: Method, path: &str, body: Option<Value>) -> Value {
        let mut request = self.client.request(method, format!("{}/{path}", self.url()));
        if let Some(body) = body {
            request = request.json(&body);
        }
        let reply = request.bearer_auth("any").send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        assert!(status.is_success(), "{path}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub fn requests(&self) -> Vec<Request> {
        let log = self.call(Method::GET, "_sandbox/requests", None);
        let decoded = |request: Request| Request {
            path: percent_decode_str(&request.path).decode_utf8_lossy().into_owned(),
            ..request
        };
        serde_json::from_value::<Vec<_>>(log).unwrap().into_iter().map(decoded).collect()
    }

    pub fn resources(&self) -> Vec<Resource> {
        serde_json::from_value(self.call(Method::GET, "_sandbox/resources", None)).unwrap()
    }

    pub fn ids(&self) -> Vec<String> {
        self.resources().into_iter().map(|resource| resource.id).collect()
    }

    #[track_caller]
    pub fn body(&self, id: &str) -> Value {
        match self.resources().into_iter().find(|resource| resource.id == id) {
            Some(resource) => resource.body,
            None => panic!("there is no {id} among {:#?}", self.ids()),
        }
    }

    /// Plants something that was always there.
    pub fn put(&self, id: &str, body: Value) {
        self.call(Method::PUT, &format!("_sandbox/resources/{id}"), Some(json!({"body": body})));
    }

    /// Changes a resource behind moorage's back.
    #[track_caller]
    pub fn drift(&self, id: &str, change: impl FnOnce(&mut Value)) {
        let mut body = self.body(id);
        change(&mut body);
        self.put(id, body);
    }

    pub fn remove(&self, id: &str) {
        self.call(Method::DELETE, &format!("_sandbox/resources/{id}"), None);
    }

    /// Does as the autoscaler does, to every node pool.
    pub fn autoscale(&self, nodes_per_zone: u32) {
        let mut groups = self.resources();
        groups.retain(|resource| resource.kind == "gcp.compute.instance_group_manager");
        assert!(!groups.is_empty(), "there is no pool to scale");
        for Resource { id, mut body, .. } in groups {
            body["targetSize"] = nodes_per_zone.into();
            self.put(&id, body);
        }
    }

    pub fn inject(&self, fault: Value) {
        self.call(Method::POST, "_sandbox/faults", Some(fault));
    }

    pub fn clear_faults(&self) {
        self.call(Method::DELETE, "_sandbox/faults", None);
    }
}
