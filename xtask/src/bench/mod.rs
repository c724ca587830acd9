//! Measurements of a release build against the sandbox, and the targets that they must meet.

mod addons;
mod audit;
mod critical_path;
mod crowd;
mod deployment;
mod memory;
mod plan;
mod sandbox;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::{programs, tools};
use deployment::Files;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Subject {
    /// A plan with no changes, beside OpenTofu's
    Plan,
    /// An apply and a destroy, against their critical paths
    Apply,
    /// An audit of 5,000 resources and of 50,000
    Audit,
    /// A plan of the installed addons of --folder, beside their first plan
    Addons,
}

#[derive(Args)]
pub struct Options {
    /// [default: plan, then apply]
    #[arg(value_enum)]
    subject: Option<Subject>,
    /// Measure this moorage binary, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Measure only the plan of this folder, with its local modules or charts
    #[arg(long, value_name = "DIR", conflicts_with = "clusters")]
    folder: Option<PathBuf>,
    /// For addons: the state's store, such as a bucket of resources.json [default: beside the files]
    #[arg(long, value_name = "URL")]
    state: Option<String>,
    /// Measure only fleets of so many GKE clusters [default: 1,10,100 to plan; 1,10 and a kOps
    /// cluster to apply]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u16).range(1..))]
    clusters: Vec<u16>,
    /// How long the sandbox holds back each reply
    #[arg(long, value_name = "MS,...", value_delimiter = ',', default_value = "0,50")]
    latency: Vec<u16>,
    /// Leave OpenTofu out, and with it the targets that are relative to it
    #[arg(long)]
    no_peer: bool,
    /// How many plans or audits of each kind to time. OpenTofu plans a fleet fewer times
    #[arg(long, default_value_t = 7, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
}

impl Options {
    fn files(&self, default: &[Files]) -> Vec<Files> {
        match &self.folder {
            Some(folder) => vec![Files::Folder(folder.clone())],
            None if self.clusters.is_empty() => default.to_vec(),
            None => self.clusters.iter().copied().map(Files::Fleet).collect(),
        }
    }
}

struct Bench {
    binary: PathBuf,
    /// In milliseconds.
    latencies: Vec<u16>,
    with_peer: bool,
    runs: u16,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads memory from Linux's /proc");
    let subject = options.subject.or(options.folder.as_ref().map(|_| Subject::Plan));
    ensure!(
        options.folder.is_none() || matches!(subject, Some(Subject::Plan | Subject::Addons)),
        "--folder is for the benchmark of a plan, or of addons"
    );
    ensure!(
        options.state.is_none() || subject == Some(Subject::Addons),
        "--state is for the benchmark of addons"
    );
    let binary = match &options.binary {
        Some(path) => path.canonicalize().with_context(|| format!("no {}", path.display()))?,
        None => programs::build_release(None)?,
    };
    if subject == Some(Subject::Audit) {
        ensure!(options.clusters.is_empty(), "--clusters is not for the benchmark of an audit");
        return audit::run(&binary, options.runs);
    }
    if subject == Some(Subject::Addons) {
        let folder = options.folder.as_ref().context("the benchmark of addons needs --folder")?;
        tools::install()?;
        return addons::run(&binary, folder, options.state.as_deref(), options.runs);
    }
    let with_peer = !options.no_peer;
    if with_peer {
        tools::install()?;
    }
    let bench = Bench { binary, latencies: options.latency.clone(), with_peer, runs: options.runs };

    let mut misses = Vec::new();
    if subject != Some(Subject::Apply) {
        misses.extend(plan::run(&bench, &options.files(&[1, 10, 100].map(Files::Fleet)))?);
    }
    if subject != Some(Subject::Plan) {
        let files = options.files(&[Files::Fleet(1), Files::Fleet(10), Files::Kops]);
        misses.extend(critical_path::run(&bench, &files)?);
    }
    ensure!(misses.is_empty(), "targets were missed:\n{}", misses.join("\n"));
    Ok(())
}
