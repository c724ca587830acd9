//! The `moorage` command.

mod admin;
mod arguments;
mod commands;
mod deployment;
mod draft;
mod fleet;
mod folder;
mod home;
mod input;
mod inside;
mod interrupt;
mod job;
mod manifests;
mod render;
mod saved_plan;
mod sparing;
mod spelling;
mod terraform_state;

use std::io::Write;

use clap::Parser;
use moorage_core::Problem;
use serde_json::json;

use crate::{
    arguments::{
        Arguments, Command,
        kops::{Kops, Update},
    },
    render::Console,
};

/// A plan is mostly small allocations, at which this is much the faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit codes are a contract. Any error, usage included, is 1.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    /// Or an audit has findings.
    ChangesPending = 2,
}

type Result<T> = std::result::Result<T, Vec<Problem>>;

fn main() {
    let words = spelling::normalise(std::env::args_os());
    let exit = match Arguments::try_parse_from(&words) {
        Ok(arguments) => run(arguments),
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = usage.print();
            if usage.use_stderr() && words.iter().any(|word| word == "--json") {
                let message =
                    usage.to_string().lines().next().unwrap_or_default().replace("error: ", "");
                let errors = render::json::problems(&[Problem::new(message)]);
                let _ = writeln!(
                    std::io::stdout(),
                    "{:#}",
                    json!({"format_version": 1, "errors": errors})
                );
            }
            if usage.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    };
    // Not a return: a thread may still be waiting at the prompt.
    std::process::exit(exit as i32)
}

fn run(Arguments { global, command }: Arguments) -> Exit {
    let console = Console::new(&global);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers(&command))
        .enable_all()
        .build();
    let result = match runtime {
        Ok(runtime) => {
            let result = runtime.block_on(commands::run(command, &global, &console));
            runtime.shutdown_background();
            result
        }
        Err(error) => Err(Problem::new(format!("cannot start: {error}")).into()),
    };
    console.finish(result)
}

/// A plan works on the main thread, and a second worker would only wake the first. Other commands
/// may hold a lease or serve requests, which one busy worker must not hold up.
fn workers(command: &Command) -> usize {
    match command {
        Command::Plan(_) => 1,
        Command::Kops(Kops::Update(Update::Cluster(update))) if !update.yes.yes => 1,
        _ => 2,
    }
}
