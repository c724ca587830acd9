//! Reaching S3, or a store that speaks its protocol.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::SdkConfig;
use aws_types::service_config::ServiceConfigKey;
use object_store::aws::{AmazonS3Builder, AwsCredential, resolve_bucket_region};
use object_store::{ClientOptions, CredentialProvider};
use tokio::sync::Mutex;

use super::bucket::{CREDENTIALS_TIMEOUT, RETRY};
use super::sandbox::{DUMMY_CREDENTIAL, Sandbox};
use crate::error::explain;
use crate::{Access, Error};

const DEFAULT_REGION: &str = "us-east-1";
const NONE_FOUND: &str = "the environment, the profile and this machine's role have none";
const REFRESH_MARGIN: Duration = Duration::from_secs(120);

pub(super) async fn builder(bucket: &str, access: Access) -> Result<AmazonS3Builder, Error> {
    let builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        .with_retry(RETRY)
        .with_disable_bulk_delete(true);
    match access {
        Access::Sandbox { url } => {
            let sandbox = Sandbox::at(&url)?;
            Ok(builder
                .with_endpoint(sandbox.url())
                .with_region(DEFAULT_REGION)
                .with_access_key_id(DUMMY_CREDENTIAL)
                .with_secret_access_key(DUMMY_CREDENTIAL)
                .with_http_connector(sandbox))
        }
        Access::Cloud { .. } => {
            let config = aws_config::load_from_env().await;
            let chain = config.credentials_provider().ok_or_else(|| unusable(NONE_FOUND))?;
            let keys = Keys { chain, cached: Mutex::default() };
            keys.current().await?;
            let (region, endpoint) = locate(bucket, &config).await?;
            Ok(builder
                .with_credentials(Arc::new(keys))
                .with_region(region)
                .with_allow_http(endpoint.starts_with("http://"))
                .with_endpoint(endpoint))
        }
    }
}

/// The region to sign for, and the endpoint to call.
async fn locate(bucket: &str, config: &SdkConfig) -> Result<(String, String), Error> {
    let region = config.region().map(ToString::to_string);
    if let Some(endpoint) = configured_endpoint(config) {
        let endpoint = url::Url::parse(&endpoint)
            .map_err(|error| Error::failed("use the S3 endpoint", &endpoint, &error))?;
        return Ok((region.unwrap_or_else(|| DEFAULT_REGION.into()), endpoint.into()));
    }
    let region = match region {
        Some(region) => region,
        None => resolve_bucket_region(bucket, &ClientOptions::new()).await.map_err(|error| {
            let cause = format!("{}. Set AWS_REGION", explain(&error));
            Error::Failed { action: "find the region of", place: format!("s3://{bucket}"), cause }
        })?,
    };
    let fips = if config.use_fips() == Some(true) { "-fips" } else { "" };
    let stack = if config.use_dual_stack() == Some(true) { ".dualstack" } else { "" };
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let endpoint = format!("https://s3{fips}{stack}.{region}.{domain}");
    Ok((region, endpoint))
}

/// The setting for S3 alone, or else the one for every service.
fn configured_endpoint(config: &SdkConfig) -> Option<String> {
    let key = ServiceConfigKey::builder().service_id("S3");
    let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok()?;
    let for_s3 = config.service_config().and_then(|services| services.load_config(key));
    for_s3.or_else(|| config.endpoint_url().map(String::from))
}

/// The standard chain does not cache, and asking it may run a program or call STS.
struct Keys {
    chain: SharedCredentialsProvider,
    cached: Mutex<Option<Credentials>>,
}

impl Keys {
    async fn current(&self) -> Result<Credentials, Error> {
        let mut cached = self.cached.lock().await;
        let lasting = |keys: &Option<Credentials>, margin| {
            keys.clone().filter(|it| it.expiry().is_none_or(|at| SystemTime::now() + margin < at))
        };
        if let Some(keys) = lasting(&cached, REFRESH_MARGIN) {
            return Ok(keys);
        }
        match self.obtain().await {
            Ok(keys) => Ok(cached.insert(keys).clone()),
            // Those in hand still serve, and the next request tries again.
            Err(error) => lasting(&cached, Duration::ZERO).ok_or(error),
        }
    }

    async fn obtain(&self) -> Result<Credentials, Error> {
        tokio::time::timeout(CREDENTIALS_TIMEOUT, self.chain.provide_credentials())
            .await
            .map_err(|_| unusable("no source of credentials answered"))?
            .map_err(|error| match error {
                CredentialsError::CredentialsNotLoaded(_) => unusable(NONE_FOUND),
                error => unusable(explain(&error)),
            })
    }
}

#[async_trait::async_trait]
impl CredentialProvider for Keys {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let keys = self
            .current()
            .await
            .map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        Ok(Arc::new(AwsCredential {
            key_id: keys.access_key_id().into(),
            secret_key: keys.secret_access_key().into(),
            token: keys.session_token().map(String::from),
        }))
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}

fn unusable(cause: impl Into<String>) -> Error {
    let hint = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                or run `aws sso login`";
    Error::Credentials { cloud: "AWS", cause: cause.into(), hint }
}

#[cfg(test)]
mod tests {
    use aws_credential_types::credential_fn::provide_credentials_fn;

    use super::*;

    #[tokio::test]
    async fn keys_that_cannot_be_renewed_serve_until_they_expire() {
        let (now, margin) = (SystemTime::now(), REFRESH_MARGIN - Duration::from_secs(1));
        for (expiry, serves) in [(now + margin, true), (now - margin, false)] {
            let broken =
                provide_credentials_fn(|| async { Err(CredentialsError::unhandled("no")) });
            let keys = Keys {
                chain: SharedCredentialsProvider::new(broken),
                cached: Some(Credentials::new("a", "b", None, Some(expiry), "test")).into(),
            };
            assert_eq!(keys.current().await.is_ok(), serves);
        }
    }
}
