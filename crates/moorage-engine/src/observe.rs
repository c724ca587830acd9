//! Reads what the files and the ledger name.
//!
//! Evaluating needs live values, and reading them needs the ids that evaluating gives. So the two
//! take turns until neither learns anything, and each turn's requests go out together.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{FutureExt, join, join_all, try_join};
use moorage_core::{
    Claim, ConnectionName, Json, KindName, Ledger, Live, Mode, Options, Phase, Problem, Record,
    ResourceId, Standing,
};

use crate::{
    Engine, Evaluation, Freshness, Goal, Read, World, cloud::read_with_record,
    connections::Connections,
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

/// What came of one turn of reading.
enum Learnt {
    Nothing,
    /// Only what no evaluation depends on.
    Unheeded,
    News,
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
            match self.await_news(&evaluation, ledger, options).await {
                Ok(true) => {}
                _ if !evaluation.errors.is_empty() => return Err(evaluation.errors),
                learnt => return learnt.map(|_| evaluation),
            }
        }
    }

    /// Reads until `evaluation` may be out of date. False if nothing is left to read before that.
    async fn await_news(
        &mut self,
        evaluation: &Evaluation,
        ledger: &Ledger,
        options: &Options,
    ) -> Result<bool, Vec<Problem>> {
        let mut last_resort = false;
        loop {
            last_resort = match self.find_out(evaluation, ledger, options, last_resort).await? {
                Learnt::News => return Ok(true),
                Learnt::Unheeded => {
                    debug_assert!(self.would_repeat(evaluation), "the source heeds it after all");
                    false
                }
                Learnt::Nothing if last_resort => return Ok(false),
                // A connection's settings may come from what another reads. Only when nothing else
                // is left to try does their lack count.
                Learnt::Nothing => true,
            };
        }
    }

    fn would_repeat(&self, evaluation: &Evaluation) -> bool {
        let again = self.engine.source.evaluate(&self.world, Goal::Everything);
        let [first, second] = [evaluation, &again].map(|it| {
            let desired = it.desired.iter();
            let desired =
                desired.map(|it| (&it.address, &it.id, &it.declared.fields, &it.depends_on));
            let problems = [&it.errors, &it.undecided, &it.warnings];
            (Vec::from_iter(desired), &it.connections, &it.outputs, problems)
        });
        // A source may remember an answer, and so ask less.
        first == second && again.questions.iter().all(|it| evaluation.questions.contains(it))
    }

    /// Reads all that is named and not yet read.
    async fn find_out(
        &mut self,
        evaluation: &Evaluation,
        ledger: &Ledger,
        options: &Options,
        last_resort: bool,
    ) -> Result<Learnt, Vec<Problem>> {
        let Self { engine, connections, world, looked_into } = self;
        let all = targets(evaluation, ledger, world, options);
        // The connections of whatever this turn observes.
        let mut heard = BTreeSet::new();
        let (mut to_read, mut to_come) = (Vec::new(), Vec::new());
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
                _ if is_observed => continue,
                Approach::Read => to_read.push((id, target, Freshness::Survey)),
                Approach::Later => {
                    let may_go_in = options.mode == Mode::Apply && !options.cloud_only;
                    let is_likely = may_go_in && is_reachable && model.is_anticipated();
                    to_come.extend(target.record.filter(|_| is_likely));
                    continue;
                }
                Approach::Absent => _ = world.observed.insert(id.clone(), None),
                Approach::Assume => {
                    _ = world.observed.insert(id.clone(), target.record.and_then(as_recorded))
                }
            }
            heard.insert(target.connection);
        }
        for record in to_come {
            anticipate(connections, record).await;
        }
        let mut questions = evaluation.questions.clone();
        questions.retain(|q| {
            world.answer(q).is_none() && (last_resort || connections.is_known(&q.connection))
        });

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
        // Bad credentials are told at once, though a look-up may still wait for a silent API.
        let reads = join_all(to_read.into_iter().map(read)).map(all_or_errors);
        let (reads, answers) = try_join(reads, connections.ask(questions).map(Ok)).await?;
        reads.into_iter().for_each(|(id, live)| world.observe(id, live));
        // What was read inside a container while that was being deleted is gone with it.
        for record in ledger.records.values() {
            let container = record.within.as_ref().and_then(|id| world.observed.get(id));
            if matches!(container, Some(None))
                && !matches!(world.observed.insert(record.id.clone(), None), Some(None))
            {
                heard.insert(&record.connection);
            }
        }
        let answers = answers?;
        let learnt = if !answers.is_empty() || heard.iter().any(|it| engine.source.heeds(world, it))
        {
            Learnt::News
        } else if heard.is_empty() {
            Learnt::Nothing
        } else {
            Learnt::Unheeded
        };
        world.answers.extend(answers.into_iter().map(|answer| (answer.0.address.clone(), answer)));
        Ok(learnt)
    }
}

/// Nothing waits for a cluster's API to tell of what is to go with the cluster: it may be down.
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

/// Each error is told once, however many reads met it.
fn all_or_errors<T>(results: Vec<Result<T, Problem>>) -> Result<Vec<T>, Vec<Problem>> {
    let (mut all, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(one) => all.push(one),
            Err(problem) if errors.contains(&problem) => {}
            Err(problem) => errors.push(problem),
        }
    }
    if errors.is_empty() { Ok(all) } else { Err(errors) }
}

/// Whatever is wrong with the connection is told by the read itself, if it comes to that.
async fn anticipate(connections: &Connections<'_>, record: &Record) {
    let Record { kind, id, connection, .. } = record;
    if let Ok(cloud) = connections.get(connection, kind).await {
        let (token, values) = (record.token(), record.values());
        let (recorded, freshness) = (values.as_ref(), Freshness::Survey);
        cloud.anticipate(&Read { kind, id, token, recorded, freshness });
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
