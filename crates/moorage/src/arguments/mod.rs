//! The command line. It is a contract: add to it, and change nothing.

pub mod adopt;
pub mod audit;
pub mod check;
pub mod etcd;
pub mod export;
pub mod kops;
pub mod machines;
pub mod new_cluster;
pub mod node;
mod pflag;
pub mod shell;
pub mod upgrade;
mod variables;

use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use moorage_core::{Address, Consent, Mode, Options, ResourceId};

use self::new_cluster::NewCluster;
pub use self::variables::Variables;

/// Creates, changes and destroys Kubernetes clusters from the files you already have.
#[derive(Parser)]
#[command(version, max_term_width = 100, args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Where state is kept: a folder, gs://BUCKET/PREFIX or s3://BUCKET/PREFIX
    /// [default: the files' backend or KOPS_STATE_STORE, or .moorage beside them]
    #[arg(long, global = true, value_name = "URL")]
    pub state: Option<String>,
    /// A kOps cluster in the store. kOps's commands also take KOPS_CLUSTER_NAME
    #[arg(long = "name", global = true, value_name = "CLUSTER")]
    pub cluster_name: Option<String>,
    /// Use a simulated cloud: one in this process, or the one at URL [env: MOORAGE_SANDBOX]
    #[arg(long, global = true, value_name = "URL", require_equals = true)]
    pub sandbox: Option<Option<String>>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Contact no cluster's own API, and leave what is inside clusters alone
    #[arg(long, global = true)]
    pub cloud_only: bool,
    /// The kubeconfig to use [default: as kubectl, by KUBECONFIG or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Take addons' charts and manifests from this folder, and fetch none
    #[arg(long, global = true, value_name = "DIR")]
    pub chart_dir: Option<PathBuf>,
    /// A Linux build of moorage for a kOps cluster's machines, one for each architecture
    /// [default: this program, if it fits] [env: MOORAGE_NODE_BUILD]
    #[arg(long, global = true, value_name = "FILE")]
    pub node_build: Vec<PathBuf>,
    /// Remove an addon that is turned off, though something depends on it
    #[arg(long, global = true, value_name = "ADDON")]
    pub force_remove: Vec<String>,
    /// Take a registry or git module from a folder. ADDRESS is its source, less any //subfolder
    #[arg(long, global = true, value_name = "ADDRESS=DIR", value_parser = module_dir)]
    pub module_dir: Vec<(String, PathBuf)>,
    /// Leave unsupported types to Terraform, and read their values from its state
    #[arg(long, global = true)]
    pub only_supported: bool,
    /// Terraform's state: a file, or an object's gs:// or s3:// URL [default: the files' backend]
    #[arg(long, global = true, value_name = "FILE")]
    pub terraform_state: Option<String>,
    /// Change to this folder first
    #[arg(long, global = true, value_name = "DIR")]
    pub chdir: Option<PathBuf>,
    /// Print no colours [env: NO_COLOR]
    #[arg(long, global = true)]
    pub no_color: bool,
    /// With false, never prompt
    #[arg(long, global = true, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    pub input: bool,
    /// kOps's log level, which scripts pass to every command
    #[arg(short = 'v', long = "v", global = true, hide = true, value_name = "LEVEL")]
    pub log_level: Option<u8>,
}

