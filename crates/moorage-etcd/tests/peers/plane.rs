//! Three members of a real etcd, each under its supervisor, with one store between them.

use std::{
    collections::BTreeMap,
    fs,
    net::IpAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU8, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_etcd::{Archive, Member, Pace, Peer, Roster, Shelves, Tls, supervise};
use moorage_pki::{Authority, Leaf, Usage};
use moorage_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub const ALL: [usize; 3] = [0, 1, 2];
const NAMES: [&str; 3] = ["a", "b", "c"];
const CLIENT_PORT: u16 = 4001;
const PACE: Pace = Pace {
    retry: Duration::from_millis(300),
    round: Duration::from_millis(700),
    patience: Duration::from_secs(120),
};

pub struct Listed(pub Mutex<Vec<String>>);

#[async_trait]
impl Roster for Listed {
    async fn members(&self, _: &str) -> Option<Vec<String>> {
        Some(self.0.lock().unwrap().clone())
    }
}

pub struct Plane {
    pub roster: Arc<Listed>,
    pub members: Vec<Member>,
    pub shelves: Shelves,
    pub backups: Store,
    running: BTreeMap<usize, (CancellationToken, JoinHandle<()>)>,
    client: reqwest::Client,
    _folder: TempDir,
}

impl Plane {
    pub fn new() -> Self {
        // Members share their ports, so each plane has loopback addresses that no other has.
        static PLANES: AtomicU8 = AtomicU8::new(0);
        let [.., high, low] = std::process::id().to_be_bytes();
        let first = 10 * PLANES.fetch_add(1, Ordering::Relaxed) + 10;
        let address = |index: usize| IpAddr::from([127, high, low, first + index as u8]);
        let peers = ALL.map(|index| Peer { name: NAMES[index].into(), address: address(index) });

        let folder = tempfile::tempdir().unwrap();
        let authority = Authority::generate("etcd").unwrap();
        let leaf = Leaf::new(Usage::Peer, "member", Duration::from_secs(3600))
            .named(ALL.map(address))
            .named([address(3), [127, 0, 0, 1].into()]);
        let issued = authority.issue(leaf).unwrap();
        let write = |name: &str, pem: &str| {
            fs::write(folder.path().join(name), pem).unwrap();
            folder.path().join(name)
        };
        let tls = Tls {
            authority: write("ca.crt", authority.certificate_pem()),
            certificate: write("member.crt", &issued.certificate),
            key: write("member.key", issued.key.pem()),
        };
        let member = |peer: &Peer| Member {
            cluster: "main".into(),
            name: peer.name.clone(),
            address: peer.address,
            client_port: CLIENT_PORT,
            peer_port: 2380,
            serves_loopback: false,
            peers: peers.to_vec(),
            disk: folder.path().join(&peer.name),
            programs: moorage_testbed::kubernetes_bin().unwrap(),
            tls: tls.clone(),
            environment: [("ETCD_LOGGER".into(), "zap".into())].into(),
            flags: vec![format!(
                "--log-outputs={}",
                write(&format!("{}.log", peer.name), "").display()
            )],
            backups: None,
        };
        let members: Vec<_> = peers.iter().map(member).collect();
        members.iter().for_each(|member| fs::create_dir(&member.disk).unwrap());

        let own = format!("{}\n{}", issued.certificate, issued.key.pem());
        let client = reqwest::Client::builder()
            .no_proxy()
            .http1_only()
            .timeout(Duration::from_secs(5))
            .tls_certs_only([reqwest::Certificate::from_pem(
                authority.certificate_pem().as_bytes(),
            )
            .unwrap()])
            .identity(reqwest::Identity::from_pem(own.as_bytes()).unwrap());
        let store = Store::in_memory();
        let backups = store.child("backups");
        let archive = Archive::new(&backups, "main", "1a2b3c4d");
        let roster = Arc::new(Listed(Mutex::new(NAMES.map(String::from).into())));
        Self {
            members,
            shelves: Shelves { charters: store.child("etcd"), archive, roster: roster.clone() },
            roster,
            backups,
            running: BTreeMap::new(),
            client: client.build().unwrap(),
            _folder: folder,
        }
    }

    pub fn boot(&mut self, index: usize) {
        let (member, shelves) = (self.members[index].clone(), self.shelves.clone());
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let run = async move { supervise(&member, &shelves, PACE, &stopped).await.unwrap() };
        assert!(self.running.insert(index, (stop, tokio::spawn(run))).is_none());
    }

    pub async fn shut_down(&mut self, index: usize) {
        let (stop, task) = self.running.remove(&index).unwrap();
        stop.cancel();
        task.await.unwrap();
    }

    /// As when a machine is terminated: etcd gets no warning.
    pub async fn kill(&mut self, index: usize) {
        let (_, task) = self.running.remove(&index).unwrap();
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
        until("etcd has ended", async || {
            self.call(index, "maintenance/status", json!({})).await.is_none()
        })
        .await;
    }

    pub fn wipe(&self, index: usize) {
        fs::remove_dir_all(&self.members[index].disk).unwrap();
        fs::create_dir(&self.members[index].disk).unwrap();
    }

    /// Gives a member the spare address, in every member's list.
    pub fn readdress(&mut self, index: usize) {
        let IpAddr::V4(last) = self.members[2].peers[2].address else { unreachable!() };
        let address = IpAddr::V4((last.to_bits() + 1).into());
        self.members[index].address = address;
        self.members.iter_mut().for_each(|member| member.peers[index].address = address);
    }

    pub async fn call(&self, index: usize, path: &str, body: Value) -> Option<Value> {
        let url = format!("https://{}:{CLIENT_PORT}/v3/{path}", self.members[index].address);
        let reply = self.client.post(url).json(&body).send().await.ok()?;
        reply.error_for_status().ok()?.json().await.ok()
    }

    pub async fn put(&self, index: usize, key: &str) {
        let entry = json!({"key": BASE64_STANDARD.encode(key), "value": ""});
        until("a write is taken", async || {
            self.call(index, "kv/put", entry.clone()).await.is_some()
        })
        .await;
    }

    /// Every key, as a member in a quorum has them.
    pub async fn keys(&self, index: usize) -> Option<Vec<String>> {
        let all = self.call(index, "kv/range", json!({"key": "AA==", "range_end": "AA=="})).await?;
        let key = |entry: &Value| {
            String::from_utf8(BASE64_STANDARD.decode(entry["key"].as_str().unwrap()).unwrap())
        };
        Some(all["kvs"].as_array().into_iter().flatten().map(|entry| key(entry).unwrap()).collect())
    }

    /// The names and ids of the members that vote.
    pub async fn voters(&self, index: usize) -> BTreeMap<String, String> {
        let list = self.call(index, "cluster/member/list", json!({})).await.unwrap_or_default();
        let text = |seat: &Value, field: &str| seat[field].as_str().unwrap_or_default().to_owned();
        let seats = list["members"].as_array().into_iter().flatten();
        let voters = seats.filter(|seat| seat["isLearner"] != true);
        voters.map(|seat| (text(seat, "name"), text(seat, "ID"))).collect()
    }

    /// Waits until `among` are all of the voters, and each has exactly `keys`.
    pub async fn until_agreed(&self, among: &[usize], keys: &[impl AsRef<str>]) {
        let mut keys: Vec<_> = keys.iter().map(|key| key.as_ref().to_owned()).collect();
        keys.sort();
        for &index in among {
            let agrees = async || {
                self.voters(index).await.keys().eq(among.iter().map(|&other| NAMES[other]))
                    && self.keys(index).await.as_ref() == Some(&keys)
            };
            until(&format!("{} has {keys:?} among {among:?}", NAMES[index]), agrees).await;
        }
    }
}

pub async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    let limit = Duration::from_secs(240);
    tokio::time::timeout(limit, wait).await.unwrap_or_else(|_| panic!("it never held that {what}"));
}
