//! Functions on maps, on sets, and on collections of any kind.

use std::collections::{BTreeMap, BTreeSet};

use unicode_segmentation::UnicodeSegmentation;

use super::Param::{Any, Bool, Mapping, Nullable, Number, Sequence, Set, Text, Texts};
use super::{Call, Cost, Function, Outcome, Sees};
use crate::limits::{self, Exceeded};
use crate::value::{Type, convert, to_common_type};
use crate::{Value, View};

pub static FUNCTIONS: &[Function] = &[
    Function::new("coalesce", &[Nullable], Any, coalesce)
        .variadic(Nullable)
        .unknowns(Sees::Everything),
    Function::new("contains", &[Any, Any], Bool, contains).unknowns(Sees::Elements),
    Function::new("keys", &[Mapping], Any, |call| {
        let keys = call.entries(0).keys();
        Ok(if is_map(&call.arguments[0]) {
            Value::strings(keys)
        } else {
            Value::tuple(keys.map(Value::string))
        })
    })
    .structural()
    .cost(Cost::Shallow),
    Function::new("length", &[Any], Number, length).structural().cost(Cost::Constant),
    Function::new("lookup", &[Mapping, Text], Any, lookup)
        .optional(Nullable)
        .unknowns(Sees::Everything)
        .marks(Sees::Everything)
        .cost(Cost::Constant),
    Function::new("merge", &[], Any, merge).variadic(Nullable).structural().cost(Cost::Shallow),
    Function::new("one", &[Any], Any, one).unknowns(Sees::Elements),
    Function::new("setintersection", &[Set], Set, |call| filter_first(call, true)).variadic(Set),
    Function::new("setproduct", &[Any, Any], Any, product).variadic(Any).structural(),
    Function::new("setsubtract", &[Set, Set], Set, |call| filter_first(call, false)),
    Function::new("setunion", &[Set], Set, |call| {
        let (element, sets) = alike_sets(call)?;
        Ok(Value::set_of(
            element,
            sets.iter().filter_map(Value::as_items).flatten().cloned().collect(),
        ))
    })
    .variadic(Set)
    .unknowns(Sees::Elements),
    Function::new("transpose", &[Mapping], Any, transpose),
    Function::new("values", &[Mapping], Any, |call| {
        Ok(like(&call.arguments[0], call.entries(0).values().cloned().collect()))
    })
    .structural()
    .cost(Cost::Shallow),
    Function::new("zipmap", &[Texts, Sequence], Any, zip).structural(),
];

/// A list if `model` is a list, set or map, and otherwise a tuple.
pub fn like(model: &Value, items: Vec<Value>) -> Value {
    match model.element_type() {
        Some(element) => Value::list_of(element.clone(), items),
        None => Value::tuple(items),
    }
}

/// Unknown members of a set may turn out equal, so not even its length is known.
pub fn is_unsettled_set(value: &Value) -> bool {
    matches!(value.view(), View::Set([_, _, ..])) && value.contains_unknown()
}

fn is_map(value: &Value) -> bool {
    value.element_type().is_some()
}

fn coalesce(call: &Call) -> Outcome {
    let types: Vec<_> = call.arguments.iter().map(Value::type_of).collect();
    // Beside an argument of no type yet, Terraform converts no collection.
    let candidates = if types.contains(&Type::Any) && !types.iter().any(Type::is_primitive) {
        call.arguments.to_vec()
    } else {
        to_common_type(call.arguments).map_err(|_| "the arguments have no type in common")?.1
    };
    let first = candidates.into_iter().find(|value| !value.is_null() && value.as_str() != Some(""));
    Ok(first.ok_or("every argument is null or empty")?)
}

fn contains(call: &Call) -> Outcome {
    let items = call.arguments[0].as_items().ok_or("argument 1 must be a list or a set")?;
    let mut undecided = false;
    for item in items {
        match item.equals(&call.arguments[1]) {
            Some(true) => return Ok(Value::bool(true)),
            other => undecided |= other.is_none(),
        }
    }
    Ok(if undecided { Value::unknown_of(Type::Bool) } else { Value::bool(false) })
}

fn length(call: &Call) -> Outcome {
    let value = &call.arguments[0];
    Ok(Value::number(match value.view() {
        _ if is_unsettled_set(value) => return Ok(Value::unknown_of(Type::Number)),
        View::List(items) | View::Set(items) => items.len(),
        View::Map(entries) => entries.len(),
        View::String(text) => {
            call.runtime.budget.write(text.len())?;
            text.graphemes(true).count()
        }
        _ => return Err(format!("{} has no length", value.describe()).into()),
    }))
}

fn lookup(call: &Call) -> Outcome {
    let (map, key) = (&call.arguments[0], &call.arguments[1]);
    let found = match (call.entries(0).get(call.text(1)), call.arguments.get(2), map.element_type())
    {
        _ if map.is_unknown() || key.is_unknown() => Value::unknown(),
        (Some(found), ..) => found.clone(),
        (None, None, _) => return Err(format!("there is no key {key}, and no default").into()),
        (None, Some(default), None) => default.clone(),
        (None, Some(default), Some(element)) => {
            call.runtime.budget.read(default.size())?;
            convert(default, element)
                .map_err(|cause| format!("the default does not suit the map: {cause}"))?
        }
    };
    Ok(found.marked(map.is_sensitive() || key.is_sensitive()))
}

