//! Runs cases, and turns a panic, a hang or a misread into a failure that can be replayed.

use std::{
    any::Any,
    fmt,
    ops::Range,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use crate::{Case, Reception, Verdict};

/// Most cases take milliseconds, so a busy machine is not taken for a hang.
pub const PATIENCE: Duration = Duration::from_mins(5);

/// That of the program's main thread.
const STACK_SIZE: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// How many a long run tries.
    pub cases: u64,
    pub case: fn(&mut Case) -> Verdict,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub accepted: u64,
    pub refused: u64,
    pub failures: Vec<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub target: &'static str,
    pub seed: u64,
    pub cause: String,
    pub input: String,
}

impl Target {
    /// Prints each failure as it comes, and goes on.
    pub fn run(&self, seeds: Range<u64>, patience: Duration) -> Tally {
        let mut tally = Tally::default();
        for seed in seeds {
            let case = Case::new(seed);
            match self.watch(seed, case.clone(), patience) {
                Ok(Reception::Accepted) => tally.accepted += 1,
                Ok(Reception::Refused) => tally.refused += 1,
                Err(cause) => {
                    let input = case.shown();
                    let failure = Failure { target: self.name, seed, cause, input };
                    eprintln!("{failure}\n");
                    tally.failures.push(failure);
                }
            }
        }
        tally
    }

    /// A stack overflow ends the process, and prints only the thread's name. So that has the seed.
    fn watch(&self, seed: u64, mut case: Case, patience: Duration) -> Verdict {
        let (run, (report, verdict)) = (self.case, mpsc::channel());
        let worker = thread::Builder::new()
            .name(format!("{}, seed {seed}", self.name))
            .stack_size(STACK_SIZE)
            .spawn(move || _ = report.send(run(&mut case)))
            .expect("a thread starts");
        match verdict.recv_timeout(patience) {
            Ok(verdict) => verdict,
            Err(RecvTimeoutError::Timeout) => Err(format!("it has not ended after {patience:?}")),
            Err(RecvTimeoutError::Disconnected) => {
                let panic = worker.join().expect_err("only a panic sends no verdict");
                Err(format!("it panicked: {}", message(&*panic)))
            }
        }
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref().copied()).unwrap_or_default()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, seed, cause, input } = self;
        writeln!(f, "{target} fails at seed {seed}: {cause}")?;
        write!(f, "{input}--- to replay: cargo xtask fuzz {target} --seed {seed} --cases 1")
    }
}
