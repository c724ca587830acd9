//! Functions on lists.

use std::collections::BTreeSet;

use super::Param::{Any, Bool, Bools, List, Nullable, Number as Num, Sequence, Texts};
use super::collections::{is_unsettled_set, like};
use super::{Call, Cost, Function, Outcome, Sees};
use crate::limits::{self, Exceeded};
use crate::value::{Type, to_common_type};
use crate::{Number, Value, View};

pub static FUNCTIONS: &[Function] = &[
    Function::new("alltrue", &[Bools], Bool, |call| Ok(settled_by(call, false)))
        .unknowns(Sees::Elements),
    Function::new("anytrue", &[Bools], Bool, |call| Ok(settled_by(call, true)))
        .unknowns(Sees::Elements),
    Function::new("chunklist", &[List, Num], Any, chunks).structural(),
    Function::new("coalescelist", &[Nullable], Any, first_not_empty)
        .variadic(Nullable)
        .unknowns(Sees::Everything),
    Function::new("compact", &[Texts], Texts, |call| {
        Ok(Value::strings(
            call.items(0).iter().filter_map(Value::as_str).filter(|text| !text.is_empty()),
        ))
    }),
    Function::new("concat", &[Sequence], Any, concatenate).variadic(Sequence).structural(),
    Function::new("distinct", &[List], List, |call| {
        let mut seen = BTreeSet::new();
        Ok(like(
            &call.arguments[0],
            call.items(0).iter().filter(|item| seen.insert(item.rank())).cloned().collect(),
        ))
    }),
    Function::new("element", &[Sequence, Num], Any, |call| match call.items(0) {
        [] => Err("the list is empty".into()),
        items => Ok(items[call.integer(1)?.rem_euclid(items.len() as i64) as usize].clone()),
    })
    .structural()
    .cost(Cost::Constant),
    Function::new("flatten", &[Any], Any, flatten).structural(),
    Function::new("index", &[Sequence, Any], Num, index).unknowns(Sees::Elements),
    Function::new("matchkeys", &[List, List, List], List, match_keys),
    Function::new("range", &[Num], Any, range).variadic(Num),
    Function::new("reverse", &[Any], Any, |call| match &call.arguments[0] {
        list if is_unsettled_set(list) => Ok(Value::unknown()),
        list => Ok(like(
            list,
            list.as_items().ok_or("it needs a list")?.iter().rev().cloned().collect(),
        )),
    })
    .structural()
    .cost(Cost::Shallow),
    Function::new("slice", &[Sequence, Num, Num], Any, |call| {
        let part = call.items(0).get(call.natural(1)?..call.natural(2)?);
        Ok(like(
            &call.arguments[0],
            part.ok_or("the indexes must be in order, and within the list")?.to_vec(),
        ))
    })
    .structural()
    .cost(Cost::Shallow),
    Function::new("sort", &[Texts], Texts, |call| {
        let mut texts = call.texts(0)?;
        texts.sort_unstable();
        Ok(Value::strings(texts))
    }),
];

/// One element equal to `decisive` settles the result. Null counts as false.
fn settled_by(call: &Call, decisive: bool) -> Value {
    let mut known = call.items(0).iter().filter(|item| !item.is_unknown());
    if known.any(|item| item.as_bool().unwrap_or(false) == decisive) {
        Value::bool(decisive)
    } else if call.arguments[0].contains_unknown() {
        Value::unknown_of(Type::Bool)
    } else {
        Value::bool(!decisive)
    }
}

