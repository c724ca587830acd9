//! Waiting for something that may never happen.

use std::time::Duration;

use tokio::time::{Instant, sleep};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How many causes a message names.
const MOST_NAMED: usize = 10;

/// Growing pauses, until a time is up.
pub(crate) struct Pace {
    since: Instant,
    limit: Duration,
    pause: Duration,
}

impl Pace {
    pub fn within(limit: Duration) -> Self {
        Self { since: Instant::now(), limit, pause: FIRST_PAUSE }
    }

    /// Pauses, or returns false once the time is up.
    pub async fn pause(&mut self) -> bool {
        let left = self.limit.saturating_sub(self.since.elapsed());
        if left.is_zero() {
            return false;
        }
        sleep(self.pause.min(left)).await;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        true
    }
}

/// What a wait is for, on one line.
pub(crate) fn summary(causes: &[String]) -> String {
    let named = causes[..causes.len().min(MOST_NAMED)].join("; ");
    match causes.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named}; and {more} more"),
    }
}
