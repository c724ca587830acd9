//! What `cargo xtask simulate` runs.

use std::{process::ExitCode, time::Instant};

use clap::Parser;
use moorage_simulation::{Plant, Tally, Theme, campaign, catch};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Try seeds, and then see each planted fault caught
#[derive(Parser)]
#[command(bin_name = "cargo xtask simulate")]
struct Arguments {
    /// How many seeds to try [default: 1000, or 1 with --seed]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// Start at this seed, and plant nothing afterwards
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Of those seeds, try only the ones about this kind of cluster
    #[arg(long)]
    only: Option<Theme>,
    /// Try the seeds with this fault put back
    #[arg(long, value_name = "NAME")]
    plant: Option<Plant>,
    /// Print the files, and every request with its fault
    #[arg(long)]
    trace: bool,
}

fn main() -> ExitCode {
    let Arguments { seeds, seed, only, plant, trace } = Arguments::parse();
    let count = seeds.unwrap_or(if seed.is_some() { 1 } else { 1000 });
    let first = seed.unwrap_or_default();
    let seeds = first..first.saturating_add(count);

    let (began, mut tally, mut tried, mut failed) = (Instant::now(), Tally::default(), 0, 0);
    let chosen = seeds.clone().filter(|seed| only.is_none_or(|only| Theme::of(*seed) == only));
    campaign(chosen, plant, trace, |report| {
        if report.violation.is_some() || trace || count == 1 {
            println!("{report}");
        }
        tally.absorb(&report.tally);
        tried += 1;
        failed += usize::from(report.violation.is_some());
        if tried % 100 == 0 {
            eprintln!("{tried} seeds tried");
        }
    });
    println!("{tally}{tried} seeds in {:.0?}: {failed} with a violation", began.elapsed());

    for plant in Plant::ALL.into_iter().filter(|_| (seed, plant) == (None, None) && only.is_none())
    {
        match catch(plant, 0..1000) {
            Some(report) => {
                println!("{plant}: caught on seed {}: {}", report.trial.seed, plant.symptom());
            }
            None => {
                println!("{plant}: NOT CAUGHT");
                failed += 1;
            }
        }
    }
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
