//! When to look again at something that will end by itself.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use tokio::time::Instant;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
/// Pauses double up to this, and stay there until [`PARTS`] lets them grow.
const SHORT_PAUSE: Duration = Duration::from_millis(80);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// An end is noticed late by at most one part in this many of the time that it took to come.
const PARTS: u32 = 25;

/// The waits that draw on one API's quota.
pub struct Polling {
    closely: u32,
    waits: AtomicU32,
}

impl Polling {
    /// More waits than `closely` share the requests that so many would send.
    pub fn new(closely: u32) -> Self {
        Self { closely: closely.max(1), waits: AtomicU32::new(0) }
    }

    pub fn begin(&self) -> Wait<'_> {
        self.waits.fetch_add(1, Ordering::Relaxed);
        let now = Instant::now();
        Wait { polling: self, began: now, looked: now }
    }

    fn pause_after(&self, waited: Duration) -> Duration {
        let crowd = self.waits.load(Ordering::Relaxed).max(self.closely);
        let steady = SHORT_PAUSE.max(waited / PARTS).saturating_mul(crowd) / self.closely;
        steady.min(waited + FIRST_PAUSE).min(LONGEST_PAUSE)
    }
}

/// One wait, which ends when this is dropped.
pub struct Wait<'a> {
    polling: &'a Polling,
    began: Instant,
    looked: Instant,
}

impl Wait<'_> {
    /// Returns when the next look is due. The time that the last one took counts as pause.
    pub async fn pause(&mut self) {
        let pause = self.polling.pause_after(self.looked - self.began);
        tokio::time::sleep_until(self.looked + pause).await;
        self.looked = Instant::now();
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.polling.waits.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many looks each of `crowd` waits takes to see an end after `seconds`, and how late it is.
    fn looks(crowd: usize, seconds: f64) -> (usize, f64) {
        let polling = Polling::new(12);
        let _waits: Vec<_> = (0..crowd).map(|_| polling.begin()).collect();
        let (mut waited, mut looks) = (Duration::ZERO, 0);
        while waited.as_secs_f64() < seconds {
            waited += polling.pause_after(waited);
            looks += 1;
        }
        (looks, waited.as_secs_f64() / seconds)
    }

    #[test]
    fn an_end_is_noticed_within_a_twenty_fifth_of_its_time() {
        for seconds in [2.0, 2.05, 3.0, 10.0, 61.0, 600.0, 7200.0] {
            assert!(looks(12, seconds).1 <= 1.04, "{seconds}");
        }
    }

    #[test]
    fn ten_minutes_cost_under_two_hundred_requests() {
        assert!(looks(1, 600.0).0 < 200);
    }

    #[test]
    fn a_crowd_shares_the_requests_of_the_busiest_minute() {
        for crowd in [12, 30, 100] {
            assert!(crowd * looks(crowd, 60.0).0 <= 2500, "{crowd}");
        }
    }
}
