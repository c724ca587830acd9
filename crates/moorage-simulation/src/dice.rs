//! The source of every choice that a trial makes.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub struct Dice {
    seed: u64,
    rng: Xoshiro256PlusPlus,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, rng: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// Dice that depend on these dice's seed and on `purpose`, and not on what has been thrown.
    pub fn fork(&self, purpose: &str) -> Self {
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self::new(self.seed.to_le_bytes().into_iter().chain(purpose.bytes()).fold(0, mix))
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.within(1..=100) <= percent
    }

    pub fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.random_range(range)
    }

    /// An index into something of this length, which is not zero.
    pub fn below(&mut self, length: usize) -> usize {
        self.rng.random_range(0..length as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of `choices` other than `current`.
    pub fn other<T: Clone + PartialEq>(&mut self, current: &T, choices: &[T]) -> T {
        let others: Vec<_> = choices.iter().filter(|choice| *choice != current).collect();
        self.pick(&others).clone()
    }
}
