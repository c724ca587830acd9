//! JSON over HTTP to Google's APIs: retries, paging, operations and errors.

mod api;
mod error;
mod listing;
mod locks;
mod newcomers;
mod operation;
mod pace;
mod request;
mod survey;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub(crate) use api::Api;
pub(crate) use error::{ApiError, found, is_for_disabled_api, required_text};
use http::{HeaderMap, HeaderValue, header};
pub(crate) use listing::whole;
pub(crate) use locks::Locks;
use moorage_core::{ConnectionName, Fields, Json};
use moorage_engine::{Fate, Freshness};
pub(crate) use operation::operations_of;
pub(crate) use pace::Pace;
pub(crate) use request::Request;
use tokio::sync::Semaphore;
use url::Url;

use self::{
    newcomers::Newcomers, operation::Operations, pace::Retries, request::Effect, survey::Survey,
};
use crate::{credentials::Identity, settings};

const MOST_REQUESTS_AT_ONCE: usize = 64;

/// What all connections share, since two of them may reach the same resources.
pub(crate) struct Transport {
    http: reqwest::Client,
    permits: Semaphore,
    operations: Operations,
    survey: Survey,
    locks: Locks,
    newcomers: Newcomers,
}

impl Transport {
    pub fn new(http: reqwest::Client) -> Self {
        Self {
            http,
            permits: Semaphore::new(MOST_REQUESTS_AT_ONCE),
            operations: Operations::default(),
            survey: Survey::default(),
            locks: Locks::default(),
            newcomers: Newcomers::default(),
        }
    }
}

/// Whose quota a request uses.
pub(crate) enum Billing {
    /// Google's choice, which follows the credentials.
    Credentials,
    /// The project that the request is about, or else the connection's.
    Resource,
    Project(HeaderValue),
}

/// Google's APIs, as one set of credentials and settings reaches them.
pub(crate) struct Client {
    pub name: ConnectionName,
    pub settings: Fields,
    pub identity: Identity,
    /// One for every [`Api`].
    pub endpoints: BTreeMap<Api, Url>,
    /// Sent with every request.
    pub headers: HeaderMap,
    pub billing: Billing,
    /// For one request and its reply.
    pub timeout: Duration,
    pub transport: Arc<Transport>,
}

impl Client {
    pub fn locks(&self) -> &Locks {
        &self.transport.locks
    }

    pub fn newcomers(&self) -> &Newcomers {
        &self.transport.newcomers
    }

    /// Reads one resource. `None` only when Google says that it is not there.
    pub async fn find(
        &self,
        request: Request,
        freshness: Freshness,
    ) -> Result<Option<Json>, ApiError> {
        found(self.read(request, freshness).await)
    }

    /// Reads something that must be there.
    pub async fn read(&self, request: Request, freshness: Freshness) -> Result<Json, ApiError> {
        match freshness {
            Freshness::Fresh | Freshness::AfterDelete => self.send(&request).await,
            Freshness::Survey => {
                let url = request.url(&self.endpoints[&request.api])?;
                self.transport.survey.share(&self.name, url, self.send(&request)).await
            }
        }
    }

    /// Sends `request`, again if that is safe and may help. The reply is a JSON object.
    pub async fn send(&self, request: &Request) -> Result<Json, ApiError> {
        let url = request.url(&self.endpoints[&request.api])?;
        let is_write = request.effect != Effect::Read;
        let _writing = is_write.then(|| self.transport.survey.writing());
        let mut retries = Retries::new(self.newcomers());
        let mut may_be_done = false;
        loop {
            let mut error = match self.attempt(request, &url).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            may_be_done |= is_write && error.fate == Fate::Unknown;
            if !retries.allow(request, &error).await {
                // A refusal of the last try says nothing about an earlier one that got no answer.
                if may_be_done {
                    error.fate = Fate::Unknown;
                }
                return Err(error);
            }
        }
    }

    async fn attempt(&self, request: &Request, url: &Url) -> Result<Json, ApiError> {
        let _permit = match request.hold {
            None => Some(self.transport.permits.acquire().await),
            Some(_) => None,
        };
        let mut call = (self.transport.http.request(request.method.clone(), url.clone()))
            .headers(self.identity.headers().await?)
            .headers(self.headers_for(request))
            .timeout(self.timeout.saturating_add(request.hold.unwrap_or_default()));
        if let Some(body) = &request.body {
            call = call.json(body);
        }
        let reply = call.send().await.map_err(ApiError::from_network)?;
        let (status, retry_after) = (reply.status(), retry_after(reply.headers()));
        let body = reply.bytes().await.map_err(ApiError::from_network)?;
        if status.is_success()
            && let Ok(object @ Json::Object(_)) = serde_json::from_slice(&body)
        {
            return Ok(object);
        }
        let mut error = ApiError::from_reply(status.as_u16(), &body);
        error.retry_after = retry_after;
        Err(error)
    }

    fn headers_for(&self, request: &Request) -> HeaderMap {
        let billed = match &self.billing {
            Billing::Credentials => None,
            Billing::Project(project) => Some(project.clone()),
            Billing::Resource => {
                let project = request.project().or(settings::text(&self.settings, "project"));
                project.and_then(|project| project.parse().ok())
            }
        };
        let mut headers = self.headers.clone();
        if let Some(project) = billed {
            headers.insert("x-goog-user-project", project);
        }
        headers
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds))
}
