//! Real Kubernetes behind each cluster.
//!
//! A cluster gets an etcd, an API server and a controller manager ([`programs`]), reached at its
//! endpoints through a [`door`]. What GKE and the nodes would add is simulated in [`sync`].

mod api;
pub mod callbacks;
mod cluster;
mod door;
mod host;
mod machines;
mod process;
mod programs;
pub mod self_managed;
mod sync;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use self::cluster::Cluster;
pub use self::host::Host;
use self::self_managed::SelfManaged;
use crate::Error;
use crate::simulation::Shared;

const TICK: Duration = Duration::from_millis(50);

/// Keeps one Kubernetes running for each cluster that has one. Dropping it ends them all.
pub struct Fleet {
    stop: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

impl Fleet {
    /// Returns once the clusters that were already running have their APIs back.
    pub async fn start(host: Host, simulation: Arc<Shared>) -> Result<Self, Error> {
        simulation.lock().world.google.api_port = Some(host.api_port);
        let mut running = Running { host: Arc::new(host), simulation, tasks: BTreeMap::new() };
        for (cluster, outcome) in running.follow().await {
            if let Ok(Err(cause)) = outcome.await {
                return Err(Error::Kubernetes { cluster, cause });
            }
        }
        let (stop, mut stopped) = oneshot::channel();
        let supervisor = tokio::spawn(async move {
            while tokio::time::timeout(TICK, &mut stopped).await.is_err() {
                running.follow().await;
            }
            while let Some((_, task)) = running.tasks.pop_first() {
                task.end().await;
            }
        });
        Ok(Self { stop, supervisor })
    }

    /// On return the programs have ended.
    pub async fn stop(self) {
        drop(self.stop);
        let _ = self.supervisor.await;
    }
}

struct Running {
    host: Arc<Host>,
    simulation: Arc<Shared>,
    /// By the `id` in the cluster's body.
    tasks: BTreeMap<String, Task>,
}

type Outcome = oneshot::Receiver<Result<(), String>>;

impl Running {
    /// Starts and ends tasks as clusters come and go. Returns the clusters that it restarts.
    async fn follow(&mut self) -> Vec<(String, Outcome)> {
        let (mut restarted, mut existing) = (Vec::new(), Vec::new());
        {
            let cloud = &mut self.simulation.lock().world.google;
            // Without this, an operation would end only when somebody asks.
            cloud.advance(Timestamp::now());
            for (id, plane) in &cloud.control_planes {
                let Some(port) = plane.port else { continue };
                existing.push(plane.unique.clone());
                if self.tasks.contains_key(&plane.unique) {
                    continue;
                }
                let cluster = Cluster {
                    id: id.clone(),
                    unique: plane.unique.clone(),
                    authority: plane.authority.clone(),
                    port,
                    is_new: plane.is_starting(),
                    host: Arc::clone(&self.host),
                    simulation: Arc::clone(&self.simulation),
                };
                let (report, outcome) = oneshot::channel();
                if !cluster.is_new {
                    restarted.push((id.clone(), outcome));
                }
                self.tasks.insert(plane.unique.clone(), Task(tokio::spawn(cluster.run(report))));
            }
        }
        for (name, plane) in &self.simulation.lock().world.self_managed {
            existing.push(plane.unique.clone());
            self.tasks.entry(plane.unique.clone()).or_insert_with(|| {
                let (host, simulation) = (Arc::clone(&self.host), Arc::clone(&self.simulation));
                let cluster =
                    SelfManaged { name: name.clone(), plane: plane.clone(), host, simulation };
                Task(tokio::spawn(cluster.run()))
            });
        }
        let gone: Vec<_> =
            self.tasks.extract_if(.., |unique, _| !existing.contains(unique)).collect();
        for (unique, task) in gone {
            task.end().await;
            // What cannot be removed only takes up room: no other cluster will have this folder.
            let _ = tokio::fs::remove_dir_all(self.host.folder(&unique)).await;
        }
        restarted
    }
}

/// A task that is cancelled when this is dropped.
struct Task(JoinHandle<()>);

impl Task {
    async fn end(mut self) {
        self.0.abort();
        let _ = (&mut self.0).await;
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
