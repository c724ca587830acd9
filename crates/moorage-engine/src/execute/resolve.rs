//! Values that were unknown at plan time, now that what gives them exists.

use moorage_core::{Address, Desired, Problem, ResourceId};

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

    /// The planned resource, with whatever has become known since. If what it depends on has
    /// changed, the files are evaluated regardless: a condition may have been unknown until now.
    pub(super) async fn reconsider(&self, address: &Address) -> Result<Desired, Vec<Problem>> {
        let planned = self.desired[address];
        let is_settled =
            planned.is_known() && self.survey.connections.is_known(&planned.connection);
        let may_fail_now = self.survey.engine.source.has_conditions()
            && planned.depends_on.iter().any(|other| self.plan.standings.contains_key(other));
        if is_settled && !may_fail_now {
            return Ok(planned.clone());
        }
        let goal = Goal::One(planned.birth.whole().unwrap_or(address));
        let evaluation = self.evaluate(goal).await?;
        if is_settled {
            return Ok(planned.clone());
        }
        let desired = evaluation.desired.into_iter().find(|desired| desired.address == *address);
        let message = || format!("{address} was planned, but the files no longer give it");
        desired.ok_or_else(|| Problem::new(message()).hint("run the same command again").into())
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
