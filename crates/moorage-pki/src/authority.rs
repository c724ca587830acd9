//! A certificate authority.

use std::time::{Duration, SystemTime};

use rcgen::{BasicConstraints, IsCa, Issuer, KeyUsagePurpose, PublicKeyData, SubjectPublicKeyInfo};
use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::pem::parse_x509_pem;
use x509_parser::prelude::FromDer;

use crate::key::clean;
use crate::leaf::subject_until;
use crate::{Error, Leaf, PrivateKey, expiry};

const LIFETIME: Duration = Duration::from_hours(10 * 365 * 24);

/// A certificate that may sign others, with the key that belongs to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Authority {
    certificate: String,
    key: PrivateKey,
}

/// A certificate in PEM, with its key.
#[derive(Clone, Debug)]
pub struct Issued {
    pub certificate: String,
    pub key: PrivateKey,
}

impl Authority {
    /// A new, self-signed authority that lasts ten years.
    pub fn generate(common_name: &str) -> Result<Self, Error> {
        use KeyUsagePurpose::{CrlSign, DigitalSignature, KeyCertSign};

        let key = PrivateKey::generate()?;
        let mut params = subject_until(common_name, SystemTime::now() + LIFETIME)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![DigitalSignature, KeyCertSign, CrlSign];
        let certificate = params.self_signed(&key.pair()?).map_err(Error::cryptography)?.pem();
        Ok(Self { certificate, key })
    }

    /// `certificate` may be a bundle, whose first is the one that `key` belongs to.
    pub fn from_pem(certificate: &str, key: &str) -> Result<Self, Error> {
        let (certificate, key) = (clean(certificate), PrivateKey::from_pem(key)?);
        let (_, block) =
            parse_x509_pem(certificate.as_bytes()).map_err(|_| Error::BadCertificate)?;
        let parsed = block.parse_x509().map_err(|_| Error::BadCertificate)?;
        if !parsed.is_ca() {
            return Err(Error::NotAnAuthority);
        }
        if parsed.public_key().subject_public_key.data != key.pair()?.der_bytes() {
            return Err(Error::KeyMismatch);
        }
        Ok(Self { certificate, key })
    }

    pub fn certificate_pem(&self) -> &str {
        &self.certificate
    }

    pub fn key_pem(&self) -> &str {
        self.key.pem()
    }

    /// Makes a key, and signs `leaf` for it.
    pub fn issue(&self, leaf: Leaf) -> Result<Issued, Error> {
        let key = PrivateKey::generate()?;
        Ok(Issued { certificate: self.sign(&key.pair()?, &leaf)?, key })
    }

    /// Signs `leaf` for the key of a certificate request, both in PEM.
    ///
    /// The request only proves that its sender holds the key. The subject, names and extensions
    /// that it asks for are never read.
    pub fn sign_request(&self, request: &str, leaf: Leaf) -> Result<String, Error> {
        let (_, block) = parse_x509_pem(request.as_bytes()).map_err(|_| Error::BadRequest)?;
        let (_, request) =
            X509CertificationRequest::from_der(&block.contents).map_err(|_| Error::BadRequest)?;
        request.verify_signature().map_err(|_| Error::BadRequest)?;
        let key =
            SubjectPublicKeyInfo::from_der(request.certification_request_info.subject_pki.raw)
                .map_err(|_| Error::BadRequest)?;
        self.sign(&key, &leaf)
    }

    fn sign(&self, key: &impl PublicKeyData, leaf: &Leaf) -> Result<String, Error> {
        let issuer = Issuer::from_ca_cert_pem(&self.certificate, self.key.pair()?)
            .map_err(|_| Error::BadCertificate)?;
        let params = leaf.params(expiry(&self.certificate)?)?;
        Ok(params.signed_by(key, &issuer).map_err(Error::cryptography)?.pem())
    }
}
