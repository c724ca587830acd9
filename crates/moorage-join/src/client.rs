//! A machine's side of joining.

use std::io;
use std::time::Duration;

use jiff::Timestamp;
use moorage_pki::{Issued, PrivateKey};
use tokio::time::timeout;

use crate::protocol::{self, Answer, Binding, Petition, Proof, VERSION, Wish};
use crate::tls::{self, Session};
use crate::{Cloud, Credentials, Error, Machine, aws, gce};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

/// The cluster that a machine is to join.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub uid: String,
    /// The certificate of its authority, in PEM.
    pub authority: String,
    /// Where its join services are, as `HOST:PORT`.
    pub addresses: Vec<String>,
}

/// Makes two keys, and asks each address in turn, once, to certify them.
///
/// A refusal too is worth another try later: the cloud may not yet show a new machine.
pub async fn join(machine: &Machine, cluster: &Cluster) -> Result<Credentials, Error> {
    let connector = tls::connector(&cluster.authority)?;
    let (client_key, serving_key) = (PrivateKey::generate()?, PrivateKey::generate()?);
    let wish = Wish {
        node: machine.name.clone(),
        client_request: client_key.request(&machine.name)?,
        serving_request: serving_key.request(&machine.name)?,
    };
    let mut failures = Vec::new();
    for address in &cluster.addresses {
        let answer = match within(CONNECT_TIMEOUT, tls::connect(&connector, address)).await {
            Ok((mut stream, session)) => {
                let petition = petition(machine, &cluster.uid, &session, wish.clone()).await?;
                within(ANSWER_TIMEOUT, ask(&mut stream, &petition)).await
            }
            Err(error) => Err(error),
        };
        match answer {
            Ok(Answer::Admitted { client, serving }) => {
                return Ok(Credentials {
                    client: Issued { certificate: client, key: client_key },
                    serving: Issued { certificate: serving, key: serving_key },
                });
            }
            Ok(Answer::Refused(reason)) => {
                return Err(Error::Refused { address: address.clone(), reason });
            }
            Ok(Answer::Unable(reason)) => failures.push(format!("{address}: {reason}")),
            Err(error) => failures.push(format!("{address}: {error}")),
        }
    }
    Err(Error::Unanswered(failures))
}

pub(crate) async fn petition(
    machine: &Machine,
    cluster_uid: &str,
    session: &Session,
    wish: Wish,
) -> Result<Petition, Error> {
    let binding = Binding::new(cluster_uid, session, &wish);
    let proof = match machine.cloud {
        Cloud::Aws => Proof::Aws(aws::prove(machine, &binding, Timestamp::now()).await?),
        Cloud::Gce => Proof::Gce(gce::prove(machine, &binding).await?),
    };
    Ok(Petition { version: VERSION, wish, proof })
}

pub(crate) async fn ask(stream: &mut tls::Stream, petition: &Petition) -> io::Result<Answer> {
    protocol::send(stream, petition).await?;
    let answer = protocol::parse(&protocol::receive(stream).await?);
    answer.ok_or_else(|| io::Error::other("its answer is cut short, or has an unknown form"))
}

pub(crate) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    timeout(limit, work).await?
}
