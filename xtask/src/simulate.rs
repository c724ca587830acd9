//! The seeded simulation, built with optimisation.

use std::ffi::OsString;

use anyhow::Result;

use crate::programs;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// Passed on to the simulation, which has its own `--help`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut cargo = programs::cargo();
    cargo.args(["run", "--locked", "--profile=trial", "--package=moorage-simulation", "--"]);
    programs::run(cargo.args(&options.arguments))
}
