//! Plain objects beside the document, such as builds and backups: no lease, and no comparing.

use jiff::Timestamp;

use crate::location::{escape_segment, unescape_segment};
use crate::{Error, Store};

/// An object as a listing shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    pub name: String,
    pub modified: Timestamp,
    pub size: u64,
}

/// A name is one segment: [`Store::child`] goes down.
impl Store {
    /// `None` means that the store said there is none.
    pub async fn object(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        self.objects.download(&escape_segment(name)).await
    }

    /// Makes or replaces it, atomically.
    pub async fn put_object(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<(), Error> {
        self.objects.upload(&escape_segment(name), bytes.into().into()).await
    }

    /// Succeeds also when there is no such object.
    pub async fn delete_object(&self, name: &str) -> Result<(), Error> {
        self.objects.delete(&escape_segment(name)).await
    }

    /// Does not read it.
    pub async fn has_object(&self, name: &str) -> Result<bool, Error> {
        Ok(self.objects().await?.iter().any(|object| object.name == name))
    }

    /// Those directly in this store, in order of name.
    pub async fn objects(&self) -> Result<Vec<Stored>, Error> {
        let mut objects: Vec<_> = (self.objects.list("").await?.into_iter())
            .map(|entry| Stored {
                name: unescape_segment(&entry.name),
                modified: entry.modified,
                size: entry.size,
            })
            .collect();
        objects.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(objects)
    }
}
