//! A server on loopback that gives set replies in turn, for what the sandbox would never say.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
};

pub type Reply = (u16, String);

/// Stands for the name of the action that is answered.
const ACTION: &str = "{action}";

pub fn ok(content: &str) -> Reply {
    (200, format!("<{ACTION}Response>{content}</{ACTION}Response>"))
}

pub fn refusal(status: u16, code: &str, message: &str) -> Reply {
    let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
    (status, format!("<Response><Errors>{error}</Errors></Response>"))
}

pub struct Script {
    pub url: String,
    seen: Arc<Mutex<Vec<(HeaderMap, String)>>>,
}

impl Script {
    /// The question of who is calling is answered apart from `replies`.
    pub async fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Arc::new(Mutex::new(VecDeque::from_iter(replies)));
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let answer = move |headers: HeaderMap, body: String| {
            let action = body.split(['=', '&']).nth(1).unwrap_or_default().to_owned();
            let (status, body) = if action == "GetCallerIdentity" {
                ok("<GetCallerIdentityResult><Account>123456789012</Account>\
                    <Arn>arn:aws:iam::123456789012:root</Arn></GetCallerIdentityResult>")
            } else {
                log.lock().unwrap().push((headers, body));
                replies.lock().unwrap().pop_front().unwrap_or((418, "the script has ended".into()))
            };
            async move { (StatusCode::from_u16(status).unwrap(), body.replace(ACTION, &action)) }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, seen }
    }

    /// The body of each request so far.
    pub fn bodies(&self) -> Vec<String> {
        self.seen.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    pub fn last_header(&self, name: &str) -> Option<String> {
        Some(self.seen.lock().unwrap().last()?.0.get(name)?.to_str().unwrap().to_owned())
    }
}
