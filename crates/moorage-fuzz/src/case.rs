//! One case: where its choices come from, and what it shows if it fails.

use std::sync::{Arc, Mutex, PoisonError};

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// What the product made of an input, or else how it misread it.
pub type Verdict = Result<Reception, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reception {
    Accepted,
    Refused,
}

impl Reception {
    pub(crate) fn of<T, E>(result: &Result<T, E>) -> Self {
        if result.is_ok() { Self::Accepted } else { Self::Refused }
    }
}

/// Clones choose alike, and show their inputs in one place.
#[derive(Clone)]
pub struct Case {
    choices: Xoshiro256PlusPlus,
    shown: Arc<Mutex<String>>,
}

impl Case {
    pub(crate) fn new(seed: u64) -> Self {
        Self { choices: Xoshiro256PlusPlus::seed_from_u64(seed), shown: Arc::default() }
    }

    /// Call it before the product sees `input`, since the product may not return.
    pub fn show(&self, name: &str, input: impl AsRef<[u8]>) {
        let input = input.as_ref();
        let is_hidden = |c: char| c == '\u{feff}' || c.is_control() && c != '\n';
        let text = match str::from_utf8(input) {
            Ok(text) if !text.contains(is_hidden) => format!("--- {name}\n{text}\n"),
            _ => format!("--- {name}, escaped\n{}\n", input.escape_ascii()),
        };
        self.shown.lock().unwrap_or_else(PoisonError::into_inner).push_str(&text);
    }

    pub(crate) fn shown(&self) -> String {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `limit` is not zero.
    pub fn below(&mut self, limit: usize) -> usize {
        self.choices.random_range(0..limit as u64) as usize
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(crate) fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// Up to `most` of something, and perhaps none.
    pub(crate) fn some<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }
}

/// Fails unless two readings are the same, and then gives the first line at which they part.
pub(crate) fn alike(what: &str, first: &str, second: &str) -> Result<(), String> {
    if first == second {
        return Ok(());
    }
    let parting = first.lines().zip(second.lines()).find(|(first, second)| first != second);
    let (first, second) = parting.unwrap_or((first, second));
    Err(format!("{what} reads otherwise:\n  {first}\n  {second}"))
}

/// Samples hold this where a user would have a secret.
pub(crate) const SECRET: &str = "hunter2";

pub(crate) fn keeps_secret(said: &str) -> Result<(), String> {
    if said.contains(SECRET) { Err(format!("a secret is shown: {said}")) } else { Ok(()) }
}
