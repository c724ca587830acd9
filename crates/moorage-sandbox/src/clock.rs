//! The sandbox's time of day.

use std::cell::Cell;

use jiff::Timestamp;
use tokio::time::Instant;

thread_local! {
    /// The moment of the request that this thread is answering.
    static MOMENT: Cell<Option<Timestamp>> = const { Cell::new(None) };
}

pub fn now() -> Timestamp {
    MOMENT.get().unwrap_or_else(Timestamp::now)
}

/// Keeps step with tokio's clock, which a runtime may have paused.
#[derive(Clone, Copy)]
pub struct RuntimeClock {
    started: Instant,
    at: Timestamp,
}

impl RuntimeClock {
    pub fn start() -> Self {
        Self { started: Instant::now(), at: Timestamp::now() }
    }

    /// Runs `work` with [`now`] fixed at this clock's time.
    pub fn holding<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = MOMENT.replace(self.at.checked_add(self.started.elapsed()).ok());
        let outcome = work();
        MOMENT.set(outer);
        outcome
    }
}
