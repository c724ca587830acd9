//! Running etcd's own programs.

use std::{
    ffi::OsString,
    net::Ipv4Addr,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};

use crate::{Error, Member, charter::Lineage, disk::Disk, member::url, membership::Seating};

/// Time to hand the leadership on.
const GRACE: Duration = Duration::from_secs(30);

/// Further than any cluster gets between a backup and its restore.
const REVISION_BUMP: u64 = 1_000_000_000;

/// A running etcd. Dropping it kills the process.
pub(crate) struct Server {
    pub lineage: Lineage,
    child: Child,
}

/// What etcd may do if it finds no data.
pub(crate) enum Start {
    Alone,
    Among(Seating),
}

impl Start {
    /// For a member with data. Should that vanish, etcd fails rather than start empty.
    pub fn from_disk(member: &Member) -> Self {
        Self::Among(alone(member))
    }
}

impl Server {
    pub fn start(member: &Member, lineage: Lineage, start: Start) -> Result<Self, Error> {
        let (state, seating) = match start {
            Start::Alone => ("new", alone(member)),
            Start::Among(seating) => ("existing", seating),
        };
        let mut clients = member.client_url();
        if member.serves_loopback && member.address != Ipv4Addr::LOCALHOST {
            clients = format!("{clients},{}", url(Ipv4Addr::LOCALHOST.into(), member.client_port));
        }
        let mut etcd = command(member, "etcd");
        etcd.envs(&member.environment)
            .args(&member.flags)
            .args(identity(member, lineage, &seating))
            .args([
                flag("data-dir", Disk(&member.disk).data(lineage)),
                flag("initial-cluster-state", state),
                flag("listen-peer-urls", member.peer_url()),
                flag("listen-client-urls", clients),
                flag("advertise-client-urls", member.client_url()),
            ]);
        for side in ["", "peer-"] {
            etcd.args([
                flag(&format!("{side}trusted-ca-file"), &member.tls.authority),
                flag(&format!("{side}cert-file"), &member.tls.certificate),
                flag(&format!("{side}key-file"), &member.tls.key),
                flag(&format!("{side}client-cert-auth"), "true"),
            ]);
        }
        Ok(Self { lineage, child: etcd.spawn().map_err(|error| failed("etcd", error))? })
    }

    pub fn exit(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Cancel-safe.
    pub async fn ended(&mut self) {
        drop(self.child.wait().await);
    }

    pub async fn stop(mut self) {
        // The id is `None` once the process has been waited for, so it is never another's.
        if let Some(pid) = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?))
            && kill_process(pid, Signal::TERM).is_ok()
            && tokio::time::timeout(GRACE, self.child.wait()).await.is_ok()
        {
            return;
        }
        drop(self.child.kill().await);
    }
}

pub(crate) async fn save_snapshot(member: &Member, file: &Path) -> Result<(), Error> {
    let mut etcdctl = command(member, "etcdctl");
    etcdctl.args([
        flag("endpoints", member.client_url()),
        flag("cacert", &member.tls.authority),
        flag("cert", &member.tls.certificate),
        flag("key", &member.tls.key),
    ]);
    finish(etcdctl.args(["snapshot", "save"]).arg(file)).await.map(drop)
}

/// Makes the data of a cluster of one in `folder`. The snapshot's checksum is verified.
pub(crate) async fn restore_snapshot(
    member: &Member,
    lineage: Lineage,
    file: &Path,
    folder: &Path,
) -> Result<(), Error> {
    let program = if member.programs.join("etcdutl").exists() { "etcdutl" } else { "etcdctl" };
    let restore = || {
        let mut command = command(member, program);
        command.args(["snapshot", "restore"]);
        command
    };
    let help = finish(restore().arg("--help")).await?;
    let mut restore = restore();
    restore.arg(file).args(identity(member, lineage, &alone(member))).arg(flag("data-dir", folder));
    // Kubernetes's caches would take a revision that goes back for no news.
    if help.contains("--bump-revision") {
        restore.arg(flag("bump-revision", REVISION_BUMP.to_string())).arg("--mark-compacted");
    }
    finish(&mut restore).await.map(drop)
}

fn alone(member: &Member) -> Seating {
    vec![(member.name.clone(), member.peer_url())]
}

fn identity(member: &Member, lineage: Lineage, seating: &Seating) -> [OsString; 4] {
    let seats: Vec<_> = seating.iter().map(|(name, url)| format!("{name}={url}")).collect();
    [
        flag("name", &member.name),
        flag("initial-advertise-peer-urls", member.peer_url()),
        flag("initial-cluster", seats.join(",")),
        flag("initial-cluster-token", lineage.0.to_string()),
    ]
}

/// With no environment, so that no proxy comes between members.
fn command(member: &Member, program: &str) -> Command {
    let mut command = Command::new(member.programs.join(program));
    command.env_clear().stdin(Stdio::null()).kill_on_drop(true);
    command
}

fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(value.into());
    flag
}

async fn finish(command: &mut Command) -> Result<String, Error> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    let output = command.output().await.map_err(|error| failed(&program, error))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(said);
    }
    let reason = said.lines().find(|line| line.starts_with("Error")).or(said.lines().last());
    Err(failed(&program, reason.map_or(output.status.to_string(), String::from)))
}

fn failed(program: &str, cause: impl ToString) -> Error {
    Error::Program { program: program.into(), cause: cause.to_string() }
}
