//! From files and a state to a plan.
//!
//! What is known depends on what the plan replaces, and what must be listed on what it deletes.
//! So observing and planning take turns until the plan asks for nothing more.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, PoisonError},
};

use futures::future::try_join_all;
use moorage_core::{
    Address, Catalogue, Inputs, Ledger, Mode, Options, Plan, Problem, Record, Standing, judge, plan,
};

use crate::{
    ClusterAccess, Connector, Evaluation, Output, Shell, Source, Visit, World,
    connections::Connections, observe::Observer,
};

#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub catalogue: &'a Catalogue,
    pub connectors: &'a [&'a dyn Connector],
    pub source: &'a dyn Source,
    pub shell: &'a dyn Shell,
}

/// A plan, with what it was made from.
pub struct Survey<'a> {
    pub plan: Plan,
    pub evaluation: Evaluation,
    pub(crate) engine: Engine<'a>,
    pub(crate) connections: Connections<'a>,
    pub(crate) world: Mutex<World>,
    pub(crate) options: Options,
}

impl Survey<'_> {
    /// Frees the rest on another thread, since for a large plan that takes a tenth of the time.
    pub fn into_plan(self) -> Plan {
        let rest = (self.evaluation, self.world);
        // If no thread starts, it is freed here.
        _ = std::thread::Builder::new().spawn(move || drop(rest));
        self.plan
    }

    /// The outputs that an apply would add, drop or change. A sensitive value's change does not
    /// count, since an access token is new in every run.
    pub fn changed_outputs(&self, recorded: &BTreeMap<String, Output>) -> Vec<String> {
        let now = &self.evaluation.outputs;
        let is_whole = self.options.mode == Mode::Apply && self.options.targets.is_empty();
        let differs = |name: &&String| match (recorded.get(*name), now.get(*name)) {
            (Some(before), Some(after)) => {
                before != after && !(before.sensitive && after.sensitive)
            }
            (None, _) => true,
            // While anything is pending, it may only be unknown.
            (_, None) => self.plan.changes.is_empty(),
        };
        let names: BTreeSet<_> = recorded.keys().chain(now.keys()).filter(|_| is_whole).collect();
        names.into_iter().filter(differs).cloned().collect()
    }
}

