/// No message holds a token or a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Endpoint(String),
    #[error("cannot read {path} from the metadata service: {cause}")]
    Metadata { path: String, cause: String },
    #[error("the join service at {address} refused this machine: {reason}")]
    Refused { address: String, reason: String },
    #[error("no join service could answer: {}", .0.join("; "))]
    Unanswered(Vec<String>),
    #[error(transparent)]
    Certificate(#[from] moorage_pki::Error),
    #[error("cannot {what}: {cause}")]
    Failed { what: &'static str, cause: String },
}

impl Error {
    pub(crate) fn failed(what: &'static str, cause: impl std::error::Error) -> Self {
        Self::Failed { what, cause: with_causes(&cause) }
    }
}

/// Why the service signs nothing.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the request is malformed, or too large")]
    Malformed,
    #[error("the request has version {0}, which this service does not speak")]
    Version(u32),
    #[error("the proof has expired, or the machine's clock is wrong")]
    Expired,
    #[error("the proof is not valid for this cluster, connection and key")]
    BadProof,
    #[error("the machine is in another account or project")]
    OtherAccount,
    #[error("the machine is {own}, and cannot join as {wanted:?}")]
    OtherName { own: String, wanted: String },
    #[error("{0} is in none of the cluster's groups of nodes")]
    Outsider(String),
    #[error("the proof was not made by {0} itself")]
    Impostor(String),
    /// The cause is for the service's log, and not for a stranger.
    #[error("the service cannot check machines now; its log says why")]
    Unable(String),
}

impl Refusal {
    pub fn unable(cause: impl std::error::Error) -> Self {
        Self::Unable(with_causes(&cause))
    }

    /// A request's URL may be a proof, and is left out.
    pub fn unreachable(error: reqwest::Error) -> Self {
        Self::unable(error.without_url())
    }
}

pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
