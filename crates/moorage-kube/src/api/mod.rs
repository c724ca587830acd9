//! JSON over HTTP to one cluster's API server: paging, retries and errors.

mod discovery;
mod error;
mod path;
mod protobuf;
mod transport;

use std::{collections::BTreeSet, sync::Once, time::Duration};

pub use error::ApiError;
use http::{Method, Uri, header};
use kube::{Client, Config, client::Body};
use moorage_core::Json;
use moorage_engine::Fate;
pub use path::Collection;
use path::Decoder;
pub(crate) use path::Path;
use serde_json::json;
use tokio::sync::{OnceCell, Semaphore};

use crate::{Entry, credentials, patience::Patience};

/// Short, because a private endpoint seen from outside does not refuse: it stays silent.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
const RETRY_FOR: Duration = Duration::from_secs(3);
pub(crate) const MOST_REQUESTS_AT_ONCE: usize = 16;
const PAGE_SIZE: &str = "500";

const JSON: &str = "application/json";

/// The field manager of the writes that no file names one for.
pub(crate) const MANAGER: &str = "moorage";

/// Which API servers may be contacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Anywhere,
    /// For a sandbox. No proxy is used, and no credential plugin is run.
    LoopbackOnly,
}

impl Reach {
    pub fn admits(self, url: &str) -> bool {
        self == Self::Anywhere || url.parse().is_ok_and(|url| is_loopback(&url))
    }
}

pub(crate) fn is_loopback(url: &Uri) -> bool {
    url.host().is_some_and(moorage_core::is_loopback)
}

/// One cluster's API server, as one set of credentials reaches it.
pub struct ClusterApi {
    config: Config,
    reach: Reach,
    /// Made at the first request, since that may run a credential plugin.
    client: OnceCell<Result<Client, ApiError>>,
    /// The first request goes alone, so that the others find its connection and open none.
    permits: Semaphore,
    widened: Once,
    discovered: discovery::Discovered,
}

impl ClusterApi {
    /// Makes no request.
    pub fn new(entry: &Entry, reach: Reach) -> Result<Self, ApiError> {
        Ok(Self::with_config(credentials::of_entry(entry, reach)?, reach))
    }

    pub(crate) fn with_config(mut config: Config, reach: Reach) -> Self {
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // The library would resend a write whose fate is unknown.
        config.default_retry = false;
        config.headers.push((
            header::USER_AGENT,
            header::HeaderValue::from_static(concat!("moorage/", env!("CARGO_PKG_VERSION"))),
        ));
        Self {
            config,
            reach,
            client: OnceCell::new(),
            permits: Semaphore::new(1),
            widened: Once::new(),
            discovered: Default::default(),
        }
    }

