//! The figures, and whether they meet the targets.

use std::fmt;

use anyhow::{Result, ensure};

use super::memory;

const TIMES_FASTER: f64 = 20.0;
const TIMES_SMALLER: f64 = 8.0;

/// One value of each for every run.
#[derive(Default)]
pub struct Measurements {
    pub milliseconds: Vec<f64>,
    pub mebibytes: Vec<f64>,
    pub requests: Vec<f64>,
}

pub struct Report {
    pub case: String,
    pub moorage: Measurements,
    pub tofu: Measurements,
}

impl Report {
    pub fn check_targets(&self) -> Result<()> {
        ensure!(
            self.times_faster() >= TIMES_FASTER && self.times_smaller() >= TIMES_SMALLER,
            "moorage must be at least {TIMES_FASTER} times faster, \
             in at most 1/{TIMES_SMALLER} of the memory"
        );
        Ok(())
    }

    fn times_faster(&self) -> f64 {
        median(&self.tofu.milliseconds) / median(&self.moorage.milliseconds)
    }

    fn times_smaller(&self) -> f64 {
        median(&self.tofu.mebibytes) / median(&self.moorage.mebibytes)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.moorage.milliseconds.len();
        writeln!(f, "A plan of {} with no changes: median (range) of {runs} runs\n", self.case)?;
        writeln!(f, "{:10}{:28}{:28}requests", "", "wall time, ms", "peak memory, MiB")?;
        for (tool, measured) in [("moorage", &self.moorage), ("OpenTofu", &self.tofu)] {
            let time = spread(&measured.milliseconds, 1);
            let memory = spread(&measured.mebibytes, 1);
            writeln!(f, "{tool:10}{time:28}{memory:28}{}", spread(&measured.requests, 0))?;
        }
        let (faster, smaller) = (self.times_faster(), self.times_smaller());
        writeln!(f, "\nmoorage is {faster:.1} times faster, in 1/{smaller:.1} of the memory.")?;
        writeln!(f, "{}", memory::METHOD)
    }
}

fn spread(values: &[f64], decimals: usize) -> String {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(0.0, f64::max);
    format!("{:.decimals$} ({least:.decimals$} to {most:.decimals$})", median(values))
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meets_targets(milliseconds: &[f64], mebibytes: &[f64]) -> bool {
        let measured = |milliseconds: &[f64], mebibytes: &[f64]| Measurements {
            milliseconds: milliseconds.into(),
            mebibytes: mebibytes.into(),
            requests: Vec::new(),
        };
        let (moorage, tofu) = (measured(milliseconds, mebibytes), measured(&[2000.0], &[160.0]));
        Report { case: "".into(), moorage, tofu }.check_targets().is_ok()
    }

    #[test]
    fn both_medians_must_meet_their_targets() {
        assert!(meets_targets(&[900.0, 100.0, 10.0], &[19.0, 21.0]));
        assert!(!meets_targets(&[101.0, 10.0, 102.0], &[20.0]));
        assert!(!meets_targets(&[100.0], &[19.0, 22.0]));
    }
}
