//! The command line. It is a contract: add to it, and change nothing.

pub mod adopt;
pub mod audit;
pub mod check;
pub mod etcd;
pub mod export;
mod global;
mod inspection;
pub mod kops;
pub mod machines;
pub mod new_cluster;
pub mod node;
mod pflag;
mod planning;
mod sandbox;
pub mod shell;
pub mod upgrade;
mod variables;

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};

use self::new_cluster::NewCluster;
pub use self::{
    global::Global,
    inspection::{Graph, GraphFormat, Init, Kubeconfig, Output, State, Validate, Why},
    planning::{Allowances, Apply, Destroy, Intent, Plan, Planning, Reach},
    sandbox::{Sandbox, Serve},
    variables::Variables,
};

/// Creates, changes and destroys Kubernetes clusters from the files you already have.
#[derive(Parser)]
#[command(version, max_term_width = 100, args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what an apply would change, and why
    Plan(Plan),
    /// Make the cloud match the files
    Apply(Apply),
    /// Delete everything that this deployment made
    Destroy(Destroy),
    /// Delete what clusters that are gone have left, and keep the rest
    Sweep(audit::Sweep),
    /// Find what dead clusters left in a project or region, and other faults. Only reads
    Audit(audit::Audit),
    /// Find needless replacements, lost values and blocked deletions in a plan of Terraform's
    Check(check::Check),
    /// Take up what Terraform or kOps made, or rebuild a lost state
    Adopt(adopt::Adopt),
    /// Let go of everything, and change nothing but the stamps
    Release(adopt::Release),
    /// Say whose a resource is, and on what evidence
    Why(Why),
    /// Add a cluster to the file that kubectl uses, as its current context
    Kubeconfig(Kubeconfig),
    /// Print the outputs of the last apply
    Output(Output),
    /// Check the files, without state or credentials; or with `cluster`, a running kOps cluster
    Validate(Validate),
    /// Print what depends on what
    Graph(Graph),
    /// Fetch modules, and check the files and their backend. No other command needs it
    Init(Init),
    /// Read and edit the ledger
    #[command(subcommand)]
    State(State),
    #[command(flatten)]
    Kops(kops::Kops),
    /// Make this machine a node. A cluster's machines run it from their user data
    Node(node::Node),
    /// Print the version
    Version,
    /// Print a script that completes moorage's commands and flags in a shell
    #[command(visible_alias = "completion")]
    Completions(shell::Completions),
    /// Write a man page for each command
    ManPages(shell::ManPages),
    /// The simulated cloud
    #[command(subcommand)]
    Sandbox(Sandbox),
}

#[derive(Args)]
pub struct Folder {
    /// A folder of .tf files, or a kOps manifest or a folder of them [default: .]
    pub path: Option<PathBuf>,
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("."))
    }
}
