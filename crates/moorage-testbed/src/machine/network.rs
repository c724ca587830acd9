//! A switch with no uplink, and a way for its machines to reach chosen ports on our loopback.

use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{Machine, command};
use crate::isolation::finish;

/// A bridge in a network namespace of its own, which ends when dropped.
#[derive(Debug)]
pub struct Network {
    holder: Child,
    shared: TempDir,
}

impl Network {
    /// `router` is the switch's own address, with the subnet's length: `10.0.0.1/24`.
    pub fn start(router: &str) -> Result<Self> {
        let shared = tempfile::Builder::new().prefix("moorage-network-").tempdir()?;
        let mut holder = command("unshare");
        holder.args(["--net", "sh", "-c", "echo ready; exec cat"]);
        let holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut network = Self { holder: holder.context("cannot start unshare")?, shared };
        // Until it speaks, its namespace is still ours.
        let mut line = String::new();
        let output = network.holder.stdout.as_mut().context("it has no output")?;
        BufReader::new(output).read_line(&mut line)?;
        ensure!(line == "ready\n", "cannot make a network namespace: that needs root");
        network.run(&format!(
            "ip link add switch up type bridge; ip address add {router} dev switch"
        ))?;
        Ok(network)
    }

    /// The folder that its machines have at `/mnt/shared`.
    pub fn shared(&self) -> &Path {
        self.shared.path()
    }

    /// Gives `machine` a link, which is down and has no address but its MAC's, if one is given.
    pub fn plug(&self, machine: &Machine, link: &str, mac: Option<&str>) -> Result<()> {
        let (init, mac) = (&machine.init, mac.map(|mac| format!("address {mac}")));
        self.run(&format!(
            "ip link add {link}-{init} up master switch type veth peer name {link} {} netns {init}",
            mac.unwrap_or_default()
        ))
    }

    /// Makes a port of our loopback answer on that of `machine`, until it is reset.
    pub fn lend_port(&self, machine: &Machine, port: u16) -> Result<()> {
        let socket = self.shared().join(port.to_string());
        if !socket.exists() {
            let listener = UnixListener::bind(socket)?;
            thread::spawn(move || {
                for client in listener.incoming().flatten() {
                    thread::spawn(move || relay(&client, port));
                }
            });
        }
        let script = format!(
            "systemd-run --quiet --unit=port-{port} --socket-property=ListenStream=127.0.0.1:{port} \
             /usr/lib/systemd/systemd-socket-proxyd /mnt/shared/{port}"
        );
        machine.run(&script).map(drop)
    }

    fn run(&self, script: &str) -> Result<()> {
        let holder = self.holder.id().to_string();
        let arguments = ["--target", &holder, "--net", "sh", "-ec", script];
        finish(command("nsenter").args(arguments), script).map(drop)
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        // Waiting closes its input, and so ends it.
        let _ = self.holder.wait();
    }
}

fn relay(client: &UnixStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*client, &mut &server);
            server.shutdown(Shutdown::Write)
        });
        let _ = io::copy(&mut &server, &mut &*client);
        client.shutdown(Shutdown::Both)
    })
}
