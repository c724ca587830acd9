//! `upgrade cluster`.

use clap::{Args, Subcommand};
use moorage_blueprint::Version;

use super::{
    kops::{ClusterName, Yes},
    pflag::{Unsupported, refuse},
};

const UPGRADE: &[Unsupported] =
    &[Unsupported::new(&["channel"], "no channel is read; give --kubernetes-version")];

#[derive(Subcommand)]
pub enum Upgrade {
    /// Show the next Kubernetes version and node build, or with --yes store them
    Cluster(UpgradeCluster),
}

#[derive(Args)]
#[command(args = refuse(UPGRADE))]
pub struct UpgradeCluster {
    #[command(flatten)]
    pub name: ClusterName,
    #[command(flatten)]
    pub yes: Yes,
    /// Such as 1.35.7, or 1.35 for its newest known patch [default: one step towards the
    /// recommended version]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub kubernetes_version: Option<Goal>,
}

#[derive(Clone)]
pub enum Goal {
    Exactly(Version),
    /// The newest known patch of a minor version.
    AtLeast(Version),
}

fn version(text: &str) -> Result<Goal, String> {
    let minor = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.");
    let goal = match minor.and_then(|minor| minor.parse().ok()) {
        Some(minor) => Version::newest_known(minor).map(Goal::AtLeast),
        None => Some(text.parse::<Version>()?)
            .filter(|version| Version::SUPPORTED.contains(&version.minor))
            .map(Goal::Exactly),
    };
    let (oldest, newest) = Version::SUPPORTED.into_inner();
    goal.ok_or_else(|| format!("this moorage supports Kubernetes 1.{oldest} to 1.{newest}"))
}
