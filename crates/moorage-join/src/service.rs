//! The join service's connections. Whoever opens one is a stranger, so all about it is bounded.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use moorage_pki::Authority;
use moorage_store::Store;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::client::within;
use crate::error::Refusal;
use crate::protocol::{self, Answer, Petition};
use crate::registrar::Registrar;
use crate::tls::{self, Session};
use crate::{Error, Machine, labels};

const MOST_CONNECTIONS: usize = 256;
/// For the handshake and the petition together, and again for taking the answer.
const PEER_TIMEOUT: Duration = Duration::from_secs(15);
const CLOUD_TIMEOUT: Duration = Duration::from_secs(40);

/// What the join service of one control-plane machine needs.
#[derive(Clone, Debug)]
pub struct Service {
    /// The machine that it runs on. Others must be in the same account or project.
    pub machine: Machine,
    pub cluster_uid: String,
    pub authority: Authority,
    /// The folder that holds `roster.json`.
    pub roster: Store,
    /// The URL of an API server. With one, nodes get the labels that they may not give themselves.
    pub api: Option<String>,
}

/// Serves until it is dropped, and writes a line to standard error for each decision.
pub async fn serve(listener: TcpListener, service: Service) -> Result<Infallible, Error> {
    let acceptor = tls::acceptor(&service.authority)?;
    let registrar = Arc::new(Registrar::new(service).await?);
    let mut tasks = JoinSet::new();
    if let Some(api) = registrar.service.api.clone() {
        tasks.spawn(labels::keep_up(Arc::clone(&registrar), api));
    }
    loop {
        while tasks.try_join_next().is_some() {}
        if tasks.len() >= MOST_CONNECTIONS {
            tasks.join_next().await;
        }
        let Ok((stream, peer)) = listener.accept().await else {
            // Out of descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (acceptor, registrar) = (acceptor.clone(), Arc::clone(&registrar));
        tasks.spawn(async move {
            // A load balancer's probes end this way every few seconds, so it is not logged.
            let _ = converse(stream, peer, acceptor, &registrar).await;
        });
    }
}

async fn converse(
    stream: TcpStream,
    peer: SocketAddr,
    acceptor: TlsAcceptor,
    registrar: &Registrar,
) -> io::Result<()> {
    let (mut stream, line) = within(PEER_TIMEOUT, async {
        let mut stream = acceptor.accept(stream).await?;
        let line = protocol::receive(&mut stream).await?;
        Ok((stream, line))
    })
    .await?;
    let session = Session::of(stream.get_ref().1)?;
    let decision = async {
        let petition = Petition::parse(&line)?;
        let answer = registrar.admit(&petition, &session, Timestamp::now()).await?;
        eprintln!("{peer}: admitted as {}", petition.wish.node);
        Ok(answer)
    };
    let too_slow = |_| Err(Refusal::Unable("the cloud did not answer in time".to_owned()));
    let answer = match timeout(CLOUD_TIMEOUT, decision).await.unwrap_or_else(too_slow) {
        Ok(answer) => answer,
        Err(ref refusal @ Refusal::Unable(ref cause)) => {
            eprintln!("{peer}: cannot be checked: {cause}");
            Answer::Unable(refusal.to_string())
        }
        Err(refusal) => {
            eprintln!("{peer}: refused: {refusal}");
            Answer::Refused(refusal.to_string())
        }
    };
    within(PEER_TIMEOUT, async {
        protocol::send(&mut stream, &answer).await?;
        stream.shutdown().await
    })
    .await
}
