//! The commands that look at a deployment, and change nothing in the cloud.

use clap::{ArgAction, Args, Subcommand, ValueEnum};

use super::{Folder, Variables, machines};

#[derive(Args)]
pub struct Why {
    /// As plans print it, or a resource's URL
    pub id: String,
    #[command(flatten)]
    pub folder: Folder,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
pub struct Kubeconfig {
    #[command(flatten)]
    pub folder: Folder,
    /// Its name or address, if the deployment has several
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// Use the control plane's private address
    #[arg(long)]
    pub internal_ip: bool,
    /// Use the control plane's DNS name
    #[arg(long, conflicts_with = "internal_ip")]
    pub dns_endpoint: bool,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
pub struct Output {
    /// Print this output alone, even if it is sensitive
    pub name: Option<String>,
    #[command(flatten)]
    pub folder: Folder,
    /// Print a string, number or bool bare, with no newline
    #[arg(long, requires = "name", conflicts_with = "json")]
    pub raw: bool,
    /// List sensitive values too
    #[arg(long)]
    pub show_sensitive: bool,
}

#[derive(Args)]
pub struct Validate {
    #[command(flatten)]
    pub folder: Folder,
    #[command(flatten)]
    pub variables: Variables,
    #[command(flatten)]
    pub running: machines::ValidateCluster,
}

#[derive(Args)]
pub struct Graph {
    #[command(flatten)]
    pub folder: Folder,
    #[arg(long, value_enum, default_value_t = GraphFormat::Dot, conflicts_with = "json")]
    pub format: GraphFormat,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Dot,
    Mermaid,
}

#[derive(Args)]
pub struct Init {
    #[command(flatten)]
    pub folder: Folder,
    /// With false, do not check the backend block
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    pub backend: bool,
    /// Choose the newest versions of modules that the constraints allow
    #[arg(long)]
    pub upgrade: bool,
    /// Moorage caches no backend settings, so every init already does this.
    #[arg(long, hide = true)]
    pub reconfigure: bool,
}

#[derive(Subcommand)]
pub enum State {
    /// List the recorded addresses
    List(Folder),
    /// Show one record
    Show {
        address: String,
        #[command(flatten)]
        folder: Folder,
    },
    /// Drop the records at and under an address. The resources stay in the cloud
    Rm {
        address: String,
        #[command(flatten)]
        folder: Folder,
        /// Naming the address is the consent; this is taken for scripts that always pass it.
        #[arg(short, long, hide = true)]
        yes: bool,
    },
    /// Take the lock from a run that is stuck. A run that died needs no unlocking
    Unlock {
        #[command(flatten)]
        folder: Folder,
        #[arg(short, long, hide = true)]
        yes: bool,
    },
}
