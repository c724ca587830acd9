//! `plan`, `apply` and `destroy`, and what their flags ask of the planner.

use std::path::PathBuf;

use clap::Args;
use moorage_core::{Address, Consent, Mode, Options, ResourceId};

use super::{Folder, Global, Variables};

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
