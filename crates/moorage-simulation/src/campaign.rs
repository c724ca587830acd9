//! Many trials, on a thread for each core.

use std::{
    num::NonZero,
    ops::{ControlFlow, Range},
    sync::{Mutex, mpsc},
    thread,
};

use crate::{Plant, Report, Trial};

/// The engine's futures are deep, and in a debug build large.
const STACK_BYTES: usize = 16 << 20;

/// Tries each seed, and gives `take` the reports as they come, until it breaks off.
pub fn campaign(
    seeds: impl Iterator<Item = u64> + Send,
    plant: Option<Plant>,
    traces: bool,
    mut take: impl FnMut(Report) -> ControlFlow<()>,
) {
    let seeds = &Mutex::new(seeds);
    let next = move || seeds.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, reports) = mpsc::sync_channel(0);
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let sender = sender.clone();
            let work = move || {
                let mut trials = std::iter::from_fn(next).map(|seed| Trial { seed, plant, traces });
                trials.try_for_each(|trial| sender.send(trial.run()).ok())
            };
            let worker = thread::Builder::new().stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, work).expect("a thread starts");
        }
        drop(sender);
        let _ = reports.into_iter().try_for_each(&mut take);
    });
}

/// The report of a seed on which `plant` shows its symptom. Only seeds about the kind of cluster on
/// which the original fault was met are tried.
pub fn catch(plant: Plant, seeds: Range<u64>) -> Option<Report> {
    let mut caught = None;
    let seeds = seeds.filter(|seed| crate::Theme::of(*seed) == plant.theme());
    campaign(seeds, Some(plant), false, |report| {
        if report.violation.as_ref().is_none_or(|it| it.invariant != plant.symptom()) {
            return ControlFlow::Continue(());
        }
        caught = Some(report);
        ControlFlow::Break(())
    });
    caught
}
