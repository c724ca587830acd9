//! Fetches the checksum files that the makers of a machine's programs publish.

use std::{sync::OnceLock, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use moorage_core::Fields;
use moorage_engine::{CloudError, Realm};
use moorage_kube::Reach;
use reqwest::{Client, redirect::Policy};

use super::refusal;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST: usize = 1 << 20;

pub(super) struct Publishers {
    realm: Realm,
    client: OnceLock<Result<Client, String>>,
}

/// A run in the sandbox stays on loopback.
pub(crate) fn may_fetch(realm: Realm, url: &str) -> bool {
    realm == Realm::Cloud || Reach::LoopbackOnly.admits(url)
}

impl Publishers {
    pub fn new(realm: Realm) -> Self {
        Self { realm, client: OnceLock::new() }
    }

    /// There is no `text` of what may not be fetched.
    pub async fn fetch(&self, url: &str) -> Result<Fields, CloudError> {
        if !may_fetch(self.realm, url) {
            return Ok(Fields::new());
        }
        let client = self.client.get_or_init(|| self.connect().map_err(explain));
        let client = client.as_ref().map_err(|why| refusal(why.clone()))?;
        let get = async || {
            let mut reply = client.get(url).send().await?.error_for_status()?;
            let mut bytes = Vec::new();
            while let Some(chunk) = reply.chunk().await?.filter(|_| bytes.len() < LONGEST) {
                bytes.extend(chunk);
            }
            Ok(bytes)
        };
        let may_pass =
            |error: &reqwest::Error| error.status().is_some_and(|it| it.is_server_error());
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200));
        let bytes = get.retry(backoff).when(may_pass).await;
        let bytes = bytes.map_err(|error| refusal(explain(error)))?;
        Ok(Fields::new().with("text", &*String::from_utf8_lossy(&bytes)))
    }

    fn connect(&self) -> reqwest::Result<Client> {
        let client = Client::builder()
            .user_agent(concat!("moorage/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT);
        match self.realm {
            Realm::Sandbox => client.no_proxy().redirect(Policy::none()).tls_certs_only([]).build(),
            Realm::Cloud => client.redirect(Policy::custom(follow)).build(),
        }
    }
}

/// A checksum that was asked for over TLS must not arrive without it.
fn follow(attempt: reqwest::redirect::Attempt) -> reqwest::redirect::Action {
    let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
    match was_secure && attempt.url().scheme() != "https" {
        true => attempt.error("it redirects to an address without TLS"),
        false => Policy::default().redirect(attempt),
    }
}

/// Without the URL, which may hold a mirror's password.
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
