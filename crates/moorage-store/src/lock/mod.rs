//! One run at a time: the kernel's lock in a folder, a renewed lease in a bucket.

mod file;
mod holder;
mod leased;
mod process;
mod record;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use file::LockedFile;
pub use holder::Holder;
use leased::LeasedObject;
use record::Record;

use crate::Error;
use crate::objects::Objects;

const KEY: &str = "lock.json";

/// Several renewals in a row may fail before the term runs out.
const BEATS_PER_TERM: u32 = 7;

/// A lock that we took, with the heartbeat that keeps it and notices its loss.
pub(crate) struct Lock {
    place: String,
    claim: Arc<Mutex<Claim>>,
    lost: CancellationToken,
    _stop_heartbeat: DropGuard,
}

enum Claim {
    File(LockedFile),
    Leased(Box<LeasedObject>),
    Released,
}

impl Lock {
    pub(crate) async fn acquire(
        objects: &Objects,
        holder: Holder,
        term: Duration,
    ) -> Result<Self, Error> {
        let record = Record::held(holder, term);
        let claim = match objects {
            Objects::Folder(folder) => Claim::File(LockedFile::acquire(folder, &record).await?),
            Objects::Bucket(_) => {
                Claim::Leased(Box::new(LeasedObject::acquire(objects, record).await?))
            }
        };
        let claim = Arc::new(Mutex::new(claim));
        let (lost, stop) = (CancellationToken::new(), CancellationToken::new());
        tokio::spawn(heartbeat(claim.clone(), term / BEATS_PER_TERM, lost.clone(), stop.clone()));
        Ok(Self { place: objects.to_string(), claim, lost, _stop_heartbeat: stop.drop_guard() })
    }

    pub(crate) fn lost(&self) -> &CancellationToken {
        &self.lost
    }

    /// Asks the store whether the lock is still ours.
    pub(crate) async fn confirm(&self) -> Result<(), Error> {
        if !self.lost.is_cancelled() && self.claim.lock().await.is_held().await? {
            return Ok(());
        }
        self.lost.cancel();
        Err(Error::LeaseLost { place: self.place.clone() })
    }

    pub(crate) async fn release(self) -> Result<(), Error> {
        self.claim.lock().await.release().await
    }
}

impl Claim {
    async fn is_held(&mut self) -> Result<bool, Error> {
        match self {
            Self::File(file) => file.is_held().await,
            Self::Leased(lease) => lease.is_held().await,
            Self::Released => Ok(false),
        }
    }

    /// Says whether the claim turned out to be someone else's.
    async fn beat_finds_loss(&mut self) -> Result<bool, Error> {
        match self {
            Self::File(file) => Ok(!file.is_held().await?),
            Self::Leased(lease) => Ok(!lease.renew().await?),
            Self::Released => Ok(false),
        }
    }

    async fn release(&mut self) -> Result<(), Error> {
        match std::mem::replace(self, Self::Released) {
            Self::File(file) => file.release().await,
            Self::Leased(lease) => lease.release().await,
            Self::Released => Ok(()),
        }
    }
}

/// A failed beat is not a loss: the store may be briefly away, and no write goes ahead without
/// [`Lock::confirm`].
async fn heartbeat(
    claim: Arc<Mutex<Claim>>,
    interval: Duration,
    lost: CancellationToken,
    stop: CancellationToken,
) {
    while stop.run_until_cancelled(tokio::time::sleep(interval)).await.is_some() {
        let mut claim = claim.lock().await;
        // One request that hangs must not use up the term.
        if let Ok(Ok(true)) = tokio::time::timeout(interval * 2, claim.beat_finds_loss()).await {
            return lost.cancel();
        }
    }
    // The lock was dropped. If it was not released first, nobody is left to hear of a failure.
    let _ = claim.lock().await.release().await;
}

/// Frees the lock whoever holds it, and says who did.
pub(crate) async fn force_open(objects: &Objects) -> Result<Option<Holder>, Error> {
    match objects {
        Objects::Folder(folder) => file::force_open(folder).await,
        Objects::Bucket(_) => leased::force_open(objects).await,
    }
}
