//! What this machine offers to all clusters: the programs, a folder and a port.

use std::fs::{self, DirBuilder};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::process::Scratch;
use crate::Error;
use crate::google::container::HTTPS_PORT;

pub const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kube-controller-manager"];

/// An address of the kind that clusters get, and that none of them does.
const PROBE: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

pub struct Host {
    pub(super) bindir: PathBuf,
    /// Where the sandbox itself listens.
    pub(super) sandbox: SocketAddr,
    pub(super) api_port: u16,
    root: PathBuf,
    _scratch: Option<Scratch>,
}

impl Host {
    pub fn new(bindir: &Path, dir: Option<&Path>, sandbox: SocketAddr) -> Result<Self, Error> {
        let unusable = |path: &Path| {
            let path = path.to_owned();
            |source| Error::Io { path, source }
        };
        for path in PROGRAMS.map(|name| bindir.join(name)) {
            let runs =
                |file: fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
            if !fs::metadata(&path).is_ok_and(runs) {
                return Err(Error::MissingProgram { path });
            }
        }
        let (root, scratch) = match dir {
            Some(dir) => (dir.join("kubernetes"), None),
            None => {
                let scratch = Scratch::new().map_err(unusable(&std::env::temp_dir()))?;
                (scratch.path().to_owned(), Some(scratch))
            }
        };
        DirBuilder::new().recursive(true).mode(0o700).create(&root).map_err(unusable(&root))?;
        Ok(Self {
            bindir: bindir.canonicalize().map_err(unusable(bindir))?,
            sandbox,
            api_port: api_port(sandbox).map_err(|source| Error::Loopback { source })?,
            root: root.canonicalize().map_err(unusable(&root))?,
            _scratch: scratch,
        })
    }

    pub(super) fn folder(&self, unique: &str) -> PathBuf {
        self.root.join(format!("{unique:.16}"))
    }
}

/// The sandbox's own port is free on every other loopback address.
fn api_port(sandbox: SocketAddr) -> io::Result<u16> {
    // The probe's address differs between sandboxes, so that two can look at once.
    let [high, low] = sandbox.port().to_be_bytes();
    TcpListener::bind((PROBE, 0))?;
    let usual = TcpListener::bind((Ipv4Addr::new(127, 0, high.max(1), low), HTTPS_PORT));
    Ok(if usual.is_ok() { HTTPS_PORT } else { sandbox.port() })
}
