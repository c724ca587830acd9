//! A fresh look at a resource, and a fresh verdict, before and after each write.

use std::{sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use moorage_core::{
    Address, Claim, KindName, Live, Phase, Problem, Proof, Record, ResourceId, Verdict, judge,
};

use super::{Activity, Run};
use crate::{Cloud, Freshness, cloud::read_with_record};

/// Something that is there and is ours.
pub(super) struct Held {
    pub record: Record,
    pub live: Live,
    pub proof: Proof,
}

pub(super) enum Finding {
    Ours(Box<Held>),
    Shared,
    /// No record, or nothing at its id.
    Nothing,
    NotOurs(String),
}

/// Pauses between tries, each longer than the last.
pub(crate) struct Patience(ExponentialBackoff);

impl Patience {
    /// For a read to catch up with a write: about three seconds.
    pub fn for_lag() -> Self {
        Self::new(5)
    }

    /// For a server to recover: about half a minute.
    pub fn for_faults() -> Self {
        Self::new(9)
    }

    fn new(pauses: usize) -> Self {
        let (shortest, longest) = (Duration::from_millis(50), Duration::from_secs(5));
        let builder = ExponentialBuilder::new().with_min_delay(shortest).with_max_delay(longest);
        Self(builder.with_max_times(pauses).with_jitter().build())
    }

    /// False once it has run out.
    pub async fn pause(&mut self) -> bool {
        let Some(pause) = self.0.next() else { return false };
        tokio::time::sleep(pause).await;
        true
    }
}

impl Run<'_> {
    /// Looks at what `address` records. An intent that proves to have been carried out is closed.
    pub(super) async fn inspect(&self, address: &Address) -> Result<Finding, Problem> {
        let Some(mut record) = self.record(address) else { return Ok(Finding::Nothing) };
        let cloud = self.cloud(address, &record).await?;
        let live = self.read(&*cloud, address, &record.kind, &record.id, Some(&record)).await?;
        let Some(live) = live else { return Ok(Finding::Nothing) };
        if record.claim == Claim::Shared {
            return Ok(Finding::Shared);
        }
        let marking = self.model(&record.kind).marking();
        let proof = match judge(&self.journal.state().ledger, Some(&record), marking, &live) {
            Verdict::Owned(proof) => proof,
            verdict => return Ok(Finding::NotOurs(verdict.because().to_owned())),
        };
        record.confirm(&live);
        self.journal.state().ledger.records.entry(address.clone()).and_modify(|r| r.confirm(&live));
        let mut world = self.world();
        world.ids.insert(address.clone(), record.id.clone());
        world.observed.insert(record.id.clone(), Some(live.clone()));
        Ok(Finding::Ours(Box::new(Held { record, live, proof })))
    }

    /// Reads `id` once it is neither being created nor being deleted.
    pub(super) async fn read(
        &self,
        cloud: &dyn Cloud,
        address: &Address,
        kind: &KindName,
        id: &ResourceId,
        record: Option<&Record>,
    ) -> Result<Option<Live>, Problem> {
        let (mut wait, mut waiting) = (None, None);
        loop {
            let live = read_with_record(cloud, kind, id, record, Freshness::Fresh).await?;
            if !live.as_ref().is_some_and(|l| matches!(l.phase, Phase::Creating | Phase::Deleting))
            {
                waiting.into_iter().for_each(super::progress::Task::succeed);
                self.world().observed.insert(id.clone(), live.clone());
                return Ok(live);
            }
            waiting.get_or_insert_with(|| self.begin(address, Activity::Waiting));
            // The step's timeout is the limit.
            wait.get_or_insert_with(|| self.polling.begin()).pause().await;
        }
    }

    /// The connection that the files give `address` now, or else the one on record.
    pub(super) async fn cloud(
        &self,
        address: &Address,
        record: &Record,
    ) -> Result<Arc<dyn Cloud>, Problem> {
        let desired = self.desired.get(address).filter(|desired| desired.kind == record.kind);
        let name = desired.map_or(&record.connection, |desired| &desired.connection);
        self.survey.connections.get(name, &record.kind).await
    }

    pub(super) fn record(&self, address: &Address) -> Option<Record> {
        self.journal.state().ledger.records.get(address).cloned()
    }
}

/// The error for a cloud that no longer is as the plan found it.
pub(super) fn overtaken(address: &Address, what: &str) -> Problem {
    Problem::new(format!("{address} has changed since the plan was made: {what}"))
        .hint("run the same command again for a new plan")
}
