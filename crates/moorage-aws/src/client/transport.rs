//! One request, from its signature to its last try.

use std::{sync::Arc, time::Duration};

use moorage_core::Json;
use moorage_engine::Fate;
use tokio::sync::{OnceCell, Semaphore};

use super::{
    ApiError, Caller, Patience, RawReply, Request, Service,
    access::{Access, signature},
    check_region,
    pace::Retries,
    request::{Effect, Message},
    survey::Survey,
};
use crate::Target;

const MOST_REQUESTS_AT_ONCE: usize = 16;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// A request's service, region and message, and for a listing the path of its items.
pub(super) type Question = (Service, Arc<str>, Message, Option<String>);

/// What all connections share, since two of them may reach the same resources.
pub(crate) struct Transport {
    http: reqwest::Client,
    permits: Semaphore,
    pub(super) access: Access,
    pub(super) patience: Patience,
    pub(super) caller: OnceCell<Caller>,
    pub(super) replies: Survey<Question, Arc<Json>>,
    pub(super) listings: Survey<Question, Arc<[Json]>>,
}

/// What came of one try.
enum Outcome {
    Answered(RawReply),
    /// S3 says that the bucket is in this other region.
    Elsewhere(String),
}

/// Forgets every shared reply when it is dropped, however the write that holds it ends.
struct Writing<'a>(&'a Transport);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.replies.forget();
        self.0.listings.forget();
    }
}

impl Transport {
    pub fn new(target: &Target, patience: Patience) -> Result<Self, ApiError> {
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("moorage/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            // AWS drops idle connections, and a write sent into one would have an unknown fate.
            .pool_idle_timeout(Duration::from_secs(4))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT);
        if *target != Target::Cloud {
            // Loading the system's roots takes longer than a whole plan against a sandbox.
            http = http.no_proxy().tls_certs_only([]);
        }
        Ok(Self {
            access: Access::new(target)?,
            http: http
                .build()
                .map_err(|e| ApiError::refused(format!("cannot set up HTTPS: {e}")))?,
            permits: Semaphore::new(MOST_REQUESTS_AT_ONCE),
            patience,
            caller: OnceCell::new(),
            replies: Survey::new(),
            listings: Survey::new(),
        })
    }

    /// Sends `request`, again if that is safe and may help.
    pub(super) async fn send(&self, request: &Request, region: &str) -> Result<RawReply, ApiError> {
        let is_write = request.effect != Effect::Read;
        let _writing = is_write.then(|| Writing(self));
        let endpoint = self.access.endpoint(request.service, region).await?;
        let (mut retries, mut may_be_done) = (Retries::new(self.patience, &endpoint), false);
        let mut moved_to = None;
        loop {
            let mut error = match self.attempt(request, moved_to.as_deref().unwrap_or(region)).await
            {
                Ok(Outcome::Answered(reply)) => return Ok(reply),
                Ok(Outcome::Elsewhere(region)) if moved_to.is_none() => {
                    moved_to = Some(region);
                    continue;
                }
                Ok(Outcome::Elsewhere(_)) => ApiError::refused("S3 names two regions for a bucket"),
                Err(error) => error,
            };
            may_be_done |= is_write && error.fate == Fate::Unknown;
            if !retries.allow(request, &error).await {
                // A refusal of the last try says nothing about an earlier one that got no answer.
                if may_be_done {
                    error.fate = Fate::Unknown;
                }
                error.call = Some(format!("{}:{}", request.service.name(), request.action));
                return Err(error);
            }
        }
    }

    async fn attempt(&self, request: &Request, region: &str) -> Result<Outcome, ApiError> {
        let _permit = self.permits.acquire().await;
        let message = request.message(&self.access.endpoint(request.service, region).await?)?;
        let credentials = self.access.credentials(region).await?;
        let signature = signature(&message, request.service, region, &credentials)?;
        let mut call = self.http.request(message.method, message.url).body(message.body);
        for (name, value) in message.headers.into_iter().chain(signature) {
            call = call.header(name, value);
        }
        let reply = call.send().await.map_err(ApiError::from_network)?;
        let (status, headers) = (reply.status(), reply.headers().clone());
        let body = reply.bytes().await.map_err(ApiError::from_network)?;
        if status.is_success() {
            return Ok(Outcome::Answered(RawReply { headers, body: body.into() }));
        }
        let home = headers.get("x-amz-bucket-region").and_then(|value| value.to_str().ok());
        if let Some(home) = home.filter(|home| *home != region && check_region(home).is_ok())
            && matches!(status.as_u16(), 301 | 307 | 400)
        {
            return Ok(Outcome::Elsewhere(home.to_owned()));
        }
        // A server that refuses a signature may quote the headers that it was sent.
        let mut body = String::from_utf8_lossy(&body).into_owned();
        if let Some(token) = credentials.session_token().filter(|token| token.len() > 16) {
            body = body.replace(token, "(session token)");
        }
        Err(ApiError::from_reply(status.as_u16(), &headers, body.as_bytes()))
    }
}
