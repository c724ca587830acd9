//! A thousand rolling updates, with machines that fail, budgets that block, and kills.

use std::{cell::RefCell, ops::Range, time::Duration};

use async_trait::async_trait;
use moorage_core::Problem;
use moorage_rollout::{Event, Operator, Rollout, Site};
use rand::RngExt;
use tokio::time::{sleep, timeout};

use crate::{
    rules, scenario,
    site::{Defect, Simulated},
    world::seconds,
};

const SEEDS: Range<u64> = 0..1000;
const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// What an error may blame.
const CAUSES: [&str; 5] = [
    "has not joined",
    "is not ready",
    "disruption budget",
    "the API does not answer",
    "would have no quorum",
];

/// Notes each machine that ends.
#[derive(Default)]
pub struct Witness {
    pub ended: RefCell<Vec<String>>,
    pub declines: bool,
}

#[async_trait(?Send)]
impl Operator for Witness {
    fn tell(&self, event: Event<'_>) {
        if let Event::Ended(_, member) = event {
            self.ended.borrow_mut().push(member.machine.id.clone());
        }
    }

    async fn may_go_on(&self) -> bool {
        !self.declines
    }
}

/// One run of the command, by someone who waits a little for the API to answer.
pub async fn roll(site: &Simulated, witness: &Witness) -> Result<(), Problem> {
    let names: Vec<_> = site.world().pools.iter().map(|pool| pool.spec.name.clone()).collect();
    let mut view = site.observe(&names).await;
    for _ in 0..12 {
        if view.is_err() {
            sleep(seconds(10)).await;
            view = site.observe(&names).await;
        }
    }
    let record = site.world().record.clone();
    Rollout::new(&view?, &names, record, site.settings.clone())?.run(site, witness).await
}

#[derive(Default)]
struct Tally {
    kills: usize,
    stops: usize,
    ended: usize,
}

async fn simulate(seed: u64, defect: Option<Defect>, tally: &mut Tally) -> rules::Verdict {
    let (mut site, witness) = (Simulated { defect, ..scenario::of_seed(seed) }, Witness::default());
    let mut kills = site.world().random.random_range(0..4);
    let mut is_mended = false;
    loop {
        let moment = Duration::from_millis(site.world().random.random_range(0..40_000));
        let outcome = timeout(if kills > 0 { moment } else { A_DAY }, roll(&site, &witness)).await;
        let world = site.world.get_mut().unwrap();
        world.breach.take().map_or(Ok(()), Err)?;
        match outcome {
            Ok(Ok(())) => {
                tally.ended += witness.ended.borrow().len();
                return rules::is_finished(world);
            }
            Err(_) if kills == 0 => return Err("it neither finished nor stopped".to_owned()),
            Err(_) => {
                (kills, tally.kills) = (kills - 1, tally.kills + 1);
                // Whoever runs it again may leave the flag out.
                site.settings.force &= world.random.random_bool(0.5);
            }
            Ok(Err(Problem { message, .. })) => {
                if is_mended || !world.has_lasting_trouble() {
                    return Err(format!("it stopped with nothing wrong: {message}"));
                }
                if !CAUSES.iter().any(|cause| message.contains(cause)) {
                    return Err(format!("it stopped without a cause: {message}"));
                }
                world.mend();
                (is_mended, tally.stops) = (true, tally.stops + 1);
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_thousand_rolling_updates_keep_the_rules_and_finish_or_stop_with_the_cause() {
    let (mut tally, mut breaches) = (Tally::default(), Vec::new());
    for seed in SEEDS {
        let breach = simulate(seed, None, &mut tally).await.err();
        breaches.extend(breach.map(|breach| format!("seed {seed}: {breach}")));
    }
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
    // The scenarios are not idle.
    let Tally { kills, stops, ended } = tally;
    println!("{kills} kills, {stops} stops, {ended} machines replaced");
    assert!(kills > 500 && stops > 100 && ended > 3000);
}

#[tokio::test(start_paused = true)]
async fn a_driver_with_a_defect_is_caught() {
    'defects: for (defect, expected) in [
        (Defect::KnowsNoEtcd, "quorum was lost"),
        (Defect::AllowsMoreUnavailable, "maxUnavailable was exceeded"),
        (Defect::SkipsEvictions, "a node was ended undrained"),
        (Defect::KeepsNoRecord, "a surge was left"),
    ] {
        for seed in SEEDS {
            let verdict = simulate(seed, Some(defect), &mut Tally::default()).await;
            if verdict.is_err_and(|breach| breach.starts_with(expected)) {
                continue 'defects;
            }
        }
        panic!("no seed shows that with {defect:?} {expected}");
    }
}
