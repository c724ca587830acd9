//! Simulated clouds that speak the real wire protocols, on loopback.
//!
//! The sandbox shares no code with moorage's clients, so that a mistake on one side cannot be
//! cancelled by the same mistake on the other.
//!
//! ```
//! # #[tokio::main] async fn main() -> Result<(), moorage_sandbox::Error> {
//! let sandbox = moorage_sandbox::Sandbox::start(Default::default()).await?;
//! println!("Compute is at {}/compute/v1/", sandbox.url());
//! sandbox.shutdown().await;
//! # Ok(()) }
//! ```

// The tables of defaults are long `json!` literals.
#![recursion_limit = "256"]

mod api;
mod authority;
mod aws;
mod clock;
mod control;
mod direct;
mod document;
mod exchange;
mod faults;
mod folder;
mod google;
mod kubernetes;
mod log;
mod metadata;
mod outages;
mod server;
mod simulation;
mod storage;

use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub use crate::direct::Direct;
use crate::kubernetes::{Fleet, Host};
use crate::simulation::{Shared, Simulation};

/// How a sandbox runs. Start from [`Options::default`] and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The loopback port to listen on. Zero picks a free one.
    pub port: u16,
    /// The folder that keeps the data between runs. Without one it lives in memory.
    pub dir: Option<PathBuf>,
    /// How long each reply of a cloud API is held back.
    pub latency: Duration,
    /// How long each operation runs.
    pub operation_time: Duration,
    /// How long AWS's reads and dependent calls do not yet see a new resource or tag, and GKE and
    /// Google's IAM policies a new service account.
    pub consistency_lag: Duration,
    /// The folder that holds `etcd`, `kube-apiserver` and `kube-controller-manager`. With one,
    /// each cluster runs them.
    pub kubernetes: Option<PathBuf>,
}

impl Options {
    #[must_use]
    pub fn with_port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    #[must_use]
    pub fn with_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { dir: Some(dir.into()), ..self }
    }

    #[must_use]
    pub fn with_latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    #[must_use]
    pub fn with_operation_time(self, operation_time: Duration) -> Self {
        Self { operation_time, ..self }
    }

    #[must_use]
    pub fn with_consistency_lag(self, consistency_lag: Duration) -> Self {
        Self { consistency_lag, ..self }
    }

    #[must_use]
    pub fn with_kubernetes(self, bindir: impl Into<PathBuf>) -> Self {
        Self { kubernetes: Some(bindir.into()), ..self }
    }
}

/// Why a sandbox could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot listen on 127.0.0.1:{port}")]
    Listen { port: u16, source: io::Error },

    #[error("another sandbox is using {}; stop it, or connect to it by its URL", dir.display())]
    Locked { dir: PathBuf },

    #[error("cannot use {} for the sandbox's data", path.display())]
    Io { path: PathBuf, source: io::Error },

    #[error("the sandbox's data in {} is corrupt ({cause}); restore the file, or remove it to start empty", path.display())]
    Corrupt { path: PathBuf, cause: String },

    #[error("the sandbox's data in {} has format {found}, newer than this program's {supported}; upgrade moorage", path.display())]
    Newer { path: PathBuf, found: u64, supported: u64 },

    #[error("{} is missing or cannot be run; the folder must hold etcd, kube-apiserver and kube-controller-manager", path.display())]
    MissingProgram { path: PathBuf },

    #[error(
        "each cluster's Kubernetes needs a loopback address of its own, and this system has only 127.0.0.1"
    )]
    Loopback { source: io::Error },

    #[error("cannot restart the Kubernetes of {cluster}: {cause}")]
    Kubernetes { cluster: String, cause: String },
}

/// A running sandbox. Dropping it stops it.
pub struct Sandbox {
    url: String,
    simulation: Arc<Shared>,
    server: JoinHandle<()>,
    fleet: Option<Fleet>,
}

impl Sandbox {
    /// Starts serving on the caller's tokio runtime.
    pub async fn start(options: Options) -> Result<Self, Error> {
        let simulation = Arc::new(Shared::new(Simulation::open(&options)?));
        let refused = |source| Error::Listen { port: options.port, source };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let server = tokio::spawn(server::serve(listener, Arc::clone(&simulation)));
        let mut sandbox =
            Self { url: format!("http://{address}"), simulation, server, fleet: None };
        if let Some(bindir) = &options.kubernetes {
            let host = Host::new(bindir, options.dir.as_deref(), address)?;
            sandbox.fleet = Some(Fleet::start(host, Arc::clone(&sandbox.simulation)).await?);
        }
        Ok(sandbox)
    }

    /// `http://127.0.0.1:PORT`, with no trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Stops serving and cuts open connections. On return the port and the folder are free, and
    /// every Kubernetes has ended.
    pub async fn shutdown(mut self) {
        if let Some(fleet) = self.fleet.take() {
            fleet.stop().await;
        }
        self.server.abort();
        // The only outcome is the cancellation just asked for.
        let _ = (&mut self.server).await;
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.server.abort();
        self.simulation.lock().close();
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sandbox").field("url", &self.url).finish_non_exhaustive()
    }
}
