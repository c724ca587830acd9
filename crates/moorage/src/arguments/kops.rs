//! kOps's commands, with its flags and aliases.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::{
    NewCluster,
    pflag::{Pflag, Unsupported, refuse},
};

pub const TERRAFORM_TARGET: [Unsupported; 2] = [
    Unsupported::new(&["target"], "moorage changes the cloud itself, and writes no Terraform")
        .unless("direct"),
    Unsupported::new(&["out"], "nothing is written locally; `moorage plan -out` saves a plan"),
];

const UPDATE: &[Unsupported] = &[
    Unsupported::new(&["phase"], "an update is one plan; `moorage apply -target` takes a part"),
    Unsupported::new(&["lifecycle-overrides"], "name what exists by its id in the manifest"),
    Unsupported::new(&["prune"], "what the manifests no longer call for always goes")
        .unless("true"),
    Unsupported::new(&["allow-kops-downgrade"], "a state that a newer moorage wrote is refused")
        .unless("false"),
    Unsupported::new(&["ignore-kubelet-version-skew"], "workers always wait for the control plane")
        .unless("false"),
    Unsupported::new(&["ssh-public-key"], "use `moorage create sshpublickey`"),
];

const DELETE: &[Unsupported] = &[
    Unsupported::new(&["external"], BY_LEDGER).unless("false"),
    Unsupported::new(&["region"], BY_LEDGER),
    Unsupported::new(
        &["wait", "interval", "count"],
        "resources are deleted in order, and each is waited for",
    ),
];

const BY_LEDGER: &str = "moorage deletes what its ledger proves its own, and nothing by name";

const GET: &[Unsupported] =
    &[Unsupported::new(&["full"], "`moorage plan` shows what the defaults come to")
        .unless("false")];

#[derive(Subcommand)]
pub enum Kops {
    /// Store a new kOps cluster, instance group or SSH key
    Create(Create),
    /// Store kOps manifests in place of those of the same names
    Replace(Replace),
    /// Print stored kOps manifests
    Get(Get),
    /// Change a stored kOps manifest
    #[command(subcommand)]
    Edit(Edit),
    /// Make the cloud match a kOps cluster's stored manifests
    #[command(subcommand)]
    Update(Update),
    /// Replace a kOps cluster's outdated machines, a few at a time
    #[command(subcommand)]
    RollingUpdate(super::machines::RollingUpdate),
    /// Move a kOps cluster to the next Kubernetes version, and to this build of moorage
    #[command(subcommand)]
    Upgrade(super::upgrade::Upgrade),
    /// Bring back a backup of a kOps cluster
    #[command(subcommand)]
    Restore(super::etcd::Restore),
    /// Delete a kOps cluster, instance group or SSH key
    Delete(Delete),
    /// Export a kOps cluster's kubeconfig
    #[command(subcommand)]
    Export(super::export::Export),
}

#[derive(Args)]
pub struct ClusterName {
    /// The cluster, if --name or KOPS_CLUSTER_NAME does not give it
    pub cluster: Option<String>,
}

#[derive(Args)]
pub struct Yes {
    /// Go ahead. Without it, only show what would change
    #[arg(short, long, switch())]
    pub yes: bool,
}

#[derive(Args)]
pub struct Settings {
    /// Set a field, as in spec.sshAccess=10.0.0.0/8. A list is added to
    #[arg(long, alias = "override", value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Remove a field, before any is set
    #[arg(long, list("PATH"))]
    pub unset: Vec<String>,
}

