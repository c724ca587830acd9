//! The commands that look at a kOps cluster's machines, and replace them.

use std::time::Duration;

use clap::{Args, Subcommand};
use moorage_manifest::parse_duration;

use super::{
    export::Route,
    kops::{ClusterName, Format, Role, Yes},
    pflag::Pflag,
};

#[derive(Subcommand)]
pub enum RollingUpdate {
    /// Show which machines are outdated and why, or with --yes replace them
    Cluster(Box<RollCluster>),
}

#[derive(Args)]
pub struct RollCluster {
    #[command(flatten)]
    pub name: ClusterName,
    #[command(flatten)]
    pub yes: Yes,
    /// Replace the machines that are up to date too
    #[arg(long, switch())]
    pub force: bool,
    /// Take one machine at a time, and ask before going on
    #[arg(short, long, switch())]
    pub interactive: bool,
    /// Only these groups
    #[arg(long, list("NAME"), aliases = ["ig", "instance-groups"])]
    pub instance_group: Vec<String>,
    /// Only the groups with these roles
    #[arg(long, list("ROLE"), ignore_case = true, aliases = ["role", "roles", "instance-group-role"])]
    pub instance_group_roles: Vec<Role>,
    /// The pause after each bastion
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "15s")]
    pub bastion_interval: Duration,
    /// The pause after each machine of the control plane
    #[arg(long, alias = "master-interval", value_name = "TIME")]
    #[arg(value_parser = parse_duration, default_value = "15s")]
    pub control_plane_interval: Duration,
    /// The pause after each other machine
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "15s")]
    pub node_interval: Duration,
    /// Sign in with a new administrator's certificate that lasts this long
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub admin: Option<Duration>,
    #[command(flatten)]
    pub care: Care,
}

/// How a machine is taken out of service.
#[derive(Args)]
pub struct Care {
    /// As --cloud-only: drain nothing, and check neither the cluster nor its quorum
    #[arg(long, switch())]
    pub cloudonly: bool,
    /// How long one node's drain may take. 0 is no limit
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "15m")]
    pub drain_timeout: Duration,
    /// The pause between a drain and the machine's end
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "5s")]
    pub post_drain_delay: Duration,
    /// How long the cluster may take to be ready for the next step
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "15m")]
    pub validation_timeout: Duration,
    /// How many times in a row it must be found ready
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub validate_count: u32,
    /// With false, end a machine whose drain has timed out
    #[arg(long, switch(), default_value_t = true)]
    pub fail_on_drain_error: bool,
    /// With false, go on after --validation-timeout, as far as quorum and maxUnavailable allow
    #[arg(long, switch(), default_value_t = true)]
    pub fail_on_validate_error: bool,
    #[command(flatten)]
    pub route: Route,
}

#[derive(Args)]
pub struct DeleteInstance {
    /// The machine's name or id, or its node's name
    pub instance: String,
    /// With false, make its replacement only once it has ended
    #[arg(long, switch(), default_value_t = true)]
    pub surge: bool,
    #[command(flatten)]
    pub care: Care,
}

/// These share `validate` with its `PATH`, which may be a folder called `cluster`.
#[derive(Args)]
#[command(next_help_heading = "For `validate cluster`, which checks a running kOps cluster")]
pub struct ValidateCluster {
    /// The cluster, if --name or KOPS_CLUSTER_NAME does not give it
    pub cluster: Option<String>,
    /// Keep trying for this long
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub wait: Option<Duration>,
    /// How many times in a row it must be found ready [default: 1]
    #[arg(long, value_name = "N")]
    pub count: Option<u32>,
    /// The pause between tries [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub interval: Option<Duration>,
    /// How many workers may be missing or not ready [default: 0]
    #[arg(long, value_name = "N")]
    pub max_unready_nodes: Option<usize>,
    /// How to print [default: table]
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<Format>,
    #[command(flatten)]
    pub route: Route,
}

impl ValidateCluster {
    pub fn is_given(&self) -> bool {
        self.cluster.is_some()
            || self.wait.or(self.interval).is_some()
            || self.count.is_some()
            || self.max_unready_nodes.is_some()
            || self.output.is_some()
            || self.route.api_server.is_some()
            || self.route.use_kubeconfig
    }
}
