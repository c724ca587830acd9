//! A plan of installed addons, beside the first plan, which renders them.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use moorage_testbed::{copy_tree, kubernetes_bin};
use tempfile::TempDir;

use super::{plan::median, sandbox::Sandbox};
use crate::programs;

const LEAST_TIMES_FASTER: f64 = 10.0;
/// For the control plane to be done with its start, or with the objects that it was given.
const QUIET: Duration = Duration::from_secs(15);

/// A cluster whose API is up, in a sandbox of its own.
struct Cluster<'a> {
    binary: &'a Path,
    folder: TempDir,
    _sandbox: Sandbox,
    flags: Vec<OsString>,
}

impl<'a> Cluster<'a> {
    fn start(binary: &'a Path, folder: &Path, state: Option<&str>, helm: &Path) -> Result<Self> {
        let sandbox = Sandbox::with_kubernetes(binary, &kubernetes_bin()?)?;
        if let Ok(resources) = fs::read(folder.join("resources.json")) {
            sandbox.plant(&serde_json::from_slice(&resources)?)?;
        }
        // A copy would lack each chart's `.helmignore`.
        let charts = std::path::absolute(folder.join("charts"))?;
        let mut flags = vec!["--chart-dir".into(), charts.into_os_string()];
        flags.push(format!("--sandbox={}", sandbox.url()).into());
        flags.extend(state.map(|state| format!("--state={state}").into()));
        let cluster = Self { binary, folder: copy_tree(folder)?, _sandbox: sandbox, flags };
        cluster.time(&["apply", "--yes"], helm)?;
        cluster.time(&["plan"], helm)?;
        Ok(cluster)
    }

    fn time(&self, words: &[&str], helm: &Path) -> Result<f64> {
        let mut moorage = Command::new(self.binary);
        moorage.args(words).arg("cluster.yaml").args(&self.flags).current_dir(&self.folder);
        moorage.stdin(Stdio::null()).env_clear().env("MOORAGE_HELM", helm);
        let start = Instant::now();
        programs::output(&mut moorage)?;
        Ok(start.elapsed().as_secs_f64())
    }
}

/// `folder` has `cluster.yaml`, `charts/`, and perhaps `resources.json` for the sandbox to start with.
pub fn run(binary: &Path, folder: &Path, state: Option<&str>, runs: u16) -> Result<()> {
    let helm = kubernetes_bin()?.join("helm");
    eprintln!("Making the cluster twice, and starting each one's API");
    let bare = Cluster::start(binary, folder, state, &helm)?;
    let whole = Cluster::start(binary, folder, state, &helm)?;
    eprintln!("Installing the addons in one");
    whole.time(&["apply", "--yes"], &helm)?;
    std::thread::sleep(QUIET);

    // They take turns, since a shared machine's speed changes from one minute to the next.
    let (mut first, mut settled) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        // A plan keeps nothing, so each of these is a first plan.
        first.push(bare.time(&["plan"], &helm)?);
        settled.push(whole.time(&["plan", "--detailed-exitcode"], Path::new("no-helm"))?);
    }
    let (first, settled) = (median(first), median(settled));
    let ratio = first / settled;
    println!("| First plan | Plan with no change | Times faster |\n|---|---|---|");
    println!("| {:.0} ms | {:.0} ms | {ratio:.1} |", first * 1000.0, settled * 1000.0);
    ensure!(ratio > LEAST_TIMES_FASTER, "it is not {LEAST_TIMES_FASTER} times faster");
    Ok(())
}
