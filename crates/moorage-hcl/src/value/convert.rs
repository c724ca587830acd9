//! Conversion of a value to a type, with the defaults of optional attributes filled in.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Data, Field, Number, Quoted, Type, Value, unify};
use crate::limits;

/// The error says where in the value the trouble is. It quotes no value, and no key of a value
/// that holds anything sensitive.
pub fn convert(value: &Value, to: &Type) -> Result<Value, String> {
    converted(value, to).map_err(|mismatch| mismatch.explain(value.contains_sensitive()))
}

/// Converts values to the one type that suits them all, and returns that type too.
pub fn to_common_type(values: &[Value]) -> Result<(Type, Vec<Value>), String> {
    unified(values).map_err(|mismatch| mismatch.explain(true))
}

struct Mismatch {
    problem: String,
    /// Innermost first.
    path: Vec<Step>,
}

enum Step {
    Index(usize),
    Key(String),
    Attribute(String),
}

impl Mismatch {
    fn new(problem: impl Into<String>) -> Self {
        Mismatch { problem: problem.into(), path: Vec::new() }
    }

    fn between(from: &str, to: &Type) -> Self {
        Self::new(format!("expected {}, found {from}", to.describe()))
    }

    fn inside(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }

    fn explain(self, hide_keys: bool) -> String {
        let mut place = String::new();
        for step in self.path.iter().rev() {
            _ = match step {
                Step::Index(index) => write!(place, "[{index}]"),
                Step::Key(_) if hide_keys => write!(place, "[(sensitive)]"),
                Step::Key(key) => write!(place, "[{}]", Quoted(key)),
                Step::Attribute(name) => write!(place, ".{name}"),
            };
        }
        if place.is_empty() { self.problem } else { format!("at {place}: {}", self.problem) }
    }
}

fn converted(value: &Value, to: &Type) -> Result<Value, Mismatch> {
    let mismatch = || Mismatch::between(value.describe(), to);
    let result = match (&value.data, to) {
        (_, Type::Any)
        | (Data::Bool(_), Type::Bool)
        | (Data::Number(_), Type::Number)
        | (Data::String(_), Type::String) => return Ok(value.clone()),
        (Data::Null(from), _) => Value::null_of(resulting_type(from, to).ok_or_else(mismatch)?),
        (Data::Unknown(from), _) => {
            Value::unknown_of(resulting_type(from, to).ok_or_else(mismatch)?)
        }
        (Data::Bool(value), Type::String) => Value::string(value.to_string()),
        (Data::Number(number), Type::String) => Value::string(number.to_string()),
        (Data::String(text), Type::Number) => {
            Value::number(Number::parse(text).ok_or_else(mismatch)?)
        }
        (Data::String(text), Type::Bool) => match &**text {
            "true" | "1" => Value::bool(true),
            "false" | "0" => Value::bool(false),
            _ => return Err(mismatch()),
        },
        (Data::Sequence(from), Type::List(_) | Type::Set(_))
            if from.declared.as_ref() == Some(to) =>
        {
            return Ok(value.clone());
        }
        (Data::Sequence(from), Type::List(element) | Type::Set(element)) => {
            let unordered = matches!(from.declared, Some(Type::Set(_))) && from.summary.unknown;
            match (elements(value, from.items.iter(), element, Step::Index)?, to) {
                (None, _) => Value::unknown_of(to.without_defaults()),
                (Some((element, items)), Type::Set(_)) => Value::set_of(element, items),
                (Some((element, _)), _) if unordered => Value::unknown_of(Type::list(element)),
                (Some((element, items)), _) => Value::list_of(element, items),
            }
        }
        (Data::Sequence(from), Type::Tuple(types)) => to_tuple(&from.items, types)?,
        (Data::Mapping(from), Type::Map(element)) => {
            let keys = || from.items.keys().cloned();
            let step = |index| Step::Key(keys().nth(index).unwrap_or_default());
            match elements(value, from.items.values(), element, step)? {
                Some((element, items)) => Value::map_of(element, keys().zip(items).collect()),
                None => Value::unknown_of(to.without_defaults()),
            }
        }
        (Data::Mapping(from), Type::Object(fields)) => to_object(&from.items, fields)?,
        _ => return Err(mismatch()),
    };
    Ok(result.marked(value.sensitive))
}

