//! A small document beside the main one, which needs no lease.

use std::fmt;

use bytes::Bytes;

use crate::Error;
use crate::slot::{Slot, Swap};

/// A named document as it was read, from [`Store::companion`](crate::Store::companion).
///
/// It is changed by compare-and-swap alone, so a person may take their time between reading and
/// writing it without holding up a run.
pub struct Companion(pub(crate) Slot);

impl Companion {
    /// `None` means that the store said there is none.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.bytes().map(Bytes::as_ref)
    }

    /// Fails with [`Error::Changed`] if someone else has written since it was read.
    pub async fn confirm(&mut self) -> Result<(), Error> {
        if self.0.is_undisturbed().await? { Ok(()) } else { Err(self.changed()) }
    }

    /// Replaces it atomically and durably, or fails as [`confirm`](Self::confirm) does.
    pub async fn write(&mut self, bytes: impl Into<Vec<u8>>) -> Result<(), Error> {
        match self.0.swap(Bytes::from(bytes.into())).await? {
            Swap::Done => Ok(()),
            Swap::Overtaken => Err(self.changed()),
        }
    }

    fn changed(&self) -> Error {
        Error::Changed { place: self.0.place() }
    }
}

/// Its path or URL.
impl fmt::Display for Companion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.place())
    }
}
