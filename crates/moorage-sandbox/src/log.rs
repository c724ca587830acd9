//! The log of requests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::api::Api;
use crate::exchange::{Reply, Request};

#[derive(Serialize)]
pub struct Entry {
    seq: usize,
    method: String,
    path: String,
    query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    body: Value,
    status: u16,
    mutating: bool,
    answered: Receipt,
}

/// An extension of a reply, by which the server notes how long the log was when it sent it.
#[derive(Clone)]
pub struct Receipt {
    length: Arc<AtomicUsize>,
    length_when_sent: Arc<OnceLock<usize>>,
}

impl Receipt {
    pub fn sign(&self) {
        self.length_when_sent.get_or_init(|| self.length.load(Ordering::SeqCst));
    }
}

impl Serialize for Receipt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.length_when_sent.get().serialize(serializer)
    }
}

#[derive(Default)]
pub struct Log {
    entries: Vec<Entry>,
    length: Arc<AtomicUsize>,
}

impl Log {
    pub fn add(&mut self, request: &Request, api: &Api, reply: &mut Reply) {
        let receipt =
            Receipt { length: Arc::clone(&self.length), length_when_sent: Arc::default() };
        reply.response.extensions_mut().insert(receipt.clone());
        self.entries.push(Entry {
            seq: self.length.fetch_add(1, Ordering::SeqCst) + 1,
            method: request.method().to_string(),
            path: request.uri().path().to_owned(),
            query: request.uri().query().unwrap_or_default().to_owned(),
            action: api.action(),
            body: api.logged_body(),
            status: reply.response.status().as_u16(),
            mutating: api.is_mutating(),
            answered: receipt,
        });
    }

    /// The entries whose `seq` is greater than `seq`.
    pub fn after(&self, seq: usize) -> &[Entry] {
        self.entries.get(seq..).unwrap_or_default()
    }
}