/// The element type and the converted items. `None` if unknown items leave the type undecided.
fn elements<'a>(
    whole: &Value,
    items: impl Iterator<Item = &'a Value>,
    element: &Type,
    step: impl Fn(usize) -> Step,
) -> Result<Option<(Type, Vec<Value>)>, Mismatch> {
    let mut results = Vec::new();
    let mut size = 0;
    for (index, item) in items.enumerate() {
        let item = converted(item, element).map_err(|mismatch| mismatch.inside(step(index)))?;
        // Defaults can make the result far larger than the value.
        size += item.size();
        limits::check_size(size).map_err(|exceeded| Mismatch::new(exceeded.0))?;
        results.push(item);
    }
    if results.is_empty() {
        let from = whole.element_type().unwrap_or(&Type::Any);
        let of = resulting_type(from, element).unwrap_or_else(|| element.without_defaults());
        return Ok(Some((of, results)));
    }
    if !element.contains_any() {
        return Ok(Some((element.without_defaults(), results)));
    }
    let (common, results) = unified(&results)?;
    if !common.contains_any() || results.iter().all(|item| item.type_of() == common) {
        Ok(Some((common, results)))
    } else if whole.contains_unknown() {
        Ok(None)
    } else {
        Err(mixed_types())
    }
}

fn unified(values: &[Value]) -> Result<(Type, Vec<Value>), Mismatch> {
    let types: Vec<_> = values.iter().map(Value::type_of).collect();
    let common = unify(&types).ok_or_else(mixed_types)?;
    let mut size = 0;
    let results = values.iter().zip(&types).map(|(value, of)| {
        let result = if *of == common { value.clone() } else { converted(value, &common)? };
        // Each null takes on the whole of the common type.
        size += result.size();
        limits::check_size(size).map_err(|exceeded| Mismatch::new(exceeded.0))?;
        Ok(result)
    });
    let results = results.collect::<Result<_, _>>()?;
    Ok((common, results))
}

fn mixed_types() -> Mismatch {
    Mismatch::new("all elements must have the same type")
}

fn to_tuple(items: &[Value], types: &[Type]) -> Result<Value, Mismatch> {
    if items.len() != types.len() {
        return Err(Mismatch::new(format!("expected a tuple of {} elements", types.len())));
    }
    let items = items.iter().zip(types).enumerate().map(|(index, (item, to))| {
        converted(item, to).map_err(|mismatch| mismatch.inside(Step::Index(index)))
    });
    Ok(Value::sequence(None, items.collect::<Result<_, _>>()?))
}

fn to_object(
    entries: &BTreeMap<String, Value>,
    fields: &BTreeMap<String, Field>,
) -> Result<Value, Mismatch> {
    let attributes = fields.iter().map(|(name, field)| {
        let value = match (entries.get(name), &field.default) {
            (None, Some(default)) => default.clone(),
            (Some(given), Some(default)) if given.is_null() => default.clone(),
            (Some(given), _) => converted(given, &field.of)
                .map_err(|mismatch| mismatch.inside(Step::Attribute(name.clone())))?,
            (None, None) => return Err(Mismatch::new(format!("attribute `{name}` is required"))),
        };
        Ok((name.clone(), value))
    });
    Ok(Value::mapping(None, attributes.collect::<Result<_, _>>()?))
}

/// The type that converting would give. `None` if no value of type `from` converts.
fn resulting_type(from: &Type, to: &Type) -> Option<Type> {
    let element = |to: &Type| {
        let parts = from.parts().into_iter().map(|part| resulting_type(part, to));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        if parts.is_empty() { Some(to.without_defaults()) } else { unify(&parts) }
    };
    match (from, to) {
        (_, Type::Any) => Some(from.clone()),
        (Type::Any, _)
        | (Type::List(_) | Type::Set(_), Type::Tuple(_))
        | (Type::Map(_), Type::Object(_)) => Some(to.without_defaults()),
        (Type::Bool, Type::Number) | (Type::Number, Type::Bool) => None,
        _ if from.is_primitive() && to.is_primitive() => Some(to.clone()),
        (Type::List(_) | Type::Set(_) | Type::Tuple(_), Type::List(to)) => {
            element(to).map(Type::list)
        }
        (Type::List(_) | Type::Set(_) | Type::Tuple(_), Type::Set(to)) => {
            element(to).map(Type::set)
        }
        (Type::Map(_) | Type::Object(_), Type::Map(to)) => element(to).map(Type::map),
        (Type::Tuple(from), Type::Tuple(to)) if from.len() == to.len() => {
            let parts = from.iter().zip(to.iter()).map(|(from, to)| resulting_type(from, to));
            parts.collect::<Option<_>>().map(Type::Tuple)
        }
        (Type::Object(from), Type::Object(to)) => {
            let attributes = to.iter().map(|(name, field)| {
                let of = match from.get(name) {
                    Some(given) => resulting_type(&given.of, &field.of)?,
                    None => field.default.as_ref()?.type_of(),
                };
                Some((name.clone(), of))
            });
            attributes.collect::<Option<Vec<_>>>().map(Type::object)
        }
        _ => None,
    }
}
