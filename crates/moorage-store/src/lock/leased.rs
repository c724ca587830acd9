//! The lock of a bucket: an object that its holder keeps rewriting.
//!
//! No two clocks are compared. A contender times, on its own clock, how long the object goes
//! unchanged. The object is never deleted, because a delete cannot be made conditional.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::process::Liveness;
use super::{Holder, KEY, Record};
use crate::Error;
use crate::objects::Objects;
use crate::slot::{Slot, Swap};

const LOOKS_PER_TERM: u32 = 30;
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

pub(super) struct LeasedObject {
    slot: Slot,
    record: Record,
    renewed: Instant,
}

impl LeasedObject {
    pub(super) async fn acquire(objects: &Objects, record: Record) -> Result<Self, Error> {
        loop {
            let mut slot = Slot::read(objects.clone(), KEY.into()).await?;
            if let Some(rival @ Record { holder: Some(holder), .. }) = &decode(&slot)? {
                let alive = match holder.liveness() {
                    Liveness::Running => true,
                    Liveness::Dead => false,
                    Liveness::Unknown => changes_within(&mut slot, rival.term()).await?,
                };
                if alive {
                    let now = decode(&Slot::read(objects.clone(), KEY.into()).await?)?;
                    match now.and_then(|record| record.holder).map(Box::new) {
                        None => continue,
                        holder => return Err(Error::Locked { place: objects.to_string(), holder }),
                    }
                }
            }
            let renewed = Instant::now();
            if slot.swap(record.encode()).await? == Swap::Done {
                return Ok(Self { slot, record, renewed });
            }
        }
    }

    /// Says whether the lease was still ours to renew.
    pub(super) async fn renew(&mut self) -> Result<bool, Error> {
        let started = Instant::now();
        self.record.renewals += 1;
        let held = self.slot.swap(self.record.encode()).await? == Swap::Done;
        self.renewed = started;
        Ok(held)
    }

    pub(super) async fn is_held(&mut self) -> Result<bool, Error> {
        // After a gap in renewals a contender may be about to take over, which only a write
        // stops. A slow read would make such a gap, since it keeps the heartbeat waiting.
        let overdue = self.renewed + self.record.term() / 2;
        if Instant::now() < overdue
            && let Ok(held) = timeout_at(overdue, self.slot.is_undisturbed()).await
        {
            return held;
        }
        self.renew().await
    }

    pub(super) async fn release(mut self) -> Result<(), Error> {
        // If we were overtaken, there is nothing of ours left to free.
        self.slot.swap(Record::free().encode()).await.map(drop)
    }
}

pub(super) async fn force_open(objects: &Objects) -> Result<Option<Holder>, Error> {
    let mut target = None;
    loop {
        let mut slot = Slot::read(objects.clone(), KEY.into()).await?;
        let holder = match decode(&slot) {
            Ok(None | Some(Record { holder: None, .. })) => return Ok(target.flatten()),
            Ok(Some(record)) => record.holder,
            Err(Error::DamagedLock { .. }) => None,
            Err(error) => return Err(error),
        };
        // A renewal calls for another try, but a run that has locked since is left alone.
        let target = target.get_or_insert_with(|| holder.clone());
        if *target != holder || slot.swap(Record::free().encode()).await? == Swap::Done {
            return Ok(target.take());
        }
    }
}

async fn changes_within(slot: &mut Slot, term: Duration) -> Result<bool, Error> {
    let start = Instant::now();
    while start.elapsed() < term {
        sleep((term / LOOKS_PER_TERM).max(SHORTEST_PAUSE)).await;
        if !slot.is_undisturbed().await? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn decode(slot: &Slot) -> Result<Option<Record>, Error> {
    slot.bytes().map(|bytes| Record::decode(bytes, &slot.place())).transpose()
}
