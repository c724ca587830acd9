//! Function calls, and the two forms that look like calls but catch errors.

use super::{Evaluated, Fault, Scope, attempt, bounded};
use crate::functions::{Failure, Function};
use crate::syntax::Expr;
use crate::value::Type;
use crate::{Diagnostic, Span, Value};

impl Scope<'_> {
    pub(super) fn call(
        &mut self,
        function: &Function,
        expressions: &[Expr],
        expand_last: bool,
        span: &Span,
    ) -> Evaluated {
        let runtime =
            self.runtime.ok_or_else(|| Fault::new(span, "functions cannot be called here"))?;
        let mut arguments = self.values(expressions)?;
        if expand_last && let Some(last) = arguments.pop() {
            if last.is_unknown() {
                return Ok(Value::unknown().marked(last.is_sensitive()));
            }
            let items = last.as_items().ok_or_else(|| {
                Fault::new(span, format!("`...` needs a list or a set, not {}", last.describe()))
            })?;
            self.spend(items.len(), span)?;
            arguments.extend(items.iter().map(|item| item.clone().marked(last.is_sensitive())));
        }
        let occasion = if function.is_impure() {
            let runs = self.impure_calls.entry(span.range.start).or_default();
            *runs += 1;
            format!("{} {} {} {runs}", self.owner, span.file, span.range.start)
        } else {
            String::new()
        };
        match function.call(arguments, runtime, &occasion) {
            Ok(value) => bounded(value, span),
            Err(Failure::Limit(exceeded)) => Err(exceeded.at(span)),
            Err(Failure::Invalid(cause)) => {
                Err(Fault::new(span, format!("`{}`: {cause}", function.name)))
            }
        }
    }

    pub(super) fn first_success(&mut self, attempts: &[Expr], span: &Span) -> Evaluated {
        let mut hint = None;
        for expression in attempts {
            match attempt(self.value(expression))? {
                // What is unknown now may still fail once it is known.
                Ok(value) if value.contains_unknown() => {
                    return Ok(Value::unknown().marked(value.is_sensitive()));
                }
                Ok(value) => return Ok(value),
                Err(fault) => hint = Some(fault.diagnostic.message),
            }
        }
        let hint = hint.map(|message| format!("the last one failed with: {message}"));
        Err(Diagnostic { hint, ..Diagnostic::error("no argument of `try` succeeded").at(span) }
            .into())
    }

    pub(super) fn succeeds(&mut self, expression: &Expr) -> Evaluated {
        Ok(match attempt(self.value(expression))? {
            Ok(value) if value.contains_unknown() => Value::unknown_of(Type::Bool),
            outcome => Value::bool(outcome.is_ok()),
        })
    }
}
