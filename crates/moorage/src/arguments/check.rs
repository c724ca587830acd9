//! `moorage check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Check {
    /// What `terraform show -json` prints for a saved plan, or - for standard input
    #[arg(value_name = "PLAN.json")]
    pub plan: PathBuf,
    /// How to print
    #[arg(short = 'o', long, alias = "output", default_value = "text")]
    pub format: Format,
    /// Read nothing from the cloud, and so check replacements only
    #[arg(long)]
    pub offline: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}
