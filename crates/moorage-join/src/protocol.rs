//! What is said on a connection: one line of JSON each way.
//!
//! Workers run their pinned build until they are replaced, so a service must go on understanding
//! every version that was released.

use std::io;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::aws;
use crate::error::Refusal;
use crate::tls::Session;

pub const VERSION: u32 = 1;
pub const LONGEST_MESSAGE: u64 = 32 << 10;
/// How far the time of a proof may be from the service's own, either way.
const FRESH_FOR: Duration = Duration::from_mins(5);

#[derive(Clone, Serialize, Deserialize)]
pub struct Petition {
    pub version: u32,
    pub wish: Wish,
    pub proof: Proof,
}

/// What a machine asks for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wish {
    pub node: String,
    /// Certificate requests, in PEM.
    pub client_request: String,
    pub serving_request: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Aws(aws::Signature),
    /// An identity token.
    Gce(String),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Certificates, in PEM.
    Admitted {
        client: String,
        serving: String,
    },
    Refused(String),
    /// Another member may do better.
    Unable(String),
}

/// The text that a proof must sign. Each end works it out for itself, and it is never sent.
pub struct Binding(pub String);

impl Binding {
    pub fn new(cluster_uid: &str, session: &Session, wish: &Wish) -> Self {
        let texts = [cluster_uid, &wish.node, &wish.client_request, &wish.serving_request];
        // Each part is hashed by itself, so that none can run into the next.
        let parts =
            texts.map(str::as_bytes).into_iter().chain([&session.0[..]]).map(Sha256::digest);
        let digest = parts.fold(Sha256::new(), Digest::chain_update).finalize();
        Self(format!("moorage-join-{}", hex::encode(digest)))
    }
}

impl Petition {
    pub fn parse(line: &[u8]) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        match parse(line).ok_or(Refusal::Malformed)? {
            Versioned { version: VERSION } => parse(line).ok_or(Refusal::Malformed),
            Versioned { version } => Err(Refusal::Version(version)),
        }
    }
}

pub fn check_age(made: Timestamp, now: Timestamp) -> Result<(), Refusal> {
    if now.duration_since(made).unsigned_abs() > FRESH_FOR { Err(Refusal::Expired) } else { Ok(()) }
}

pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_slice(line.strip_suffix(b"\n")?).ok()
}

pub async fn send(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line).await?;
    to.flush().await
}

/// A line that is too long comes back without its end, and so does not [`parse`].
pub async fn receive(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::new(from.take(LONGEST_MESSAGE)).read_until(b'\n', &mut line).await?;
    Ok(line)
}
