//! Values that were unknown at plan time, now that what gives them exists.

use std::collections::BTreeSet;

use moorage_core::{Address, Desired, Problem, ResourceId, Step, Work};

use super::Run;
use crate::{Evaluation, Goal};

/// A desired resource with nothing unknown left in it.
#[derive(Clone)]
pub(super) struct Resolved {
    pub desired: Desired,
    pub id: ResourceId,
}

impl Run<'_> {
    pub(super) async fn resolve(&self, address: &Address) -> Result<Resolved, Vec<Problem>> {
        let desired = self.reconsider(address).await?;
        let fields = &desired.declared.fields;
        match (desired.id.clone(), fields.iter().find(|(_, value)| !value.is_known())) {
            (Some(id), None) => Ok(Resolved { desired, id }),
            (_, unknown) => {
                let path = unknown.map_or("name", |(path, _)| path);
                let message = format!("{path} of {address} is still unknown when it is needed");
                Err(Problem::new(message).at(desired.place_of(path)).into())
            }
        }
    }

    /// The planned resource, with whatever has become known since.
    pub(super) async fn reconsider(&self, address: &Address) -> Result<Desired, Vec<Problem>> {
        let planned = self.desired[address];
        if let Some(resolved) = self.tally().resolved.get(address) {
            return Ok(resolved.clone());
        }
        if !self.needs_evaluating(planned) {
            return Ok(planned.clone());
        }
        let is_settled = self.is_settled(planned);
        let goal = Goal::One(planned.birth.whole().unwrap_or(address));
        let evaluation = self.evaluate(goal).await?;
        if is_settled {
            return Ok(planned.clone());
        }
        let desired = evaluation.desired.into_iter().find(|desired| desired.address == *address);
        let message = || format!("{address} was planned, but the files no longer give it");
        desired.ok_or_else(|| Problem::new(message()).hint("run the same command again").into())
    }

    fn is_settled(&self, planned: &Desired) -> bool {
        planned.is_known() && self.survey.connections.is_known(&planned.connection)
    }

    /// Even what is settled does, if what it depends on has changed: a condition may have been
    /// unknown until now.
    fn needs_evaluating(&self, planned: &Desired) -> bool {
        let is_changed = |other| self.plan.standings.contains_key(other);
        !self.is_settled(planned)
            || (self.survey.engine.source.has_conditions()
                && planned.depends_on.iter().any(is_changed))
    }

    /// Each instance of a block needs every instance of the blocks that it names, so evaluating
    /// them one by one is quadratic. A block with an error or an open question is still left to its
    /// steps, so that one instance's failure holds back no other.
    pub(super) fn resolve_together<'s>(&self, ready: impl Iterator<Item = &'s Step>) {
        let (mut pending, mut wanted) = (BTreeSet::new(), BTreeSet::new());
        for Step { address, work, .. } in ready {
            if let Work::Make { parts, .. } = work
                && !self.tally().resolved.contains_key(address)
                && self.needs_evaluating(self.desired[address])
            {
                pending.insert(address);
                wanted.insert(address);
                wanted.extend(parts);
            }
        }
        while pending.len() > 1
            && let Some(first) = pending.pop_first()
        {
            let (evaluation, is_answered) = {
                let (world, birth) = (self.world(), &self.desired[first].birth);
                let whole = birth.whole().unwrap_or(first);
                let Some(evaluation) = self.survey.engine.source.evaluate_block(&world, whole)
                else {
                    continue;
                };
                let is_answered = evaluation.questions.iter().all(|q| world.answer(q).is_some());
                (evaluation, is_answered)
            };
            pending.retain(|address| evaluation.desired.iter().all(|d| d.address != **address));
            if !is_answered || !evaluation.errors.is_empty() || !evaluation.undecided.is_empty() {
                continue;
            }
            let resolved = evaluation.desired.iter().filter(|d| wanted.contains(&d.address));
            for desired in resolved.filter(|desired| desired.is_known()) {
                let planned = self.desired[&desired.address];
                let desired = if self.is_settled(planned) { planned } else { desired };
                self.tally().resolved.insert(desired.address.clone(), desired.clone());
            }
            self.survey.connections.learn(&evaluation);
        }
    }

    /// Evaluates, reading the data sources that had to wait for this run's changes.
    pub(super) async fn evaluate(&self, goal: Goal<'_>) -> Result<Evaluation, Vec<Problem>> {
        loop {
            let (mut evaluation, unanswered) = {
                let world = self.world();
                let evaluation = self.survey.engine.source.evaluate(&world, goal);
                let questions = evaluation.questions.iter().filter(|q| world.answer(q).is_none());
                let unanswered: Vec<_> = questions.cloned().collect();
                (evaluation, unanswered)
            };
            self.survey.connections.learn(&evaluation);
            if unanswered.is_empty() || !evaluation.errors.is_empty() {
                if self.survey.options.targets.is_empty() || !matches!(goal, Goal::Everything) {
                    evaluation.errors.append(&mut evaluation.undecided);
                }
                return if evaluation.errors.is_empty() {
                    Ok(evaluation)
                } else {
                    Err(evaluation.errors)
                };
            }
            let answers = self.survey.connections.ask(unanswered).await?;
            self.world().answers.extend(answers.into_iter().map(|a| (a.0.address.clone(), a)));
        }
    }
}
