/// No message quotes the input, which may be a private key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the key is not an unencrypted RSA, ECDSA or Ed25519 private key in PEM")]
    BadKey,
    #[error("the certificate is not an X.509 certificate in PEM")]
    BadCertificate,
    #[error("the certificate is not that of a certificate authority")]
    NotAnAuthority,
    #[error("the key does not belong to the certificate")]
    KeyMismatch,
    #[error("the certificate request is malformed, or was not signed by its own key")]
    BadRequest,
    #[error("{0:?} cannot be a name in a certificate")]
    BadName(String),
    #[error("the certificate authority has expired")]
    Expired,
    #[error("the cluster's keys are damaged at line {line}, column {column}")]
    Malformed { line: usize, column: usize },
    #[error("in the cluster's keys, {part} is damaged: {cause}")]
    Damaged { part: &'static str, cause: Box<Error> },
    #[error("the cluster's keys have format version {0}, which needs a newer moorage")]
    NewerFormat(u32),
    #[error("cannot make a key or a signature: {0}")]
    Cryptography(String),
}

impl Error {
    pub(crate) fn cryptography(cause: impl ToString) -> Self {
        Self::Cryptography(cause.to_string())
    }
}
