//! Objects under a prefix in a bucket.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use object_store::memory::InMemory;
use object_store::path::Path as ObjectPath;
use object_store::{
    BackoffConfig, ClientOptions, Error as StoreError, ObjectStore, ObjectStoreExt, PutMode,
    RetryConfig, UpdateVersion,
};
use tokio::sync::OnceCell;

use super::{Entry, Object, gcs, s3};
use crate::error::explain;
use crate::location::descend;
use crate::{Access, BucketPath, Error};

/// Without credentials, a search ends at a metadata server that may never answer.
pub(super) const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(10);

/// For throttling and server errors. The waits add up to well over a second, since GCS takes
/// about one write a second to an object.
pub(super) const RETRY: RetryConfig = RetryConfig {
    backoff: BackoffConfig {
        init_backoff: Duration::from_millis(150),
        max_backoff: Duration::from_secs(3),
        base: 3.0,
    },
    max_retries: 10,
    retry_timeout: Duration::from_secs(30),
};

/// For a request of the usual size, or a pause in a long reply.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A build or a backup is given the time that it takes on a line this slow.
const SLOWEST_BYTES_A_SECOND: u64 = 64 * 1024;

type Client = Arc<dyn ObjectStore>;
type Connect = dyn Fn(ClientOptions) -> object_store::Result<Client> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Bucket {
    client: Client,
    /// Makes a client with other time limits.
    connect: Arc<Connect>,
    /// Kept, since making one reads the system's certificates.
    downloader: Arc<OnceCell<Client>>,
    prefix: ObjectPath,
    url: String,
    /// Over HTTP a 404 may also mean no such bucket, or that something else answered.
    over_http: bool,
}

impl Bucket {
    pub(crate) async fn gcs(path: BucketPath, access: Access) -> Result<Self, Error> {
        let url = format!("gs://{path}");
        let builder = gcs::builder(access).await?.with_bucket_name(path.bucket);
        let client = builder.clone().build().map(|client| Arc::new(client) as Client);
        Self::remote(url, path.prefix, client, move |options| {
            Ok(Arc::new(builder.clone().with_client_options(options).build()?))
        })
    }

    pub(crate) async fn s3(path: BucketPath, access: Access) -> Result<Self, Error> {
        let url = format!("s3://{path}");
        let builder = s3::builder(&path.bucket, access).await?;
        let client = builder.clone().build().map(|client| Arc::new(client) as Client);
        Self::remote(url, path.prefix, client, move |options| {
            Ok(Arc::new(builder.clone().with_client_options(options).build()?))
        })
    }

    fn remote(
        url: String,
        prefix: ObjectPath,
        client: object_store::Result<Client>,
        connect: impl Fn(ClientOptions) -> object_store::Result<Client> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let client = client.map_err(|error| unopened(&url, &error))?;
        let (connect, downloader) = (Arc::new(connect), Arc::default());
        Ok(Self { client, connect, downloader, prefix, url, over_http: true })
    }

    pub(crate) fn in_memory() -> Self {
        let client: Client = Arc::new(InMemory::new());
        let same = client.clone();
        let connect: Arc<Connect> = Arc::new(move |_| Ok(same.clone()));
        let (prefix, url) = (ObjectPath::default(), "memory".into());
        Self { client, connect, downloader: Arc::default(), prefix, url, over_http: false }
    }

