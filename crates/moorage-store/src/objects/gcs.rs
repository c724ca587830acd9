//! Reaching Google Cloud Storage.

use std::sync::Arc;

use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use google_cloud_auth::errors::CredentialsError;
use http::header::AUTHORIZATION;
use object_store::CredentialProvider;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};

use super::bucket::{CREDENTIALS_TIMEOUT, RETRY};
use super::sandbox::{DUMMY_CREDENTIAL, Sandbox};
use crate::error::explain;
use crate::{Access, Error};

pub(super) async fn builder(access: Access) -> Result<GoogleCloudStorageBuilder, Error> {
    let builder = GoogleCloudStorageBuilder::new().with_retry(RETRY);
    match access {
        Access::Sandbox { url } => {
            let sandbox = Sandbox::at(&url)?;
            Ok(builder
                .with_base_url(&format!("{}/storage/xml", sandbox.url()))
                .with_bearer_token(DUMMY_CREDENTIAL)
                .with_http_connector(sandbox))
        }
        Access::Cloud { google } => {
            let credentials = match google {
                Some(credentials) => credentials,
                None => Builder::default().build().map_err(|error| unusable(explain(&error)))?,
            };
            let tokens = Tokens(credentials);
            tokens.bearer().await?;
            Ok(builder.with_credentials(Arc::new(tokens)))
        }
    }
}

/// Google's own library finds, caches and refreshes tokens, for every kind of credential.
#[derive(Debug)]
struct Tokens(Credentials);

impl Tokens {
    async fn bearer(&self) -> Result<String, Error> {
        let headers = tokio::time::timeout(CREDENTIALS_TIMEOUT, self.0.headers(Default::default()))
            .await
            .map_err(|_| unusable("no source of credentials answered".into()))?
            .map_err(|error| unusable(underlying_cause(&error)))?;
        let CacheableResource::New { data: headers, .. } = headers else {
            return Err(unusable("they gave no token".into()));
        };
        headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "))
            .map(String::from)
            .ok_or_else(|| unusable("they gave no bearer token".into()))
    }
}

#[async_trait::async_trait]
impl CredentialProvider for Tokens {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        match self.bearer().await {
            Ok(bearer) => Ok(Arc::new(GcpCredential { bearer })),
            Err(error) => Err(object_store::Error::Generic { store: "GCS", source: error.into() }),
        }
    }
}

/// Each layer of the library wraps the cause in a paragraph on whether to retry.
fn underlying_cause(error: &CredentialsError) -> String {
    let error: &dyn std::error::Error = error;
    let chain = std::iter::successors(Some(error), |error| error.source());
    let innermost = chain.filter(|error| error.is::<CredentialsError>()).last().unwrap_or(error);
    format!("no token could be fetched: {}", explain(innermost.source().unwrap_or(innermost)))
}

fn unusable(cause: String) -> Error {
    let hint = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";
    Error::Credentials { cloud: "Google Cloud", cause, hint }
}