/// A git address has `=` in its `?ref=`, so the folder starts after the last one.
fn module_dir(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts =
        text.rsplit_once('=').filter(|(address, folder)| !address.is_empty() && !folder.is_empty());
    parts
        .map(|(address, folder)| (address.to_owned(), folder.into()))
        .ok_or("write it as ADDRESS=DIR")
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

/// What every command that plans takes.
#[derive(Args)]
pub struct Planning {
    #[command(flatten)]
    pub variables: Variables,
    /// Plan only this address, and what it cannot do without
    #[arg(long, value_name = "ADDRESS")]
    pub target: Vec<String>,
    #[command(flatten)]
    pub reach: Reach,
}

/// How far a deletion goes.
#[derive(Args, Default)]
pub struct Reach {
    /// Also delete this resource, which the plan lists as likely ours
    #[arg(long, value_name = "ID")]
    pub include: Vec<String>,
    /// Leave what a blocker holds, and delete the rest
    #[arg(long)]
    pub skip_blocked: bool,
    /// Also delete the volumes that a deleted cluster made
    #[arg(long)]
    pub delete_data: bool,
}

/// What `plan` and `apply` take, and `destroy` does not.
#[derive(Args, Default)]
pub struct Intent {
    /// Plan to delete everything
    #[arg(long)]
    pub destroy: bool,
    #[arg(skip)]
    pub sweep: bool,
    /// Replace this resource though the files do not call for it
    #[arg(long, value_name = "ADDRESS", conflicts_with = "destroy")]
    pub replace: Vec<String>,
    #[command(flatten)]
    pub allowances: Allowances,
}

#[derive(Args, Default)]
pub struct Allowances {
    /// Let this stateful resource, such as a cluster, be replaced
    #[arg(long, value_name = "ADDRESS")]
    pub allow_replace: Vec<String>,
    /// Let this stateful resource be deleted
    #[arg(long, value_name = "ADDRESS")]
    pub allow_delete: Vec<String>,
}

impl Allowances {
    pub fn consent(&self) -> Consent {
        Consent { replace: addresses(&self.allow_replace), delete: addresses(&self.allow_delete) }
    }
}

impl Reach {
    pub fn options(&self, mode: Mode, global: &Global) -> Options {
        Options {
            mode,
            include: self.include.iter().map(|id| ResourceId::new(id.as_str())).collect(),
            skip_blocked: self.skip_blocked,
            delete_data: self.delete_data,
            cloud_only: global.cloud_only,
            ..Options::default()
        }
    }
}

impl Planning {
    pub fn options(&self, intent: &Intent, global: &Global) -> Options {
        let mode = match intent {
            Intent { sweep: true, .. } => Mode::Sweep,
            Intent { destroy: true, .. } => Mode::Destroy,
            _ => Mode::Apply,
        };
        Options {
            targets: addresses(&self.target),
            replace: addresses(&intent.replace),
            ..self.reach.options(mode, global)
        }
    }
}

fn addresses<C: FromIterator<Address>>(texts: &[String]) -> C {
    texts.iter().map(|text| Address::new(text.as_str())).collect()
}

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    pub folder: Folder,
    /// Save the plan, for `apply FILE`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Exit 2 if there are changes
    #[arg(long)]
    pub detailed_exitcode: bool,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub intent: Intent,
}

#[derive(Args)]
pub struct Apply {
    /// A folder of .tf files, a kOps manifest or a folder of them, or a saved plan [default: .]
    pub path: Option<PathBuf>,
    /// Do not ask first
    #[arg(short, long, visible_alias = "auto-approve")]
    pub yes: bool,
    #[command(flatten)]
    pub planning: Planning,
    #[command(flatten)]
    pub intent: Intent,
}

#[derive(Args)]
pub struct Destroy {
    #[command(flatten)]
    pub folder: Folder,
    /// Do not ask first
    #[arg(short, long, visible_alias = "auto-approve")]
    pub yes: bool,
    #[command(flatten)]
    pub planning: Planning,
}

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

#[derive(Subcommand)]
pub enum Sandbox {
    /// Serve on loopback, and print {"url": …} when ready
    Serve(Serve),
}

#[derive(Args)]
pub struct Serve {
    /// 0 picks a free port
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub port: u16,
    /// Keep the data in this folder, and not in memory
    #[arg(long, value_name = "D")]
    pub dir: Option<PathBuf>,
    /// Give each cluster a real etcd, API server and controller manager, from this folder
    #[arg(long, value_name = "BINDIR")]
    pub kubernetes: Option<PathBuf>,
    /// Hold back each reply
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub latency: u32,
    /// How long each operation runs
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub operation_time: u32,
    /// How long AWS does not yet show a new resource or tag
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub consistency_lag: u32,
}
