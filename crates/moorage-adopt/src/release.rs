//! Letting go of a deployment: the stamps come off, and then the ledger is dropped.
//!
//! In that order, a killed run leaves everything still ours, and the next run finishes.

use futures::future::join_all;
use moorage_core::{Address, Claim, Ledger, Problem, Record, ResourceId, judge};
use moorage_engine::{Custody, Engine, Journal};

pub struct Release<'a> {
    /// What is on record and still there, by address.
    pub holdings: Vec<Holding>,
    pub warnings: Vec<Problem>,
    custody: Custody<'a>,
}

#[derive(Clone, Debug)]
pub struct Holding {
    pub address: Address,
    pub record: Record,
    pub mark: Mark,
}

/// What becomes of a resource's stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    None,
    ComesOff,
    /// It is in a field that cannot change.
    Stays,
    /// Its cluster's API is not contacted.
    Unseen,
}

impl<'a> Release<'a> {
    /// Only reads.
    pub async fn plan(
        engine: Engine<'a>,
        ledger: &Ledger,
        cloud_only: bool,
    ) -> Result<Self, Vec<Problem>> {
        let mut custody = engine.custody(ledger, cloud_only);
        let mut warnings = custody.evaluate().await?.warnings;
        let (ledger, mut holdings) = (custody.ledger(), Vec::new());
        for (address, record) in &ledger.records {
            let model = custody.catalogue().get(&record.kind).ok_or_else(|| {
                Problem::new(format!("this moorage does not know the kind {}", record.kind))
                    .hint("a newer moorage wrote the state: upgrade")
            })?;
            let Some(live) = custody.seen(&record.id) else { continue };
            let is_proved = judge(ledger, Some(record), model.marking(), live).proof().is_some();
            let mut record = record.clone();
            if is_proved {
                record.confirm(live);
            }
            let is_stamped = live.stamp.as_ref() == Some(&ledger.owner);
            let mark = match is_proved && custody.can_stamp(&record, live).await? {
                true if model.is_in_cluster() && live.body.is_null() => Mark::Unseen,
                true if is_stamped => Mark::ComesOff,
                false if is_stamped && is_proved => Mark::Stays,
                _ => Mark::None,
            };
            // The stamp is all that some kinds have for an id, and a killed run may have taken it.
            let was_known_by_stamp = live.stamp.is_none()
                && matches!(&record.claim, Claim::Owned(id) if id.as_str() == ledger.owner.as_str());
            if is_proved || was_known_by_stamp || record.claim == Claim::Shared {
                holdings.push(Holding { address: address.clone(), record, mark });
            }
        }
        for (cluster, estate) in &ledger.estates {
            if custody.seen(&estate.id).is_none_or(|live| live.server_id != *cluster) {
                let message = format!(
                    "{} is gone, and the evidence for anything that it left is dropped too",
                    estate.address
                );
                warnings.push(Problem::new(message).hint("run `moorage sweep` first"));
            }
        }
        Ok(Self { holdings, warnings, custody })
    }

    /// Returns what lost its stamp. While any stamp has yet to come off, the ledger stays whole.
    pub async fn carry_out(&self, journal: &Journal) -> Result<Vec<ResourceId>, Vec<Problem>> {
        let stamped = self.holdings.iter().filter(|holding| holding.mark == Mark::ComesOff);
        let stamped: Vec<_> = stamped.map(|holding| &holding.record).collect();
        let results = join_all(stamped.iter().map(|r| self.custody.set_stamp(r, None))).await;
        let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        {
            let mut state = journal.state();
            // The UID stays, so that a stamp which could not come off is no bar to adopting again.
            state.ledger = Ledger::new(state.ledger.owner.clone());
            state.outputs.clear();
        }
        journal.commit().await?;
        Ok(stamped.into_iter().map(|record| record.id.clone()).collect())
    }
}
