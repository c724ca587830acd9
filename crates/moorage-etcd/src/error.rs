//! What can go wrong.

use std::{fmt::Display, io, path::Path};

/// The message is complete: it includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Store(#[from] moorage_store::Error),

    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: String, cause: io::Error },

    #[error("{place} is damaged: {cause}")]
    Damaged { place: String, cause: String },

    #[error("{place} has format {version}, which a newer moorage wrote. Upgrade moorage")]
    Newer { place: String, version: u64 },

    #[error("etcd at {endpoint} did not {action}: {cause}")]
    Etcd { endpoint: String, action: &'static str, cause: String },

    #[error("{program} failed: {cause}")]
    Program { program: String, cause: String },

    #[error("there is no backup {name} in {place}")]
    NoBackup { name: String, place: String },

    /// Nothing is wrong with this member, which can go on once something else has happened.
    #[error("waiting: {0}")]
    Waiting(String),
}

impl Error {
    pub(crate) fn file(
        action: &'static str,
        path: &Path,
    ) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.display().to_string();
        move |cause| Self::File { action, path, cause }
    }

    pub(crate) fn damaged(place: impl Display, cause: impl Display) -> Self {
        Self::Damaged { place: place.to_string(), cause: cause.to_string() }
    }
}
