//! All of a cluster's keys, and the form in which they are stored.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Authority, Error, PrivateKey};

const FORMAT_VERSION: u32 = 1;

/// What makes a cluster itself. Whoever holds these is its administrator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keys {
    /// Signs the API server, its users and the nodes.
    pub cluster: Authority,
    pub etcd: Authority,
    /// Signs the API server as a client of aggregated APIs.
    pub front_proxy: Authority,
    /// Signs service account tokens.
    pub service_account: PrivateKey,
}

impl Keys {
    pub fn generate() -> Result<Self, Error> {
        // Not every cloud that federates with a token's issuer accepts anything but RSA.
        Self::with_service_account(PrivateKey::generate_rsa()?)
    }

    /// New authorities, beside a service account key that exists already.
    pub fn with_service_account(service_account: PrivateKey) -> Result<Self, Error> {
        Ok(Self {
            cluster: Authority::generate("kubernetes-ca")?,
            etcd: Authority::generate("etcd-ca")?,
            front_proxy: Authority::generate("front-proxy-ca")?,
            service_account,
        })
    }

    /// The stored form, with every private key in the clear.
    pub fn to_json(&self) -> String {
        let stored = Stored {
            format_version: FORMAT_VERSION,
            cluster: Pair::of(&self.cluster),
            etcd: Pair::of(&self.etcd),
            front_proxy: Pair::of(&self.front_proxy),
            service_account: self.service_account.pem().to_owned(),
        };
        serde_json::to_string_pretty(&stored).expect("text and a number always serialize") + "\n"
    }

    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let Versioned { format_version } = parse(json)?;
        if format_version > FORMAT_VERSION {
            return Err(Error::NewerFormat(format_version));
        }
        let stored: Stored = parse(json)?;
        let damaged = |part| move |cause| Error::Damaged { part, cause: Box::new(cause) };
        Ok(Self {
            cluster: stored.cluster.read().map_err(damaged("cluster"))?,
            etcd: stored.etcd.read().map_err(damaged("etcd"))?,
            front_proxy: stored.front_proxy.read().map_err(damaged("front_proxy"))?,
            service_account: PrivateKey::from_pem(&stored.service_account)
                .map_err(damaged("service_account"))?,
        })
    }
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format_version: u32,
    cluster: Pair,
    etcd: Pair,
    front_proxy: Pair,
    service_account: String,
}

#[derive(Serialize, Deserialize)]
struct Pair {
    certificate: String,
    key: String,
}

impl Pair {
    fn of(authority: &Authority) -> Self {
        Self { certificate: authority.certificate_pem().into(), key: authority.key_pem().into() }
    }

    fn read(&self) -> Result<Authority, Error> {
        Authority::from_pem(&self.certificate, &self.key)
    }
}

/// Keeps only the place of an error, since serde's message may quote a key.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json)
        .map_err(|error| Error::Malformed { line: error.line(), column: error.column() })
}
