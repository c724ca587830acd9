//! Brings one desired resource about: by nothing, an update, a create or a replacement.

use std::collections::BTreeSet;

use moorage_core::{
    Address, Cause, Claim, Comparison, Declared, Desired, KindName, Marking, Phase, Problem,
    Record, ResourceId, name_taken,
};

use super::{
    Run,
    inspect::{Finding, Held, overtaken},
    resolve::Resolved,
};

impl Run<'_> {
    /// Nothing is sent, but which fields are ours may have changed.
    pub(super) fn keep(&self, address: &Address) {
        let desired = self.desired[address];
        let Some(record) = self.record(address) else { return };
        let live = self.world().observed.get(&record.id).cloned().flatten();
        let schema = self.model(&desired.kind).schema();
        let comparison = live.map(|live| desired.compare(schema, &record, &live));
        self.record_applied(desired, &record, &comparison.unwrap_or_default());
        self.tally().settled.insert(address.clone());
    }

    pub(super) async fn make(
        &self,
        address: &Address,
        cause: Option<&Cause>,
        parts: &BTreeSet<Address>,
    ) -> Result<(), Vec<Problem>> {
        let resolved = self.resolve(address).await?;
        self.take_over_grant(&resolved);
        let came_with_its_whole = self.tally().created.contains(address);
        match self.inspect(address).await? {
            Finding::Ours(held) if came_with_its_whole => {
                self.finish_create(&resolved, *held).await?;
            }
            _ if came_with_its_whole => self.read_back(&resolved).await?,
            Finding::Shared => {}
            Finding::NotOurs(because) => {
                return Err(name_taken(&resolved.desired, &resolved.id, &because).into());
            }
            Finding::Nothing if self.may_create(address) => self.create(&resolved, parts).await?,
            Finding::Nothing => return Err(overtaken(address, "it is gone").into()),
            Finding::Ours(held) => match (cause, self.has_cause(&resolved.desired, &held)) {
                (Some(Cause::Asked | Cause::FailedCreate(_)), _) | (Some(_), true) => {
                    self.replace(&resolved, *held, parts).await?;
                }
                (None, true) => {
                    return Err(overtaken(address, "it would take a replacement").into());
                }
                (_, false) => self.update(&resolved, *held).await?,
            },
        }
        let twins = self.desired.values().filter(|other| other.id.as_ref() == Some(&resolved.id));
        for settled in twins.map(|twin| &twin.address).chain([address]) {
            self.world().standings.remove(settled);
        }
        self.run_creation_commands(address).await?;
        self.tally().settled.insert(address.clone());
        Ok(self.journal.commit().await?)
    }

    /// A grant whose id was unknown at plan time may prove to be one that is on record under
    /// another address. It must not be taken for someone else's, nor be revoked.
    fn take_over_grant(&self, Resolved { desired, id }: &Resolved) {
        let records = &mut self.journal.state().ledger.records;
        if self.model(&desired.kind).marking() != Marking::Shareable
            || records.contains_key(&desired.address)
        {
            return;
        }
        let twin = records
            .iter()
            .find(|(_, record)| record.id == *id)
            .map(|(a, r)| (a.clone(), r.clone()));
        if let Some((address, record)) = twin {
            if !self.desired.contains_key(&address) {
                records.remove(&address);
            }
            records.insert(desired.address.clone(), Record { covers: None, ..record });
        }
    }

    /// Whether things of this kind exist by being recorded, so that there is nothing to read back.
    pub(super) fn is_recorded(&self, kind: &KindName) -> bool {
        self.model(kind).marking() == Marking::Recorded
    }

    fn has_cause(&self, desired: &Desired, Held { record, live, .. }: &Held) -> bool {
        let schema = self.model(&desired.kind).schema();
        let causes = desired.compare(schema, record, live).causes;
        causes.iter().any(|cause| cause.to.is_known())
    }

    /// The first half of a replacement that deletes first.
    pub(super) async fn vacate(
        &self,
        address: &Address,
        cause: &Cause,
    ) -> Result<(), Vec<Problem>> {
        if self.plan.cause_of(address).is_none() {
            // Someone began its deletion. Should that fail, nobody has agreed to another.
            self.inspect(address).await?;
        } else if self.is_confirmed(address, cause).await? {
            self.remove(address).await?;
        }
        Ok(())
    }

    /// Whether the edit behind a replacement is a real one, now that its value is known.
    async fn is_confirmed(&self, address: &Address, cause: &Cause) -> Result<bool, Vec<Problem>> {
        match cause {
            Cause::Asked | Cause::FailedCreate(_) => Ok(true),
            Cause::Follows(other) => match self.plan.cause_of(other) {
                Some(cause) => Box::pin(self.is_confirmed(other, cause)).await,
                None => Ok(false),
            },
            Cause::Edited => {
                let planned = self.desired[address];
                let Finding::Ours(held) = self.inspect(address).await? else { return Ok(true) };
                Ok(self.has_cause(planned, &held)
                    || self.has_cause(&self.reconsider(address).await?, &held))
            }
        }
    }

    /// A replacement that keeps something in service throughout, where the kind allows.
    async fn replace(
        &self,
        resolved: &Resolved,
        old: Held,
        parts: &BTreeSet<Address>,
    ) -> Result<(), Vec<Problem>> {
        let Resolved { desired, id } = resolved;
        let address = &desired.address;
        if old.record.id != *id {
            // A later step removes it, once nothing uses it.
            self.journal.state().ledger.mark_outgoing(address);
            return self.create(resolved, parts).await;
        }
        let never_served = old.record.token().is_some();
        let stand_in = self.stand_in_for(desired, &old).filter(|_| !never_served);
        match (&stand_in, &desired.lifecycle.create_before_destroy) {
            (Some(stand_in), _) => self.raise(stand_in).await?,
            (None, Some(place)) if !never_served && !self.is_recorded(&desired.kind) => {
                let message = format!("{address} keeps its name, so the new one cannot come first");
                return Err(Problem::new(message).at(place).into());
            }
            (None, _) => {}
        }
        self.remove(address).await?;
        self.create(resolved, parts).await?;
        if stand_in.is_some() {
            self.remove(&address.stand_in()).await?;
        }
        Ok(())
    }

    fn stand_in_for(&self, desired: &Desired, old: &Held) -> Option<Resolved> {
        let model = self.model(&desired.kind);
        let mut fields = desired.declared.fields.clone();
        fields.extend(self.inheritance(desired, old, false));
        let mut fields = model.stand_in(&fields, &self.plan.ledger.owner)?;
        fields.extend(model.inherit(&desired.declared.fields, &old.live));
        let id = model.identify(&fields)?;
        let declared = Declared { fields, ..desired.declared.clone() };
        let (address, lifecycle) = (desired.address.stand_in(), Default::default());
        let desired =
            Desired { address, id: Some(id.clone()), declared, lifecycle, ..desired.clone() };
        Some(Resolved { desired, id })
    }

    /// An interrupted run may have left the stand-in, whole or broken.
    async fn raise(&self, stand_in: &Resolved) -> Result<(), Vec<Problem>> {
        let address = &stand_in.desired.address;
        match self.inspect(address).await? {
            Finding::Ours(held) if held.live.phase == Phase::Ready => return Ok(()),
            Finding::Ours(_) => self.remove(address).await?,
            _ => {}
        }
        self.create(stand_in, &BTreeSet::new()).await
    }

    /// The record of `resolved` with all its values applied.
    pub(super) fn new_record(&self, desired: &Desired, id: &ResourceId, claim: Claim) -> Record {
        let mut record = Record::new(self.model(&desired.kind), desired, id.clone(), claim);
        let state = self.journal.state();
        let needed =
            desired.depends_on.iter().filter_map(|address| state.ledger.records.get(address));
        record.needs.extend(needed.map(|needed| needed.id.clone()));
        record.covers = desired.address.stands_in_for();
        record
    }

    pub(super) fn record_applied(
        &self,
        desired: &Desired,
        earlier: &Record,
        comparison: &Comparison,
    ) {
        let mut record = self.new_record(desired, &earlier.id, earlier.claim.clone());
        record.applied = comparison.applied(&desired.declared, &earlier.applied);
        record.applied.retain(|path, _| self.model(&desired.kind).schema().records(path));
        record.generated = earlier.generated.clone();
        record.awaits_commands = earlier.awaits_commands;
        // A trigger that is unknown for now keeps the digest that it is to be compared with.
        let unknown = desired.lifecycle.triggers.iter().filter(|trigger| trigger.digest.is_none());
        let digests = unknown.filter_map(|trigger| earlier.triggers.get_key_value(&trigger.text));
        record.triggers.extend(digests.map(|(text, digest)| (text.clone(), digest.clone())));
        record.within = record.within.or_else(|| earlier.within.clone());
        let carried_over = |path: &&String| {
            record.applied.get(*path).is_some_and(|value| {
                earlier.applied.get(*path) == Some(value)
                    && desired.declared.fields.get(*path) != Some(value)
            })
        };
        let still_secret: Vec<_> = earlier.sensitive.iter().filter(carried_over).cloned().collect();
        record.sensitive.extend(still_secret);
        self.journal.state().ledger.records.insert(desired.address.clone(), record);
    }
}
