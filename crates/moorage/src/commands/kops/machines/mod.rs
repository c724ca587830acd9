//! The commands on a running cluster's machines. They go by the groups that the ledger has, and by
//! the templates that the last update gave those.

pub mod list;
pub mod roll;
mod summary;
mod terminal;
pub mod validate;

use moorage_core::Ledger;
use moorage_engine::{Goal, Source, World};
use moorage_kops::Kops;
use moorage_manifest::{InstanceGroup, Role};
use moorage_rollout::Cluster;

use super::cluster_name;
use crate::{
    Result,
    arguments::Global,
    fleet::Fleet,
    manifests::{Clusters, Extent, Set, Stored},
    render::Console,
};

/// A stored cluster, with its manifests read.
struct Opened<'a> {
    stored: Stored,
    set: Set,
    global: &'a Global,
}

impl<'a> Opened<'a> {
    async fn named(
        positional: Option<&str>,
        global: &'a Global,
        console: &Console,
    ) -> Result<Self> {
        let stored = Clusters::open(global).await?.get(&cluster_name(positional, global)?).await?;
        let set = Set::read(stored.files(), Extent::Whole, console)?;
        Ok(Self { stored, set, global })
    }

    fn fleet(&self) -> Fleet<'_> {
        let Self { stored, set, global } = self;
        Fleet { deployment: &stored.deployment, manifests: &set.manifests, global }
    }

    async fn ledger(&self) -> Result<Ledger> {
        Ok(self.stored.deployment.read_state().await?.ledger)
    }

    async fn in_cloud(&self, ledger: Ledger) -> Result<Cluster> {
        let evaluation =
            Kops::new(self.set.manifests.clone()).evaluate(&World::default(), Goal::Everything);
        self.fleet().in_cloud(ledger, &evaluation.connections).await
    }

    fn groups(&self) -> &[InstanceGroup] {
        &self.set.manifests.groups
    }
}

/// As kOps prints it.
fn role_name(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "control-plane",
        Role::ApiServer => "apiserver",
        Role::Node => "node",
        Role::Bastion => "bastion",
    }
}
