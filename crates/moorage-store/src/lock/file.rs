//! The lock of a folder. The kernel frees it the moment its holder dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Holder, KEY, Record};
use crate::Error;
use crate::objects::{Folder, open_private};

pub(super) struct LockedFile {
    folder: Folder,
    file: Arc<File>,
}

impl LockedFile {
    pub(super) async fn acquire(folder: &Folder, record: &Record) -> Result<Self, Error> {
        let record = record.encode();
        let attempt = folder.with_file("lock", KEY, move |path| {
            loop {
                let mut file = open_private(path)?;
                if !try_lock(&file)? {
                    return Ok(Err(read_holder(path)));
                }
                // A forced unlock may have removed the file between our opening and locking it.
                if is_at(&file, path)? {
                    file.set_len(0)?;
                    file.write_all(&record)?;
                    return Ok(Ok(file));
                }
            }
        });
        match attempt.await? {
            Ok(file) => Ok(Self { folder: folder.clone(), file: Arc::new(file) }),
            Err(holder) => Err(Error::Locked {
                place: folder.root().display().to_string(),
                holder: holder.map(Box::new),
            }),
        }
    }

    pub(super) async fn is_held(&self) -> Result<bool, Error> {
        let file = self.file.clone();
        self.folder.with_file("check", KEY, move |path| is_at(&file, path)).await
    }

    pub(super) async fn release(self) -> Result<(), Error> {
        let file = self.file;
        // Closing is not enough: a child process between fork and exec shares the lock.
        let unlock = move |_: &Path| file.set_len(0).and_then(|()| file.unlock());
        self.folder.with_file("unlock", KEY, unlock).await
    }
}

/// A live process cannot be made to unlock, so its file is removed and the next run makes another.
pub(super) async fn force_open(folder: &Folder) -> Result<Option<Holder>, Error> {
    let unlock = |path: &Path| {
        if !path.try_exists()? {
            return Ok(None);
        }
        let file = open_private(path)?;
        if try_lock(&file)? {
            return file.unlock().map(|()| None);
        }
        let holder = read_holder(path);
        fs::remove_file(path)?;
        Ok(holder)
    };
    folder.with_file("unlock", KEY, unlock).await
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let ours = file.metadata()?;
    match fs::metadata(path) {
        Ok(named) => Ok((named.dev(), named.ino()) == (ours.dev(), ours.ino())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

/// A holder signs the file just after locking it, so this allows it a moment.
fn read_holder(path: &Path) -> Option<Holder> {
    (0..25).find_map(|attempt| {
        if attempt > 0 {
            std::thread::sleep(Duration::from_millis(20));
        }
        Record::decode(&fs::read(path).ok()?, KEY).ok()?.holder
    })
}