impl<'a> Engine<'a> {
    /// Only reads.
    pub async fn survey(
        self,
        ledger: &Ledger,
        options: &Options,
    ) -> Result<Survey<'a>, Vec<Problem>> {
        let (mut ledger, moved_from) = self.with_moves(ledger);
        let released =
            ledger.records.keys().filter_map(|a| Some((a.clone(), self.source.releases(a)?)));
        let released: BTreeMap<_, _> = released.collect();
        let mut observer = Observer::new(self, &ledger);
        let (mut listings, mut visited, mut warnings) =
            (BTreeMap::new(), BTreeSet::new(), Vec::new());
        let mut evaluation = observer.settle(&ledger, options).await?;
        loop {
            // A destroy goes by the ledger, so files that name what is gone do not stop it.
            evaluation.undecided.retain(|_| options.mode == Mode::Apply);
            let planned = plan(&Inputs {
                catalogue: self.catalogue,
                desired: &evaluation.desired,
                ledger: &ledger,
                observed: &observer.world.observed,
                listings: &listings,
                released: &released,
                moved_from: &moved_from,
                options,
            });
            let plan = match planned {
                Ok(plan) if observer.world.expect(&plan.standings) => {
                    evaluation = observer.settle(&ledger, options).await?;
                    continue;
                }
                // What `-target` leaves out need not be decided, unless its instances, which
                // look undeclared meanwhile, are among what would go.
                Ok(plan) if !options.targets.is_empty() && !plan.drops_anything() => {
                    warnings.append(&mut evaluation.undecided);
                    plan
                }
                _ if !evaluation.undecided.is_empty() => return Err(evaluation.undecided),
                planned => planned?,
            };

            let unvisited: Vec<_> =
                plan.ending_clusters.iter().filter(|a| visited.insert((*a).clone())).collect();
            if unvisited.is_empty() && plan.unlisted.is_empty() {
                // What was read before its dependency was known to change is to be read again.
                let Observer { connections, mut world, .. } = observer;
                world.answers.retain(|_, (question, _)| evaluation.questions.contains(question));
                evaluation.warnings.append(&mut warnings);
                let (world, options) = (world.into(), options.clone());
                return Ok(Survey { plan, evaluation, engine: self, connections, world, options });
            }
            let mut known = plan.ledger.clone();
            warnings.extend(observer.identify(&mut known, &unvisited, options).await?);
            ledger.estates.extend(known.estates);
            let unlisted = plan.unlisted.iter();
            let lists =
                unlisted.map(|(scope, (name, kind))| observer.connections.list(scope, name, kind));
            listings.extend(plan.unlisted.keys().cloned().zip(try_join_all(lists).await?));
        }
    }

    /// The ledger as the files' moves leave it, and the old address of each record that moved.
    pub(crate) fn with_moves(self, ledger: &Ledger) -> (Ledger, BTreeMap<Address, Address>) {
        let mut pending: Vec<_> =
            ledger.records.keys().filter_map(|a| Some((a, self.source.moved(a)?))).collect();
        let (mut moved, mut moved_from) = (ledger.clone(), BTreeMap::new());
        // One move may free the address that another is bound for.
        while let Some(next) = pending.iter().position(|(from, to)| moved.rename(from, to)) {
            let (from, to) = pending.swap_remove(next);
            moved_from.insert(to, from.clone());
        }
        (moved, moved_from)
    }
}

impl World {
    /// True if any of this is news.
    fn expect(&mut self, standings: &BTreeMap<Address, Standing>) -> bool {
        let news = standings
            .iter()
            .filter(|(address, standing)| self.standings.get(*address) < Some(standing));
        let news: Vec<_> = news.map(|(address, standing)| (address.clone(), *standing)).collect();
        let any = !news.is_empty();
        self.standings.extend(news);
        any
    }
}

impl Observer<'_> {
    /// Adds to their estates what the living clusters at `addresses` show. Returns any warnings.
    pub async fn identify(
        &self,
        ledger: &mut Ledger,
        addresses: &[&Address],
        options: &Options,
    ) -> Result<Vec<Problem>, Problem> {
        let warnings = Mutex::new(Vec::new());
        let warn = |message| {
            warnings.lock().unwrap_or_else(PoisonError::into_inner).push(Problem::new(message))
        };
        let access = ClusterAccess { allowed: !options.cloud_only, warn: &warn };
        let known = &*ledger;
        let identify =
            async |address: &Address| {
                let Some(record @ Record { kind, id, connection, .. }) = known.records.get(address)
                else {
                    return Ok(None);
                };
                let (Some(Some(live)), Some(model)) =
                    (self.world.observed.get(id), self.engine.catalogue.get(kind))
                else {
                    return Ok(None);
                };
                let verdict = judge(known, Some(record), model.marking(), live);
                let (Some(proof), Some(mut traits)) =
                    (verdict.proof(), model.traits(&live.fields, &live.server_id))
                else {
                    return Ok(None);
                };
                let cloud = self.connections.get(connection, kind).await?;
                let shown = cloud.identify(&Visit { kind, proof, live, access }).await;
                traits.absorb(shown.map_err(|error| {
                    error.into_problem(format_args!("cannot look into {address}"))
                })?);
                Ok::<_, Problem>(Some((address.clone(), live.server_id.clone(), traits)))
            };
        let found = try_join_all(addresses.iter().map(|address| identify(address))).await?;
        for (address, cluster, traits) in found.into_iter().flatten() {
            ledger.note_traits(&address, &cluster, traits);
        }
        Ok(warnings.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
