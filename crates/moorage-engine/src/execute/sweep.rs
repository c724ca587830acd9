//! Deletes what a cluster left, holders first, until a fresh listing shows nothing more.

use std::collections::BTreeSet;

use futures::future::join_all;
use moorage_core::{
    Address, Change, Estate, Kept, Problem, ResourceId, ServerId, Sighting, Verdict, attribute,
    take_next_wave,
};

use super::{Activity, Run, inspect::Patience};
use crate::{Cloud, Fate};

type Doomed<'a> = (&'a Sighting, Verdict);

impl Run<'_> {
    pub(super) async fn sweep(&self, cluster: &ServerId, last: bool) -> Result<(), Vec<Problem>> {
        let Some(estate) = self.journal.state().ledger.estates.get(cluster).cloned() else {
            return Ok(());
        };
        let Estate { address, kind, id, connection, .. } = &estate;
        let cloud = self.survey.connections.get(connection, kind).await?;
        // A replacement that proved needless leaves the cluster alive, and all that it made.
        let record = self.record(address).filter(|record| record.id == *id);
        let is_gone = self.tally().seen_gone.contains(cluster);
        if !is_gone
            && let Some(live) = self.read(&*cloud, address, kind, id, record.as_ref()).await?
            && live.server_id == *cluster
        {
            return Ok(());
        }
        let (mut patience, mut failures) = (Patience::for_faults(), Vec::new());
        for pass in 0.. {
            let sightings = self.look_over(cluster).await?;
            let (doomed, kept) = self.sort_out(cluster, &sightings);
            let (free, blocked) = split_off_blocked(doomed, &sightings);
            if free.is_empty() {
                if !blocked.is_empty() && !self.survey.options.skip_blocked {
                    return Err(blocked
                        .iter()
                        .map(|(held, holder)| in_the_way(held, holder))
                        .collect());
                }
                let still_there = sightings.iter().map(|sighting| &sighting.id).collect();
                self.close_sweep(cluster, &still_there, kept, last && blocked.is_empty());
                break;
            }
            // What is listed again after its deletion has come back, or the listing lags.
            if pass > 0 && !patience.pause().await {
                let stubborn = |(sighting, _): &Doomed| {
                    Problem::new(format!("{} is still there after its deletion", sighting.id))
                };
                return Err(if failures.is_empty() {
                    free.iter().map(stubborn).collect()
                } else {
                    failures
                });
            }
            failures = self.delete_in_order(&*cloud, free).await?;
        }
        Ok(self.journal.commit().await?)
    }

    fn sort_out<'s>(
        &self,
        cluster: &ServerId,
        sightings: &'s [Sighting],
    ) -> (Vec<Doomed<'s>>, Vec<Kept>) {
        let (state, options) = (self.journal.state(), &self.survey.options);
        let (mut doomed, mut kept) = (Vec::new(), Vec::new());
        let Some(Estate { traits, .. }) = state.ledger.estates.get(cluster) else {
            return (doomed, kept);
        };
        // Only what bears a mark of this cluster is worth holding against all the others.
        let is_its = |tie| traits.identities.contains(tie) || traits.likenesses.contains(tie);
        for sighting in sightings.iter().filter(|sighting| sighting.ties.iter().any(is_its)) {
            match attribute(&state.ledger, sighting, &options.include) {
                Some((maker, _)) if maker != cluster => {}
                Some((_, verdict @ Verdict::Derived(_))) if options.may_delete(sighting) => {
                    doomed.push((sighting, verdict))
                }
                Some((_, verdict)) => kept.push(Kept::leftover(sighting, &verdict)),
                None => {}
            }
        }
        (doomed, kept)
    }

    /// Returns the failures worth another try.
    async fn delete_in_order(
        &self,
        cloud: &dyn Cloud,
        mut left: Vec<Doomed<'_>>,
    ) -> Result<Vec<Problem>, Vec<Problem>> {
        while !left.is_empty() {
            let wave = take_next_wave(&mut left, |(sighting, _)| *sighting);
            let results =
                join_all(wave.iter().map(|doomed| self.delete_leftover(cloud, doomed))).await;
            let (passing, lasting): (Vec<_>, Vec<_>) = results
                .into_iter()
                .filter_map(Result::err)
                .partition(|(fate, _)| matches!(fate, Fate::Stale | Fate::Unknown));
            let problems = |failures: Vec<(Fate, Problem)>| {
                failures.into_iter().map(|(_, problem)| problem).collect()
            };
            if !lasting.is_empty() {
                return Err(problems(lasting));
            }
            if !passing.is_empty() {
                return Ok(problems(passing));
            }
        }
        Ok(Vec::new())
    }

    async fn delete_leftover(
        &self,
        cloud: &dyn Cloud,
        (sighting, verdict): &Doomed<'_>,
    ) -> Result<(), (Fate, Problem)> {
        let Some(proof) = verdict.proof() else { return Ok(()) };
        let task = self.begin(&Address::new(sighting.id.as_str()), Activity::Deleting);
        let deleted = cloud.delete_sighted(&sighting.kind, proof).await;
        deleted.map_err(|error| {
            (error.fate, error.into_problem(format_args!("cannot delete {}", sighting.id)))
        })?;
        task.succeed();
        if self.tally().deleted.insert(sighting.id.clone()) {
            self.tally().swept.push(Change::sweeping(sighting, verdict));
        }
        Ok(())
    }

    /// An estate stays on record while anything of it does, for a later `--delete-data`.
    fn close_sweep(
        &self,
        cluster: &ServerId,
        still_there: &BTreeSet<&ResourceId>,
        kept: Vec<Kept>,
        close: bool,
    ) {
        if close && kept.is_empty() {
            self.journal.state().ledger.estates.remove(cluster);
        }
        let mut tally = self.tally();
        // The cluster's own controllers removed some of what the plan listed.
        let planned =
            self.plan.leftovers.iter().filter(|(_, maker)| *maker == cluster).map(|(id, _)| id);
        tally.deleted.extend(planned.filter(|id| !still_there.contains(id)).cloned());
        let is_news =
            |kept: &Kept| self.plan.kept.iter().chain(&tally.kept).all(|known| known.id != kept.id);
        let news: Vec<_> = kept.into_iter().filter(is_news).collect();
        tally.kept.extend(news);
    }
}

/// Sets apart what something that stays holds, at any remove, each with what holds it.
fn split_off_blocked<'s>(
    mut doomed: Vec<Doomed<'s>>,
    sightings: &'s [Sighting],
) -> (Vec<Doomed<'s>>, Vec<(&'s ResourceId, &'s ResourceId)>) {
    let mut blocked = Vec::new();
    loop {
        let going: BTreeSet<_> = doomed.iter().map(|(sighting, _)| &sighting.id).collect();
        let staying = sightings.iter().filter(|sighting| !going.contains(&sighting.id));
        let holds =
            staying.flat_map(|holder| holder.holds.iter().map(move |held| (held, &holder.id)));
        let found: Vec<_> = holds.filter(|(held, _)| going.contains(held)).collect();
        if found.is_empty() {
            return (doomed, blocked);
        }
        doomed.retain(|(sighting, _)| found.iter().all(|(held, _)| **held != sighting.id));
        blocked.extend(found);
    }
}

fn in_the_way(held: &ResourceId, holder: &ResourceId) -> Problem {
    Problem::new(format!("cannot delete {held}: {holder} holds it, and is to stay"))
        .hint("remove what holds it; or destroy with --skip-blocked, which leaves both")
}
