//! An audit of 5,000 resources and of 50,000, in each cloud.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::crowd::{self, Crowd};
use super::{memory, sandbox::Sandbox};
use crate::programs;

const SIZES: [usize; 2] = [5_000, 50_000];
const MOST_MEGABYTES: f64 = 500.0;
const MOST_TIMES_AS_LONG: f64 = 12.0;
/// The unit of the times in /proc, whatever the kernel's own tick.
const TICKS_A_SECOND: f64 = 100.0;

struct Measured {
    findings: usize,
    /// The mean, as the clock's ticks are too coarse for one run.
    processor_seconds: f64,
    /// The least. It includes the sandbox's work.
    elapsed_seconds: f64,
    megabytes: f64,
}

pub fn run(binary: &Path, runs: u16) -> Result<()> {
    println!("| Cloud | Resources | Findings | Processor time | Elapsed | Peak memory |");
    println!("|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    for crowd in [crowd::GOOGLE, crowd::AWS] {
        let [small, large] = SIZES.map(|size| measure(binary, &crowd, size, runs));
        let (small, large, cloud) = (small?, large?, crowd.cloud);
        for (size, it) in SIZES.into_iter().zip([&small, &large]) {
            let Measured { findings, processor_seconds, elapsed_seconds, megabytes } = it;
            println!(
                "| {cloud} | {size} | {findings} | {processor_seconds:.2} s | \
                 {elapsed_seconds:.2} s | {megabytes:.0} MB |"
            );
        }
        let growth = large.processor_seconds / small.processor_seconds;
        let elapsed_growth = large.elapsed_seconds / small.elapsed_seconds;
        println!("| {cloud} | ten times as many | | {growth:.1} × | {elapsed_growth:.1} × | |");
        if growth > MOST_TIMES_AS_LONG {
            misses.push(format!("{cloud}: over {MOST_TIMES_AS_LONG} times the processor time"));
        }
        if large.megabytes > MOST_MEGABYTES {
            misses.push(format!("{cloud}: over {MOST_MEGABYTES} MB"));
        }
    }
    println!("\n{}", memory::METHOD);
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

fn measure(binary: &Path, crowd: &Crowd, size: usize, runs: u16) -> Result<Measured> {
    eprintln!("Measuring {size} resources in {}", crowd.cloud);
    let (sandbox, folder) = (Sandbox::start(binary, Duration::ZERO)?, tempfile::tempdir()?);
    let (resources, leftovers) = crowd.of_size(size);
    sandbox.plant(&resources)?;
    let audit = || {
        // An audit with findings exits with 2.
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#""$@"; test $? = 2"#, "sh"]).arg(binary).args(crowd.audit);
        shell.args(["--json", "--html=audit.html"]).arg(format!("--sandbox={}", sandbox.url()));
        shell.current_dir(&folder).stdin(Stdio::null()).env_clear();
        shell
    };

    let (before, mut elapsed_seconds) = (seconds_of_children()?, f64::INFINITY);
    let mut printed = String::new();
    for _ in 0..runs {
        let start = Instant::now();
        printed = programs::output(&mut audit())?;
        elapsed_seconds = elapsed_seconds.min(start.elapsed().as_secs_f64());
    }
    let processor_seconds = (seconds_of_children()? - before) / f64::from(runs);
    let report: Value = serde_json::from_str(&printed)?;
    let findings = report["findings"].as_array().map_or(0, Vec::len);
    ensure!(findings == leftovers, "{leftovers} leftovers were planted, and {findings} found");
    let megabytes = memory::peak_kib(&mut audit())? as f64 * 1024.0 / 1e6;
    Ok(Measured { findings, processor_seconds, elapsed_seconds, megabytes })
}

/// The processor time of the children that have ended, which the sandbox has not.
fn seconds_of_children() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit_once(')').context("/proc/self/stat has no name")?.1.split_whitespace();
    let ticks = fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
    Ok(ticks / TICKS_A_SECOND)
}
