//! Deleting: only with a fresh proof, and only done once it reads as gone.

use moorage_core::{Address, Declared, Problem};

use super::{
    Activity, Run,
    inspect::{Finding, Patience},
};
use crate::{CloudError, Delete, Fate};

impl Run<'_> {
    /// What is there and is not ours any more is left alone, and its record dropped.
    pub(super) async fn remove(&self, address: &Address) -> Result<(), Problem> {
        let (mut faults, mut lag) = (Patience::for_faults(), Patience::for_lag());
        let (mut task, mut accepted) = (None, false);
        while let Finding::Ours(held) = self.inspect(address).await? {
            let record = &held.record;
            let failure = |error: CloudError| {
                let sensitive = record.sensitive.clone();
                let applied = Declared { sensitive, ..record.applied.clone().into() };
                CloudError { message: applied.scrub(&error.message), ..error }
                    .into_problem(format_args!("cannot delete {address}"))
            };
            if accepted {
                if lag.pause().await {
                    continue;
                }
                let message = "the server reported success, but it is still there";
                return Err(failure(CloudError::new(Fate::Unknown, message)));
            }
            // A proof that rests on an intent must not be lost once the deletion has begun.
            self.journal.commit().await?;
            task.get_or_insert_with(|| self.begin(address, Activity::Deleting));
            let declared = self.desired.get(address).filter(|d| d.id.as_ref() == Some(&record.id));
            let fields = declared.map_or(&record.applied, |desired| &desired.declared.fields);
            let request = Delete {
                kind: &record.kind,
                proof: &held.proof,
                live: &held.live,
                fields,
                successor: None,
                access: crate::ClusterAccess::NONE,
            };
            match self.cloud(address, &record.connection).await?.delete(&request).await {
                Ok(()) => accepted = true,
                Err(CloudError { fate: Fate::Stale | Fate::Unknown, .. })
                    if faults.pause().await => {}
                Err(error) => return Err(failure(error)),
            }
        }
        let gone = self.journal.state().ledger.strike(address);
        self.tally().deleted.extend(gone);
        self.journal.commit().await?;
        task.into_iter().for_each(super::progress::Task::succeed);
        Ok(())
    }
}
