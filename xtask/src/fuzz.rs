//! The long run of the fuzzer, built with optimisation and with checks for overflow.

use anyhow::Result;

use crate::programs;

#[derive(clap::Args)]
pub struct Options {
    /// Every target, unless one is named
    target: Option<String>,
    /// How many cases of each target, in place of its own number
    #[arg(long)]
    cases: Option<u64>,
    /// The first case's seed. Each further case takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(Options { target, cases, seed }: &Options) -> Result<()> {
    let mut cargo = programs::cargo();
    cargo.args(["run", "--locked", "--profile=trial", "--package=moorage-fuzz", "--"]).args(target);
    cargo.args(cases.map(|cases| format!("--cases={cases}"))).arg(format!("--seed={seed}"));
    programs::run(&mut cargo)
}
