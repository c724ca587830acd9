//! Seeded trials of the real engine, sources, clients and store against the sandbox, on virtual
//! time.
//!
//! A seed chooses a scenario, its edits, and the faults of each run. The invariants are judged by
//! what the sandbox holds and was sent.

mod backstage;
mod call;
mod campaign;
mod clock;
mod course;
mod dice;
mod inventory;
mod line;
mod plant;
mod report;
mod run;
mod scenario;
mod stage;
mod tally;
mod trial;
mod watch;
mod weather;

pub use campaign::{campaign, catch};
pub use plant::Plant;
pub use report::Report;
pub use scenario::Theme;
pub use tally::{Happening, Tally};
pub use trial::Trial;
pub use watch::{Invariant, Violation};
