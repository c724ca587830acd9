//! Where a machine finds its metadata service and its cloud.

use std::time::Duration;

use moorage_core::is_loopback;
use url::Url;

use crate::{Cloud, Error};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The real cloud, or a sandbox. With a sandbox, nothing is outside loopback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoints {
    pub(crate) metadata: Url,
    pub(crate) sandbox: Option<Url>,
}

impl Endpoints {
    /// Takes the metadata service from the variable that the cloud's own tools read. With a
    /// `sandbox` it must be set, so that a rehearsal never asks a real one.
    pub fn from_env(cloud: Cloud, sandbox: Option<&str>) -> Result<Self, Error> {
        Self::from_variables(cloud, sandbox, |name| std::env::var(name).ok())
    }

    /// A sandbox, and the metadata service that it opened for one machine.
    pub fn sandbox(url: &str, metadata: &str) -> Result<Self, Error> {
        let on_loopback = |what: &str, text: &str| {
            parse(text).filter(|url| url.host_str().is_some_and(is_loopback)).ok_or_else(|| {
                Error::Endpoint(format!("{what}, {text}, is not an address on loopback"))
            })
        };
        Ok(Self {
            sandbox: Some(on_loopback("the sandbox", url)?),
            metadata: on_loopback("the sandbox's metadata service", metadata)?,
        })
    }

    fn from_variables(
        cloud: Cloud,
        sandbox: Option<&str>,
        get: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let wants_ipv6 = get("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE")
            .is_some_and(|mode| mode.eq_ignore_ascii_case("ipv6"));
        let (variable, usual) = match cloud {
            Cloud::Aws if wants_ipv6 => ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "[fd00:ec2::254]"),
            Cloud::Aws => ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "169.254.169.254"),
            Cloud::Gce => ("GCE_METADATA_HOST", "169.254.169.254"),
        };
        match (sandbox, get(variable).filter(|value| !value.is_empty())) {
            (Some(sandbox), Some(metadata)) => Self::sandbox(sandbox, &metadata),
            (Some(_), None) => Err(Error::Endpoint(format!(
                "under a sandbox, {variable} must name the machine's metadata service, which \
                 `POST /_sandbox/metadata` opens"
            ))),
            (None, given) => parse(given.as_deref().unwrap_or(usual))
                .map(|metadata| Self { metadata, sandbox: None })
                .ok_or_else(|| Error::Endpoint(format!("{variable} is neither a host nor a URL"))),
        }
    }

    /// A client for the cloud's own servers.
    pub(crate) fn cloud_client(&self) -> Result<reqwest::Client, Error> {
        build(if self.sandbox.is_some() { direct() } else { bounded() })
    }
}

/// A client that uses no proxy, and trusts no authority until it is given one.
pub(crate) fn direct() -> reqwest::ClientBuilder {
    bounded().no_proxy().tls_certs_only([])
}

fn bounded() -> reqwest::ClientBuilder {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT)
}

pub(crate) fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client, Error> {
    builder.build().map_err(|error| Error::failed("set up HTTP", error))
}

/// A URL, or a bare host and port.
fn parse(text: &str) -> Option<Url> {
    let scheme = if text.contains("://") { "" } else { "http://" };
    Url::parse(&format!("{scheme}{text}")).ok().filter(|url| url.scheme() == "http")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_needs_a_metadata_service_on_loopback() {
        let with = |cloud, value: Option<&str>| {
            Endpoints::from_variables(cloud, Some("http://127.0.0.1:1"), |_| value.map(Into::into))
        };
        for cloud in [Cloud::Aws, Cloud::Gce] {
            for unfit in [None, Some(""), Some("metadata.invalid"), Some("http://192.0.2.1")] {
                assert!(matches!(with(cloud, unfit), Err(Error::Endpoint(_))), "{unfit:?}");
            }
            for fit in ["127.0.0.1:2", "http://127.0.0.1:2/"] {
                assert_eq!(
                    with(cloud, Some(fit)).unwrap().metadata.as_str(),
                    "http://127.0.0.1:2/"
                );
            }
        }
    }
}
