//! One seed, in a runtime of its own.

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use crate::{
    course::Course, dice::Dice, plant::Plant, report::Report, stage::Stage, watch::Invariant,
};

/// The engine's futures are deep, and in a debug build large.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub seed: u64,
    pub plant: Option<Plant>,
    /// Whether the report's steps are to include the files and every request.
    pub traces: bool,
}

impl Trial {
    /// Takes one core, and shares nothing with another trial.
    pub fn run(self) -> Report {
        let thread = thread::Builder::new().name(format!("seed {}", self.seed));
        let thread = thread.stack_size(STACK_BYTES).spawn(move || self.run_here());
        thread.expect("a thread starts").join().expect("a trial catches its panics")
    }

    fn run_here(self) -> Report {
        // The clients' retries take their jitter from this.
        fastrand::seed(self.seed);
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().start_paused(true).build().expect("a runtime starts");
        let _context = runtime.enter();
        let dice = Dice::new(self.seed);
        let (stage, steps) = (Stage::set(dice.fork("stage"), self.traces), RefCell::default());
        let judged = catch_unwind(AssertUnwindSafe(|| {
            runtime.block_on(async {
                tokio::select! {
                    biased;
                    judged = Course::follow(self, &stage, &steps, dice) => judged,
                    Err(error) = stage.ticker.tick() => panic!("loopback has failed: {error}"),
                }
            })
        }));
        let judged = judged.unwrap_or_else(|panic| {
            let fixed = panic.downcast_ref::<&str>().map(|text| text.to_string());
            let text = fixed.or_else(|| panic.downcast_ref::<String>().cloned());
            Invariant::NothingPanicsOrHangs.unless([text.unwrap_or_default()])
        });
        let steps = if self.traces { stage.take_trace() } else { steps.take() };
        Report { trial: self, steps, tally: stage.tally.take(), violation: judged.err() }
    }
}
