//! How long to wait before asking again, and when to give up.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use moorage_engine::Fate;

use super::{ApiError, Newcomers, Request, request::Effect};

const FIRST_DELAY: Duration = Duration::from_millis(25);
/// Jitter can double a delay.
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

/// About ten seconds in all: an outage should be reported, not sat out.
const TRANSIENT_RETRIES: usize = 8;
/// About two minutes, since most of Google's rate limits are per minute.
const THROTTLED_RETRIES: usize = 22;
/// Hours, since a cluster's upgrade can take that long. The engine's timeout comes first.
const BUSY_RETRIES: usize = 2000;

/// Growing pauses, with jitter so that callers who failed together do not return together.
pub(crate) struct Pace(ExponentialBackoff);

impl Pace {
    fn growing_by(factor: f32) -> ExponentialBuilder {
        let delays = ExponentialBuilder::new().with_factor(factor).with_jitter();
        delays.with_min_delay(FIRST_DELAY).with_max_delay(LONGEST_DELAY).without_max_times()
    }

    fn retries(times: usize) -> Self {
        Self(Self::growing_by(2.0).with_max_times(times).build())
    }

    /// For waiting on something that may never happen.
    pub fn within(patience: Duration) -> Self {
        Self(Self::growing_by(1.5).with_total_delay(Some(patience)).build())
    }

    /// Pauses, or returns false once patience has run out.
    pub async fn pause(&mut self) -> bool {
        self.pause_at_least(Duration::ZERO).await
    }

    async fn pause_at_least(&mut self, least: Duration) -> bool {
        let Some(delay) = self.0.next() else { return false };
        tokio::time::sleep(delay.max(least)).await;
        true
    }
}

/// The tries left to one request, for each sort of failure.
pub(super) struct Retries<'a> {
    transient: Pace,
    throttled: Pace,
    busy: Pace,
    newcomers: &'a Newcomers,
}

impl<'a> Retries<'a> {
    pub fn new(newcomers: &'a Newcomers) -> Self {
        Self {
            newcomers,
            transient: Pace::retries(TRANSIENT_RETRIES),
            throttled: Pace::retries(THROTTLED_RETRIES),
            busy: Pace::retries(BUSY_RETRIES),
        }
    }

    /// Pauses and returns true if `request` should be sent again after `error`.
    pub async fn allow(&mut self, request: &Request, error: &ApiError) -> bool {
        let is_busy = (request.is_busy)(error) || error.is_busy();
        let pace = if request.effect == Effect::Once && error.fate == Fate::Unknown {
            return false;
        } else if is_busy && request.effect != Effect::Read {
            // Writes only: they have a timeout, and nothing but these retries bounds a read.
            &mut self.busy
        } else if self.newcomers.explain(request, error) {
            // Nothing stays new for long.
            &mut self.busy
        } else if is_busy || error.is_throttling() || (request.may_pass)(error) {
            &mut self.throttled
        } else if error.is_transient() {
            &mut self.transient
        } else {
            return false;
        };
        pace.pause_at_least(error.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)).await
    }
}
