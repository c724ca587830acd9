//! The flags that every command takes.

use std::path::PathBuf;

use clap::{ArgAction, Args};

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
