//! Reaching the sandbox's buckets, and nothing else.

use std::time::Duration;

use object_store::ClientOptions;
use object_store::client::{HttpClient, HttpConnector};
use url::Url;

use crate::Error;

pub(super) const DUMMY_CREDENTIAL: &str = "sandbox";

/// The same as for a real bucket.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A client that takes no proxy from the environment and follows no redirect.
#[derive(Debug)]
pub(super) struct Sandbox {
    url: Url,
    client: reqwest::Client,
}

impl Sandbox {
    pub(super) fn at(url: &str) -> Result<Self, Error> {
        const ACTION: &str = "use the sandbox at";
        let Some(parsed) = Url::parse(url).ok().filter(|url| url.scheme() == "http") else {
            let cause = "its URL has the form http://127.0.0.1:PORT".into();
            return Err(Error::Failed { action: ACTION, place: url.into(), cause });
        };
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([])
            .timeout(REQUEST_TIMEOUT)
            .build()
            .map_err(|error| Error::failed(ACTION, url, &error))?;
        Ok(Self { url: parsed, client })
    }

    pub(super) fn url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }
}

impl HttpConnector for Sandbox {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.client.clone()))
    }
}
