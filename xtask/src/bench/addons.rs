//! A plan of installed addons, beside the first plan, which renders them.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use moorage_testbed::{copy_tree, kubernetes_bin};

use super::{plan::median, sandbox::Sandbox};
use crate::programs;

const LEAST_TIMES_FASTER: f64 = 10.0;
/// For the control plane to be done with its start, or with the objects that it was given.
const QUIET: Duration = Duration::from_secs(15);

/// `folder` has `cluster.yaml`, `charts/`, and perhaps `resources.json` for the sandbox to start with.
pub fn run(binary: &Path, folder: &Path, state: Option<&str>, runs: u16) -> Result<()> {
    // A copy would lack each chart's `.helmignore`.
    let charts = std::path::absolute(folder.join("charts"))?;
    let (folder, tools) = (copy_tree(folder)?, kubernetes_bin()?);
    let sandbox = Sandbox::with_kubernetes(binary, &tools)?;
    if let Ok(resources) = fs::read(folder.path().join("resources.json")) {
        sandbox.plant(&serde_json::from_slice(&resources)?)?;
    }
    let time = |words: &[&str], helm: &Path| -> Result<f64> {
        let mut moorage = Command::new(binary);
        moorage.args(words).args(["cluster.yaml", "--chart-dir"]).arg(&charts);
        moorage.arg(format!("--sandbox={}", sandbox.url()));
        moorage.args(state.map(|state| format!("--state={state}")));
        moorage.current_dir(&folder).stdin(Stdio::null()).env_clear().env("MOORAGE_HELM", helm);
        let start = Instant::now();
        programs::output(&mut moorage)?;
        Ok(start.elapsed().as_secs_f64())
    };
    let median_of = |words: &[&str], helm: &Path| -> Result<f64> {
        std::thread::sleep(QUIET);
        Ok(median((0..runs).map(|_| time(words, helm)).collect::<Result<_>>()?))
    };
    let helm = tools.join("helm");
    eprintln!("Making the cluster, and starting its API");
    time(&["apply", "--yes"], &helm)?;
    time(&["plan"], &helm)?;
    // A plan keeps nothing, so each of these is a first plan.
    let first = median_of(&["plan"], &helm)?;
    eprintln!("Installing its addons");
    time(&["apply", "--yes"], &helm)?;
    let settled = median_of(&["plan", "--detailed-exitcode"], Path::new("no-helm"))?;

    let ratio = first / settled;
    println!("| First plan | Plan with no change | Times faster |\n|---|---|---|");
    println!("| {:.0} ms | {:.0} ms | {ratio:.1} |", first * 1000.0, settled * 1000.0);
    ensure!(ratio > LEAST_TIMES_FASTER, "it is not {LEAST_TIMES_FASTER} times faster");
    Ok(())
}
