//! Reads what the files and the ledger name.
//!
//! Evaluating needs live values, and reading them needs the ids that evaluating gives. So the two
//! take turns until neither learns anything, and each turn's requests go out together.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join, join_all};
use moorage_core::{
    Claim, ConnectionName, Json, KindName, Ledger, Live, Mode, Options, Phase, Problem, Record,
    ResourceId, Standing,
};

use crate::{
    Engine, Evaluation, Freshness, Goal, World, cloud::read_with_record, connections::Connections,
};

pub(crate) struct Observer<'a> {
    pub engine: Engine<'a>,
    pub connections: Connections<'a>,
    pub world: World,
    /// What has been read with its holders.
    looked_into: BTreeSet<ResourceId>,
}

struct Target<'a> {
    kind: &'a KindName,
    connection: &'a ConnectionName,
    record: Option<&'a Record>,
    is_desired: bool,
    is_renewed: bool,
}

/// What to do about something that is reached through a cluster's API.
enum Approach {
    Read,
    /// Its cluster has yet to be read.
    Later,
    Absent,
    /// Take it to be as recorded.
    Assume,
}

impl<'a> Observer<'a> {
    pub fn new(engine: Engine<'a>, ledger: &Ledger) -> Self {
        let (connections, world) = (Connections::new(engine.connectors), World::new(ledger));
        Self { engine, connections, world, looked_into: BTreeSet::new() }
    }

    /// Evaluates with everything read that can be.
    pub async fn settle(
        &mut self,
        ledger: &Ledger,
        options: &Options,
    ) -> Result<Evaluation, Vec<Problem>> {
        loop {
            let evaluation = self.engine.source.evaluate(&self.world, Goal::Everything);
            // An error in a block whose count is unknown may be in one that has no instances.
            if !evaluation.errors.is_empty() && evaluation.undecided.is_empty() {
                return Err(evaluation.errors);
            }
            self.connections.learn(&evaluation);
            // A connection's settings may come from what another reads. Only when nothing else
            // is left to try does their lack count.
            let learnt = match self.find_out(&evaluation, ledger, options, false).await {
                Ok(false) => self.find_out(&evaluation, ledger, options, true).await,
                learnt => learnt,
            };
            match learnt {
                Ok(true) => {}
                _ if !evaluation.errors.is_empty() => return Err(evaluation.errors),
                _ => return learnt.map(|_| evaluation),
            }
        }
    }

