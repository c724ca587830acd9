//! JSON over HTTP to Google's APIs: retries, paging, operations and errors.

mod api;
mod error;
mod locks;
mod operation;
mod pace;
mod request;
mod survey;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

pub(crate) use api::Api;
pub(crate) use error::{ApiError, found, is_for_disabled_api, required_text};
use http::{HeaderMap, HeaderValue, header};
pub(crate) use locks::Locks;
use moorage_core::{ConnectionName, Fields, Json};
use moorage_engine::{Fate, Freshness};
pub(crate) use operation::operations_of;
pub(crate) use pace::Pace;
pub(crate) use request::Request;
use tokio::sync::Semaphore;
use url::Url;

use self::{pace::Retries, request::Effect, survey::Survey};
use crate::credentials::Identity;

const MOST_REQUESTS_AT_ONCE: usize = 64;

/// What all connections share, since two of them may reach the same resources.
pub(crate) struct Transport {
    http: reqwest::Client,
    permits: Semaphore,
    survey: Survey,
    locks: Locks,
    /// The services that this process turned on.
    enabled: Mutex<BTreeSet<String>>,
}

impl Transport {
    pub fn new(http: reqwest::Client) -> Self {
        Self {
            http,
            permits: Semaphore::new(MOST_REQUESTS_AT_ONCE),
            survey: Survey::default(),
            locks: Locks::default(),
            enabled: Mutex::default(),
        }
    }
}

/// Whose quota a request uses.
pub(crate) enum Billing {
    /// Google's choice, which follows the credentials.
    Credentials,
    /// The project that the request is about.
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

    /// An API that was just enabled goes on refusing for a while. From now on, calls wait that out.
    pub fn note_enabled(&self, service: &str) {
        let mut enabled = self.transport.enabled.lock().unwrap_or_else(PoisonError::into_inner);
        enabled.insert(service.to_owned());
    }

    fn was_just_enabled(&self, api: Api) -> bool {
        let enabled = self.transport.enabled.lock().unwrap_or_else(PoisonError::into_inner);
        enabled.contains(&format!("{}.googleapis.com", api.service()))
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

    /// All that every page holds under `key`. A listing with a part missing is an error.
    pub async fn list(&self, request: Request, key: &str) -> Result<Vec<Json>, ApiError> {
        let mut items = Vec::new();
        self.each_page(request, |page| whole(page, key).map(|more| items.extend(more))).await?;
        Ok(items)
    }

    pub async fn pages(&self, request: Request) -> Result<Vec<Json>, ApiError> {
        let mut pages = Vec::new();
        let keep = |page| {
            pages.push(page);
            Ok(())
        };
        self.each_page(request, keep).await?;
        Ok(pages)
    }

    /// Gives `read` every page of a listing, none of which admits to leaving something out.
    pub async fn each_page(
        &self,
        request: Request,
        mut read: impl FnMut(Json) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let mut tokens = BTreeSet::new();
        let mut page = self.send(&request).await?;
        loop {
            check_whole(&page)?;
            let token = page["nextPageToken"].as_str().unwrap_or_default().to_owned();
            read(page)?;
            if token.is_empty() {
                return Ok(());
            }
            if !tokens.insert(token.clone()) {
                return Err(ApiError::malformed("points back to an earlier page"));
            }
            // The status goes, so that a later page's 404 cannot pass for "there are none".
            page =
                self.send(&request.clone().query("pageToken", token)).await.map_err(|error| {
                    ApiError::local(error.fate, format!("cannot read the rest of a list: {error}"))
                })?;
        }
    }

    /// Sends `request`, again if that is safe and may help. The reply is a JSON object.
    pub async fn send(&self, request: &Request) -> Result<Json, ApiError> {
        let url = request.url(&self.endpoints[&request.api])?;
        let is_write = request.effect != Effect::Read;
        let _writing = is_write.then(|| self.transport.survey.writing());
        let mut retries = Retries::new(self.was_just_enabled(request.api));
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
        let _permit = self.transport.permits.acquire().await;
        let mut call = (self.transport.http.request(request.method.clone(), url.clone()))
            .headers(self.identity.headers().await?)
            .headers(self.headers_for(request))
            .timeout(self.timeout);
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
        let billed = match (&self.billing, request.segments.as_slice()) {
            (Billing::Project(project), _) => Some(project.clone()),
            (Billing::Resource, [first, project, ..]) if first == "projects" => {
                project.parse().ok()
            }
            _ => None,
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

/// The list at `key` of a page, or of one place on a page, unless some of it is missing.
pub(crate) fn whole(mut part: Json, key: &str) -> Result<Vec<Json>, ApiError> {
    check_whole(&part)?;
    match part.get_mut(key).map(Json::take) {
        Some(Json::Array(items)) => Ok(items),
        None | Some(Json::Null) => Ok(Vec::new()),
        _ => Err(ApiError::malformed(&format!("has no list at `{key}`"))),
    }
}

fn check_whole(part: &Json) -> Result<(), ApiError> {
    let partial = |missing| ApiError::malformed(&format!("is only a partial list: {missing}"));
    missing_part(part).map(partial).map_or(Ok(()), Err)
}

/// What a page admits to leaving out, in the words of whichever API sent it.
fn missing_part(page: &Json) -> Option<String> {
    let warning = &page["warning"];
    if matches!(warning["code"].as_str(), Some("UNREACHABLE" | "PARTIAL_SUCCESS")) {
        return Some(warning["message"].as_str().unwrap_or("a part was unreachable").to_owned());
    }
    let lists = ["unreachables", "unreachable", "missingZones"].map(|key| page[key].as_array());
    let places: Vec<_> = lists.into_iter().flatten().flatten().filter_map(Json::as_str).collect();
    (!places.is_empty()).then(|| format!("{} did not answer", places.join(", ")))
}
