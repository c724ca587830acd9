//! A loopback server of fixed replies, which starts out as an empty registry.

use std::{
    collections::HashMap,
    net::TcpListener,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, HeaderName, StatusCode},
};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

#[derive(Default)]
struct State {
    replies: HashMap<String, (StatusCode, HeaderMap, Vec<u8>)>,
    requests: Vec<String>,
}

pub struct Server {
    pub host: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let router = Router::new().fallback(async move |request: Request| {
            let mut state = shared.lock().unwrap();
            let token = request.headers().get("authorization").map(|v| v.to_str().unwrap());
            state.requests.push(format!("{} {}", request.uri(), token.unwrap_or("anonymous")));
            let missing = (StatusCode::NOT_FOUND, HeaderMap::new(), Vec::new());
            state.replies.get(request.uri().path()).cloned().unwrap_or(missing)
        });
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await
        });
        let server = Self { host, state, _runtime: runtime };
        server.file("/.well-known/terraform.json", r#"{"modules.v1": "/v1"}"#);
        server
    }

    pub fn file(&self, path: &str, body: impl Into<Vec<u8>>) {
        let reply = (StatusCode::OK, HeaderMap::new(), body.into());
        self.state.lock().unwrap().replies.insert(path.to_owned(), reply);
    }

    pub fn header(&self, path: &str, status: u16, name: &'static str, value: &str) {
        let headers =
            HeaderMap::from_iter([(HeaderName::from_static(name), value.parse().unwrap())]);
        let reply = (status.try_into().unwrap(), headers, Vec::new());
        self.state.lock().unwrap().replies.insert(path.to_owned(), reply);
    }

    /// Lists these versions of `acme/net/google`, each at `location` with its `VERSION` filled in.
    pub fn list(&self, versions: &[&str], location: &str) -> String {
        let listed: Vec<_> = versions.iter().map(|version| json!({"version": version})).collect();
        let reply = json!({"modules": [{"versions": listed}]});
        self.file("/v1/acme/net/google/versions", reply.to_string());
        for version in versions {
            let path = format!("/v1/acme/net/google/{version}/download");
            self.header(&path, 204, "x-terraform-get", &location.replace("VERSION", version));
        }
        format!("{}/acme/net/google", self.host)
    }

    /// The requests since the last call, each with its authorization.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}