    /// For a transfer that may take long. `limit` sets how long.
    fn patient(&self, limit: impl FnOnce(ClientOptions) -> ClientOptions) -> Result<Client, Error> {
        // The endpoint is already chosen, and with it the scheme.
        let options = limit(ClientOptions::new().with_allow_http(true).with_timeout_disabled());
        (self.connect)(options).map_err(|error| unopened(&self.url, &error))
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    pub(super) async fn get(&self, key: &str) -> Result<Option<Object>, Error> {
        let fetched = async {
            let reply = self.client.get(&descend(&self.prefix, key)).await?;
            let meta = reply.meta.clone();
            let version = UpdateVersion { e_tag: meta.e_tag, version: meta.version };
            Ok(Object { bytes: reply.bytes().await?, version })
        };
        match fetched.await {
            Ok(object) => Ok(Some(object)),
            Err(error) if self.is_missing_key(&error) => Ok(None),
            Err(error) => Err(self.error("read", key, &error)),
        }
    }

    /// Takes as long as the bytes keep coming.
    pub(super) async fn download(&self, key: &str) -> Result<Option<Object>, Error> {
        let connect = async || self.patient(|options| options.with_read_timeout(REQUEST_TIMEOUT));
        let client = self.downloader.get_or_try_init(connect).await?.clone();
        Self { client, ..self.clone() }.get(key).await
    }

    pub(super) async fn upload(&self, key: &str, bytes: Bytes) -> Result<(), Error> {
        let transfer = Duration::from_secs(bytes.len() as u64 / SLOWEST_BYTES_A_SECOND);
        let client = match transfer.is_zero() {
            true => self.client.clone(),
            false => self.patient(|options| options.with_timeout(REQUEST_TIMEOUT + transfer))?,
        };
        let written = client.put(&descend(&self.prefix, key), bytes.into()).await;
        written.map(drop).map_err(|error| self.error("write", key, &error))
    }

    pub(super) async fn put_if(
        &self,
        key: &str,
        bytes: Bytes,
        expected: Option<&Object>,
    ) -> Result<Option<Object>, Error> {
        let mode = expected.map_or(PutMode::Create, |old| PutMode::Update(old.version.clone()));
        let path = descend(&self.prefix, key);
        match self.client.put_opts(&path, bytes.clone().into(), mode.into()).await {
            Ok(written) => Ok(Some(Object { bytes, version: written.into() })),
            Err(StoreError::Precondition { .. } | StoreError::AlreadyExists { .. }) => Ok(None),
            Err(error) => Err(self.error("write", key, &error)),
        }
    }

    pub(super) async fn delete(&self, key: &str) -> Result<(), Error> {
        match self.client.delete(&descend(&self.prefix, key)).await {
            Err(error) if !self.is_missing_key(&error) => Err(self.error("delete", key, &error)),
            _ => Ok(()),
        }
    }

    pub(super) async fn list(&self, key: &str) -> Result<Vec<Entry>, Error> {
        let listing = self.client.list_with_delimiter(Some(&descend(&self.prefix, key))).await;
        let objects = listing.map_err(|error| self.error("list", key, &error))?.objects;
        let entries = objects.into_iter().map(|meta| Entry {
            name: meta.location.filename().unwrap_or_default().into(),
            modified: Timestamp::from_millisecond(meta.last_modified.timestamp_millis())
                .unwrap_or_default(),
            size: meta.size,
        });
        Ok(entries.collect())
    }

    pub(super) fn child(&self, segment: &str) -> Self {
        let (prefix, url) = (descend(&self.prefix, segment), format!("{}/{segment}", self.url));
        Self { prefix, url, ..self.clone() }
    }

    pub(super) async fn children(&self) -> Result<Vec<String>, Error> {
        let listing = self.client.list_with_delimiter(Some(&self.prefix)).await;
        let prefixes = listing.map_err(|error| self.error("list", "", &error))?.common_prefixes;
        Ok(prefixes.iter().filter_map(ObjectPath::filename).map(String::from).collect())
    }

    fn is_missing_key(&self, error: &StoreError) -> bool {
        matches!(error, StoreError::NotFound { .. })
            && (!self.over_http || element(&explain(error), "Code") == Some("NoSuchKey"))
    }

    fn error(&self, action: &'static str, key: &str, error: &StoreError) -> Error {
        let place = format!("{}/{key}", self.url);
        let full = explain(error);
        let code = element(&full, "Code");
        // The rest of an error's body can repeat the request, session token and all.
        let mut cause = match (code, element(&full, "Details").or(element(&full, "Message"))) {
            (Some(code), Some(message)) => format!("{} ({code})", message.trim_end_matches('.')),
            (Some(code), None) => code.into(),
            (None, _) => full.clone(),
        };
        if full.contains("incorrectly configured region") {
            cause = "the bucket is in another region. Set AWS_REGION to the bucket's".into();
        }
        let denied = matches!(
            error,
            StoreError::PermissionDenied { .. } | StoreError::Unauthenticated { .. }
        );
        match code {
            Some("NoSuchBucket") => Error::MissingBucket { place },
            _ if denied || code == Some("AccessDenied") => Error::Denied { place, cause },
            _ => Error::Failed { action, place, cause },
        }
    }
}

fn unopened(url: &str, error: &StoreError) -> Error {
    Error::failed("open", url, error)
}

/// An element of the XML error body that `message` quotes. The client offers it no other way.
fn element<'a>(message: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = message.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0)
}

impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}
