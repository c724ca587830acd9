//! The long run, which `cargo xtask fuzz` starts.

use std::{process::ExitCode, time::Instant};

use clap::{Parser, builder::PossibleValuesParser};
use moorage_fuzz::{PATIENCE, TARGETS, Tally};

#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz", about)]
struct Options {
    /// Every target, unless one is named
    #[arg(value_parser = PossibleValuesParser::new(TARGETS.map(|target| target.name)))]
    target: Option<String>,
    /// How many cases of each target, in place of its own number
    #[arg(long)]
    cases: Option<u64>,
    /// The first case's seed. Each further case takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    let Options { target: only, cases, seed } = Options::parse();
    let mut outcome = ExitCode::SUCCESS;
    for target in TARGETS.iter().filter(|it| only.as_ref().is_none_or(|only| it.name == only)) {
        let (started, cases) = (Instant::now(), cases.unwrap_or(target.cases));
        let Tally { accepted, refused, failures } =
            target.run(seed..seed.saturating_add(cases), PATIENCE);
        if !failures.is_empty() {
            outcome = ExitCode::FAILURE;
        }
        println!(
            "{}: {cases} cases in {:.0?}: {accepted} accepted, {refused} refused, {} failed",
            target.name,
            started.elapsed(),
            failures.len()
        );
    }
    outcome
}
