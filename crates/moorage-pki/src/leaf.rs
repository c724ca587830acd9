//! What a certificate says of its holder.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use rcgen::{
    CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, KeyUsagePurpose,
    SanType, SerialNumber,
};
use time::OffsetDateTime;
use x509_parser::pem::parse_x509_pem;

use crate::Error;

/// A certificate starts this long ago, so that a peer whose clock is behind accepts it.
const BACKDATING: Duration = Duration::from_hours(1);

/// Which end of a TLS connection a certificate may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Client,
    Server,
    /// Both ends, as an etcd member is.
    Peer,
}

/// A certificate to be signed. It can never sign others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    usage: Usage,
    common_name: String,
    organization: Option<String>,
    names: Vec<String>,
    lifetime: Duration,
}

impl Leaf {
    /// Kubernetes takes `common_name` as the user. The certificate ends no later than its
    /// authority, whatever the `lifetime`.
    pub fn new(usage: Usage, common_name: impl Into<String>, lifetime: Duration) -> Self {
        let common_name = common_name.into();
        Self { usage, common_name, organization: None, names: Vec::new(), lifetime }
    }

    /// Sets the organization, which Kubernetes takes as the user's group.
    #[must_use]
    pub fn in_group(self, group: impl Into<String>) -> Self {
        Self { organization: Some(group.into()), ..self }
    }

    /// Adds DNS names and IP addresses by which the holder is reached.
    #[must_use]
    pub fn named(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        for name in names.into_iter().map(|name| name.to_string()) {
            if !self.names.contains(&name) {
                self.names.push(name);
            }
        }
        self
    }

    pub(crate) fn params(&self, latest_end: SystemTime) -> Result<CertificateParams, Error> {
        use ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};

        let now = SystemTime::now();
        if latest_end <= now {
            return Err(Error::Expired);
        }
        let end = now.checked_add(self.lifetime).map_or(latest_end, |end| end.min(latest_end));
        let mut params = subject_until(&self.common_name, end)?;
        if let Some(organization) = &self.organization {
            params.distinguished_name.push(DnType::OrganizationName, organization);
        }
        params.subject_alt_names =
            self.names.iter().map(|name| alternative_name(name)).collect::<Result<_, _>>()?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = match self.usage {
            Usage::Client => vec![ClientAuth],
            Usage::Server => vec![ServerAuth],
            Usage::Peer => vec![ServerAuth, ClientAuth],
        };
        Ok(params)
    }
}

/// When the first certificate in `pem` ends.
pub fn expiry(pem: &str) -> Result<SystemTime, Error> {
    let (_, block) = parse_x509_pem(pem.as_bytes()).map_err(|_| Error::BadCertificate)?;
    let certificate = block.parse_x509().map_err(|_| Error::BadCertificate)?;
    Ok(certificate.validity().not_after.to_datetime().into())
}

/// What every certificate has: a subject, a term and a serial number of its own.
pub(crate) fn subject_until(name: &str, end: SystemTime) -> Result<CertificateParams, Error> {
    let mut serial = [0; 16];
    aws_lc_rs::rand::fill(&mut serial).map_err(Error::cryptography)?;
    let mut params = CertificateParams::default();
    params.serial_number = Some(SerialNumber::from_slice(&serial));
    params.not_before = OffsetDateTime::now_utc() - BACKDATING;
    params.not_after = end.into();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}

fn alternative_name(name: &str) -> Result<SanType, Error> {
    if let Ok(address) = name.parse::<IpAddr>() {
        return Ok(SanType::IpAddress(address));
    }
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._*".contains(&byte);
    let dns_name = name.try_into().ok().filter(|_| !name.is_empty() && name.bytes().all(is_plain));
    dns_name.map(SanType::DnsName).ok_or_else(|| Error::BadName(name.to_owned()))
}
