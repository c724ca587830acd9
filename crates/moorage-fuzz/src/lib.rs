//! Seeded fuzzing of everything that moorage parses.
//!
//! A [`Target`] makes an input from a seed, gives it to the product, and judges what comes of it.
//! No input may cause a panic or a hang. Each target adds what it knows of the right answer.

mod case;
mod cloud;
mod folder;
mod harness;
mod mutate;
mod targets;

pub use case::{Case, Reception, Verdict};
pub use harness::{Failure, PATIENCE, Tally, Target};
pub use targets::{TARGETS, fuzzed_functions, target};
