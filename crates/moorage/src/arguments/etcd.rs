//! `moorage restore`.

use clap::{Args, Subcommand};

use super::kops::Yes;

#[derive(Subcommand)]
pub enum Restore {
    /// Put a backup in place of all that a kOps cluster's etcd holds
    Etcd(RestoreEtcd),
}

#[derive(Args)]
pub struct RestoreEtcd {
    /// Its name, as `moorage get backups` prints it
    pub backup: String,
    /// Which of the manifest's etcd clusters
    #[arg(long, value_name = "NAME", default_value = "main")]
    pub etcd_cluster: String,
    /// How long to wait for the members. With 0s, only give the order
    #[arg(long, value_name = "DURATION", default_value = "15m")]
    pub wait: jiff::SignedDuration,
    #[command(flatten)]
    pub yes: Yes,
}
