//! TLS under the cluster's authority, and the secret that ties a proof to one connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use moorage_pki::{Authority, Leaf, Usage};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ConnectionCommon, RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, client};

use crate::Error;

/// The name in the service's certificate, at whatever address it is dialled. No node gets it.
const SERVICE_NAME: &str = "join.moorage.invalid";

pub type Stream = client::TlsStream<TcpStream>;

/// Known to the two ends of one connection, and to nobody between them (RFC 9266).
pub struct Session(pub [u8; 32]);

impl Session {
    pub fn of<Side>(connection: &ConnectionCommon<Side>) -> io::Result<Self> {
        let secret = connection.export_keying_material([0; 32], b"EXPORTER-Channel-Binding", None);
        secret.map(Self).map_err(io::Error::other)
    }
}

pub fn acceptor(authority: &Authority) -> Result<TlsAcceptor, Error> {
    // Its key never leaves this process, which holds the authority's too.
    let leaf = Leaf::new(Usage::Server, SERVICE_NAME, Duration::MAX).named([SERVICE_NAME]);
    let issued = authority.issue(leaf)?;
    let chain = vec![CertificateDer::from_pem_slice(issued.certificate.as_bytes()).map_err(unfit)?];
    let key = PrivateKeyDer::from_pem_slice(issued.key.pem().as_bytes()).map_err(unfit)?;
    let config = ServerConfig::builder_with_provider(default_provider().into())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key));
    Ok(Arc::new(config.map_err(unfit)?).into())
}

pub fn connector(authority: &str) -> Result<TlsConnector, Error> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(authority.as_bytes()) {
        roots.add(certificate.map_err(unfit)?).map_err(unfit)?;
    }
    if roots.is_empty() {
        return Err(moorage_pki::Error::BadCertificate.into());
    }
    let config = ClientConfig::builder_with_provider(default_provider().into())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(unfit)?;
    Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into())
}

pub async fn connect(connector: &TlsConnector, address: &str) -> io::Result<(Stream, Session)> {
    let name = SERVICE_NAME.try_into().map_err(io::Error::other)?;
    let stream = connector.connect(name, TcpStream::connect(address).await?).await?;
    let session = Session::of(stream.get_ref().1)?;
    Ok((stream, session))
}

fn unfit(error: impl std::error::Error) -> Error {
    Error::failed("set up TLS", error)
}
