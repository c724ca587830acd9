//! Attributes, indexes and splats.

use std::collections::BTreeMap;

use super::{Evaluated, Fault, Scope, bounded};
use crate::syntax::{Step, StepKind};
use crate::value::{Type, convert};
use crate::{Diagnostic, Span, Value, View};

impl Scope<'_> {
    pub(super) fn traverse(&mut self, mut value: Value, mut steps: &[Step]) -> Evaluated {
        while let [step, rest @ ..] = steps {
            self.spend(1, &step.span)?;
            steps = rest;
            let inner = match &step.kind {
                StepKind::Attribute(name) => self.attribute(&value, name, &step.span)?,
                StepKind::Index(key) => {
                    let key = self.value(key)?;
                    self.read(&key, &step.span)?;
                    self.index(&value, &key, &step.span)?.marked(key.is_sensitive())
                }
                StepKind::Splat { reach } => {
                    let (applied, after) = rest.split_at((*reach).min(rest.len()));
                    steps = after;
                    bounded(self.splat(&value, applied, &step.span)?, &step.span)?
                }
            };
            value = inner.marked(value.is_sensitive());
        }
        Ok(value)
    }

    fn attribute(&self, value: &Value, name: &str, span: &Span) -> Evaluated {
        let missing = || Diagnostic::error(format!("there is no attribute `{name}`")).at(span);
        let not_object = || {
            let error =
                Diagnostic::error(format!("{} has no attribute `{name}`", value.describe()))
                    .at(span);
            match value.view() {
                View::List(_) => {
                    error.with_hint("pick an element with `[0]`, or all of them with `[*]`")
                }
                _ => error,
            }
        };
        match value.view() {
            View::Map(entries) => match entries.get(name) {
                Some(found) => Ok(found.clone()),
                None if value.is_sensitive() => Err(missing().into()),
                None => Err(self.suggest(missing(), name, entries, span)),
            },
            View::Unknown => match value.type_of() {
                Type::Any => Ok(Value::unknown()),
                Type::Map(element) => Ok(Value::unknown_of(Type::clone(&element))),
                Type::Object(fields) => match fields.get(name) {
                    Some(field) => Ok(Value::unknown_of(field.of.clone())),
                    None if value.is_sensitive() => Err(missing().into()),
                    None => Err(self.suggest(missing(), name, &fields, span)),
                },
                _ => Err(not_object().into()),
            },
            _ => Err(not_object().into()),
        }
    }

    /// `try` makes misses routine, so the search for a suggestion is kept short and is paid for.
    fn suggest<T>(
        &self,
        error: Diagnostic,
        name: &str,
        among: &BTreeMap<String, T>,
        span: &Span,
    ) -> Fault {
        let initial = &name[..name.ceil_char_boundary(1)];
        let bounds = (std::ops::Bound::Included(initial), std::ops::Bound::Unbounded);
        let candidates: Vec<_> = among
            .range::<str, _>(bounds)
            .map(|(key, _)| key.as_str())
            .take_while(|key| key.starts_with(initial))
            .take(32)
            .collect();
        match self.spend(candidates.len(), span) {
            Ok(()) => error.suggesting(name, candidates).into(),
            Err(fault) => fault,
        }
    }

    fn index(&self, value: &Value, key: &Value, span: &Span) -> Evaluated {
        if key.is_null() {
            return Err(Fault::new(span, "an index must not be null"));
        }
        let key_as = |to| {
            convert(key, to).map_err(|cause| Fault::new(span, format!("invalid index: {cause}")))
        };
        let unknown_element =
            |element: Option<&Type>| Value::unknown_of(element.cloned().unwrap_or(Type::Any));
        match value.view() {
            View::List(items) => {
                let key = key_as(&Type::Number)?;
                let Some(number) = key.as_number() else {
                    return Ok(unknown_element(value.element_type()));
                };
                number.as_index().and_then(|index| items.get(index)).cloned().ok_or_else(|| {
                    let length = Value::number(items.len()).marked(value.is_sensitive());
                    Fault::new(
                        span,
                        format!("there is no element {key} in a list of length {length}"),
                    )
                })
            }
            View::Map(entries) => {
                let key = key_as(&Type::String)?;
                let Some(name) = key.as_str() else {
                    return Ok(unknown_element(value.element_type()));
                };
                entries.get(name).cloned().ok_or_else(|| {
                    let error = Diagnostic::error(format!("there is no key {key}")).at(span);
                    if key.is_sensitive() || value.is_sensitive() {
                        error.into()
                    } else {
                        self.suggest(error, name, entries, span)
                    }
                })
            }
            View::Unknown
                if !value.type_of().is_primitive() && !matches!(value.type_of(), Type::Set(_)) =>
            {
                Ok(unknown_element(value.type_of().element()))
            }
            _ => {
                let error =
                    Diagnostic::error(format!("{} cannot be indexed", value.describe())).at(span);
                let hint =
                    matches!(value.view(), View::Set(_)).then(|| "convert it with `tolist`".into());
                Err(Diagnostic { hint, ..error }.into())
            }
        }
    }

    fn splat(&mut self, value: &Value, steps: &[Step], span: &Span) -> Evaluated {
        let items = match value.view() {
            View::Unknown => return Ok(Value::unknown()),
            View::Null
                if matches!(value.type_of(), Type::List(_) | Type::Set(_) | Type::Tuple(_)) =>
            {
                return Err(Fault::new(span, "a splat cannot be applied to a null list"));
            }
            View::Null => &[],
            View::List(items) | View::Set(items) => items,
            _ => std::slice::from_ref(value),
        };
        self.spend(items.len(), span)?;
        let results = items
            .iter()
            .map(|item| self.traverse(item.clone().marked(value.is_sensitive()), steps));
        let results = results.collect::<Evaluated<Vec<_>>>()?;
        let Some(element) = value.element_type().filter(|_| value.as_items().is_some()) else {
            return Ok(Value::tuple(results));
        };
        if results.is_empty() {
            let probe = attempt_type(self.traverse(Value::unknown_of(element.clone()), steps))?;
            return Ok(Value::list_of(probe, results));
        }
        let results = bounded(Value::tuple(results), span)?;
        self.read(&results, span)?;
        Ok(convert(&results, &Type::list(Type::Any)).unwrap_or(results))
    }
}

fn attempt_type(probe: Evaluated) -> Evaluated<Type> {
    Ok(super::attempt(probe)?.map_or(Type::Any, |value| value.type_of()))
}
