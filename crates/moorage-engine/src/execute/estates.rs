//! Keeps each cluster's estate up to date: at every apply, and again before the cluster goes.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering},
};

use futures::future::join_all;
use moorage_core::{Address, Problem, ServerId, Sighting, Traits, judge};

use super::{
    Activity, Run,
    inspect::{Finding, Held},
};
use crate::{CloudError, ClusterAccess, Visit};

impl Run<'_> {
    /// False if the resource is not of a kind that makes others.
    pub(super) fn open_estate(&self, address: &Address, Held { record, live, .. }: &Held) -> bool {
        let traits = self.model(&record.kind).traits(&live.fields, &live.server_id);
        traits
            .map(|traits| self.journal.state().ledger.note_traits(address, &live.server_id, traits))
            .is_some()
    }

    pub(super) fn access<'w>(&self, warn: &'w (dyn Fn(String) + Sync)) -> ClusterAccess<'w> {
        ClusterAccess { allowed: !self.survey.options.cloud_only, warn }
    }

    /// Records each cluster's identities. With `review`, also checks what is declared inside it.
    pub(super) async fn visit_clusters(&self, review: bool) -> Vec<Problem> {
        let clusters: Vec<_> = {
            let (state, world) = (self.journal.state(), self.world());
            let held = state.ledger.records.iter().filter_map(|(address, record)| {
                let (live, model) =
                    (world.observed.get(&record.id)?.as_ref()?, self.model(&record.kind));
                model.traits(&live.fields, &live.server_id)?;
                let proof =
                    judge(&state.ledger, Some(record), model.marking(), live).proof()?.clone();
                Some((address.clone(), Held { record: record.clone(), live: live.clone(), proof }))
            });
            held.collect()
        };
        let visits = clusters.iter().map(async |(address, held)| {
            if !review || self.tally().reread.contains(address) {
                return self.visit(address, held, review).await;
            }
            // Its pools may have changed since it was read, and their groups are identities.
            match self.inspect(address).await? {
                Finding::Ours(fresh) => self.visit(address, &fresh, true).await,
                _ => Ok(()),
            }
        });
        join_all(visits).await.into_iter().filter_map(Result::err).collect()
    }

    async fn visit(&self, address: &Address, held: &Held, review: bool) -> Result<(), Problem> {
        let Held { record, live, proof } = held;
        let cloud = self.cloud(address, record).await?;
        let is_unheard = AtomicBool::new(self.survey.options.cloud_only);
        let warn = |message| {
            is_unheard.store(true, Ordering::Relaxed);
            self.warn(message);
        };
        let visit = Visit { kind: &record.kind, proof, live, access: self.access(&warn) };
        self.open_estate(address, held);
        self.note(address, held, cloud.identify(&visit).await).await?;
        if review {
            // The chain is then the only evidence, and its first link may not outlive the cluster.
            if is_unheard.load(Ordering::Relaxed)
                && let Err(problem) = self.look_over(&live.server_id).await
            {
                self.warn(format!("what {address} has made is not on record: {}", problem.message));
            }
            let records: Vec<_> = (self.journal.state().ledger.records.values())
                .filter(|inner| inner.within.as_ref() == Some(&record.id))
                .filter(|inner| self.model(&inner.kind).is_in_cluster() && visit.access.allowed)
                .cloned()
                .collect();
            let inside: Vec<_> =
                records.iter().map(|inner| (&inner.kind, &inner.applied)).collect();
            let remarks = cloud.review(&visit, &inside).await;
            let remarks = remarks.map_err(|error| error.into_problem(address))?;
            self.tally()
                .remarks
                .extend(remarks.into_iter().map(|remark| format!("{address}: {remark}")));
        }
        Ok(())
    }

    /// The evidence for what a cluster made goes with the cluster and its controllers' clean-up,
    /// so it is read and made durable first.
    pub(super) async fn prepare_for_loss(
        &self,
        address: &Address,
        held: &Held,
    ) -> Result<(), Problem> {
        if !self.open_estate(address, held) {
            return Ok(());
        }
        let Held { record, live, proof } = held;
        let (cloud, warn) = (self.cloud(address, record).await?, |message| self.warn(message));
        let visit = Visit { kind: &record.kind, proof, live, access: self.access(&warn) };
        self.note(address, held, cloud.identify(&visit).await).await?;
        self.look_over(&live.server_id).await?;

        let task = self.begin(address, Activity::WindingDown);
        self.note(address, held, cloud.wind_down(&visit).await).await?;
        task.succeed();
        Ok(())
    }

    async fn note(
        &self,
        address: &Address,
        held: &Held,
        shown: Result<Traits, CloudError>,
    ) -> Result<(), Problem> {
        let traits = shown
            .map_err(|error| error.into_problem(format_args!("cannot look into {address}")))?;
        self.journal.state().ledger.note_traits(address, &held.live.server_id, traits);
        self.journal.commit().await
    }

    /// Lists where a cluster's things can be, and records what the chain of evidence there proves.
    /// What the ledger owns is left out.
    pub(super) async fn look_over(&self, cluster: &ServerId) -> Result<Vec<Sighting>, Problem> {
        let Some(estate) = self.journal.state().ledger.estates.get(cluster).cloned() else {
            return Ok(Vec::new());
        };
        let list = |scope| self.survey.connections.list(scope, &estate.connection, &estate.kind);
        let listings: Result<Vec<_>, _> =
            join_all(estate.traits.scopes.iter().map(list)).await.into_iter().collect();
        let mut sightings = listings?.concat();
        {
            let ledger = &mut self.journal.state().ledger;
            let owned: BTreeSet<_> = ledger.records.values().map(|record| &record.id).collect();
            sightings.retain(|sighting| !owned.contains(&sighting.id));
            let vouchers: Vec<_> = sightings.iter().filter(|s| !s.vouches_for.is_empty()).collect();
            for estate in ledger.estates.values_mut() {
                estate.learn_from(vouchers.iter().copied());
            }
        }
        self.journal.commit().await?;
        Ok(sightings)
    }
}
