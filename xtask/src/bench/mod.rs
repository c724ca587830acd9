//! A plan with no changes, by moorage and by OpenTofu, on one sandbox.

mod audit;
mod crowd;
mod memory;
mod report;
mod sandbox;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use moorage_testbed::{Tofu, copy_case, copy_tree};
use serde_json::Value;

use crate::{programs, tools};
use report::{Measurements, Report};
use sandbox::Sandbox;

const CASE: &str = "5-no-rebuild";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Subject {
    /// A plan with no changes, beside OpenTofu's
    Plan,
    /// An audit of 5,000 resources and of 50,000
    Audit,
}

#[derive(Args)]
pub struct Options {
    #[arg(value_enum, default_value_t = Subject::Plan)]
    subject: Subject,
    /// Measure this moorage binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Measure this folder, with its local modules, in place of the shared case
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// How many runs of each kind to time
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads memory from Linux's /proc");
    if options.subject == Subject::Audit {
        ensure!(options.folder.is_none(), "--folder is for the benchmark of a plan");
        return audit::run(&binary(options)?, options.runs);
    }
    let copy = || options.folder.as_deref().map_or_else(|| copy_case(CASE), copy_tree);
    let (ours, theirs) = (copy()?, copy()?);
    tools::install()?;
    let binary = binary(options)?;
    let sandbox = Sandbox::start(&binary)?;

    // The two would collide on names, so they take turns.
    eprintln!("Measuring moorage");
    let moorage = |verb, flag| moorage_command(&binary, ours.path(), &sandbox, verb, flag);
    programs::output(&mut moorage("apply", "--yes"))?;
    let moorage_plans = measure(&sandbox, options.runs, || moorage("plan", "--detailed-exitcode"))?;
    programs::output(&mut moorage("destroy", "--yes"))?;

    eprintln!("Measuring OpenTofu");
    let tofu = Tofu::new(&theirs)?.with_sandbox(sandbox.url());
    tofu.init()?;
    tofu.run(&["apply", "-auto-approve"])?;
    let tofu_plans =
        measure(&sandbox, options.runs, || tofu.command(["plan", "-detailed-exitcode"]))?;

    let case =
        options.folder.as_ref().map_or(CASE.to_owned(), |folder| folder.display().to_string());
    let report = Report { case, moorage: moorage_plans, tofu: tofu_plans };
    print!("{report}");
    report.check_targets()
}

fn binary(options: &Options) -> Result<PathBuf> {
    match &options.binary {
        Some(path) => path.canonicalize().with_context(|| format!("no {}", path.display())),
        None => build_release(),
    }
}

fn build_release() -> Result<PathBuf> {
    let mut cargo = programs::cargo();
    cargo.args(["build", "--release", "--package=moorage", "--bin=moorage"]);
    cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    programs::output(&mut cargo)?
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no executable")
}

fn moorage_command(
    binary: &Path,
    case: &Path,
    sandbox: &Sandbox,
    verb: &str,
    flag: &str,
) -> Command {
    let mut command = Command::new(binary);
    command.arg(verb).arg(case).arg(format!("--sandbox={}", sandbox.url())).arg(flag);
    command.stdin(Stdio::null()).env_clear();
    command
}

/// `plan` exits with 2 if it finds a change, so every run also shows that the plan is empty.
fn measure(sandbox: &Sandbox, runs: u16, plan: impl Fn() -> Command) -> Result<Measurements> {
    programs::output(&mut plan()).context("the plan that follows an apply must be empty")?;
    let mut measured = Measurements::default();
    for _ in 0..runs {
        let (before, mut command) = (sandbox.requests_served()?, plan());
        let start = Instant::now();
        programs::output(&mut command)?;
        measured.milliseconds.push(start.elapsed().as_secs_f64() * 1000.0);
        measured.requests.push((sandbox.requests_served()? - before) as f64);
        // Sampling takes processor time, so it has runs of its own.
        measured.mebibytes.push(memory::peak_kib(&mut plan())? as f64 / 1024.0);
    }
    Ok(measured)
}
