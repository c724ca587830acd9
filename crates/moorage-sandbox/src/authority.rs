//! A cluster's certificate authority.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};

/// The certificate and the key are in PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Authority {
    name: String,
    pub certificate: String,
    pub key: String,
}

impl Authority {
    pub fn new(name: &str) -> Result<Self, rcgen::Error> {
        let key = KeyPair::generate()?;
        let certificate = parameters(name).self_signed(&key)?.pem();
        Ok(Self { name: name.to_owned(), certificate, key: key.serialize_pem() })
    }

    /// One that somebody else made, if it can sign.
    pub fn given(name: &str, certificate: &str, key: &str) -> Option<Self> {
        let given = Self { name: name.into(), certificate: certificate.into(), key: key.into() };
        given.issuer().is_ok().then_some(given)
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>, rcgen::Error> {
        Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)
    }

    pub fn public_key(&self) -> Result<String, rcgen::Error> {
        Ok(KeyPair::from_pem(&self.key)?.public_key_pem())
    }

    /// A server's certificate for these addresses, and its key.
    pub fn certify(&self, addresses: &[String]) -> Result<(String, String), rcgen::Error> {
        let issuer = self.issuer()?;
        let (mut server, key) = (CertificateParams::new(addresses)?, KeyPair::generate()?);
        server.distinguished_name.push(DnType::CommonName, "kube-apiserver");
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        Ok((server.signed_by(&key, &issuer)?.pem(), key.serialize_pem()))
    }
}

fn parameters(name: &str) -> CertificateParams {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
    parameters
}
