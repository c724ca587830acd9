//! Seeded trials of the real engine, sources, clients and store against the sandbox.

pub mod backstage;
pub mod dice;
pub mod inventory;
pub mod scenario;
