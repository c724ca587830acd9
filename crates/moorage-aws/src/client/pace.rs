//! How long to wait before asking again, and when to give up.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use moorage_engine::Fate;

use super::{ApiError, Request, request::Effect};

/// An outage should be reported, not sat out.
const OUTAGE: Duration = Duration::from_secs(10);
const THROTTLING: Duration = Duration::from_secs(180);
/// IAM takes about this many times longer to reach other services than a write takes to be read.
const IAM_SLOWNESS: u32 = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    /// For a write to show in reads, and in the checks of other writes.
    pub lag: Duration,
    /// For something that is being deleted to let go of what it uses.
    pub release: Duration,
}

/// Growing pauses, with jitter so that callers who failed together do not return together.
pub(crate) struct Pace(ExponentialBackoff);

impl Pace {
    fn up_to(longest: Duration) -> ExponentialBuilder {
        let delays = ExponentialBuilder::new().with_factor(1.5).with_jitter().without_max_times();
        delays.with_min_delay(Duration::from_millis(25)).with_max_delay(longest)
    }

    /// For polling something that will end by itself.
    pub fn polling() -> Self {
        Self(Self::up_to(Duration::from_secs(1)).build())
    }

    /// For waiting on something that may never happen.
    pub fn within(patience: Duration) -> Self {
        let longest = (patience / 10).clamp(Duration::from_millis(25), Duration::from_secs(5));
        Self(Self::up_to(longest).with_total_delay(Some(patience)).build())
    }

    /// Pauses, or returns false once patience has run out.
    pub async fn pause(&mut self) -> bool {
        let Some(delay) = self.0.next() else { return false };
        tokio::time::sleep(delay).await;
        true
    }
}

/// The time left to one request, for each sort of failure.
pub(super) struct Retries {
    transient: Pace,
    throttled: Pace,
    unseen: Pace,
    awaiting_iam: Pace,
    held: Pace,
}

impl Retries {
    pub fn new(patience: Patience) -> Self {
        Self {
            transient: Pace::within(OUTAGE),
            throttled: Pace::within(THROTTLING),
            unseen: Pace::within(patience.lag),
            awaiting_iam: Pace::within(patience.lag * IAM_SLOWNESS),
            held: Pace::within(patience.release),
        }
    }

    /// Pauses and returns true if `request` should be sent again after `error`.
    pub async fn allow(&mut self, request: &Request, error: &ApiError) -> bool {
        let is_making = request.effect != Effect::Read && !request.is_removal();
        let pace = match error {
            _ if request.effect == Effect::Once && error.fate == Fate::Unknown => return false,
            _ if error.is_throttling() => &mut self.throttled,
            _ if (request.is_passing)(error) => &mut self.held,
            _ if request.is_removal() && error.is_in_use() => &mut self.held,
            // What it names may have been made a moment ago.
            _ if is_making && error.is_not_found() => &mut self.unseen,
            _ if is_making && error.is_awaiting_iam() => &mut self.awaiting_iam,
            _ if error.is_transient() => &mut self.transient,
            _ => return false,
        };
        pace.pause().await
    }
}