fn chunks(call: &Call) -> Outcome {
    let list = &call.arguments[0];
    let size = Some(call.natural(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
    Ok(Value::list_of(
        list.type_of(),
        call.items(0).chunks(size).map(|chunk| like(list, chunk.to_vec())).collect(),
    ))
}

fn first_not_empty(call: &Call) -> Outcome {
    for argument in call.arguments {
        match argument.view() {
            View::Null | View::List([]) => {}
            View::Unknown => return Ok(Value::unknown()),
            View::List(_) => return Ok(argument.clone()),
            _ => return Err(format!("expected lists, found {}", argument.describe()).into()),
        }
    }
    Err("every list is empty".into())
}

fn concatenate(call: &Call) -> Outcome {
    limits::check_size(call.arguments.iter().map(Value::size).sum())?;
    let items = |lists: &[Value]| {
        Vec::from_iter(lists.iter().filter_map(Value::as_items).flatten().cloned())
    };
    let all_lists = call.arguments.iter().all(|argument| argument.element_type().is_some());
    Ok(match all_lists.then(|| to_common_type(call.arguments)) {
        Some(Ok((Type::List(element), lists))) => {
            Value::list_of(Type::clone(&element), items(&lists))
        }
        _ => Value::tuple(items(call.arguments)),
    })
}

fn flatten(call: &Call) -> Outcome {
    /// False if something unknown may be a list, so that not even the length is known.
    fn gather(value: &Value, out: &mut Vec<Value>, sensitive: &mut bool) -> bool {
        let Some(items) = value.as_items() else {
            out.push(value.clone());
            let may_nest = || {
                matches!(value.type_of(), Type::Any | Type::List(_) | Type::Set(_) | Type::Tuple(_))
            };
            return !(value.is_unknown() && may_nest());
        };
        *sensitive |= value.is_sensitive();
        !is_unsettled_set(value) && items.iter().all(|item| gather(item, out, sensitive))
    }
    call.arguments[0].as_items().ok_or("it needs a list or a set")?;
    let (mut items, mut sensitive) = (Vec::new(), false);
    let known = gather(&call.arguments[0], &mut items, &mut sensitive);
    Ok(if known { Value::tuple(items) } else { Value::unknown() }.marked(sensitive))
}

fn index(call: &Call) -> Outcome {
    let verdicts = call.items(0).iter().map(|item| item.equals(&call.arguments[1]));
    match verdicts.enumerate().find(|(_, equal)| *equal != Some(false)) {
        Some((position, Some(_))) => Ok(Value::number(position)),
        Some((_, None)) => Ok(Value::unknown_of(Type::Number)),
        None => Err("the value is not in the list".into()),
    }
}

fn match_keys(call: &Call) -> Outcome {
    if call.items(0).len() != call.items(1).len() {
        return Err("there must be as many keys as values".into());
    }
    let (_, lists) = to_common_type(&call.arguments[1..])?;
    let ranks = |position: usize| lists[position].as_items().into_iter().flatten().map(Value::rank);
    let wanted: BTreeSet<_> = ranks(1).collect();
    let kept = call.items(0).iter().zip(ranks(0)).filter(|(_, key)| wanted.contains(key));
    Ok(like(&call.arguments[0], kept.map(|(value, _)| value.clone()).collect()))
}

fn range(call: &Call) -> Outcome {
    let zero = Number::from(0);
    let (mut next, end) = match call.arguments.len() {
        1 => (zero.clone(), call.number(0)),
        2 | 3 => (call.number(0), call.number(1)),
        _ => return Err("it takes at most 3 arguments".into()),
    };
    let step = if call.arguments.len() == 3 {
        call.number(2)
    } else {
        Number::from(if end < next { -1 } else { 1 })
    };
    let direction = step.cmp(&zero);
    if direction.is_eq() || end.cmp(&next) == direction.reverse() {
        return Err("the step does not lead from the start to the end".into());
    }
    let mut numbers = Vec::new();
    while end.cmp(&next) == direction {
        if numbers.len() == limits::RANGE {
            return Err(Exceeded(format!(
                "`range` passes the limit of {} elements",
                limits::RANGE
            ))
            .into());
        }
        numbers.push(Value::number(next.clone()));
        next = next
            .combine(&step, i64::checked_add, |a, b| a + b)
            .ok_or("the result is out of range")?;
    }
    Ok(Value::list_of(Type::Number, numbers))
}
