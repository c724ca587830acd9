//! The faults of one run.
//!
//! Each is drawn from what a request is and how many like it came before, so that requests which
//! race each other meet the same faults in either order.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;

use crate::{call::Call, dice::Dice};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Not done, and answered with this status.
    Refuse(u16),
    /// Not done, and the connection is cut.
    LoseRequest,
    /// Done, and the connection is cut.
    LoseReply,
    /// Done, and never answered.
    Withhold,
    /// Done, and answered with a server error.
    Disown,
    /// Done late, and others may overtake it.
    Delay(Duration),
    /// The start of a time in which the store, or else the cloud, answers nothing but errors.
    Outage(Duration),
    KillBefore,
    KillAfter,
}

pub struct Weather {
    dice: Dice,
    /// Each of these is a chance in a thousand, for one request.
    faults: u32,
    outages: u32,
    kills: u32,
    loses_store: bool,
    seen: BTreeMap<String, usize>,
    /// The end of an outage, by whether it is the store's.
    down_until: BTreeMap<bool, Instant>,
}

impl Weather {
    pub fn calm() -> Self {
        Self { faults: 0, outages: 0, kills: 0, ..Self::stormy(Dice::new(0)) }
    }

    pub fn stormy(mut dice: Dice) -> Self {
        Self {
            faults: dice.pick(&[0, 30, 80, 200]),
            outages: dice.pick(&[0, 0, 30]),
            kills: dice.pick(&[0, 15, 50, 150]),
            loses_store: false,
            dice,
            seen: BTreeMap::new(),
            down_until: BTreeMap::new(),
        }
    }

    /// Soon the store is out of reach for longer than a lease lasts, and the run lives on.
    #[must_use]
    pub fn losing_the_store(self) -> Self {
        Self { kills: 0, loses_store: true, ..self }
    }

    pub fn strike(&mut self, call: &Call) -> Option<Fault> {
        let earlier = self.seen.entry(call.shape.clone()).or_default();
        let mut dice = self.dice.fork(&format!("{} {earlier}", call.shape));
        *earlier += 1;
        if self.down_until.get(&call.is_to_store).is_some_and(|end| Instant::now() < *end) {
            return Some(Fault::Refuse(500));
        }
        // Reads and renewals far outnumber other writes, and less depends on where among them a
        // run ends.
        let odds = if call.is_write && !call.is_to_lock { 1000 } else { 10_000 };
        if dice.within(1..=odds) <= self.kills {
            return Some(dice.pick(&[Fault::KillBefore, Fault::KillAfter, Fault::KillAfter]));
        }
        if dice.within(1..=odds) <= self.outages {
            return Some(self.begin_outage(call.is_to_store, dice.pick(&[5, 40, 150])));
        }
        if self.loses_store && call.is_write && !call.is_to_store && dice.chance(30) {
            // With a reply that never comes, the run is still waiting when its lease lapses.
            self.begin_outage(true, 200);
            return Some(dice.pick(&[Fault::Withhold, Fault::LoseReply]));
        }
        let odds = if call.is_write { 1000 } else { 3000 };
        (dice.within(1..=odds) <= self.faults).then(|| match dice.below(20) {
            0..4 => Fault::Refuse(429),
            4..7 => Fault::Refuse(dice.pick(&[500, 502, 503])),
            7..9 => Fault::LoseRequest,
            9..14 => Fault::LoseReply,
            14 => Fault::Withhold,
            15..18 => Fault::Disown,
            _ => Fault::Delay(Duration::from_millis(dice.within(100..=5000).into())),
        })
    }

    fn begin_outage(&mut self, is_of_store: bool, seconds: u64) -> Fault {
        let length = Duration::from_secs(seconds);
        self.down_until.insert(is_of_store, Instant::now() + length);
        Fault::Outage(length)
    }
}
