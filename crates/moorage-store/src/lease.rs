//! The right to write the document.

use std::fmt;

use bytes::Bytes;
use tokio::sync::Mutex;

use crate::lock::Lock;
use crate::objects::Objects;
use crate::slot::{Slot, Swap};
use crate::{Error, revisions};

/// The right to write a store's document, from [`Store::lock`](crate::Store::lock).
///
/// End it with [`release`](Self::release). A lease that is dropped is released in the
/// background, if the process lives that long.
pub struct Lease {
    objects: Objects,
    lock: Lock,
    original: Option<Bytes>,
    writer: Mutex<Writer>,
}

struct Writer {
    document: Slot,
    /// The document as of locking, until it has been kept as a revision.
    unkept: Option<Bytes>,
}

impl Lease {
    pub(crate) async fn begin(objects: Objects, key: &str, lock: Lock) -> Result<Self, Error> {
        match Slot::read(objects.clone(), key.into()).await {
            Ok(document) => {
                let original = document.bytes().cloned();
                let writer = Mutex::new(Writer { document, unkept: original.clone() });
                Ok(Self { objects, lock, original, writer })
            }
            Err(error) => {
                // The failed read is the news; a lock left behind frees itself.
                let _ = lock.release().await;
                Err(error)
            }
        }
    }

    /// The document as it was when the lock was taken.
    pub fn document(&self) -> Option<&[u8]> {
        self.original.as_deref()
    }

    /// Replaces the document, atomically and durably. Concurrent calls take turns.
    ///
    /// Fails with [`Error::LeaseLost`] or [`Error::Changed`] rather than overwrite another's
    /// work. After any other error, or if the future is dropped, the write may or may not have
    /// happened, and it is safe to write again.
    pub async fn write(&self, document: impl Into<Vec<u8>>) -> Result<(), Error> {
        let document = Bytes::from(document.into());
        let mut writer = self.writer.lock().await;
        self.lock.confirm().await?;
        if let Some(previous) = writer.unkept.clone() {
            revisions::keep(&self.objects, previous).await?;
            writer.unkept = None;
        }
        match writer.document.swap(document).await? {
            Swap::Done => Ok(()),
            Swap::Overtaken => Err(Error::Changed { place: writer.document.place() }),
        }
    }

    /// Whether the lease is known to have been unlocked or taken over.
    pub fn is_lost(&self) -> bool {
        self.lock.lost().is_cancelled()
    }

    /// Completes when [`is_lost`](Self::is_lost) becomes true. The future does not borrow the
    /// lease.
    pub fn lost(&self) -> impl Future<Output = ()> + Send + use<> {
        self.lock.lost().clone().cancelled_owned()
    }

    /// Lets the next run in. Releasing a lost lease does nothing.
    pub async fn release(self) -> Result<(), Error> {
        self.lock.release().await
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").field("store", &self.objects.to_string()).finish_non_exhaustive()
    }
}
