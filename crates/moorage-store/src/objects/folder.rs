//! Objects as files that only their owner can read.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use jiff::Timestamp;
use object_store::UpdateVersion;

use super::{Entry, Object};
use crate::Error;

/// Held for the moment of a write, to make its comparison and its rename one step.
const WRITE_LOCK: &str = ".write.lock";
/// One fixed name, so that killed runs leave at most one, and the next write removes it.
const STAGED: &str = ".write.tmp";

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    root: PathBuf,
}

impl Folder {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Runs blocking `work` on the file of `key`, and names that file if it fails.
    pub(crate) async fn with_file<T: Send + 'static>(
        &self,
        action: &'static str,
        key: &str,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let path = self.root.join(key);
        let place = path.display().to_string();
        tokio::task::spawn_blocking(move || work(&path))
            .await
            .unwrap_or_else(|stopped| Err(stopped.into()))
            .map_err(|error| Error::failed(action, place, &error))
    }

    pub(super) async fn get(&self, key: &str) -> Result<Option<Object>, Error> {
        let bytes = self.with_file("read", key, |path| if_present(fs::read(path))).await?;
        Ok(bytes.map(|bytes| object(bytes.into())))
    }

    pub(super) async fn put_if(
        &self,
        key: &str,
        bytes: Bytes,
        expected: Option<&Object>,
    ) -> Result<Option<Object>, Error> {
        let root = self.root.clone();
        let expected = expected.map(|object| object.bytes.clone());
        self.with_file("write", key, move |path| {
            let turn = open_private(&root.join(WRITE_LOCK))?;
            turn.lock()?;
            if if_present(fs::read(path))?.as_deref() != expected.as_deref() {
                return Ok(None);
            }
            replace(path, &bytes, &root.join(STAGED))?;
            Ok(Some(object(bytes)))
        })
        .await
    }

    pub(super) async fn put(&self, key: &str, bytes: Bytes) -> Result<(), Error> {
        let root = self.root.clone();
        self.with_file("write", key, move |path| {
            let turn = open_private(&root.join(WRITE_LOCK))?;
            turn.lock()?;
            replace(path, &bytes, &root.join(STAGED))
        })
        .await
    }

    pub(super) async fn delete(&self, key: &str) -> Result<(), Error> {
        self.with_file("delete", key, |path| match if_present(fs::remove_file(path))? {
            Some(()) => sync_parent(path),
            None => Ok(()),
        })
        .await
    }

    pub(super) async fn list(&self, key: &str) -> Result<Vec<Entry>, Error> {
        self.with_file("list", key, |path| {
            let mut entries = Vec::new();
            for file in if_present(fs::read_dir(path))?.into_iter().flatten() {
                let file = file?;
                let Some(metadata) = if_present(file.metadata())? else { continue };
                if metadata.is_dir() || [WRITE_LOCK, STAGED].iter().any(|n| file.file_name() == *n)
                {
                    continue;
                }
                entries.push(Entry {
                    name: file.file_name().to_string_lossy().into_owned(),
                    modified: Timestamp::try_from(metadata.modified()?).unwrap_or_default(),
                    size: metadata.len(),
                });
            }
            Ok(entries)
        })
        .await
    }

    pub(super) async fn children(&self) -> Result<Vec<String>, Error> {
        self.with_file("list", "", |path| {
            let entries = if_present(fs::read_dir(path))?.into_iter().flatten();
            let entries = entries.collect::<io::Result<Vec<_>>>()?;
            let folders = entries.iter().filter(|entry| entry.path().is_dir());
            Ok(folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
        })
        .await
    }
}

/// Opens a file to read and write, making it (0600) and its folders (0700) if need be.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    create_folder(parent(path))?;
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

/// After a crash at any point, `path` holds all of its old bytes or all of the new.
fn replace(path: &Path, bytes: &[u8], staged: &Path) -> io::Result<()> {
    if_present(fs::remove_file(staged))?;
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(staged)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    create_folder(parent(path))?;
    fs::rename(staged, path)?;
    sync_parent(path)
}

fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    if parent(path) != path {
        create_folder(parent(path))?;
    }
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    sync_parent(path)
}

/// A new or removed name is durable only once its folder is synced.
fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn object(bytes: Bytes) -> Object {
    Object { bytes, version: UpdateVersion { e_tag: None, version: None } }
}
