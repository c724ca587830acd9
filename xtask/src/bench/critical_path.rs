//! Apply and destroy, against the longest chain of operations that must follow one another.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::Bench;
use super::deployment::{Deployment, Files, Verb};

const OPERATION_TIME: Duration = Duration::from_secs(2);
const MOST_TIMES_THE_PATH: f64 = 1.1;
/// For each operation: a read before it, the news of its end, and a read back.
const ROUND_TRIPS: f64 = 3.0;

/// From what the files refer to and what the cloud insists on, never from a run.
fn chain(files: &Files, verb: Verb) -> Result<&'static [&'static str]> {
    Ok(match (files, verb) {
        (Files::Fleet(_), Verb::Apply) => &["network", "subnetwork", "cluster", "pool"],
        (Files::Fleet(_), Verb::Destroy) => &["cluster", "subnetwork", "network"],
        (Files::Kops, Verb::Apply) => &[
            "network",
            "subnetwork",
            "template",
            "group",
            "backend service",
            "forwarding rule",
            "its labels",
        ],
        (Files::Kops, Verb::Destroy) => {
            &["forwarding rule", "backend service", "group", "address", "subnetwork", "network"]
        }
        _ => bail!("the critical path of {files} is not known"),
    })
}

/// In seconds.
fn path(operations: usize, latency: u16) -> f64 {
    operations as f64 * (OPERATION_TIME.as_secs_f64() + ROUND_TRIPS * f64::from(latency) / 1000.0)
}

/// Prints the table, and returns the targets that were missed.
pub fn run(bench: &Bench, all_files: &[Files]) -> Result<Vec<String>> {
    let (mut rows, mut misses) = (Vec::new(), Vec::new());
    for &latency in &bench.latencies {
        for files in all_files {
            eprintln!("Applying and destroying {files} at {latency} ms");
            let ours = Deployment::by_moorage(&bench.binary, files, OPERATION_TIME)?;
            let ours = cycle(&ours, latency, true)?;
            let mut theirs = None;
            // It adds most of a minute, so it has one turn.
            if bench.with_peer && *files == Files::Fleet(1) && latency == 0 {
                let deployment = Deployment::by_tofu(&bench.binary, files, OPERATION_TIME)?;
                theirs = Some(cycle(&deployment, latency, false)?);
            }
            for (index, verb) in [Verb::Apply, Verb::Destroy].into_iter().enumerate() {
                let (operations, seconds) = (chain(files, verb)?.len(), ours[index]);
                let (whole, bare) = (path(operations, latency), path(operations, 0));
                let (ratio, bare_ratio) = (seconds / whole, seconds / bare);
                let peer = theirs.map(|it| format!("{:.1} s", it[index])).unwrap_or_default();
                rows.push(format!(
                    "| {verb} {files} | {latency} ms | {whole:.2} s | {seconds:.2} s | \
                     {ratio:.3} | {bare_ratio:.3} | {peer} |"
                ));
                if ratio > MOST_TIMES_THE_PATH {
                    misses.push(format!(
                        "at {latency} ms, the {verb} of {files} takes over \
                         {MOST_TIMES_THE_PATH} times its critical path"
                    ));
                }
            }
        }
    }
    println!(
        "| Run | Latency | Critical path | moorage | Times the path | \
         Times its operations alone | OpenTofu |\n|---|---|---|---|---|---|---|\n{}",
        rows.join("\n")
    );
    Ok(misses)
}

/// The seconds of an apply and of its destroy. With `verify`, each must have done all its work.
fn cycle(deployment: &Deployment, latency: u16, verify: bool) -> Result<[f64; 2]> {
    deployment.sandbox.set_latency(latency)?;
    let apply = deployment.time(Verb::Apply)?;
    if verify {
        deployment.time(Verb::Plan).context("the plan that follows an apply must be empty")?;
    }
    let destroy = deployment.time(Verb::Destroy)?;
    if verify {
        let left = deployment.sandbox.resource_ids()?;
        ensure!(left.is_empty(), "the destroy left {}", left.join(", "));
    }
    Ok([apply, destroy])
}