fn merge(call: &Call) -> Outcome {
    let mut merged = BTreeMap::new();
    for argument in call.arguments {
        match argument.view() {
            View::Null => {}
            View::Map(entries) => merged.extend(entries.clone()),
            _ => return Err(format!("expected maps, found {}", argument.describe()).into()),
        }
    }
    let mut types = call
        .arguments
        .iter()
        .map(|argument| (is_map(argument) || argument.is_null()).then(|| argument.type_of()));
    Ok(match types.next().flatten() {
        Some(Type::Map(element))
            if types.all(|other| other == Some(Type::Map(element.clone()))) =>
        {
            Value::map_of(Type::clone(&element), merged)
        }
        _ => Value::object(merged),
    })
}

fn one(call: &Call) -> Outcome {
    let collection = &call.arguments[0];
    match collection.as_items() {
        _ if is_unsettled_set(collection) => Ok(Value::unknown()),
        Some([]) => Ok(Value::null_of(collection.element_type().cloned().unwrap_or(Type::Any))),
        Some([only]) => Ok(only.clone()),
        _ => Err("it needs a list or a set with at most one element".into()),
    }
}

fn alike_sets(call: &Call) -> Outcome<(Type, Vec<Value>)> {
    let (common, sets) =
        to_common_type(call.arguments).map_err(|_| "the sets have no element type in common")?;
    Ok((common.element().cloned().unwrap_or(Type::Any), sets))
}

/// The members of the first set that are in all the others, or else in none.
fn filter_first(call: &Call, shared: bool) -> Outcome {
    let (element, sets) = alike_sets(call)?;
    let mut sets = sets.iter().filter_map(Value::as_items);
    let mut kept = sets.next().unwrap_or_default().to_vec();
    for other in sets {
        let members: BTreeSet<_> = other.iter().map(Value::rank).collect();
        kept.retain(|item| members.contains(&item.rank()) == shared);
    }
    Ok(Value::set_of(element, kept))
}

fn product(call: &Call) -> Outcome {
    let factors = call.arguments.iter().map(|argument| convert(argument, &Type::list(Type::Any)));
    let factors = factors.collect::<Result<Vec<_>, _>>()?;
    let Some(columns) = factors.iter().map(Value::as_items).collect::<Option<Vec<_>>>() else {
        return Ok(Value::unknown());
    };
    let count = columns.iter().fold(1, |count: usize, column| count.saturating_mul(column.len()));
    if count > limits::PRODUCT {
        return Err(Exceeded(format!(
            "`setproduct` passes the limit of {} combinations",
            limits::PRODUCT
        ))
        .into());
    }
    let row_size = factors
        .iter()
        .zip(&columns)
        .map(|(factor, column)| factor.size() / (column.len() + 1))
        .sum();
    call.reserve(count, row_size)?;
    let rows = (0..count).map(|mut remainder| {
        let mut row: Vec<_> = (columns.iter().rev())
            .map(|column| {
                let item = column[remainder % column.len()].clone();
                remainder /= column.len();
                item
            })
            .collect();
        row.reverse();
        Value::tuple(row)
    });
    let element = Type::Tuple(factors.iter().filter_map(Value::element_type).cloned().collect());
    let any_set = call.arguments.iter().any(|argument| matches!(argument.view(), View::Set(_)));
    Ok(if any_set {
        Value::set_of(element, rows.collect())
    } else {
        Value::list_of(element, rows.collect())
    })
}

fn transpose(call: &Call) -> Outcome {
    let map = convert(&call.arguments[0], &Type::map(Type::list(Type::String)))?;
    let mut transposed = BTreeMap::<String, Vec<Value>>::new();
    for (key, list) in map.as_entries().into_iter().flatten() {
        let key = Value::string(key);
        for item in list.as_items().ok_or("the lists must not be null")? {
            let name = item.as_str().ok_or("the lists must not hold null")?;
            transposed.entry(name.into()).or_default().push(key.clone());
        }
    }
    let entries =
        transposed.into_iter().map(|(name, keys)| (name, Value::list_of(Type::String, keys)));
    Ok(Value::map_of(Type::list(Type::String), entries.collect()))
}

fn zip(call: &Call) -> Outcome {
    let keys = &call.arguments[0];
    if keys.contains_unknown() {
        return Ok(Value::unknown().marked(keys.contains_sensitive()));
    }
    if call.items(0).len() != call.items(1).len() {
        return Err("there must be as many keys as values".into());
    }
    let entries = call.texts(0)?.into_iter().map(str::to_owned).zip(call.items(1).iter().cloned());
    let map = match call.arguments[1].element_type() {
        Some(element) => Value::map_of(element.clone(), entries.collect()),
        None => Value::object(entries),
    };
    Ok(map.marked(keys.contains_sensitive()))
}
