//! `count` and `for_each`.

use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::module::Repetition;
use crate::value::{Type, convert};
use crate::{Diagnostic, Key, Span, Value, View, limits};

/// How a block's instances are gathered into the value that references see.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Single,
    Counted,
    Keyed,
    /// One placeholder stands for all the instances.
    Unknown,
}

pub struct Member {
    pub key: Option<Key>,
    /// The value of `count` or `each`.
    pub binding: Option<Value>,
}

impl Shape {
    pub fn gather(self, instances: impl IntoIterator<Item = (Option<Key>, Value)>) -> Value {
        let mut instances = instances.into_iter();
        match self {
            Shape::Single => instances.next().map_or_else(Value::unknown, |(_, value)| value),
            Shape::Counted => Value::tuple(instances.map(|(_, value)| value)),
            Shape::Keyed => Value::object(instances.filter_map(|(key, value)| match key? {
                Key::Name(name) => Some((name.to_string(), value)),
                Key::Index(_) => None,
            })),
            Shape::Unknown => Value::unknown(),
        }
    }
}

/// The instances of a block. `excused` means that an earlier error explains an unknown value.
pub fn members(
    repetition: Option<&Repetition>,
    excused: bool,
    scope: &mut Scope,
    report: &mut Report,
) -> (Shape, Vec<Member>) {
    let (argument, expression) = match repetition {
        None => return (Shape::Single, vec![Member { key: None, binding: None }]),
        Some(Repetition::Count(expression)) => ("count", expression),
        Some(Repetition::ForEach(expression)) => ("for_each", expression),
    };
    let is_count = matches!(repetition, Some(Repetition::Count(_)));
    let value = scope.check(expression, report);
    match value.as_ref().map(if is_count { counted } else { keyed }) {
        Some(Ok(Some(members))) => {
            // Running out of steps is noticed before the first instance.
            _ = scope.budget.spend(members.len());
            return (if is_count { Shape::Counted } else { Shape::Keyed }, members);
        }
        Some(Ok(None)) if !excused => {
            report.push(not_known(&format!("`{argument}`"), &expression.span))
        }
        Some(Err(cause)) => report
            .push(Diagnostic::error(format!("invalid `{argument}`: {cause}")).at(&expression.span)),
        Some(Ok(None)) | None => {}
    }
    let binding = if is_count {
        Value::object([("index", Value::unknown_of(Type::Number))])
    } else {
        iterator(Value::unknown_of(Type::String), Value::unknown())
    };
    (Shape::Unknown, vec![Member { key: None, binding: Some(binding) }])
}

/// The error for an unknown value that decides which instances there are.
pub fn not_known(what: &str, span: &Span) -> Diagnostic {
    let error =
        Diagnostic::error(format!("{what} depends on a value that is not known until apply"))
            .at(span)
            .with_hint("base it on variables and locals, or apply what it depends on first");
    Diagnostic { needs_known_value: true, ..error }
}

/// The object that `each`, or a dynamic block's iterator, stands for.
pub fn iterator(key: Value, value: Value) -> Value {
    Value::object([("key", key), ("value", value)])
}

pub fn check_repetitions(count: usize) -> Result<(), String> {
    if count > limits::REPETITIONS {
        return Err(format!("it passes the limit of {} repetitions", limits::REPETITIONS));
    }
    Ok(())
}

/// `None` if the value is unknown.
fn counted(value: &Value) -> Result<Option<Vec<Member>>, String> {
    let value = convert(value, &Type::Number)?;
    let count = match value.view() {
        View::Unknown => return Ok(None),
        View::Number(number) if *number > limits::REPETITIONS.into() => usize::MAX,
        View::Number(number) => {
            number.as_index().ok_or("it must be a whole number, zero or more")?
        }
        _ => return Err("it must not be null".into()),
    };
    check_repetitions(count)?;
    let member = |index| Member {
        key: Some(Key::Index(index)),
        binding: Some(Value::object([("index", Value::number(index))])),
    };
    Ok(Some((0..count).map(member).collect()))
}

fn keyed(value: &Value) -> Result<Option<Vec<Member>>, String> {
    if value.is_sensitive() {
        return Err("it is sensitive, and its keys would be shown in addresses".into());
    }
    let member = |key: &str, value: &Value| Member {
        key: Some(Key::Name(key.into())),
        binding: Some(iterator(Value::string(key), value.clone())),
    };
    match value.view() {
        View::Map(entries) => {
            check_repetitions(entries.len())?;
            Ok(Some(entries.iter().map(|(key, value)| member(key, value)).collect()))
        }
        View::Set(_) if value.contains_unknown() => Ok(None),
        View::Set(items) => {
            check_repetitions(items.len())?;
            let members = items.iter().map(|item| match item.as_str() {
                Some(key) => Ok(member(key, item)),
                None => Err(format!("the set must hold strings, but holds {}", item.describe())),
            });
            members.collect::<Result<_, _>>().map(Some)
        }
        View::Unknown
            if matches!(
                value.type_of(),
                Type::Any | Type::Map(_) | Type::Object(_) | Type::Set(_)
            ) =>
        {
            Ok(None)
        }
        View::List(_) => {
            Err("expected a map or a set of strings, found a list; convert it with `toset`".into())
        }
        _ => Err(format!("expected a map or a set of strings, found {}", value.describe())),
    }
}
