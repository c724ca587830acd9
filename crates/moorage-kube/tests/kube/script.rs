//! A server that answers as a test tells it to, and remembers what it was asked.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Bytes,
    extract::Query,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use moorage_core::Json;
use moorage_kube::{ClusterApi, Entry, Reach, User};
use serde_json::json;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub authorization: String,
    pub body: Json,
}

pub type Reply = (u16, Json);

pub struct Script {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Script {
    pub async fn start(answer: impl FnMut(&Call) -> Reply + Send + 'static) -> Self {
        let (calls, answer) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(answer)));
        let log = calls.clone();
        let handle =
            async move |method, uri: Uri, Query(query), headers: HeaderMap, body: Bytes| {
                let authorization =
                    headers.get("authorization").map_or("", |h| h.to_str().unwrap());
                let call = Call {
                    method,
                    path: uri.path().to_owned(),
                    query,
                    authorization: authorization.to_owned(),
                    body: serde_json::from_slice(&body).unwrap_or_default(),
                };
                let (code, reply) = answer.lock().unwrap()(&call);
                log.lock().unwrap().push(call);
                (StatusCode::from_u16(code).unwrap(), reply.to_string())
            };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        Self { url, calls }
    }

    pub fn api(&self) -> ClusterApi {
        api_at(&self.url)
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// Each request that is not a read, as `METHOD PATH`.
    pub fn writes(&self) -> Vec<String> {
        let writes = self.calls().into_iter().filter(|call| call.method != Method::GET);
        writes.map(|call| format!("{} {}", call.method, call.path)).collect()
    }
}

pub fn api_at(url: &str) -> ClusterApi {
    let (name, server, user) = ("test".into(), url.into(), User::Token("t".into()));
    let entry = Entry { name, server, certificate_authority: None, user };
    ClusterApi::new(&entry, Reach::LoopbackOnly).unwrap()
}

/// The address of a port that is ours while the socket lives, and that refuses connections.
pub fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub fn list(items: impl IntoIterator<Item = Json>) -> Reply {
    (200, json!({"items": Json::from_iter(items)}))
}

pub fn status(code: u16, reason: &str) -> Reply {
    (code, json!({"kind": "Status", "code": code, "reason": reason}))
}
