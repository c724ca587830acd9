//! GET requests. Redirects are followed here, so that every hop meets the same rules.

use std::{cell::OnceCell, io::Read, thread, time::Duration};

use reqwest::{
    StatusCode,
    blocking::{Client, Response},
    header::LOCATION,
    redirect,
};
use serde::de::DeserializeOwned;
use url::{Host, Url};

use crate::error::{Context, Error, Result};

const MAX_REDIRECTS: usize = 10;
const MAX_JSON: u64 = 32 << 20;
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

/// Must not be used on a thread of an async runtime.
pub(crate) struct Http {
    loopback_only: bool,
    /// A bearer token, and the only origin that may see it.
    token: Option<(url::Origin, String)>,
    client: OnceCell<Client>,
}

impl Http {
    pub fn new(loopback_only: bool) -> Self {
        Self { loopback_only, token: None, client: OnceCell::new() }
    }

    pub fn authorise(&mut self, host: &Url, token: &str) {
        if host.scheme() == "https" || is_loopback(host) {
            self.token = Some((host.origin(), token.trim().to_owned()));
        }
    }

    /// The last reply, whatever its status.
    pub fn get(&self, url: &Url) -> Result<Response> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.get_patiently(&url)?;
            let location = header(&response, LOCATION.as_str());
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            let next =
                url.join(location).context(format_args!("{} redirects badly", shown(&url)))?;
            if url.scheme() == "https" && next.scheme() != "https" {
                return Err(Error::new(format!("{} redirects away from https", shown(&url))));
            }
            url = next;
        }
        Err(Error::new(format!("{} redirects too often", shown(&url))))
    }

    fn get_patiently(&self, url: &Url) -> Result<Response> {
        if self.loopback_only {
            require_loopback(url)?;
        }
        let mut pauses = PAUSES.into_iter();
        loop {
            let mut request = self.client()?.get(url.clone());
            if let Some((_, token)) = self.token.as_ref().filter(|(own, _)| *own == url.origin()) {
                request = request.bearer_auth(token);
            }
            let outcome = request.send();
            let may_pass = match outcome.as_ref().map(Response::status) {
                Ok(status) => status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
                Err(error) => error.is_request() && !error.is_connect() && !error.is_timeout(),
            };
            let Some(pause) = pauses.next().filter(|_| may_pass) else {
                return outcome
                    .map_err(|error| root_cause(&error.without_url()))
                    .context(format_args!("cannot reach {}", shown(url)));
            };
            thread::sleep(pause);
        }
    }

    fn client(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let builder = Client::builder()
            .user_agent(concat!("moorage/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(60));
        let builder = if self.loopback_only { builder.no_proxy() } else { builder };
        let client =
            builder.build().map_err(|error| root_cause(&error)).context("cannot use HTTP")?;
        Ok(self.client.get_or_init(|| client))
    }
}

pub(crate) fn successful(response: Response) -> Result<Response> {
    match response.status() {
        status if status.is_success() => Ok(response),
        status => Err(Error::new(format!("{} answered {status}", shown(response.url())))),
    }
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok().filter(|value| !value.is_empty())
}

pub(crate) fn json<T: DeserializeOwned>(response: Response) -> Result<T> {
    let url = shown(response.url());
    serde_json::from_slice(&body(response, MAX_JSON)?)
        .map_err(|_| Error::new(format!("{url} did not answer as a module registry does")))
}

pub(crate) fn body(response: Response, limit: u64) -> Result<Vec<u8>> {
    let (url, mut body) = (shown(response.url()), Vec::new());
    (response.take(limit + 1).read_to_end(&mut body))
        .map_err(|error| root_cause(&error))
        .context(format_args!("the reply of {url} broke off"))?;
    if body.len() as u64 > limit {
        return Err(Error::new(format!("{url} sent more than {} MiB", limit >> 20)));
    }
    Ok(body)
}

/// The outer errors say little, and may quote the whole URL.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// `url` without the parts that may be credentials.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), host_and_port(url), url.path())
}

pub(crate) fn host_and_port(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    // The URL's own host is plain text unless its scheme is one of the web's.
    match url.host_str().map(Host::parse) {
        Some(Ok(Host::Ipv4(address))) => address.is_loopback(),
        Some(Ok(Host::Ipv6(address))) => address.is_loopback(),
        Some(Ok(Host::Domain(name))) => name == "localhost",
        _ => false,
    }
}

pub(crate) fn require_loopback(url: &Url) -> Result<()> {
    if url.scheme() == "file" || is_loopback(url) {
        return Ok(());
    }
    let host = host_and_port(url);
    Err(Error::new(format!("{host} is not on this machine, and this run contacts nothing else")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_counts_as_loopback() {
        let is_allowed = |url: &&str| require_loopback(&url.parse().unwrap()).is_ok();
        let here = ["http://127.0.0.1:1", "http://[::1]", "ssh://me@127.0.0.2/r", "file:///r"];
        let away = ["https://host.example", "http://localhost.example", "ssh://localhost@host/r"];
        assert!(here.iter().all(is_allowed));
        assert!(!away.iter().any(is_allowed));
    }
}
