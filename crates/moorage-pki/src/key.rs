//! Private keys.

use std::fmt;

use rcgen::{
    CertificateParams, DistinguishedName, DnType, KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_RSA_SHA256,
    SignatureAlgorithm,
};

use crate::Error;

/// A private key that is known to parse.
#[derive(Clone, PartialEq, Eq)]
pub struct PrivateKey {
    /// Kept as given: rcgen would write a PKCS#1 key back under PKCS#8's label.
    pem: String,
    public_pem: String,
}

impl PrivateKey {
    /// A new ECDSA key on P-256.
    pub fn generate() -> Result<Self, Error> {
        Self::generate_for(&PKCS_ECDSA_P256_SHA256)
    }

    /// A new RSA key of 2,048 bits.
    pub fn generate_rsa() -> Result<Self, Error> {
        Self::generate_for(&PKCS_RSA_SHA256)
    }

    fn generate_for(algorithm: &'static SignatureAlgorithm) -> Result<Self, Error> {
        let pair = KeyPair::generate_for(algorithm).map_err(Error::cryptography)?;
        Ok(Self { pem: pair.serialize_pem(), public_pem: pair.public_key_pem() })
    }

    /// Reads PKCS#8, SEC1, or the PKCS#1 that kOps writes.
    pub fn from_pem(text: &str) -> Result<Self, Error> {
        let pem = clean(text);
        let pair = KeyPair::from_pem(&pem).map_err(|_| Error::BadKey)?;
        Ok(Self { pem, public_pem: pair.public_key_pem() })
    }

    /// The secret itself.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    pub fn public_pem(&self) -> &str {
        &self.public_pem
    }

    /// A certificate request in PEM, for [`Authority::sign_request`](crate::Authority).
    pub fn request(&self, common_name: &str) -> Result<String, Error> {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, common_name);
        let request = params.serialize_request(&self.pair()?);
        request.and_then(|request| request.pem()).map_err(Error::cryptography)
    }

    pub(crate) fn pair(&self) -> Result<KeyPair, Error> {
        KeyPair::from_pem(&self.pem).map_err(|_| Error::BadKey)
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

/// PEM with no byte order mark, Unix line ends, and one final newline.
pub(crate) fn clean(pem: &str) -> String {
    pem.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n") + "\n"
}
