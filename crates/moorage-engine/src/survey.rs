//! From files and a state to a plan.
//!
//! Evaluating needs live values, reading them needs the ids that evaluating gives, and what is
//! known depends on what the plan replaces. So the three take turns until none learns anything,
//! and each turn's requests go out together.

use std::collections::BTreeMap;

use futures::future::{join, join_all};
use moorage_core::{
    Catalogue, ConnectionName, Inputs, KindName, Ledger, Mode, Options, Plan, Problem, ResourceId,
    Token, plan,
};

use crate::{
    Connector, Evaluation, Freshness, Goal, Read, Source, World, connections::Connections,
};

#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub catalogue: &'a Catalogue,
    pub connector: &'a dyn Connector,
    pub source: &'a dyn Source,
}

/// A plan, with what it was made from.
pub struct Survey<'a> {
    pub plan: Plan,
    pub evaluation: Evaluation,
    pub(crate) engine: Engine<'a>,
    pub(crate) connections: Connections<'a>,
    pub(crate) world: std::sync::Mutex<World>,
    pub(crate) options: Options,
}

struct Target<'a> {
    kind: &'a KindName,
    connection: &'a ConnectionName,
    token: Option<&'a Token>,
}

impl<'a> Engine<'a> {
    /// Only reads.
    pub async fn survey(
        self,
        ledger: &Ledger,
        options: &Options,
    ) -> Result<Survey<'a>, Vec<Problem>> {
        let mut world = World::new(ledger);
        let mut connections = Connections::new(self.connector);
        loop {
            let mut evaluation = self.source.evaluate(&world, Goal::Everything);
            if !evaluation.errors.is_empty() {
                return Err(evaluation.errors);
            }
            connections.learn(&evaluation);
            if self.find_out(&evaluation, ledger, options, &connections, &mut world).await? {
                continue;
            }
            // A destroy goes by the ledger, so files that name what is gone do not stop it.
            let mut undecided = std::mem::take(&mut evaluation.undecided);
            undecided.retain(|_| options.mode == Mode::Apply);

            let (catalogue, desired) = (self.catalogue, &evaluation.desired);
            let planned =
                plan(&Inputs { catalogue, desired, ledger, observed: &world.observed, options });
            let plan = planned
                .map_err(|errors| if undecided.is_empty() { errors } else { undecided.clone() })?;
            let mut learnt = false;
            for (address, &standing) in &plan.standings {
                if world.standings.get(address) < Some(&standing) {
                    world.standings.insert(address.clone(), standing);
                    learnt = true;
                }
            }
            if learnt {
                continue;
            }
            if !undecided.is_empty() {
                return Err(undecided);
            }
            // What was read too early, before its dependency was known to change, is read again.
            world.answers.retain(|_, (question, _)| evaluation.questions.contains(question));
            let (world, options) = (world.into(), options.clone());
            return Ok(Survey { plan, evaluation, engine: self, connections, world, options });
        }
    }

    /// Reads all that is named and not yet read. False if there was nothing.
    async fn find_out(
        self,
        evaluation: &Evaluation,
        ledger: &Ledger,
        options: &Options,
        connections: &Connections<'_>,
        world: &mut World,
    ) -> Result<bool, Vec<Problem>> {
        let mut targets = targets(evaluation, ledger, options);
        targets.retain(|id, _| !world.observed.contains_key(*id));
        let mut questions = evaluation.questions.clone();
        questions.retain(|question| world.answer(question).is_none());

        // A connection's settings may come from what another reads. Only when nothing else is
        // left to try is its lack an error.
        let ready = |name| connections.is_known(name);
        if targets.values().any(|t| ready(t.connection))
            || questions.iter().any(|q| ready(&q.connection))
        {
            targets.retain(|_, target| connections.is_known(target.connection));
            questions.retain(|question| connections.is_known(&question.connection));
        }
        if targets.is_empty() && questions.is_empty() {
            return Ok(false);
        }

        let read = async |(id, Target { kind, connection, token }): (&ResourceId, Target)| {
            let request = Read { kind, id, token, recorded: None, freshness: Freshness::Survey };
            let live = connections.get(connection).await?.read(&request).await;
            Ok((id.clone(), live.map_err(|e| e.into_problem(format_args!("cannot read {id}")))?))
        };
        let known = targets.into_iter().filter(|(_, t)| self.catalogue.get(t.kind).is_some());
        let (reads, answers) = join(join_all(known.map(read)), connections.ask(questions)).await;

        let before = world.observed.len();
        let mut errors: Vec<Problem> = Vec::new();
        for read in reads {
            match read {
                Ok((id, live)) => _ = world.observed.insert(id, live),
                Err(problem) if errors.contains(&problem) => {}
                Err(problem) => errors.push(problem),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let answers = answers?;
        let learnt = world.observed.len() > before || !answers.is_empty();
        world.answers.extend(answers.into_iter().map(|answer| (answer.0.address.clone(), answer)));
        Ok(learnt)
    }
}

fn targets<'a>(
    evaluation: &'a Evaluation,
    ledger: &'a Ledger,
    options: &Options,
) -> BTreeMap<&'a ResourceId, Target<'a>> {
    let mut targets = BTreeMap::new();
    for record in ledger.records.values() {
        let (kind, connection, token) = (&record.kind, &record.connection, record.token());
        targets.insert(&record.id, Target { kind, connection, token });
    }
    for desired in &evaluation.desired {
        let Some(id) = &desired.id else { continue };
        let (kind, connection) = (&desired.kind, &desired.connection);
        match targets.get_mut(id) {
            Some(target) => target.connection = connection,
            None if options.mode == Mode::Destroy => {}
            None => _ = targets.insert(id, Target { kind, connection, token: None }),
        }
    }
    targets
}
