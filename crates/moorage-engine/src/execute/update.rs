//! Updating in place, and the read-back that follows every write.

use moorage_core::{Desired, Difference, Problem, compare, unmet};

use super::{
    Activity, Run,
    inspect::{Finding, Held, Patience, overtaken},
    resolve::Resolved,
};
use crate::{CloudError, Fate, Update};

impl Run<'_> {
    pub(super) async fn update(&self, resolved: &Resolved, held: Held) -> Result<(), Vec<Problem>> {
        let desired = &resolved.desired;
        let (address, declared) = (&desired.address, &desired.declared);
        let (schema, earlier) = (self.model(&desired.kind).schema(), held.record.clone());
        let differences =
            |held: &Held| compare(schema, declared, &earlier.applied, &held.live.fields);

        let comparison = differences(&held);
        if !comparison.updates.is_empty() {
            let task = self.begin(address, Activity::Updating);
            if let Some(record) = self.journal.state().ledger.records.get_mut(address) {
                record.applied = comparison.pending(schema, declared, &earlier.applied);
                record.sensitive.extend(declared.sensitive.iter().cloned());
            }
            self.journal.commit().await?;
            let updates = |held: &Held| differences(held).updates;
            let held = self.send_updates(desired, held, &updates).await.inspect_err(|_| {
                // For a recorded kind the record is the claim, and a refused one must not stand.
                if self.is_recorded(&desired.kind) {
                    self.journal.state().ledger.records.insert(address.clone(), earlier.clone());
                }
            })?;
            // Of what has no life outside the ledger, a read gives back only what is recorded.
            if !self.is_recorded(&desired.kind) || self.model(&desired.kind).is_in_cluster() {
                self.verify(desired, held, &updates).await?;
            }
            self.tally().updated.insert(address.clone());
            task.succeed();
        }
        self.record_applied(desired, &earlier, &comparison);
        if self.is_recorded(&desired.kind) {
            self.inspect(address).await?;
        }
        Ok(())
    }

    /// Checks a part that its whole's create call made, and that a first look did not find.
    pub(super) async fn read_back(&self, resolved: &Resolved) -> Result<(), Vec<Problem>> {
        let held = self.still_ours(&resolved.desired).await?;
        self.finish_create(resolved, held).await
    }

    /// Sends what the create call could not carry, then checks every declared value.
    pub(super) async fn finish_create(
        &self,
        resolved: &Resolved,
        held: Held,
    ) -> Result<(), Vec<Problem>> {
        let desired = &resolved.desired;
        let schema = self.model(&desired.kind).schema();
        let missing = |held: &Held| unmet(schema, &desired.declared.fields, &held.live.fields);
        let follow_ups = |held: &Held| {
            let mut missing = missing(held);
            missing.retain(|update| schema.row(&update.path).is_some_and(|row| row.after_create));
            missing
        };
        let held = self.send_updates(desired, held, &follow_ups).await?;
        self.verify(desired, held, &missing).await
    }

    /// Each try sends what still differs then, so none repeats what an earlier one achieved.
    async fn send_updates(
        &self,
        desired: &Desired,
        mut held: Held,
        differences: &(dyn Fn(&Held) -> Vec<Difference> + Sync),
    ) -> Result<Held, Problem> {
        let cloud = self.survey.connections.get(&desired.connection, &desired.kind).await?;
        let mut patience = Patience::for_faults();
        loop {
            let updates = differences(&held);
            if updates.is_empty() {
                return Ok(held);
            }
            let request = Update {
                kind: &desired.kind,
                proof: &held.proof,
                live: &held.live,
                fields: &desired.declared.fields,
                updates: &updates,
                owner: &self.plan.ledger.owner,
            };
            match cloud.update(&request).await {
                Ok(()) => return self.still_ours(desired).await,
                Err(CloudError { fate: Fate::Stale | Fate::Unknown, .. })
                    if patience.pause().await =>
                {
                    held = self.still_ours(desired).await?;
                }
                Err(error) => {
                    let message = desired.declared.scrub(&error.message);
                    let problem = CloudError { message, ..error }
                        .into_problem(format_args!("cannot update {}", desired.address));
                    return Err(problem.at(desired.place_of(&updates[0].path)));
                }
            }
        }
    }

    /// Fails, naming each field, if anything still differs once reads have had time to catch up.
    async fn verify(
        &self,
        desired: &Desired,
        mut held: Held,
        differences: &(dyn Fn(&Held) -> Vec<Difference> + Sync),
    ) -> Result<(), Vec<Problem>> {
        let mut patience = Patience::for_lag();
        loop {
            let missing = differences(&held);
            if missing.is_empty() {
                return Ok(());
            }
            if !patience.pause().await {
                return Err(missing
                    .iter()
                    .map(|missing| not_taken(desired, &held, missing))
                    .collect());
            }
            held = self.still_ours(desired).await?;
        }
    }

    async fn still_ours(&self, desired: &Desired) -> Result<Held, Problem> {
        match self.inspect(&desired.address).await? {
            Finding::Ours(held) => Ok(*held),
            Finding::NotOurs(because) => Err(overtaken(&desired.address, &because)),
            Finding::Nothing | Finding::Shared => Err(overtaken(&desired.address, "it is gone")),
        }
    }
}

fn not_taken(
    desired: &Desired,
    held: &Held,
    Difference { path, from, to }: &Difference,
) -> Problem {
    let values = match from {
        _ if held.record.sensitive.contains(path) => "it reads back as something else".to_owned(),
        Some(live) => format!("{to} was sent, and it reads back as {live}"),
        None => format!("{to} was sent, and it reads back unset"),
    };
    Problem::new(format!("{path} of {} did not take: {values}", desired.address))
        .hint("the server accepted the request and did not keep the value; it is not in effect")
        .at(desired.place_of(path))
}
