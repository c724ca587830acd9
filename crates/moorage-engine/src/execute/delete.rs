//! Deleting: only with a fresh proof, and only done once it reads as gone.

use moorage_core::{
    Action, Address, Declared, Desired, Mode, Mutability, Problem, Record, ResourceId,
};

use super::{
    Activity, Run,
    inspect::{Finding, Held, Patience, overtaken},
    progress::Task,
};
use crate::{CloudError, Delete, Fate};

impl Run<'_> {
    /// What is there and is not ours any more is left alone, and its record dropped.
    pub(super) async fn remove(&self, address: &Address) -> Result<(), Vec<Problem>> {
        let mut task = None;
        if let Finding::Ours(held) = self.inspect(address).await? {
            if let Some(holder) = held.live.holders.first()
                && self.model(&held.record.kind).stays_while_held()
                && !self.survey.options.include.contains(&held.record.id)
            {
                return Err(overtaken(address, &format!("{holder} would be lost with it")).into());
            }
            // A proof that rests on an intent must not be lost once the deletion has begun.
            self.journal.commit().await?;
            self.run_parting_commands(address, &held).await?;
            self.prepare_for_loss(address, &held).await?;
            self.journal
                .state()
                .ledger
                .records
                .entry(address.clone())
                .and_modify(|r| r.delete_sent = true);
            self.journal.commit().await?;
            task = Some(self.begin(address, Activity::Deleting));
            self.delete(address, *held).await?;
        }
        let gone = self.journal.state().ledger.strike(address);
        self.world().observed.extend(gone.iter().map(|id| (id.clone(), None)));
        self.tally().deleted.extend(gone);
        self.journal.commit().await?;
        task.into_iter().for_each(Task::succeed);
        Ok(())
    }

    async fn delete(&self, address: &Address, mut held: Held) -> Result<(), Problem> {
        let record = held.record.clone();
        let failure = |error: CloudError| {
            let applied =
                Declared { sensitive: record.sensitive.clone(), ..record.applied.clone().into() };
            CloudError { message: applied.scrub(&error.message), ..error }
                .into_problem(format_args!("cannot delete {address}"))
        };
        let declares_it =
            |d: &&&Desired| d.id.is_some() && d.lasting_id().is_none_or(|id| *id == record.id);
        let declared = self.desired.get(address).filter(declares_it);
        let mut fields = record.applied.clone();
        let known =
            declared.iter().flat_map(|d| d.declared.fields.clone()).filter(|(_, v)| v.is_known());
        let schema = self.model(&record.kind).schema();
        fields.extend(known.filter(|(path, _)| {
            schema.row(path).is_some_and(|row| row.mutability == Mutability::Local)
        }));
        let (cloud, successor) =
            (self.cloud(address, &record).await?, self.successor_of(address, &record));
        let warn = |message| self.warn(message);

        let (mut faults, mut lag, mut accepted) =
            (Patience::for_faults(), Patience::for_lag(), false);
        loop {
            if !accepted {
                let request = Delete {
                    kind: &record.kind,
                    proof: &held.proof,
                    live: &held.live,
                    fields: &fields,
                    delete_data: self.survey.options.delete_data,
                    successor: successor.as_ref(),
                    access: self.access(&warn),
                };
                match cloud.delete(&request).await {
                    Ok(()) if self.is_recorded(&record.kind) => return Ok(()),
                    Ok(()) => accepted = true,
                    Err(CloudError { fate: Fate::Stale | Fate::Unknown, .. })
                        if faults.pause().await => {}
                    Err(error) => return Err(failure(error)),
                }
            } else if !lag.pause().await {
                let message = "the server reported success, but it is still there";
                return Err(failure(CloudError::new(Fate::Unknown, message)));
            }
            match self.inspect(address).await? {
                Finding::Ours(still) => held = *still,
                Finding::Nothing if accepted => {
                    self.tally().seen_gone.insert(held.live.server_id);
                    return Ok(());
                }
                _ => return Ok(()),
            }
        }
    }

    /// What it covered for, or what covers for it, or else one of its kind that stays in the same
    /// container: a new one if there is any.
    fn successor_of(&self, address: &Address, record: &Record) -> Option<ResourceId> {
        if self.survey.options.mode != Mode::Apply {
            return None;
        }
        let (tally, state) = (self.tally(), self.journal.state());
        let records = &state.ledger.records;
        let sibling = || {
            // What came with a container that this run made never had any work.
            if tally.created.contains(address) {
                return None;
            }
            let siblings = records.iter().filter(|(other, sibling)| {
                *other != address
                    && record.within.is_some()
                    && (&sibling.kind, &sibling.within) == (&record.kind, &record.within)
                    && sibling.token().is_none()
                    && !self.plan.changes.iter().any(|c| {
                        c.address == **other
                            && c.action != Action::Create
                            && c.action != Action::Update
                    })
            });
            siblings
                .max_by_key(|(other, _)| tally.created.contains(*other))
                .map(|(_, sibling)| sibling)
        };
        let covered = record.covers.as_ref().and_then(|covered| records.get(covered));
        let successor = covered.or_else(|| records.get(&address.stand_in())).or_else(sibling);
        successor.map(|successor| successor.id.clone())
    }
}
