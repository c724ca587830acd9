//! A plan with no changes, by moorage and by OpenTofu.

use std::time::Duration;

use anyhow::{Context, Result};

use super::deployment::{Deployment, Files, Verb};
use super::{Bench, memory};

const TIMES_FASTER: f64 = 20.0;
const TIMES_SMALLER: f64 = 8.0;
/// In time and in memory, for ten times as many clusters.
const MOST_GROWTH: f64 = 12.0;

/// Medians.
#[derive(Clone, Copy)]
struct Figures {
    milliseconds: f64,
    mebibytes: f64,
    requests: f64,
}

struct Row {
    files: Files,
    latency: u16,
    moorage: Figures,
    tofu: Option<Figures>,
}

impl Row {
    /// How many times faster moorage is, and how many times smaller.
    fn lead(&self) -> Option<(f64, f64)> {
        self.tofu.map(|tofu| tofu.over(self.moorage))
    }
}

impl Figures {
    fn over(self, other: Self) -> (f64, f64) {
        (self.milliseconds / other.milliseconds, self.mebibytes / other.mebibytes)
    }
}

/// Prints the tables, and returns the targets that were missed.
pub fn run(bench: &Bench, all_files: &[Files]) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for files in all_files {
        eprintln!("Planning {files} with moorage");
        let ours = Deployment::by_moorage(&bench.binary, files, Duration::ZERO)?;
        let ours = measure(ours, &bench.latencies, bench.runs, bench.runs)?;
        let mut theirs = Vec::new();
        if bench.with_peer {
            eprintln!("Planning {files} with OpenTofu");
            let runs = match files {
                Files::Fleet(1) => bench.runs.min(3),
                Files::Fleet(_) => 1,
                _ => bench.runs,
            };
            let deployment = Deployment::by_tofu(&bench.binary, files, Duration::ZERO)?;
            theirs = measure(deployment, &bench.latencies, runs, 1)?;
        }
        for (index, (&latency, moorage)) in bench.latencies.iter().zip(ours).enumerate() {
            let (files, tofu) = (files.clone(), theirs.get(index).copied());
            rows.push(Row { files, latency, moorage, tofu });
        }
    }
    rows.sort_by_key(|row| row.latency);
    print(&rows);
    Ok(misses(&rows))
}

/// The figures at each latency. Memory is read with none, in runs of its own, since sampling takes
/// processor time. Those come first, and so warm the caches.
fn measure(
    deployment: Deployment,
    latencies: &[u16],
    timed_runs: u16,
    sampled_runs: u16,
) -> Result<Vec<Figures>> {
    deployment.time(Verb::Apply)?;
    let sampled = (0..sampled_runs).map(|_| memory::peak_kib(&mut deployment.command(Verb::Plan)));
    let sampled: Result<Vec<_>> = sampled.map(|kib| Ok(kib? as f64 / 1024.0)).collect();
    let mebibytes = median(sampled.context("the plan that follows an apply must be empty")?);

    let (sandbox, mut figures) = (&deployment.sandbox, Vec::new());
    let mut served = sandbox.requests_after(0)?;
    for &latency in latencies {
        sandbox.set_latency(latency)?;
        let (mut times, mut requests) = (Vec::new(), Vec::new());
        for _ in 0..timed_runs {
            times.push(deployment.time(Verb::Plan)? * 1000.0);
            let more = sandbox.requests_after(served)?;
            requests.push(more as f64);
            served += more;
        }
        figures.push(Figures {
            milliseconds: median(times),
            mebibytes,
            requests: median(requests),
        });
    }
    Ok(figures)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// How time and memory grow from 10 clusters to 100, at each latency.
fn growths(rows: &[Row]) -> impl Iterator<Item = (u16, (f64, f64))> {
    let of = |clusters| rows.iter().filter(move |row| row.files == Files::Fleet(clusters));
    of(10).zip(of(100)).map(|(ten, hundred)| (ten.latency, hundred.moorage.over(ten.moorage)))
}

fn print(rows: &[Row]) {
    let cell = |it: Figures| {
        format!("{:.0} ms, {:.0} MiB, {:.0} requests", it.milliseconds, it.mebibytes, it.requests)
    };
    println!("| Plan of | Latency | moorage | OpenTofu | Times faster | Share of the memory |");
    println!("|---|---|---|---|---|---|");
    for row in rows {
        let Row { files, latency, moorage, tofu } = row;
        let (ours, theirs) = (cell(*moorage), tofu.map(cell).unwrap_or_default());
        let lead = row.lead().map(|(faster, smaller)| format!("{faster:.0} | 1/{smaller:.1}"));
        let lead = lead.unwrap_or_else(|| "|".to_owned());
        println!("| {files} | {latency} ms | {ours} | {theirs} | {lead} |");
    }
    if growths(rows).next().is_some() {
        println!("\n| From 10 clusters to 100, at a latency of | Time | Memory |\n|---|---|---|");
        for (latency, (time, memory)) in growths(rows) {
            println!("| {latency} ms | {time:.1} × | {memory:.1} × |");
        }
    }
    println!("\n{}\n", memory::METHOD);
}

fn misses(rows: &[Row]) -> Vec<String> {
    let mut misses = Vec::new();
    for row in rows.iter().filter(|row| row.latency == 0) {
        if let (Files::Fleet(1) | Files::Folder(_), Some((faster, smaller))) =
            (&row.files, row.lead())
            && (faster < TIMES_FASTER || smaller < TIMES_SMALLER)
        {
            misses.push(format!(
                "the plan of {} must be {TIMES_FASTER} times faster than OpenTofu's, \
                 in 1/{TIMES_SMALLER} of the memory",
                row.files
            ));
        }
    }
    for (latency, (time, memory)) in growths(rows) {
        if time.max(memory) > MOST_GROWTH {
            misses.push(format!(
                "at {latency} ms, a plan grows over {MOST_GROWTH}-fold from 10 clusters to 100"
            ));
        }
    }
    misses
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(clusters: u16, latency: u16, milliseconds: f64, mebibytes: f64) -> Row {
        let moorage = Figures { milliseconds, mebibytes, requests: 0.0 };
        let tofu = Some(Figures { milliseconds: 2000.0, mebibytes: 160.0, requests: 0.0 });
        Row { files: Files::Fleet(clusters), latency, moorage, tofu }
    }

    #[test]
    fn one_cluster_must_lead_in_both_time_and_memory_with_no_latency() {
        assert_eq!(misses(&[row(1, 0, 100.0, 20.0), row(1, 50, 200.0, 20.0)]).len(), 0);
        assert_eq!(misses(&[row(1, 0, 101.0, 20.0)]).len(), 1);
        assert_eq!(misses(&[row(1, 0, 100.0, 20.5)]).len(), 1);
    }

    #[test]
    fn neither_time_nor_memory_may_grow_over_twelve_fold() {
        let missed = |time, memory| misses(&[row(10, 50, 10.0, 10.0), row(100, 50, time, memory)]);
        assert_eq!(missed(120.0, 120.0).len(), 0);
        assert_eq!(missed(121.0, 10.0).len(), 1);
        assert_eq!(missed(10.0, 121.0).len(), 1);
    }

    #[test]
    fn a_median_ignores_outliers() {
        assert_eq!([median(vec![900.0, 10.0, 100.0]), median(vec![21.0, 19.0])], [100.0, 20.0]);
    }
}
