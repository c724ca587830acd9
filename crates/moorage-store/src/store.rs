//! The store's front door.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use google_cloud_auth::credentials::Credentials;

use crate::location::{escape_segment, unescape_segment};
use crate::lock::{self, Lock};
use crate::objects::{Bucket, Folder, Objects};
use crate::slot::{Slot, Swap};
use crate::{Companion, Error, Holder, Lease, Location, Revision, revisions};

const DOCUMENT: &str = "state.json";
const DEFAULT_TERM: Duration = Duration::from_secs(15);

/// How a bucket is reached. A folder needs neither.
#[derive(Clone, Debug)]
pub enum Access {
    /// The real GCS or S3. Without `google`, GCS takes Application Default Credentials. S3
    /// takes credentials, region and endpoint from where AWS's own tools do.
    Cloud { google: Option<Credentials> },
    /// The buckets of the sandbox at `url`. No credentials are looked for, and no proxy is used.
    Sandbox { url: String },
}

/// What [`Store::put_secret`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretWrite {
    Created,
    /// The secret keeps the value it had, which may not be the one offered.
    AlreadyExisted,
}

/// One document with its lock, revisions and secrets. It displays as its location.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) objects: Objects,
    term: Duration,
}

impl Store {
    /// Finds credentials, if the location needs them. Nothing is created until the first lock.
    pub async fn open(location: Location, access: Access) -> Result<Self, Error> {
        let objects = match location {
            Location::Folder(path) => Objects::Folder(Folder::new(path)),
            Location::Gcs(path) => Objects::Bucket(Bucket::gcs(path, access).await?),
            Location::S3(path) => Objects::Bucket(Bucket::s3(path, access).await?),
        };
        Ok(Self { objects, term: DEFAULT_TERM })
    }

    /// An empty store that behaves as a bucket does, and is shared by its clones.
    pub fn in_memory() -> Self {
        Self { objects: Objects::Bucket(Bucket::in_memory()), term: DEFAULT_TERM }
    }

    /// Sets how long this store's leases may go unrenewed before another machine takes them
    /// over. The default is 15 seconds.
    #[must_use]
    pub fn with_lease_term(self, term: Duration) -> Self {
        Self { term, ..self }
    }

    /// The current document, without locking. `None` means that the store said there is none:
    /// a missing bucket or a refusal is an error.
    pub async fn read(&self) -> Result<Option<Vec<u8>>, Error> {
        self.objects.bytes(DOCUMENT).await
    }

    /// Takes the right to write, or fails with [`Error::Locked`]. `operation` is shown to
    /// whoever is refused meanwhile.
    ///
    /// If a run on another machine died holding the lease, this waits out its term.
    pub async fn lock(&self, operation: &str) -> Result<Lease, Error> {
        let lock = Lock::acquire(&self.objects, Holder::this_run(operation), self.term).await?;
        Lease::begin(self.objects.clone(), DOCUMENT, lock).await
    }

    /// Takes the lock from its holder, whose next write fails. Returns who that was.
    pub async fn force_unlock(&self) -> Result<Option<Holder>, Error> {
        lock::force_open(&self.objects).await
    }

    /// The earlier revisions, oldest first.
    pub async fn revisions(&self) -> Result<Vec<Revision>, Error> {
        revisions::list(&self.objects).await
    }

    /// The document as it was in an earlier revision, if that is still kept.
    pub async fn read_revision(&self, number: u64) -> Result<Option<Vec<u8>>, Error> {
        self.objects.bytes(&revisions::key(number)).await
    }

    /// Reads the object `name`, which lies beside the document.
    pub async fn companion(&self, name: &str) -> Result<Companion, Error> {
        Slot::read(self.objects.clone(), escape_segment(name)).await.map(Companion)
    }

    /// The store at [`Location::join`] of this one's, reached with the same credentials.
    #[must_use]
    pub fn child(&self, segment: &str) -> Self {
        Self { objects: self.objects.child(&escape_segment(segment)), term: self.term }
    }

    /// The [child](Self::child) of a child, for each segment of a path such as `a/b`.
    #[must_use]
    pub fn below(&self, path: &str) -> Self {
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        segments.fold(self.clone(), |store, segment| store.child(segment))
    }

    /// The folder and the name of the object at `path`.
    pub fn holder_of<'p>(&self, path: &'p str) -> (Self, &'p str) {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        (self.below(folder), name)
    }

    /// The names of the [children](Self::child) that exist, in order.
    pub async fn children(&self) -> Result<Vec<String>, Error> {
        let mut names: Vec<_> =
            self.objects.children().await?.iter().map(|name| unescape_segment(name)).collect();
        names.sort();
        Ok(names)
    }

    /// Stores a secret, unless there is one of that name.
    pub async fn put_secret(
        &self,
        name: &str,
        value: impl Into<Vec<u8>>,
    ) -> Result<SecretWrite, Error> {
        let mut slot = Slot::read(self.objects.clone(), secret_key(name)?).await?;
        if slot.bytes().is_some() {
            return Ok(SecretWrite::AlreadyExisted);
        }
        Ok(match slot.swap(Bytes::from(value.into())).await? {
            Swap::Done => SecretWrite::Created,
            Swap::Overtaken => SecretWrite::AlreadyExisted,
        })
    }

    pub async fn secret(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        self.objects.bytes(&secret_key(name)?).await
    }

    /// Succeeds also when there is no such secret.
    pub async fn delete_secret(&self, name: &str) -> Result<(), Error> {
        self.objects.delete(&secret_key(name)?).await
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.objects.fmt(f)
    }
}

fn secret_key(name: &str) -> Result<String, Error> {
    // The longest file name on common file systems.
    const LIMIT: usize = 255;
    let escaped = escape_segment(name);
    if name.is_empty() || escaped.len() > LIMIT {
        return Err(Error::BadSecretName { name: name.into(), limit: LIMIT });
    }
    Ok(format!("secrets/{escaped}"))
}
