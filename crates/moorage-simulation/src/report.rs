//! What came of a trial.

use std::fmt;

use crate::{scenario::Theme, tally::Tally, trial::Trial, watch::Violation};

#[derive(Debug)]
pub struct Report {
    pub trial: Trial,
    /// Each edit, meddling and run, in order.
    pub steps: Vec<String>,
    pub tally: Tally,
    pub violation: Option<Violation>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Trial { seed, plant, .. } = self.trial;
        writeln!(f, "seed {seed} ({:?})", Theme::of(seed))?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        let Some(Violation { invariant, evidence }) = &self.violation else {
            return writeln!(f, "no violation");
        };
        writeln!(f, "violation: {invariant}")?;
        evidence.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        let plant = plant.map(|plant| format!(" --plant {plant}")).unwrap_or_default();
        writeln!(f, "replay: cargo xtask simulate --seed {seed}{plant} --trace")
    }
}
