//! `templatefile` and `templatestring`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Param::{Any, Mapping, Text};
use super::filesystem::read_text;
use super::{Call, Failure, Function, Outcome, Sees};
use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::limits::{self, Exceeded};
use crate::syntax::{self, Expr, Source};
use crate::value::{Type, convert};

pub static FUNCTIONS: &[Function] = &[
    Function::new("templatefile", &[Text, Mapping], Any, |call| {
        let text = read_text(call)?;
        render(call, call.text(0), text.strip_prefix('\u{feff}').unwrap_or(&text))
    })
    .unknowns(Sees::Elements)
    .impure(),
    Function::new("templatestring", &[Text, Mapping], Text, |call| {
        Ok(convert(&render(call, "template", call.text(0))?, &Type::String)?)
    })
    .unknowns(Sees::Elements)
    .impure(),
];

#[derive(Default)]
pub struct Parsed(Mutex<HashMap<Key, Arc<Expr>>>);

/// A template's name, its text, and the names of its variables.
type Key = (String, String, Vec<String>);

fn render(call: &Call, name: &str, text: &str) -> Outcome {
    let template = parse(call, name, text)?;
    let depth = &call.runtime.template_depth;
    if depth.get() == limits::TEMPLATE_DEPTH {
        return Err(Exceeded(format!(
            "templates call each other deeper than the limit of {}",
            depth.get()
        ))
        .into());
    }
    let mut scope = Scope::new(call.runtime, &[], &call.occasion);
    scope.bound.extend(call.entries(1).values().cloned());
    depth.set(depth.get() + 1);
    let rendered = scope.value(&template);
    depth.set(depth.get() - 1);
    rendered.map_err(|fault| match fault.fatal {
        true => Failure::Limit(Exceeded(fault.diagnostic.message)),
        false => Failure::Invalid(fault.diagnostic.to_string()),
    })
}

fn parse(call: &Call, name: &str, text: &str) -> Outcome<Arc<Expr>> {
    let key =
        (name.to_owned(), text.to_owned(), call.entries(1).keys().cloned().collect::<Vec<_>>());
    let mut parsed = call.runtime.cache.templates.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(template) = parsed.get(&key) {
        return Ok(template.clone());
    }
    call.runtime.budget.spend(100 + text.len() + key.2.len() * (1 + text.len() / 256))?;
    let mut report = Report::default();
    match syntax::standalone_template(&Source::new(name, text.into()), &key.2, &mut report) {
        Some(template) => Ok(parsed.entry(key).or_insert(Arc::new(template)).clone()),
        None => {
            Err(Vec::from_iter(report.finish().iter().map(ToString::to_string)).join("; ").into())
        }
    }
}
