//! One cluster's etcd, API server and controller manager.

use std::error::Error;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use super::api::{Api, TOKEN};
use super::callbacks;
use super::host::{Host, PROGRAMS};
use super::process::Process;
use crate::authority::Authority;
use crate::google::container;

/// They expect kubelets to renew leases, and would take every node for dead.
const IDLE_CONTROLLERS: &str = "-node-lifecycle-controller,-taint-eviction-controller";

const POLL: Duration = Duration::from_millis(100);
const LONGEST_START: Duration = Duration::from_secs(180);

/// What sets one cluster's programs apart.
pub struct Identity<'a> {
    pub unique: &'a str,
    pub authority: &'a Authority,
    pub service_range: &'a str,
    /// A name for its certificate, beside its addresses.
    pub dns_name: Option<String>,
}

pub struct Programs {
    /// Where the API server itself listens.
    pub address: SocketAddr,
    pub api: Api,
    host: Arc<Host>,
    folder: PathBuf,
    running: Vec<Process>,
}

impl Programs {
    /// Starts etcd and the API server, which take some seconds to be ready.
    pub fn start(host: &Arc<Host>, cluster: &Identity) -> Result<Self, Box<dyn Error>> {
        let (host, folder) = (Arc::clone(host), host.folder(cluster.unique));
        let addresses = container::addresses(cluster.unique);
        let [address, etcd, peer] = free_ports(addresses[0])?;

        fs::create_dir_all(&folder)?;
        let names = addresses.iter().map(Ipv4Addr::to_string).chain(cluster.dns_name.clone());
        let (certificate, key) = cluster.authority.certify(&Vec::from_iter(names))?;
        fs::write(folder.join("server.crt"), certificate)?;
        fs::write(folder.join("server.key"), key)?;
        fs::write(folder.join("ca.crt"), &cluster.authority.certificate)?;
        fs::write(folder.join("ca.key"), &cluster.authority.key)?;
        fs::write(folder.join("ca.pub"), cluster.authority.public_key()?)?;
        let reviews = format!("http://{}{}", host.sandbox, callbacks::TOKEN_REVIEWS);
        write_kubeconfig(&folder.join("webhook.kubeconfig"), &reviews)?;
        write_kubeconfig(&folder.join("admin.kubeconfig"), &format!("https://{address}"))?;

        let api = Api::new(address, &cluster.authority.certificate, folder.join("refusals.log"))?;
        let mut programs = Self { address, api, host, folder, running: Vec::new() };
        programs.launch(PROGRAMS[0], &etcd_flags(etcd, peer))?;
        programs.launch(PROGRAMS[1], &api_server_flags(cluster.service_range, address, etcd))?;
        Ok(programs)
    }

    /// Waits for the API server, and starts the rest. Returns the uid of `kube-system`.
    pub async fn become_ready(&mut self) -> Result<String, String> {
        let (deadline, mut system_uid) = (Self::deadline(), String::new());
        while system_uid.is_empty() {
            self.pause(deadline).await?;
            system_uid = self.api.system_uid().await.unwrap_or_default();
        }
        self.start_controller_manager().map(|()| system_uid)
    }

    /// By when a start that begins now is to be over.
    pub fn deadline() -> Instant {
        Instant::now() + LONGEST_START
    }

    pub async fn pause(&mut self, deadline: Instant) -> Result<(), String> {
        tokio::time::sleep(POLL).await;
        self.check()?;
        if Instant::now() > deadline {
            return Err(format!("it was not ready after {} seconds", LONGEST_START.as_secs()));
        }
        Ok(())
    }

    /// It gives up if the API server is not ready, so it starts last.
    fn start_controller_manager(&mut self) -> Result<(), String> {
        let flags = format!(
            "--kubeconfig=admin.kubeconfig --root-ca-file=ca.crt --leader-elect=false --secure-port=0 \
             --flex-volume-plugin-dir=flex --pvclaimbinder-sync-period=2s --controllers=*,{IDLE_CONTROLLERS}"
        );
        self.launch(PROGRAMS[2], &flags)
    }

    /// Fails if any of them has ended.
    pub fn check(&mut self) -> Result<(), String> {
        self.running.iter_mut().try_for_each(Process::check)
    }

    /// Files are named relative to the folder, so no flag holds a space.
    fn launch(&mut self, name: &'static str, flags: &str) -> Result<(), String> {
        let flags: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
        let proxy = format!("http://{}", self.host.sandbox);
        let process = Process::start(&self.host.bindir, name, &flags, &self.folder, &proxy);
        self.running.push(process.map_err(|error| format!("cannot start {name}: {error}"))?);
        Ok(())
    }
}

/// The address is this cluster's alone, so nobody takes the ports before the programs do.
fn free_ports(address: Ipv4Addr) -> std::io::Result<[SocketAddr; 3]> {
    let bind = || TcpListener::bind((address, 0));
    let [a, b, c] = [bind()?, bind()?, bind()?];
    Ok([a.local_addr()?, b.local_addr()?, c.local_addr()?])
}

fn etcd_flags(client: SocketAddr, peer: SocketAddr) -> String {
    format!(
        "--data-dir=etcd --unsafe-no-fsync --logger=zap --log-level=error \
         --listen-client-urls=http://{client} --advertise-client-urls=http://{client} \
         --listen-peer-urls=http://{peer} --initial-advertise-peer-urls=http://{peer} \
         --initial-cluster=default=http://{peer} --heartbeat-interval=50 --election-timeout=250"
    )
}

fn api_server_flags(services: &str, address: SocketAddr, etcd: SocketAddr) -> String {
    let (ip, port) = (address.ip(), address.port());
    format!(
        "--etcd-servers=http://{etcd} --bind-address={ip} --advertise-address={ip} --secure-port={port} \
         --tls-cert-file=server.crt --tls-private-key-file=server.key --endpoint-reconciler-type=none \
         --client-ca-file=ca.crt --authentication-token-webhook-config-file=webhook.kubeconfig \
         --authentication-token-webhook-version=v1 --authorization-mode=RBAC \
         --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=ca.pub \
         --service-account-signing-key-file=ca.key --service-cluster-ip-range={services} \
         --allow-privileged --disable-admission-plugins=TaintNodesByCondition --profiling=false"
    )
}

fn write_kubeconfig(path: &Path, server: &str) -> std::io::Result<()> {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{ "name": "it", "cluster": { "server": server, "certificate-authority": "ca.crt" } }],
        "users": [{ "name": "it", "user": { "token": TOKEN } }],
        "contexts": [{ "name": "it", "context": { "cluster": "it", "user": "it" } }],
        "current-context": "it",
    });
    fs::write(path, config.to_string())
}
