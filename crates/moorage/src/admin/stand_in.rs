//! The Kubernetes that a sandbox runs in place of a kOps cluster's machines.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use moorage_core::{Json, Problem};
use reqwest::{Client, StatusCode};
use url::Url;

use super::Reachable;
use crate::{Result, deployment::failure};

const LONGEST_START: Duration = Duration::from_mins(6);
const POLL: Duration = Duration::from_millis(200);

pub struct StandIn {
    pub server: String,
    /// In PEM.
    pub authority: String,
    pub token: String,
}

impl StandIn {
    /// Asking starts it, and this waits until it serves.
    pub async fn ask(sandbox: &str, cluster: &str) -> Result<Reachable<Self>> {
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(LONGEST_START);
        let (http, mut url) =
            (http.build().map_err(failure)?, Url::parse(sandbox).map_err(failure)?);
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(["_sandbox", "kubeconfig", cluster]);
        }
        let started = Instant::now();
        loop {
            let reply = http.get(url.clone()).send().await.map_err(|error| {
                let cause = failure(error.without_url()).message;
                Problem::new(format!("cannot reach the sandbox at {sandbox}: {cause}"))
            })?;
            let (status, body) = (reply.status(), reply.json::<Json>().await.unwrap_or_default());
            if status == StatusCode::SERVICE_UNAVAILABLE && started.elapsed() < LONGEST_START {
                tokio::time::sleep(POLL).await;
                continue;
            }
            return Ok(Self::read(&body).ok_or_else(|| {
                let why = body["error"]["message"].as_str().unwrap_or(status.as_str());
                Problem::new(format!("the sandbox serves no API for {cluster}: {why}"))
            }));
        }
    }

    fn read(kubeconfig: &Json) -> Option<Self> {
        let cluster = &kubeconfig["clusters"][0]["cluster"];
        let authority = BASE64_STANDARD.decode(cluster["certificate-authority-data"].as_str()?);
        Some(Self {
            server: cluster["server"].as_str()?.to_owned(),
            authority: String::from_utf8(authority.ok()?).ok()?,
            token: kubeconfig["users"][0]["user"]["token"].as_str()?.to_owned(),
        })
    }
}
