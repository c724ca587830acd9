//! The arguments of `audit`, and of the `sweep` that removes what it finds.

use std::path::PathBuf;

use clap::Args;

use super::Destroy;

#[derive(Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("place").args(["project", "region"]).required(true))]
pub struct Audit {
    #[command(flatten)]
    pub place: Place,
    /// Also report all that would block the deletion of this network or VPC
    #[arg(long, value_name = "NAME")]
    pub network: Vec<String>,
    /// With --kubeconfig, the cluster's kOps manifest [default: the one in kOps's store]
    #[arg(short = 'f', long, value_name = "FILE")]
    pub manifest: Vec<PathBuf>,
    /// Also write the report as one web page, with each cluster's ownership graph
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub struct Place {
    /// A Google Cloud project
    #[arg(long, value_name = "P")]
    pub project: Option<String>,
    /// An AWS region
    #[arg(long, value_name = "R", conflicts_with = "project")]
    pub region: Option<String>,
}

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    pub destroy: Destroy,
    #[command(
        flatten,
        next_help_heading = "To remove an audit's findings, with no files or state"
    )]
    pub place: Place,
}
