//! Variables, locals and outputs, and the conditions that guard them.

use super::walk::{Needs, Outcome, PlaceId, Walk};
use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::graph::NodeId;
use crate::module::{Check, Condition, Formula, OutputBlock, Variable};
use crate::syntax::{Reference, Target};
use crate::value::{Type, convert};
use crate::{Diagnostic, Value, View};

impl Walk<'_> {
    pub(super) fn input(
        &mut self,
        variable: &Variable,
        argument: Option<&Formula>,
        place: PlaceId,
        needs: &Needs,
    ) -> Outcome {
        let (given, span) = match (argument, self.variables.get(&variable.name)) {
            (Some(argument), _) => {
                let owner = self.owner(place);
                let mut scope = Scope::new(self.runtime, &needs.values, &owner);
                scope.bound.extend(self.places[place.0].binding.clone());
                (scope.check(&argument.value, &mut self.report), &argument.span)
            }
            (None, Some(given)) if self.places[place.0].parent.is_none() => {
                (Some(given.clone()), &variable.span)
            }
            (None, _) => {
                return needs.outcome(
                    self.report.accept(variable.default.clone().ok_or_else(|| variable.missing())),
                );
            }
        };
        let accepted = given.and_then(|given| {
            let accepted = variable.accept(&given).and_then(|value| match variable.constraint {
                Type::Any => Ok(value),
                _ => self
                    .runtime
                    .budget
                    .write(value.size().max(given.size()))
                    .map(|()| value)
                    .map_err(|exceeded| exceeded.0),
            });
            self.report.accept(accepted.map_err(|cause| {
                Diagnostic::error(format!(
                    "invalid value for variable `{}`: {cause}",
                    variable.name
                ))
                .at(span)
            }))
        });
        needs.outcome(accepted)
    }

    pub(super) fn variable(
        &mut self,
        variable: &Variable,
        input: NodeId,
        place: PlaceId,
        needs: &Needs,
    ) -> Outcome {
        let mut outcome = self.demand(input, place);
        let owner = self.owner(place);
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let subject = format_args!("invalid value for variable `{owner}{}`", variable.name);
        if !check_conditions(&variable.validations, &subject, &mut scope, &mut self.report) {
            outcome.value = Value::unknown().marked(variable.sensitive);
        }
        outcome
    }

    pub(super) fn local(&mut self, formula: &Formula, place: PlaceId, needs: &Needs) -> Outcome {
        let owner = self.owner(place);
        let value =
            Scope::new(self.runtime, &needs.values, &owner).check(&formula.value, &mut self.report);
        // Building on what an error left unknown could only repeat that error.
        needs.outcome(value.filter(|value| !(needs.failed && value.contains_unknown())))
    }

    pub(super) fn output(
        &mut self,
        output: &OutputBlock,
        place: PlaceId,
        needs: &Needs,
    ) -> Outcome {
        let owner = self.owner(place);
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let subject = format_args!("precondition of output `{owner}{}` failed", output.name);
        let holds = check_conditions(&output.preconditions, &subject, &mut scope, &mut self.report);
        let value = output
            .value
            .as_ref()
            .filter(|_| holds)
            .and_then(|value| scope.check(value, &mut self.report));
        if self.places[place.0].parent.is_none()
            && let Some(value) = &value
        {
            // The caller will print or store it. Running out of steps is noticed after the visit.
            _ = self.runtime.budget.read(value.size());
            if value.contains_sensitive() && !output.sensitive {
                // Modules mark more outputs from release to release, and their callers lag.
                let name = &output.name;
                let is_of_module = |r: &Reference| matches!(r.target, Target::Module { .. });
                let finding = if output.references.iter().all(is_of_module)
                    && !output.references.is_empty()
                {
                    Diagnostic::warning(format!("output `{name}` is sensitive, as its module's is"))
                } else {
                    Diagnostic::error(format!("output `{name}` would show a sensitive value"))
                };
                self.report
                    .push(finding.at(&output.span).with_hint("add `sensitive = true` to it"));
            }
        }
        needs.outcome(value.map(|value| value.marked(output.sensitive)))
    }

    pub(super) fn check(&mut self, check: &Check, place: PlaceId, needs: &Needs) -> Outcome {
        let owner = self.owner(place);
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let subject = format_args!("check `{owner}{}` failed", check.name);
        let mut failures = Report::default();
        for assertion in &check.assertions {
            if let Some(failure) = failure(assertion, &subject, &mut scope, &mut self.report) {
                failures.push(failure);
            }
        }
        self.report.tolerate(failures);
        needs.outcome(Some(Value::null()))
    }
}

/// Reports each condition that is false or faulty, and says whether none was. One that is unknown
/// passes for now.
pub(super) fn check_conditions(
    conditions: &[Condition],
    subject: &dyn std::fmt::Display,
    scope: &mut Scope,
    report: &mut Report,
) -> bool {
    let errors = report.errors();
    for condition in conditions {
        if let Some(failure) = failure(condition, subject, scope, report) {
            report.push(failure);
        }
    }
    report.errors() == errors
}

/// What to say if the condition is false. A faulty one is reported.
fn failure(
    condition: &Condition,
    subject: &dyn std::fmt::Display,
    scope: &mut Scope,
    report: &mut Report,
) -> Option<Diagnostic> {
    let verdict = scope.check(&condition.test, report)?;
    let error = |message| Diagnostic::error(message).at(&condition.test.span);
    match convert(&verdict, &Type::Bool).as_ref().map(Value::view) {
        Ok(View::Bool(true) | View::Unknown) => {}
        Ok(View::Bool(false)) => {
            return Some(error(format!("{subject}: {}", explanation(condition, scope, report))));
        }
        _ => report
            .push(error(format!("a condition must be true or false, not {}", verdict.describe()))),
    }
    None
}

fn explanation(condition: &Condition, scope: &mut Scope, report: &mut Report) -> String {
    let message = scope
        .check(&condition.message, report)
        .and_then(|value| convert(&value, &Type::String).ok());
    match message {
        Some(message) if message.is_sensitive() => {
            "(the message is hidden: it holds a sensitive value)".into()
        }
        _ => message
            .as_ref()
            .and_then(Value::as_str)
            .unwrap_or("the condition is false")
            .trim()
            .into(),
    }
}
