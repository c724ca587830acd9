//! Named objects with conditional writes, in a folder or a bucket.

mod bucket;
mod folder;
mod gcs;
mod s3;
mod sandbox;

use std::fmt;

use bytes::Bytes;
use jiff::Timestamp;
use object_store::UpdateVersion;

pub(crate) use bucket::Bucket;
pub(crate) use folder::{Folder, open_private};

use crate::Error;

/// Keys are relative paths whose segments are already escaped.
#[derive(Clone, Debug)]
pub(crate) enum Objects {
    Folder(Folder),
    Bucket(Bucket),
}

/// Has no `Debug`, as it may be a secret.
pub(crate) struct Object {
    pub(crate) bytes: Bytes,
    /// What a bucket compares in a conditional write. A folder compares the bytes.
    version: UpdateVersion,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) modified: Timestamp,
    pub(crate) size: u64,
}

impl Objects {
    pub(crate) async fn get(&self, key: &str) -> Result<Option<Object>, Error> {
        match self {
            Self::Folder(folder) => folder.get(key).await,
            Self::Bucket(bucket) => bucket.get(key).await,
        }
    }

    pub(crate) async fn bytes(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.get(key).await?.map(|object| object.bytes.into()))
    }

    /// As [`bytes`](Self::bytes), for an object of any size.
    pub(crate) async fn download(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        let object = match self {
            Self::Folder(folder) => folder.get(key).await,
            Self::Bucket(bucket) => bucket.download(key).await,
        };
        Ok(object?.map(|object| object.bytes.into()))
    }

    /// Writes an object of any size, whatever is there.
    pub(crate) async fn upload(&self, key: &str, bytes: Bytes) -> Result<(), Error> {
        match self {
            Self::Folder(folder) => folder.put(key, bytes).await,
            Self::Bucket(bucket) => bucket.upload(key, bytes).await,
        }
    }

    /// Writes only if the object is still `expected`, or still absent. `None` is a refusal.
    pub(crate) async fn put_if(
        &self,
        key: &str,
        bytes: Bytes,
        expected: Option<&Object>,
    ) -> Result<Option<Object>, Error> {
        match self {
            Self::Folder(folder) => folder.put_if(key, bytes, expected).await,
            Self::Bucket(bucket) => bucket.put_if(key, bytes, expected).await,
        }
    }

    pub(crate) async fn delete(&self, key: &str) -> Result<(), Error> {
        match self {
            Self::Folder(folder) => folder.delete(key).await,
            Self::Bucket(bucket) => bucket.delete(key).await,
        }
    }

    /// The objects directly under `key`.
    pub(crate) async fn list(&self, key: &str) -> Result<Vec<Entry>, Error> {
        match self {
            Self::Folder(folder) => folder.list(key).await,
            Self::Bucket(bucket) => bucket.list(key).await,
        }
    }

    pub(crate) fn child(&self, segment: &str) -> Self {
        match self {
            Self::Folder(folder) => Self::Folder(Folder::new(folder.root().join(segment))),
            Self::Bucket(bucket) => Self::Bucket(bucket.child(segment)),
        }
    }

    /// The folders or prefixes one level down.
    pub(crate) async fn children(&self) -> Result<Vec<String>, Error> {
        match self {
            Self::Folder(folder) => folder.children().await,
            Self::Bucket(bucket) => bucket.children().await,
        }
    }

    /// Whether a write that reports failure may yet be durable. In a folder it is not, even if
    /// it can be read back: the failure may have been the sync.
    pub(crate) fn can_lose_replies(&self) -> bool {
        matches!(self, Self::Bucket(_))
    }

    /// The path or URL of `key`, for messages.
    pub(crate) fn place(&self, key: &str) -> String {
        format!("{}/{key}", self.to_string().trim_end_matches('/'))
    }
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.root().display().fmt(f),
            Self::Bucket(bucket) => f.write_str(bucket.url()),
        }
    }
}
