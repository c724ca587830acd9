//! What can go wrong, each with what to do about it.

use crate::Holder;

/// A failure of the store. The message is complete: it includes its cause.
///
/// `place` is the path or URL concerned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "`{text}` is not a place for state: {problem}. \
         Give a folder, gs://BUCKET/PREFIX or s3://BUCKET/PREFIX"
    )]
    BadLocation { text: String, problem: String },

    #[error("no usable {cloud} credentials for the state store: {cause}. {hint}")]
    Credentials { cloud: &'static str, cause: String, hint: &'static str },

    #[error("the bucket of {place} does not exist. Check its name, or create it")]
    MissingBucket { place: String },

    #[error(
        "access to {place} was denied: {cause}. \
         The credentials must be allowed to get, list, create and delete objects there"
    )]
    Denied { place: String, cause: String },

    #[error("cannot {action} {place}: {cause}")]
    Failed { action: &'static str, place: String, cause: String },

    #[error(
        "the state at {place} is locked by {}. Wait for that run to end, or stop it: \
         a run that dies loses its lock. As a last resort, run `moorage state unlock`",
        holder.as_ref().map_or("another run".into(), ToString::to_string)
    )]
    Locked { place: String, holder: Option<Box<Holder>> },

    #[error(
        "this run lost its lock on the state at {place}: it was unlocked or taken over. \
         When no other run is under way, run the same command again"
    )]
    LeaseLost { place: String },

    #[error(
        "{place} was changed by someone else during this run, and was not overwritten. \
         Run the same command again"
    )]
    Changed { place: String },

    #[error(
        "the lock {place} is damaged: {cause}. If no run is under way, run `moorage state unlock`"
    )]
    DamagedLock { place: String, cause: String },

    #[error("the lock {place} has format {version}, which a newer moorage wrote. Upgrade moorage")]
    NewerLock { place: String, version: u64 },

    #[error("`{name}` cannot name a secret: a name has 1 to {limit} bytes")]
    BadSecretName { name: String, limit: usize },
}

impl Error {
    pub(crate) fn failed(
        action: &'static str,
        place: impl ToString,
        cause: &dyn std::error::Error,
    ) -> Self {
        Self::Failed { action, place: place.to_string(), cause: explain(cause) }
    }
}

/// An error and its sources on one line, less the sources that it already quotes.
pub(crate) fn explain(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| error.source()) {
        let source = source.to_string();
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
