//! A sandbox with a blocking client, so that tests read as plain sequences of calls.

use std::time::Duration;

use moorage_sandbox::{Options, Sandbox};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub struct Client {
    sandbox: Sandbox,
    http: reqwest::blocking::Client,
    _runtime: Runtime,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    /// Asserts an error's status, its reason, and a part of its message.
    #[track_caller]
    pub fn refused(self, status: u16, reason: &str, message: &str) -> Value {
        let error = &self.body["error"];
        assert_eq!(
            (self.status, error["errors"][0]["reason"].as_str()),
            (status, Some(reason)),
            "{}",
            self.body
        );
        assert!(error["message"].as_str().unwrap().contains(message), "{error}");
        error.clone()
    }
}

impl Client {
    pub fn start() -> Self {
        Self::with(Options::default())
    }

    /// A sandbox whose operations outlast any test.
    pub fn slow() -> Self {
        Self::with(Options::default().with_operation_time(Duration::from_secs(3600)))
    }

    pub fn with(options: Options) -> Self {
        Self::try_with(options).unwrap()
    }

    pub fn try_with(options: Options) -> Result<Self, moorage_sandbox::Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let sandbox = runtime.block_on(Sandbox::start(options))?;
        let http =
            reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Ok(Self { sandbox, http, _runtime: runtime })
    }

    pub fn url(&self) -> &str {
        self.sandbox.url()
    }

    /// A request with no token and no body.
    pub fn bare(&self, method: &str, path: &str) -> reqwest::blocking::RequestBuilder {
        self.http.request(method.parse().unwrap(), format!("{}/{path}", self.url()))
    }

    pub fn try_send(&self, method: &str, path: &str, body: &Value) -> reqwest::Result<Answer> {
        let request = self.bare(method, path).bearer_auth("any");
        let response = if body.is_null() { request } else { request.json(body) }.send()?;
        let (status, text) = (response.status().as_u16(), response.text()?);
        Ok(Answer { status, body: serde_json::from_str(&text).unwrap_or(text.into()) })
    }

    pub fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        self.try_send(method, path, &body).unwrap()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, body)
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, Value::Null)
    }

    pub fn plant(&self, id: &str, body: Value) {
        self.send("PUT", &format!("_sandbox/resources/{id}"), json!({ "body": body })).ok();
    }

    pub fn resources(&self) -> Vec<Value> {
        serde_json::from_value(self.get("_sandbox/resources").ok()).unwrap()
    }
}
