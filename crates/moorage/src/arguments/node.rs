//! `moorage node`, which a cluster's machines run.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Node {
    #[command(flatten)]
    pub order: Option<Order>,
    #[command(subcommand)]
    pub task: Option<Task>,
}

#[derive(Args)]
pub struct Order {
    /// The cluster's folder in the store, as s3://… or gs://…
    #[arg(long, value_name = "URL")]
    pub store: moorage_store::Location,
    /// The key of this machine's blueprint, under that folder
    #[arg(long, value_name = "KEY")]
    pub blueprint: String,
    /// The blueprint's SHA-256
    #[arg(long, value_name = "HEX", value_parser = sha256)]
    pub sha256: String,
}

/// What the units that `moorage node` installs run.
#[derive(Subcommand)]
pub enum Task {
    /// Set this machine up now. It is safe to run again
    Boot(Order),
    /// Renew this machine's certificates, if one is near its end
    Renew(Order),
    /// Run the etcd member that FILE describes
    Etcd { file: PathBuf },
    /// Give certificates to the machines that prove they are the cluster's
    JoinService(Order),
}

fn sha256(text: &str) -> Result<String, &'static str> {
    let is_digest = text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    is_digest.then(|| text.to_ascii_lowercase()).ok_or("a SHA-256 is 64 hex digits")
}
