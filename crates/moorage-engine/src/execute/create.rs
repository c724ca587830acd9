//! Creating: the intent, the call, and finding out what came of it.

use std::collections::BTreeSet;

use moorage_core::{
    Address, Claim, Desired, Fields, Marking, Phase, Problem, Record, ServerId, Token, Value,
    judge, name_taken,
};

use super::{
    Activity, Run,
    inspect::{Finding, Held, Patience},
    resolve::Resolved,
};
use crate::{Cloud, CloudError, Create, Fate, Part};

impl Run<'_> {
    pub(super) async fn create(
        &self,
        whole: &Resolved,
        part_addresses: &BTreeSet<Address>,
    ) -> Result<(), Vec<Problem>> {
        let Resolved { desired, id } = whole;
        let address = &desired.address;
        let cloud = self.survey.connections.get(&desired.connection, &desired.kind).await?;
        // Seen absent just before the intent: for an unmarked kind, that is all the proof there is.
        if let Some(live) = self.read(&*cloud, address, &desired.kind, id, None).await? {
            let marking = self.model(&desired.kind).marking();
            if marking != Marking::Shareable {
                let verdict = judge(&self.plan.ledger, None, marking, &live);
                let id = live.assigned.as_ref().unwrap_or(id);
                return Err(name_taken(desired, id, verdict.because()).into());
            }
            let record = self.new_record(desired, id, Claim::Shared);
            self.journal.state().ledger.records.insert(address.clone(), record);
            return Ok(());
        }
        let mut parts = Vec::new();
        for address in part_addresses {
            parts.push(self.resolve(address).await?);
        }
        let sent = self.with_inheritance(whole).await?;

        let task = self.begin(address, Activity::Creating);
        let held = self.send_create(&*cloud, whole, &sent.desired.declared.fields, &parts).await?;
        for Resolved { desired, .. } in parts.iter().chain([whole]) {
            let claim = Claim::Owned(held.live.server_id.clone());
            let records = &mut self.journal.state().ledger.records;
            records.entry(desired.address.clone()).and_modify(|record| record.claim = claim);
            self.tally().created.insert(desired.address.clone());
        }
        self.open_estate(address, &held);
        self.journal.commit().await?;
        self.finish_create(&sent, held).await?;
        task.succeed();
        Ok(())
    }

    /// `successor` as it is to be sent.
    async fn with_inheritance(&self, successor: &Resolved) -> Result<Resolved, Problem> {
        let mut successor = successor.clone();
        let covering = {
            let state = self.journal.state();
            let covers_it = |(_, record): &(_, &Record)| {
                record.covers.as_ref() == Some(&successor.desired.address)
            };
            state.ledger.records.iter().find(covers_it).map(|(address, _)| address.clone())
        };
        if let Some(address) = covering
            && let Finding::Ours(held) = self.inspect(&address).await?
        {
            let inherited =
                self.inheritance(&successor.desired, &held, address.stands_in_for().is_some());
            successor.desired.declared.fields.extend(inherited);
        }
        Ok(successor)
    }

    /// A replacement must not undo what others were left to do: it is as large as what now does the
    /// work, even if the files give a size and ignore it, and as far upgraded.
    pub(super) fn inheritance(
        &self,
        desired: &Desired,
        Held { record, live, .. }: &Held,
        from_stand_in: bool,
    ) -> Fields {
        let (model, declared) = (self.model(&desired.kind), &desired.declared);
        let mut inherited = model.inherit(&declared.fields, live);
        for row in model.schema().rows().iter().filter(|row| row.call().is_some()) {
            let (Some(written), Some(now)) =
                (declared.fields.get(&row.path), live.fields.get(&row.path))
            else {
                continue;
            };
            let is_unedited = from_stand_in || record.applied.get(&row.path) == Some(written);
            let has_moved_on =
                row.met_when_edited.is_some() && is_unedited && row.is_met(written, Some(now));
            if has_moved_on || (declared.ignores(&row.path) && matches!(now, Value::Int(_))) {
                inherited.set(&row.path, now.clone());
            }
        }
        inherited
    }

    /// Sends the create until it is known to have been done, or known not to have been.
    async fn send_create(
        &self,
        cloud: &dyn Cloud,
        whole: &Resolved,
        fields: &Fields,
        parts: &[Resolved],
    ) -> Result<Held, Problem> {
        let Resolved { desired, id } = whole;
        let address = &desired.address;
        let failure = |error: CloudError| {
            let mut problem = error.into_problem(format_args!("cannot create {address}"));
            problem.message = parts
                .iter()
                .chain([whole])
                .fold(problem.message, |message, r| r.desired.declared.scrub(&message));
            problem.at(&desired.place)
        };
        let sent_parts: Vec<_> = (parts.iter().map(|part| &part.desired))
            .map(|d| Part { fields: &d.declared.fields, implied: d.birth.is_implied() })
            .collect();

        // An earlier run's token covers a request of that run which is still in flight.
        let earlier = self.record(address).filter(|record| record.id == *id);
        let mut inherited = earlier.and_then(|record| record.token().cloned());
        let mut token = inherited.clone().unwrap_or_else(new_token);
        let mut maybe_done = inherited.is_some();
        let generated = cloud.generate(&desired.kind, fields).await.map_err(failure)?;
        let mut patience = Patience::for_faults();
        loop {
            self.record_intents(whole, parts, &token, &generated).await?;
            let (kind, owner) = (&desired.kind, &self.plan.ledger.owner);
            let request = Create { kind, id, fields, owner, token: &token, parts: &sent_parts };
            let error = cloud.create(&request).await.err();
            let fate = error.as_ref().map(|error| error.fate);

            if fate.is_none() && self.is_recorded(kind) {
                let claim = Claim::Owned(ServerId::new(token.as_str()));
                self.journal
                    .state()
                    .ledger
                    .records
                    .entry(address.clone())
                    .and_modify(|r| r.claim = claim);
            }
            let finding = match fate {
                Some(Fate::Refused | Fate::Stale) if !maybe_done => Finding::Nothing,
                None if inherited.is_none() => self.inspect_once_visible(address).await?,
                _ => self.inspect(address).await?,
            };
            match (finding, fate) {
                (Finding::Ours(held), _) => {
                    return match (&held.live.phase, error) {
                        (_, Some(error)) if error.fate == Fate::Failed => Err(failure(error)),
                        (Phase::Failed(why), _) => Err(failure(CloudError::new(Fate::Failed, why))),
                        _ => Ok(*held),
                    };
                }
                (Finding::NotOurs(because), _) => return Err(name_taken(desired, id, &because)),
                (_, Some(Fate::Unknown)) if patience.pause().await => maybe_done = true,
                // A server that knows a token answers with its first outcome, even a failure.
                (_, Some(Fate::Stale)) if patience.pause().await => token = new_token(),
                // The server answered for the old create that the token names, not for this one.
                (_, None | Some(Fate::Failed)) if inherited.take().is_some() => token = new_token(),
                (_, Some(Fate::Refused | Fate::Stale | Fate::Failed)) => {
                    self.journal.state().ledger.strike(address);
                    self.journal.commit().await?;
                    return Err(failure(error.unwrap_or_else(not_there)));
                }
                (_, None | Some(Fate::Unknown)) => {
                    return Err(failure(error.unwrap_or_else(not_there)));
                }
            }
        }
    }

    async fn record_intents(
        &self,
        whole: &Resolved,
        parts: &[Resolved],
        token: &Token,
        generated: &Fields,
    ) -> Result<(), Problem> {
        for Resolved { desired, id } in [whole].into_iter().chain(parts) {
            let mut record = self.new_record(desired, id, Claim::Intent(token.clone()));
            record.awaits_commands = desired.lifecycle.has_commands;
            if desired.address == whole.desired.address {
                record.generated = generated.clone();
            }
            let ledger = &mut self.journal.state().ledger;
            match ledger.records.get(&desired.address) {
                Some(earlier) if earlier.id != *id => ledger.mark_outgoing(&desired.address),
                // It is gone, and what was in it went with it.
                Some(_) => _ = ledger.strike(&desired.address),
                None => {}
            }
            ledger.records.insert(desired.address.clone(), record);
        }
        self.journal.commit().await
    }

    async fn inspect_once_visible(&self, address: &Address) -> Result<Finding, Problem> {
        let mut patience = Patience::for_lag();
        loop {
            match self.inspect(address).await? {
                Finding::Nothing if patience.pause().await => {}
                finding => return Ok(finding),
            }
        }
    }
}

fn new_token() -> Token {
    Token::new(uuid::Uuid::new_v4().to_string())
}

fn not_there() -> CloudError {
    CloudError::new(Fate::Unknown, "the server reported success, but it is not there")
        .hint("run the same command again")
}