    /// Reads all that is named and not yet read. False if there was nothing.
    async fn find_out(
        &mut self,
        evaluation: &Evaluation,
        ledger: &Ledger,
        options: &Options,
        last_resort: bool,
    ) -> Result<bool, Vec<Problem>> {
        let Self { engine, connections, world, looked_into } = self;
        let (all, before) = (targets(evaluation, ledger, world, options), world.observed.len());
        let mut to_read = Vec::new();
        for (&id, target) in &all {
            let Some(model) = engine.catalogue.get(target.kind) else { continue };
            let is_reachable = connections.is_known(target.connection);
            // Holders matter only to what may go, which is known once all else is.
            let may_go = last_resort && (!target.is_desired || target.is_renewed);
            let wants_holders = may_go && model.stays_while_held() && !looked_into.contains(id);
            let is_observed = match world.observed.get(id) {
                None => false,
                Some(Some(_)) if wants_holders => true,
                Some(_) => continue,
            };
            let approach = if model.is_in_cluster() {
                approach(target, &all, world, options, is_reachable, last_resort)
            } else if is_reachable || last_resort {
                Approach::Read
            } else {
                Approach::Later
            };
            match approach {
                Approach::Read if wants_holders => {
                    looked_into.insert(id.clone());
                    to_read.push((id, target, Freshness::Fresh));
                }
                _ if is_observed => {}
                Approach::Read => to_read.push((id, target, Freshness::Survey)),
                Approach::Later => {}
                Approach::Absent => _ = world.observed.insert(id.clone(), None),
                Approach::Assume => {
                    _ = world.observed.insert(id.clone(), target.record.and_then(as_recorded))
                }
            }
        }
        let mut questions = evaluation.questions.clone();
        questions.retain(|q| {
            world.answer(q).is_none() && (last_resort || connections.is_known(&q.connection))
        });

        let has_read = !to_read.is_empty();
        let read = async |(id, target, freshness): (&ResourceId, &Target, Freshness)| {
            let Target { kind, connection, record, .. } = *target;
            let cloud = connections.get(connection, kind).await?;
            let container = record.filter(|it| !it.delete_sent).and_then(|it| it.within.as_ref());
            let ahead = async {
                if let Some(estate) = ledger.estates.values().find(|it| Some(&it.id) == container) {
                    cloud.read_ahead(kind, id, &estate.traits).await;
                }
            };
            let (live, ()) =
                join(read_with_record(&*cloud, kind, id, record, freshness), ahead).await;
            Ok((id.clone(), live?))
        };
        let (reads, answers) =
            join(join_all(to_read.into_iter().map(read)), connections.ask(questions)).await;

        let mut errors: Vec<Problem> = Vec::new();
        for read in reads {
            match read {
                Ok((id, live)) => world.observe(id, live),
                Err(problem) if errors.contains(&problem) => {}
                Err(problem) => errors.push(problem),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        // What was read inside a container while that was being deleted is gone with it.
        for record in ledger.records.values() {
            let container = record.within.as_ref().and_then(|id| world.observed.get(id));
            if matches!(container, Some(None)) {
                world.observed.insert(record.id.clone(), None);
            }
        }
        let answers = answers?;
        let learnt = has_read || world.observed.len() > before || !answers.is_empty();
        world.answers.extend(answers.into_iter().map(|answer| (answer.0.address.clone(), answer)));
        Ok(learnt)
    }
}

/// A cluster's API is not asked about what is to go with the cluster: it may be down.
fn approach(
    target: &Target,
    all: &BTreeMap<&ResourceId, Target>,
    world: &World,
    options: &Options,
    is_reachable: bool,
    last_resort: bool,
) -> Approach {
    let cluster = target.record.and_then(|record| all.get_key_value(record.within.as_ref()?));
    if let Some((id, cluster)) = cluster {
        match world.observed.get(*id) {
            None => return Approach::Later,
            Some(None) => return Approach::Absent,
            Some(Some(live)) if live.phase == Phase::Deleting => return Approach::Absent,
            // The files may not declare it until their look-ups are answered.
            Some(Some(_)) if !cluster.is_desired && !last_resort => return Approach::Later,
            Some(Some(_)) if options.mode != Mode::Apply || !cluster.is_desired => {
                return Approach::Assume;
            }
            Some(Some(_)) => {}
        }
    }
    match (options.cloud_only, is_reachable) {
        (true, _) => Approach::Assume,
        (false, true) => Approach::Read,
        (false, false) if !last_resort => Approach::Later,
        // Its cluster does not exist yet. The executor reads before it creates.
        (false, false) if target.record.is_none() || cluster.is_some() => Approach::Assume,
        (false, false) => Approach::Read,
    }
}

fn as_recorded(record: &Record) -> Option<Live> {
    let Claim::Owned(server_id) = &record.claim else { return None };
    Some(Live::new(server_id.clone(), record.values()?, Json::Null))
}

fn targets<'a>(
    evaluation: &'a Evaluation,
    ledger: &'a Ledger,
    world: &World,
    options: &Options,
) -> BTreeMap<&'a ResourceId, Target<'a>> {
    let mut targets = BTreeMap::new();
    let undesired = |kind, connection, record| Target {
        kind,
        connection,
        record,
        is_desired: false,
        is_renewed: false,
    };
    for estate in ledger.estates.values() {
        targets.insert(&estate.id, undesired(&estate.kind, &estate.connection, None));
    }
    for record in ledger.records.values() {
        targets.insert(&record.id, undesired(&record.kind, &record.connection, Some(record)));
    }
    for desired in &evaluation.desired {
        let Some(id) = &desired.id else { continue };
        // The search for a namesake matters only to a create.
        let is_renewed = world.standings.get(&desired.address) == Some(&Standing::Renewed);
        let is_kept = ledger.records.contains_key(&desired.address) && !is_renewed;
        if desired.is_server_named() && is_kept {
            continue;
        }
        let record = targets.get(id).and_then(|target| target.record);
        if options.mode == Mode::Apply || targets.contains_key(id) {
            let (kind, connection) = (&desired.kind, &desired.connection);
            targets.insert(id, Target { kind, connection, record, is_desired: true, is_renewed });
        }
    }
    targets
}
