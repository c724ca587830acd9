//! etcd's API, through its JSON gateway.

use std::{fs, time::Duration};

use reqwest::{Certificate, Identity};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};

use crate::{Error, Tls, charter::ClusterId};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct MemberId(String);

/// A member as the cluster lists it. The gateway leaves out what is empty or false.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Seat {
    #[serde(rename = "ID")]
    pub id: MemberId,
    /// Empty until it has started.
    pub name: String,
    #[serde(rename = "peerURLs")]
    pub peer_urls: Vec<String>,
    #[serde(rename = "clientURLs")]
    pub client_urls: Vec<String>,
    #[serde(rename = "isLearner")]
    pub is_learner: bool,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Header {
    pub cluster_id: ClusterId,
    pub member_id: MemberId,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Status {
    pub header: Header,
    pub leader: Option<MemberId>,
    #[serde(default, rename = "isLearner")]
    pub is_learner: bool,
}

#[derive(Deserialize)]
struct Reply {
    header: Header,
    #[serde(default)]
    members: Vec<Seat>,
}

#[derive(Clone)]
pub(crate) struct Gateway(reqwest::Client);

impl Gateway {
    pub fn new(tls: &Tls) -> Result<Self, Error> {
        let read = |path| fs::read(path).map_err(Error::file("read", path));
        let own = [read(&tls.certificate)?, b"\n".into(), read(&tls.key)?].concat();
        let authority = read(&tls.authority)?;
        let build = || {
            reqwest::Client::builder()
                .no_proxy()
                .http1_only()
                .timeout(TIMEOUT)
                .tls_certs_only(Certificate::from_pem_bundle(&authority)?)
                .identity(Identity::from_pem(&own)?)
                .build()
        };
        build().map(Self).map_err(|error| Error::damaged(tls.certificate.display(), cause(&error)))
    }

    pub fn at(&self, url: impl Into<String>) -> Endpoint {
        Endpoint { client: self.0.clone(), url: url.into() }
    }
}

pub(crate) struct Endpoint {
    client: reqwest::Client,
    url: String,
}

impl Endpoint {
    /// Any running member answers, with or without a quorum.
    pub async fn status(&self) -> Result<Status, Error> {
        self.call("give its status", "maintenance/status", json!({})).await
    }

    /// Only a voting member that is in a quorum answers, and it is then up to date.
    pub async fn agreed_cluster(&self) -> Result<ClusterId, Error> {
        let any_key = json!({"key": "AA==", "count_only": true});
        Ok(self.call::<Reply>("reach a quorum", "kv/range", any_key).await?.header.cluster_id)
    }

    pub async fn seats(&self) -> Result<Vec<Seat>, Error> {
        Ok(self.call::<Reply>("list its members", "cluster/member/list", json!({})).await?.members)
    }

    /// A learner has no vote, so one that never starts costs the cluster nothing.
    pub async fn add_learner(&self, peer_url: &str) -> Result<Vec<Seat>, Error> {
        let learner = json!({"peerURLs": [peer_url], "isLearner": true});
        Ok(self.call::<Reply>("add this member", "cluster/member/add", learner).await?.members)
    }

    pub async fn promote(&self, id: &MemberId) -> Result<(), Error> {
        self.order("promote this member", "cluster/member/promote", json!({"ID": id.0})).await
    }

    pub async fn remove(&self, id: &MemberId) -> Result<(), Error> {
        self.order("remove a member", "cluster/member/remove", json!({"ID": id.0})).await
    }

    pub async fn readdress(&self, id: &MemberId, peer_url: &str) -> Result<(), Error> {
        let moved = json!({"ID": id.0, "peerURLs": [peer_url]});
        self.order("take this member's new address", "cluster/member/update", moved).await
    }

    async fn order(&self, action: &'static str, path: &str, body: Value) -> Result<(), Error> {
        self.call::<IgnoredAny>(action, path, body).await.map(drop)
    }

    async fn call<T: DeserializeOwned>(
        &self,
        action: &'static str,
        path: &str,
        body: Value,
    ) -> Result<T, Error> {
        let failed = |cause| Error::Etcd { endpoint: self.url.clone(), action, cause };
        let request = self.client.post(format!("{}/v3/{path}", self.url)).json(&body);
        let reply = request.send().await.map_err(|error| failed(cause(&error)))?;
        let status = reply.status();
        if status.is_success() {
            return reply.json().await.map_err(|error| failed(cause(&error)));
        }
        let refusal: Value = reply.json().await.unwrap_or_default();
        Err(failed(refusal["message"].as_str().map_or(status.to_string(), String::from)))
    }
}

fn cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
