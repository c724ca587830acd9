//! What the agent can be asked to do.

use std::convert::Infallible;

use moorage_blueprint::Blueprint;
use moorage_join::{Endpoints, Machine};

use crate::{
    Order, Result,
    failure::Cannot,
    install, leaves, log,
    phases::{self, Node},
    services,
    system::{PUBLIC, System, THIS_BOOT},
};

/// Makes the machine that it runs on a node. It must run as root.
pub struct Agent {
    pub(crate) system: System,
    pub(crate) order: Order,
}

impl Agent {
    pub fn new(order: Order) -> Self {
        Self { system: System::at("/"), order }
    }

    /// Has systemd [`boot`](Self::boot) now and at each boot, and [`renew`](Self::renew) daily.
    /// Of `variables`, those for proxies and the metadata service are passed on.
    pub fn install(&self, variables: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        phases::os::check(&self.system)?;
        install::install(&self.system, &self.order, variables)?;
        log("this machine is being set up: see `journalctl --unit moorage-node`");
        Ok(())
    }

    /// Runs every phase.
    pub async fn boot(&self) -> Result<()> {
        phases::os::check(&self.system)?;
        let _lock = self.system.lock()?;
        self.system.remove(&finished())?;
        let blueprint = self.order.blueprint(&self.system).await?;
        phases::os::check_architecture(blueprint.architecture)?;
        let machine = self.discover(&blueprint).await?;
        log(format_args!("{} is of the group {}", machine.name, blueprint.group));
        phases::run(&Node { system: &self.system, order: &self.order, blueprint, machine }).await?;
        log("this machine is a node");
        self.system.write(&finished(), PUBLIC, "")
    }

    /// Boots again if a certificate is near its end, and else touches nothing.
    pub async fn renew(&self) -> Result<()> {
        if self.system.has(&finished()) && !leaves::any_due(&self.system)? {
            return Ok(());
        }
        self.boot().await
    }

    /// Runs the join service, on a machine of the control plane.
    pub async fn serve_joins(&self) -> Result<Infallible> {
        let blueprint = self.order.blueprint(&self.system).await?;
        let keys = self.order.keys(&self.system, &blueprint).await?;
        let machine = self.discover(&blueprint).await?;
        services::serve_joins(&self.order, &blueprint, machine, keys).await
    }

    async fn discover(&self, blueprint: &Blueprint) -> Result<Machine> {
        let (cloud, action) = (blueprint.cluster.cloud, "tell which machine this is");
        let endpoints = Endpoints::from_env(cloud, self.order.sandbox.as_deref()).cannot(action)?;
        Machine::discover(cloud, &endpoints).await.cannot(action)
    }
}

/// There from the end of a run until the next begins.
fn finished() -> String {
    format!("{THIS_BOOT}/finished")
}
