//! Where requests go and who signs them: AWS's standard settings, or a sandbox's dummies.

use std::time::{Duration, SystemTime};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::{Credentials, provider::ProvideCredentials};
use aws_sigv4::{
    http_request::{
        PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
        UriPathNormalizationMode, sign,
    },
    sign::v4::SigningParams,
};
use aws_types::service_config::ServiceConfigKey;
use tokio::sync::{Mutex, OnceCell};
use url::Url;

use super::{ApiError, Service, request::Message};
use crate::Target;

/// Credentials are renewed this long before they expire.
const RENEWAL: Duration = Duration::from_secs(120);

pub(super) enum Access {
    /// The environment, the shared files, SSO, a web identity, a container or an instance. None of
    /// it is read before the first request.
    Standard {
        config: Box<OnceCell<SdkConfig>>,
        credentials: Mutex<Option<Credentials>>,
    },
    Sandbox(Url),
}

impl Access {
    pub fn new(target: &Target) -> Result<Self, ApiError> {
        let Target::Sandbox { url } = target else {
            return Ok(Self::Standard { config: Box::default(), credentials: Mutex::default() });
        };
        parse_endpoint(url).filter(is_loopback).map(Self::Sandbox).ok_or_else(|| {
            ApiError::refused(format!("the sandbox's address, {url}, is not a URL on loopback"))
                .with_hint("use the URL that `moorage sandbox serve` printed")
        })
    }

    pub async fn endpoint(&self, service: Service, region: &str) -> Result<Url, ApiError> {
        let config = match self {
            Self::Standard { config, .. } => load(config, region).await,
            Self::Sandbox(url) => return Ok(url.clone()),
        };
        let endpoint = match configured_endpoint(config, service) {
            Some(endpoint) => endpoint,
            None if config.use_fips() == Some(true) => {
                let message =
                    format!("FIPS is asked for, and {} has no endpoint set", service.name());
                return Err(ApiError::refused(message)
                    .with_hint("name each FIPS endpoint in AWS_ENDPOINT_URL_<SERVICE>"));
            }
            None => format!("https://{}", service.home(region).0),
        };
        // The text stays out of the message: it may hold a password.
        parse_endpoint(&endpoint).ok_or_else(|| {
            ApiError::refused(format!("the endpoint for {} is not an HTTP URL", service.name()))
                .with_hint("check AWS_ENDPOINT_URL, and `endpoint_url` in the AWS profile")
        })
    }

    pub async fn credentials(&self, region: &str) -> Result<Credentials, ApiError> {
        let Self::Standard { config, credentials } = self else {
            return Ok(Credentials::new("AKIASANDBOX000000000", "sandbox", None, None, "sandbox"));
        };
        let mut held = credentials.lock().await;
        let lasting = |held: &Option<Credentials>, margin| {
            held.clone().filter(|it| it.expiry().is_none_or(|at| SystemTime::now() + margin < at))
        };
        if let Some(credentials) = lasting(&held, RENEWAL) {
            return Ok(credentials);
        }
        match obtain(load(config, region).await).await {
            Ok(fresh) => Ok(held.insert(fresh).clone()),
            // Those in hand still serve, and the next request tries again.
            Err(error) => lasting(&held, Duration::ZERO).ok_or(error),
        }
    }
}

async fn obtain(config: &SdkConfig) -> Result<Credentials, ApiError> {
    let missing = |why: String| {
        ApiError::refused(format!("cannot find AWS credentials: {why}")).with_hint(
            "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; with single \
             sign-on, run `aws sso login`",
        )
    };
    let provider = config.credentials_provider();
    let provider = provider.ok_or_else(|| missing("no source of them is set up".to_owned()))?;
    provider.provide_credentials().await.map_err(|error| {
        // Deeper causes may quote a credential process's output.
        let cause = std::error::Error::source(&error);
        missing(cause.map_or_else(|| error.to_string(), ToString::to_string))
    })
}

async fn load<'a>(config: &'a OnceCell<SdkConfig>, region: &str) -> &'a SdkConfig {
    let loader = || aws_config::defaults(BehaviorVersion::latest());
    config.get_or_init(|| Box::pin(loader().region(Region::new(region.to_owned())).load())).await
}

fn configured_endpoint(config: &SdkConfig, service: Service) -> Option<String> {
    let key = ServiceConfigKey::builder().service_id(service.settings_name());
    let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok()?;
    let specific = config.service_config().and_then(|settings| settings.load_config(key));
    specific.into_iter().chain(config.endpoint_url().map(str::to_owned)).find(|url| !url.is_empty())
}

fn parse_endpoint(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.query().is_none()).then_some(url)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(moorage_core::is_loopback)
}

/// The headers that sign `message`.
pub(super) fn signature(
    message: &Message,
    service: Service,
    region: &str,
    credentials: &Credentials,
) -> Result<Vec<(&'static str, String)>, ApiError> {
    let failure = |error: &dyn std::error::Error| {
        ApiError::refused(format!("cannot sign the request: {error}"))
    };
    let mut settings = SigningSettings::default();
    if service == Service::S3 {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    let identity = credentials.clone().into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(service.home(region).1)
        .name(service.name())
        .time(SystemTime::now())
        .settings(settings)
        .build()
        .map_err(|error| failure(&error))?;
    let headers = message.headers.iter().map(|(name, value)| (*name, value.as_str()));
    let body = SignableBody::Bytes(&message.body);
    let signed = SignableRequest::new(message.method.as_str(), message.url.as_str(), headers, body)
        .and_then(|request| sign(request, &parameters.into()))
        .map_err(|error| failure(&error))?;
    let (headers, _) = signed.into_parts().0.into_parts();
    Ok(headers.iter().map(|header| (header.name(), header.value().to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn credentials_that_cannot_be_renewed_serve_until_they_expire() {
        let (now, margin) = (SystemTime::now(), RENEWAL - Duration::from_secs(1));
        for (expiry, serves) in [(now + margin, true), (now - margin, false)] {
            let access = Access::Standard {
                config: Box::new(SdkConfig::builder().build().into()),
                credentials: Some(Credentials::new("a", "b", None, Some(expiry), "test")).into(),
            };
            assert_eq!(access.credentials("eu-west-1").await.is_ok(), serves);
        }
    }
}
