//! Reaching the sandbox's buckets, and nothing else.

use object_store::client::{HttpClient, HttpConnector};
use object_store::{ClientConfigKey, ClientOptions};
use url::Url;

use super::bucket::REQUEST_TIMEOUT;
use crate::Error;

pub(super) const DUMMY_CREDENTIAL: &str = "sandbox";

/// A client that takes no proxy from the environment and follows no redirect.
#[derive(Debug)]
pub(super) struct Sandbox {
    url: Url,
}

impl Sandbox {
    pub(super) fn at(url: &str) -> Result<Self, Error> {
        const ACTION: &str = "use the sandbox at";
        let Some(parsed) = Url::parse(url).ok().filter(|url| url.scheme() == "http") else {
            let cause = "its URL has the form http://127.0.0.1:PORT".into();
            return Err(Error::Failed { action: ACTION, place: url.into(), cause });
        };
        Ok(Self { url: parsed })
    }

    pub(super) fn url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }
}

impl HttpConnector for Sandbox {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let limit = |options: &ClientOptions| options.get_config_value(&ClientConfigKey::Timeout);
        let mut client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([]);
        // A large upload has asked for a longer limit, and needs none on loopback. A download has
        // asked for none, but for a limit on each silence.
        if limit(options) == limit(&ClientOptions::new()) {
            client = client.timeout(REQUEST_TIMEOUT);
        } else if limit(options).is_none() {
            client = client.read_timeout(REQUEST_TIMEOUT);
        }
        let built = client.build().map(HttpClient::new);
        built.map_err(|error| object_store::Error::Generic {
            store: "sandbox",
            source: error.into(),
        })
    }
}
