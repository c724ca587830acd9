//! `for` expressions.

use std::collections::BTreeMap;

use super::{Evaluated, Fault, Scope, bounded};
use crate::syntax::{Expr, For};
use crate::value::Type;
use crate::{Diagnostic, Span, Value, View};

/// The keys and values of a known collection. They take on its mark.
pub fn iterate(collection: &Value) -> Option<Vec<(Value, Value)>> {
    let pair = |key: Value, value: &Value| {
        (key.marked(collection.is_sensitive()), value.clone().marked(collection.is_sensitive()))
    };
    Some(match collection.view() {
        View::List(items) => {
            items.iter().enumerate().map(|(at, item)| pair(Value::number(at), item)).collect()
        }
        View::Set(items) => items.iter().map(|item| pair(item.clone(), item)).collect(),
        View::Map(entries) => {
            entries.iter().map(|(key, item)| pair(Value::string(key), item)).collect()
        }
        _ => return None,
    })
}

/// What is known of a result that is built piece by piece.
#[derive(Default)]
pub(super) struct Taint {
    pub unknown: bool,
    pub sensitive: bool,
}

impl Taint {
    pub fn absorb(&mut self, value: &Value) {
        self.unknown |= value.is_unknown();
        self.sensitive |= value.is_sensitive();
    }
}

impl Scope<'_> {
    /// Runs `body` for each element, with its key and value bound.
    pub(super) fn repeat(
        &mut self,
        expression: &Expr,
        taint: &mut Taint,
        mut body: impl FnMut(&mut Self, &mut Taint) -> Evaluated<()>,
    ) -> Evaluated<()> {
        let collection = self.value(expression)?;
        taint.absorb(&collection);
        if collection.is_unknown() && !collection.type_of().is_primitive() {
            return Ok(());
        }
        let pairs = iterate(&collection).ok_or_else(|| {
            Fault::new(&expression.span, format!("cannot iterate over {}", collection.describe()))
        })?;
        let key_bytes: usize = pairs.iter().filter_map(|(key, _)| key.as_str()).map(str::len).sum();
        self.spend(pairs.len() + key_bytes / 128, &expression.span)?;
        for (key, value) in pairs {
            self.bound.extend([key, value]);
            let outcome = body(self, taint);
            self.bound.truncate(self.bound.len() - 2);
            outcome?;
        }
        Ok(())
    }

    pub(super) fn for_expression(&mut self, each: &For, span: &Span) -> Evaluated {
        let mut taint = Taint::default();
        let mut items = Vec::new();
        let mut groups = BTreeMap::<String, Vec<Value>>::new();
        self.repeat(&each.collection, &mut taint, |scope, taint| {
            if let Some(condition) = &each.condition {
                let keep = scope.primitive(condition, &Type::Bool, "the `if` condition")?;
                taint.absorb(&keep);
                if keep.as_bool() != Some(true) {
                    return Ok(());
                }
            }
            let Some(key_expression) = &each.key else {
                items.push(scope.value(&each.value)?);
                return Ok(());
            };
            let key = scope.key(key_expression)?;
            taint.absorb(&key);
            let Some(name) = key.as_str() else { return Ok(()) };
            let group = groups.entry(name.to_owned()).or_default();
            if !each.grouped && !group.is_empty() {
                return Err(Diagnostic::error(format!("two elements have the key {key}"))
                    .at(&key_expression.span)
                    .with_hint("put `...` after the value to group elements by key")
                    .into());
            }
            group.push(scope.value(&each.value)?);
            Ok(())
        })?;
        let result = if taint.unknown {
            Value::unknown()
        } else if each.key.is_none() {
            Value::tuple(items)
        } else if each.grouped {
            Value::object(groups.into_iter().map(|(key, group)| (key, Value::tuple(group))))
        } else {
            Value::object(
                groups.into_iter().filter_map(|(key, mut group)| Some((key, group.pop()?))),
            )
        };
        bounded(result.marked(taint.sensitive), span)
    }
}