#[derive(Args)]
pub struct DryRun {
    /// Print the manifests, and store nothing
    #[arg(long, switch())]
    pub dry_run: bool,
    /// How --dry-run prints
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Yaml,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Role {
    #[value(aliases = ["master", "controlplane"])]
    ControlPlane,
    Apiserver,
    #[value(alias = "nodes")]
    Node,
    #[value(alias = "bastions")]
    Bastion,
}

impl From<Role> for moorage_manifest::Role {
    fn from(role: Role) -> Self {
        match role {
            Role::ControlPlane => Self::ControlPlane,
            Role::Apiserver => Self::ApiServer,
            Role::Node => Self::Node,
            Role::Bastion => Self::Bastion,
        }
    }
}

#[derive(Args)]
#[command(arg_required_else_help = true)]
pub struct Create {
    /// A file of manifests, or - for standard input
    #[arg(short, long, list("FILE"))]
    pub filename: Vec<PathBuf>,
    #[command(subcommand)]
    pub what: Option<Creation>,
}

#[derive(Subcommand)]
pub enum Creation {
    /// Write a cluster's manifests from flags, and store them
    Cluster(Box<NewCluster>),
    /// Add an instance group
    #[command(visible_aliases = ["instancegroups", "ig"])]
    Instancegroup(NewGroup),
    /// Store the key that may log in to the machines
    Sshpublickey {
        #[command(flatten)]
        name: ClusterName,
        /// The public key's file
        #[arg(short = 'i', long, value_name = "FILE")]
        ssh_public_key: PathBuf,
    },
}

#[derive(Args)]
pub struct NewGroup {
    /// Its name
    pub group: String,
    /// What its machines do
    #[arg(long, default_value = "node", ignore_case = true)]
    pub role: Role,
    /// Its subnets [default: those of the cluster that suit its role]
    #[arg(long, list("NAME"))]
    pub subnet: Vec<String>,
    /// Its zones, which GCE needs
    #[arg(long, list("ZONE"))]
    pub zone: Vec<String>,
    /// With false, open no editor
    #[arg(long, switch(), default_value_t = true)]
    pub edit: bool,
    #[command(flatten)]
    pub dry_run: DryRun,
}

#[derive(Args)]
pub struct Replace {
    /// A file of manifests, or - for standard input
    #[arg(short, long, list("FILE"), required = true)]
    pub filename: Vec<PathBuf>,
    /// Also store those that are new
    #[arg(long, switch())]
    pub force: bool,
}

#[derive(Args)]
pub struct Get {
    /// How to print
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
    #[command(flatten)]
    pub name: ClusterName,
    #[command(subcommand)]
    pub what: Option<Listing>,
}

#[derive(Subcommand)]
pub enum Listing {
    /// A cluster, and all that is stored with it
    All(ClusterName),
    /// The clusters in the store, or those named
    #[command(visible_alias = "cluster", args = refuse(GET))]
    Clusters { clusters: Vec<String> },
    /// A cluster's instance groups, or those named
    #[command(visible_aliases = ["instancegroup", "ig"])]
    Instancegroups { groups: Vec<String> },
    /// A cluster's machines, and whether each is up to date
    #[command(visible_alias = "instance")]
    Instances {
        #[command(flatten)]
        name: ClusterName,
        #[command(flatten)]
        route: super::export::Route,
    },
    /// A cluster's addons: which are wanted, installed and healthy, and what each owns
    #[command(visible_alias = "addon")]
    Addons { addons: Vec<String> },
    /// The backups of a cluster's etcd
    #[command(visible_alias = "backup")]
    Backups(ClusterName),
    /// A cluster's SSH keys
    #[command(visible_aliases = ["sshpublickey", "ssh"])]
    Sshpublickeys(ClusterName),
}

#[derive(Subcommand)]
pub enum Edit {
    /// In KOPS_EDITOR or EDITOR, or with --set and --unset
    Cluster {
        #[command(flatten)]
        name: ClusterName,
        #[command(flatten)]
        settings: Settings,
    },
    /// In KOPS_EDITOR or EDITOR, or with --set and --unset
    #[command(visible_aliases = ["instancegroups", "ig"])]
    Instancegroup {
        /// Its name
        group: String,
        #[command(flatten)]
        settings: Settings,
    },
}

#[derive(Subcommand)]
pub enum Update {
    /// Show what would change, or with --yes change it
    Cluster(UpdateCluster),
}

#[derive(Args)]
#[command(args = refuse(&TERRAFORM_TARGET).chain(refuse(UPDATE)))]
pub struct UpdateCluster {
    #[command(flatten)]
    pub name: ClusterName,
    #[command(flatten)]
    pub yes: Yes,
    /// Only these groups, and what they cannot do without
    #[arg(long, list("NAME"))]
    pub instance_group: Vec<String>,
    /// Only the groups with these roles, and what they cannot do without
    #[arg(long, list("ROLE"), ignore_case = true, conflicts_with = "instance_group")]
    pub instance_group_roles: Vec<Role>,
    /// Export the kubeconfig afterwards. --admin, --user and --internal imply it
    #[arg(long, switch())]
    pub create_kube_config: bool,
    #[command(flatten)]
    pub entry: super::export::Entry,
    #[command(flatten)]
    pub route: super::export::Route,
    #[command(flatten)]
    pub allowances: super::Allowances,
}

#[derive(Args)]
#[command(arg_required_else_help = true)]
pub struct Delete {
    /// A file of manifests whose namesakes to delete, or - for standard input
    #[arg(short, long, list("FILE"))]
    pub filename: Vec<PathBuf>,
    /// Go ahead. Without it, only show what would be deleted
    #[arg(short, long, global = true, switch())]
    pub yes: bool,
    #[command(subcommand)]
    pub what: Option<Deletion>,
}

#[derive(Subcommand)]
pub enum Deletion {
    /// Delete all that the cluster made, and then its manifests
    #[command(args = refuse(DELETE))]
    Cluster {
        #[command(flatten)]
        name: ClusterName,
        /// Drop the manifests alone, and leave the cloud as it is
        #[arg(long, switch(), conflicts_with = "Reach")]
        unregister: bool,
        #[command(flatten)]
        reach: super::Reach,
    },
    /// Delete a group's machines and its manifest, and apply nothing else
    #[command(visible_aliases = ["instancegroups", "ig"])]
    Instancegroup {
        /// Its name
        group: String,
        #[command(flatten)]
        allowances: super::Allowances,
    },
    /// Drain one machine and end it. Its group makes another
    Instance(Box<super::machines::DeleteInstance>),
    /// Drop the stored SSH keys
    Sshpublickey(ClusterName),
}
