//! A server on loopback that gives set replies in turn, for what the sandbox would never say.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{Router, extract::Request, http::StatusCode};
use moorage_core::Json;
use serde_json::json;

pub type Reply = (u16, String);

pub fn ok(body: Json) -> Reply {
    (200, body.to_string())
}

/// Compute's error body.
pub fn refusal(code: u16, reason: &str, message: &str) -> Reply {
    let errors = [json!({"domain": "global", "reason": reason, "message": message})];
    (code, json!({"error": {"code": code, "message": message, "errors": errors}}).to_string())
}

pub struct Script {
    pub url: String,
    seen: Arc<Mutex<Vec<http::request::Parts>>>,
}

impl Script {
    pub async fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Arc::new(Mutex::new(VecDeque::from_iter(replies)));
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let answer = move |request: Request| {
            log.lock().unwrap().push(request.into_parts().0);
            let next = replies.lock().unwrap().pop_front();
            let (status, body) = next.unwrap_or((418, "the script has ended".into()));
            async move { (StatusCode::from_u16(status).unwrap(), body) }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, seen }
    }

    /// `METHOD PATH?QUERY` of each request so far.
    pub fn calls(&self) -> Vec<String> {
        self.seen.lock().unwrap().iter().map(|r| format!("{} {}", r.method, r.uri)).collect()
    }

    pub fn last_header(&self, name: &str) -> Option<String> {
        Some(self.seen.lock().unwrap().last()?.headers.get(name)?.to_str().unwrap().to_owned())
    }
}
