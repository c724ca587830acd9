//! One etcd cluster's backups in the store.

use std::{
    fmt,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use jiff::{Timestamp, civil::DateTime, tz::Offset};
use moorage_store::{Store, Stored};

use crate::{Error, Schedule, retention};

const TIME: &str = "%Y%m%dT%H%M%SZ";
const ENDING: &str = ".db.gz";

/// A snapshot of etcd's, compressed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backup {
    /// Its time, and the start of its cluster's uid.
    pub name: String,
    pub taken: Timestamp,
    pub size: u64,
    /// Otherwise an earlier cluster of the same name took it.
    pub is_own: bool,
}

/// It displays as its location.
#[derive(Clone, Debug)]
pub struct Archive {
    store: Store,
    mark: String,
}

impl Archive {
    /// The part of `backups` that is the etcd cluster `cluster`'s. `uid` is the Kubernetes
    /// cluster's.
    pub fn new(backups: &Store, cluster: &str, uid: &str) -> Self {
        let mark = uid.chars().filter(char::is_ascii_alphanumeric).take(8).collect();
        Self { store: backups.child(cluster), mark }
    }

    /// Oldest first. An object that is not named as a backup is left out.
    pub async fn list(&self) -> Result<Vec<Backup>, Error> {
        let read = |object: Stored| {
            let name = object.name.strip_suffix(ENDING)?;
            let (time, mark) = name.split_once('-')?;
            let taken = Offset::UTC.to_timestamp(DateTime::strptime(TIME, time).ok()?).ok()?;
            let is_own = mark == self.mark;
            Some(Backup { name: name.into(), taken, size: object.size, is_own })
        };
        Ok(self.store.objects().await?.into_iter().filter_map(read).collect())
    }

    pub(crate) async fn own(&self) -> Result<Vec<Backup>, Error> {
        Ok(self.list().await?.into_iter().filter(|backup| backup.is_own).collect())
    }

    pub(crate) async fn add(&self, snapshot: PathBuf, taken: Timestamp) -> Result<String, Error> {
        let failed = Error::file("compress", &snapshot);
        let compressed = off_thread(move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            io::copy(&mut File::open(snapshot)?, &mut encoder)?;
            encoder.finish()
        });
        let name = format!("{}-{}", taken.strftime(TIME), self.mark);
        self.store
            .put_object(&format!("{name}{ENDING}"), compressed.await.map_err(failed)?)
            .await?;
        Ok(name)
    }

    pub(crate) async fn fetch(&self, name: &str, snapshot: &Path) -> Result<(), Error> {
        let missing = || Error::NoBackup { name: name.into(), place: self.to_string() };
        let bytes = self.store.object(&format!("{name}{ENDING}")).await?.ok_or_else(missing)?;
        let path = snapshot.to_owned();
        let unpack = move || io::copy(&mut GzDecoder::new(&*bytes), &mut File::create(path)?);
        off_thread(unpack).await.map(drop).map_err(Error::file("unpack", Path::new(name)))
    }

    /// An earlier cluster's backups are not this one's to delete.
    pub(crate) async fn prune(&self, schedule: Schedule, now: Timestamp) -> Result<(), Error> {
        for backup in retention::expired(&self.own().await?, schedule, now) {
            self.store.delete_object(&format!("{}{ENDING}", backup.name)).await?;
        }
        Ok(())
    }
}

impl fmt::Display for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|stopped| Err(stopped.into()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn pruning_spares_an_earlier_clusters_backups_and_strange_objects() {
        let backups = Store::in_memory();
        let names = [
            "20260101T000000Z-0ddba110.db.gz",
            "20260102T000000Z-1a2b3c4d.db.gz",
            "20260103T000000Z-1a2b3c4d.db.gz",
            "before-the-upgrade.db.gz",
        ];
        for name in names {
            backups.child("main").put_object(name, "").await.unwrap();
        }
        let day = Duration::from_secs(24 * 60 * 60);
        let schedule = Schedule { interval: day, hourly: day, daily: day };
        let archive = Archive::new(&backups, "main", "1a2b3c4d-0000");
        archive.prune(schedule, "2026-12-25T00:00:00Z".parse().unwrap()).await.unwrap();

        let left = backups.child("main").objects().await.unwrap();
        let left: Vec<_> = left.iter().map(|object| &object.name).collect();
        assert_eq!(left, [names[0], names[2], names[3]]);
    }
}
