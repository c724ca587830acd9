//! Peer tools, the peer suite and benchmarks.

mod bench;
mod debian;
mod dist;
mod fuzz;
mod licences;
mod packages;
mod programs;
mod simulate;
mod tools;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Install OpenTofu, Kubernetes, containerd, gcloud, boto3, moto and Google's discovery documents
    Tools,
    /// Install the tools, then run the tests that need them
    Peers {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Measure plans beside OpenTofu's, applies against their critical path, or an audit
    Bench(bench::Options),
    /// Try the five promises on seeded deployments, edits and faults
    Simulate(simulate::Options),
    /// Give generated and damaged inputs to everything that moorage parses
    Fuzz(fuzz::Options),
    /// Build a release archive in target/dist, and try it outside the checkout
    Dist(dist::Options),
    /// Check that each dependency has a licence that a release may contain
    Licences,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Dist(options) => dist::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Licences => licences::run(),
        Task::Simulate(options) => simulate::run(&options),
        Task::Tools => tools::install(),
        Task::Peers { args } => {
            tools::install()?;
            // The parser drops a leading `--`, which cargo needs to see.
            let given = std::env::args_os().nth(2).filter(|first| first == "--");
            let mut cargo = programs::cargo();
            programs::run(
                cargo.args(["test", "--workspace", "--test", "peers"]).args(given).args(args),
            )
        }
        Task::Bench(options) => bench::run(&options),
    }
}
