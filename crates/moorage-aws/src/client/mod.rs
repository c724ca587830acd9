//! AWS's four protocols behind one interface: JSON values in, JSON values out.
//!
//! Throttling, outages and refusals that end by themselves are retried here, for a bounded time.
//! A write that may have landed is sent again only if it is idempotent.

mod access;
mod error;
mod pace;
mod reply;
mod request;
mod service;
mod survey;
mod transport;
mod xml;

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub(crate) use error::{ApiError, found};
use moorage_core::Json;
use moorage_engine::Freshness;
pub(crate) use pace::{Pace, Patience};
pub(crate) use reply::{RawReply, Reply};
pub(crate) use request::Request;
pub(crate) use service::Service;
pub(crate) use transport::Transport;
pub(crate) use xml::Xml;

use self::{request::Effect, transport::Question};
use crate::arn::{Arn, partition_of};

/// Far more than any quota allows. A server that goes on beyond it would never stop.
const MOST_PAGES: usize = 2000;

/// AWS as it is reached in one region, for one of the engine's calls.
pub(crate) struct Client {
    transport: Arc<Transport>,
    region: Arc<str>,
    has_written: AtomicBool,
}

/// Whom the credentials belong to.
pub(crate) struct Caller {
    pub account: String,
    pub arn: String,
}

impl Client {
    pub fn new(transport: Arc<Transport>, region: &str) -> Result<Self, ApiError> {
        check_region(region)?;
        Ok(Self { transport, region: region.into(), has_written: AtomicBool::new(false) })
    }

    /// A new client. An empty region, as in a global service's ARN, means this one's.
    pub fn in_region(&self, region: &str) -> Result<Self, ApiError> {
        Self::new(self.transport.clone(), if region.is_empty() { &self.region } else { region })
    }

    pub fn partition(&self) -> &'static str {
        partition_of(&self.region)
    }

    /// The partition, region and account that this client reaches, as an ARN of nothing.
    pub async fn place(&self) -> Result<Arn<'_>, ApiError> {
        let (partition, account) = (self.partition(), &self.caller().await?.account);
        Ok(Arn { partition, service: "", region: &self.region, account, resource: "" })
    }

    /// Asked once in a process.
    pub async fn caller(&self) -> Result<&Caller, ApiError> {
        let ask = async || {
            let request = Request::new(Service::Sts, "GetCallerIdentity", Json::Null);
            let reply = self.send(&request).await?;
            let (account, arn) = (reply.required("Account")?, reply.required("Arn")?);
            Ok(Caller { account: account.to_owned(), arn: arn.to_owned() })
        };
        self.transport.caller.get_or_try_init(ask).await
    }

    pub fn patience(&self) -> Patience {
        self.transport.patience
    }

    /// How long a write of this run may take to show.
    pub async fn propagation(&self) -> Result<Duration, ApiError> {
        let endpoint = self.transport.access.endpoint(Service::Ec2, &self.region).await?;
        Ok(self.patience().propagation(&endpoint))
    }

    /// Whether a write sent through this very client has succeeded.
    pub fn has_written(&self) -> bool {
        self.has_written.load(Ordering::Relaxed)
    }

    /// Sends `request` now, and returns its result without the envelope. See [`Reply`].
    pub async fn send(&self, request: &Request) -> Result<Json, ApiError> {
        self.send_raw(request).await?.result_of(request)
    }

    /// For a reply that is not a document, such as an object's content.
    pub async fn send_raw(&self, request: &Request) -> Result<RawReply, ApiError> {
        let reply = Box::pin(self.transport.send(request, &self.region)).await?;
        self.has_written.fetch_or(request.effect != Effect::Read, Ordering::Relaxed);
        Ok(reply)
    }

    /// Sends a write whose reply says nothing of use.
    pub async fn write(&self, request: &Request) -> Result<(), ApiError> {
        self.send(request).await.map(drop)
    }

    /// Sends a write that removes something. That it is already gone is no error.
    pub async fn remove(&self, request: &Request) -> Result<(), ApiError> {
        found(self.send(request).await).map(drop)
    }

    /// Sends a read. In a survey, equal requests share one reply.
    pub async fn read(
        &self,
        request: &Request,
        freshness: Freshness,
    ) -> Result<Arc<Json>, ApiError> {
        let fetch = async { self.send(request).await.map(Arc::new) };
        match freshness {
            Freshness::Survey => {
                self.transport.replies.share(self.question(request, None).await?, fetch).await
            }
            Freshness::Fresh | Freshness::AfterDelete => fetch.await,
        }
    }

    /// The items at `path` of every page. In a survey, equal requests share one listing.
    pub async fn list(
        &self,
        request: &Request,
        path: &str,
        freshness: Freshness,
    ) -> Result<Arc<[Json]>, ApiError> {
        let fetch = async {
            let mut items = Vec::new();
            let read = |page: Json| {
                items.extend_from_slice(page.records(path)?);
                Ok(())
            };
            self.each_page(request, read).await?;
            Ok(items.into())
        };
        match freshness {
            Freshness::Survey => {
                let question = self.question(request, Some(path)).await?;
                self.transport.listings.share(question, fetch).await
            }
            Freshness::Fresh | Freshness::AfterDelete => fetch.await,
        }
    }

    /// Gives `read` every page of a listing, or fails. A page may be empty and yet not the last.
    pub async fn each_page(
        &self,
        request: &Request,
        mut read: impl FnMut(Json) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let mut cursors = HashSet::new();
        let (path, parameter) = request.service.cursor();
        let mut page = self.send(request).await?;
        loop {
            let (cursor, is_truncated) =
                (page.text(path).map(str::to_owned), page.flag("IsTruncated"));
            if cursor.is_none() && page.get(path).is_some_and(|it| !it.is_null() && it != "") {
                return Err(ApiError::malformed(&format!("has a `{path}` that is not text")));
            }
            read(page)?;
            let next = match (cursor, is_truncated) {
                (None, Some(true)) => return Err(ApiError::malformed("is only part of a list")),
                (None, _) | (_, Some(false)) => return Ok(()),
                (Some(cursor), _) if !cursors.insert(cursor.clone()) => {
                    return Err(ApiError::malformed("points back to an earlier page"));
                }
                _ if cursors.len() >= MOST_PAGES => {
                    return Err(ApiError::malformed("is part of a list that has no end"));
                }
                (Some(cursor), _) => request.clone().with(parameter, cursor),
            };
            page = self.send(&next).await.map_err(ApiError::on_a_later_page)?;
        }
    }

    async fn question(&self, request: &Request, path: Option<&str>) -> Result<Question, ApiError> {
        let endpoint = self.transport.access.endpoint(request.service, &self.region).await?;
        let message = request.message(&endpoint)?;
        Ok((request.service, self.region.clone(), message, path.map(str::to_owned)))
    }
}

/// A region becomes part of a host's name, so it must not be able to name another host.
fn check_region(region: &str) -> Result<(), ApiError> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if region.is_empty() || !region.chars().all(is_plain) {
        return Err(ApiError::refused(format!("{region:?} is not the name of an AWS region"))
            .with_hint("a region looks like eu-west-1"));
    }
    Ok(())
}
