//! Many trials, on a thread for each core.

use std::{
    num::NonZero,
    ops::Range,
    sync::{Mutex, mpsc},
    thread,
};

use crate::{Plant, Report, Theme, Trial};

/// Tries each seed, and gives `take` the reports as they come.
pub fn campaign(
    seeds: impl Iterator<Item = u64> + Send,
    plant: Option<Plant>,
    traces: bool,
    take: impl FnMut(Report),
) {
    let seeds = &Mutex::new(seeds);
    let next = move || seeds.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, reports) = mpsc::channel();
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let sender = sender.clone();
            let work = move || {
                let mut trials = std::iter::from_fn(next).map(|seed| Trial { seed, plant, traces });
                trials.try_for_each(|trial| sender.send(trial.run()).ok())
            };
            scope.spawn(work);
        }
        drop(sender);
        reports.into_iter().for_each(take);
    });
}

/// The report of the first seed on which `plant` shows its symptom. Only seeds about the kind of
/// cluster on which the original fault was met are tried.
pub fn catch(plant: Plant, seeds: Range<u64>) -> Option<Report> {
    let seeds = seeds.filter(|seed| Theme::of(*seed) == plant.theme());
    let mut reports = seeds.map(|seed| Trial { seed, plant: Some(plant), traces: false }.run());
    reports
        .find(|report| report.violation.as_ref().is_some_and(|it| it.invariant == plant.symptom()))
}