    /// `None` only when the server says that it is not there.
    pub async fn find(
        &self,
        collection: &Collection,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Json>, ApiError> {
        found(self.get(&collection.named(namespace, name)).await)
    }

    /// The objects of every namespace and every page, or an error.
    pub async fn list(&self, collection: &Collection) -> Result<Vec<Json>, ApiError> {
        self.list_at(collection.all()).await
    }

    pub(crate) async fn list_at(&self, path: Path) -> Result<Vec<Json>, ApiError> {
        let first = path.query("limit", PAGE_SIZE);
        let (mut items, mut tokens) = (Vec::new(), BTreeSet::new());
        let mut page = self.get(&first).await?;
        loop {
            match page.get_mut("items").map(Json::take) {
                Some(Json::Array(more)) => items.extend(more),
                Some(Json::Null) => {}
                _ => return Err(ApiError::local("the server's reply is not a list")),
            }
            let Some(token) = page["metadata"]["continue"].as_str().filter(|t| !t.is_empty())
            else {
                return Ok(items);
            };
            if !tokens.insert(token.to_owned()) {
                return Err(ApiError::local("the server's list points back to an earlier page"));
            }
            page = self.get(&first.clone().query("continue", token)).await?;
        }
    }

    pub(crate) async fn get(&self, path: &Path) -> Result<Json, ApiError> {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn post(&self, path: Path, body: &Json) -> Result<Json, ApiError> {
        self.send(Method::POST, &path.query("fieldManager", MANAGER), Some((JSON, body))).await
    }

    /// A JSON merge patch, in which `null` removes a key.
    pub(crate) async fn merge(&self, path: Path, patch: &Json) -> Result<Json, ApiError> {
        let body = Some(("application/merge-patch+json", patch));
        self.send(Method::PATCH, &path.query("fieldManager", MANAGER), body).await
    }

    /// Server-side apply: `intent` becomes all that `manager` holds of the object.
    pub(crate) async fn apply(
        &self,
        path: Path,
        intent: &Json,
        manager: &str,
        force: bool,
    ) -> Result<Json, ApiError> {
        let path = path.query("fieldManager", manager).query("force", force.to_string());
        self.send(Method::PATCH, &path, Some(("application/apply-patch+yaml", intent))).await
    }

    /// Asks for the deletion of the object with this uid. One that is gone, or that has given way
    /// to a namesake, is no error.
    pub(crate) async fn delete(&self, path: &Path, uid: &str) -> Result<(), ApiError> {
        self.delete_with(path, json!({"preconditions": {"uid": uid}})).await
    }

    /// As [`delete`](Self::delete), and the object stays until its dependents have gone.
    pub(crate) async fn delete_last(&self, path: &Path, uid: &str) -> Result<(), ApiError> {
        let options = json!({"preconditions": {"uid": uid}, "propagationPolicy": "Foreground"});
        self.delete_with(path, options).await
    }

    async fn delete_with(&self, path: &Path, mut options: Json) -> Result<(), ApiError> {
        (options["apiVersion"], options["kind"]) = ("v1".into(), "DeleteOptions".into());
        match self.send(Method::DELETE, path, Some((JSON, &options))).await {
            Err(error) if !error.is_not_found() && !error.is_stale() => Err(error),
            _ => Ok(()),
        }
    }

    async fn send(
        &self,
        method: Method,
        path: &Path,
        body: Option<(&str, &Json)>,
    ) -> Result<Json, ApiError> {
        let (uri, client) = (path.uri()?, self.client().await?);
        let mut patience = Patience::of(RETRY_FOR);
        loop {
            let mut request = http::Request::builder()
                .method(&method)
                .uri(&uri)
                .header(header::ACCEPT, path.accept());
            if let Some((content_type, _)) = body {
                request = request.header(header::CONTENT_TYPE, content_type);
            }
            let bytes = body.map(|(_, json)| json.to_string().into_bytes());
            let request = (request.body(bytes.map_or_else(Body::empty, Body::from)))
                .map_err(|error| ApiError::local(format!("cannot make a request: {error}")))?;
            match self.attempt(client, request, path.decoder()).await {
                Err(error) if error.may_pass(method == Method::GET) && patience.pause().await => {}
                outcome => return outcome,
            }
        }
    }

    async fn attempt(
        &self,
        client: &Client,
        request: http::Request<Body>,
        decode: Decoder,
    ) -> Result<Json, ApiError> {
        let _permit = self.permits.acquire().await;
        let exchange = async {
            let reply = client.send(request).await?;
            Ok((reply.status(), reply.into_body().collect_bytes().await?))
        };
        let outcome = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await;
        self.widened.call_once(|| self.permits.add_permits(MOST_REQUESTS_AT_ONCE - 1));
        let (status, body) = outcome
            .map_err(|_| ApiError::unreachable(&self.server(), Fate::Unknown, "no reply in time"))?
            .map_err(|error| ApiError::from_client(&self.server(), &error))?;
        match serde_json::from_slice(&body).ok().or_else(|| decode(&body)) {
            Some(object @ Json::Object(_)) if status.is_success() => Ok(object),
            _ => Err(ApiError::from_reply(status.as_u16(), &body)),
        }
    }

    async fn client(&self) -> Result<&Client, ApiError> {
        let build = || async {
            if self.reach == Reach::LoopbackOnly && !is_loopback(&self.config.cluster_url) {
                let why = "with a sandbox, only loopback is contacted";
                return Err(ApiError::unreachable(&self.server(), Fate::Refused, why));
            }
            let config = self.config.clone();
            (tokio::task::spawn_blocking(|| transport::client(config)).await)
                .map_err(|error| ApiError::local(format!("cannot set up a connection: {error}")))?
                .map_err(|error| ApiError::from_client(&self.server(), &error))
        };
        self.client.get_or_init(build).await.as_ref().map_err(ApiError::clone)
    }

    /// The host and port, without any password that the URL holds.
    fn server(&self) -> String {
        let authority = self.config.cluster_url.authority().map_or("", |a| a.as_str());
        authority.rsplit('@').next().unwrap_or_default().to_owned()
    }
}

pub(crate) fn found<T>(outcome: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A list of a reply, which leaves out the empty ones.
pub(crate) fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn uid_of(object: &Json) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

pub(crate) fn is_terminating(object: &Json) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// Makes a write of `body` fail unless the object is still exactly as it was read.
pub(crate) fn pin(body: &mut Json, object: &Json) {
    for key in ["uid", "resourceVersion"] {
        body["metadata"][key] = object["metadata"][key].clone();
    }
}
