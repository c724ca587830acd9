//! What a member is told of itself.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize};

/// One member of one of a control plane's etcd clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Such as `main` or `events`.
    pub cluster: String,
    pub name: String,
    /// Its fixed address.
    pub address: IpAddr,
    pub client_port: u16,
    pub peer_port: u16,
    /// Whether clients are served at 127.0.0.1 too.
    pub serves_loopback: bool,
    /// Every member that the manifest has. This one may be among them.
    pub peers: Vec<Peer>,
    /// Where its disk is mounted.
    pub disk: PathBuf,
    /// The folder of `etcd`, `etcdctl` and, from 3.5 on, `etcdutl`.
    pub programs: PathBuf,
    pub tls: Tls,
    /// For etcd, such as `ETCD_QUOTA_BACKEND_BYTES`.
    pub environment: BTreeMap<String, String>,
    /// For etcd, each as `--name=value`.
    pub flags: Vec<String>,
    pub backups: Option<Schedule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    pub name: String,
    pub address: IpAddr,
}

/// PEM files. The certificate is for both serving and calling, at the member's address and at
/// 127.0.0.1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tls {
    pub authority: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// Every backup of the last hour is kept, then one an hour, then one a day.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub interval: Duration,
    /// How long one an hour is kept.
    pub hourly: Duration,
    /// How long any is kept. The newest always is.
    pub daily: Duration,
}

/// How long a supervisor waits.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// Between tries, until the member votes.
    pub retry: Duration,
    /// Between looks at the charter and the other members, once it does.
    pub round: Duration,
    /// For a silent learner, before it is removed.
    pub patience: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            retry: Duration::from_secs(1),
            round: Duration::from_secs(15),
            patience: Duration::from_secs(600),
        }
    }
}

impl Member {
    pub(crate) fn client_url(&self) -> String {
        url(self.address, self.client_port)
    }

    pub(crate) fn peer_url(&self) -> String {
        url(self.address, self.peer_port)
    }

    pub(crate) fn others(&self) -> impl Iterator<Item = &Peer> {
        self.peers.iter().filter(|peer| peer.name != self.name)
    }

    /// Where the other members serve clients.
    pub(crate) fn other_endpoints(&self) -> impl Iterator<Item = String> {
        self.others().map(|peer| url(peer.address, self.client_port))
    }

    pub(crate) fn is_in_manifest(&self, name: &str) -> bool {
        name == self.name || self.peers.iter().any(|peer| peer.name == name)
    }
}

pub(crate) fn url(address: IpAddr, port: u16) -> String {
    format!("https://{}", SocketAddr::new(address, port))
}
