//! Changes to a JSON value that leave it JSON.

use serde_json::{Value as Json, json};

use super::edges;
use crate::Case;

/// The pointer of everything in `json`, itself first.
fn pointers(json: &Json) -> Vec<String> {
    let children: Vec<_> = match json {
        Json::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Json::Object(members) => members
            .iter()
            .map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it))
            .collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(step, child)| {
        pointers(child).into_iter().map(move |rest| format!("/{step}{rest}"))
    });
    std::iter::once(String::new()).chain(below).collect()
}

pub fn mutate(case: &mut Case, json: &mut Json) {
    let pointers = pointers(json);
    let another = json.pointer(case.pick::<String>(&pointers)).cloned().unwrap_or_default();
    let part = json.pointer_mut(case.pick::<String>(&pointers)).expect("it was just listed");
    match (case.below(6), part) {
        (0, part) => *part = edge(case),
        (1, part) => *part = another,
        (_, Json::String(text)) => *text = edges::near(case, text),
        (_, Json::Bool(flag)) => *flag = !*flag,
        (_, part @ Json::Number(_)) => *part = number(case),
        (2 | 3, Json::Array(items)) if !items.is_empty() => items.push(case.pick(items).clone()),
        (_, Json::Array(items)) if !items.is_empty() => _ = items.remove(case.below(items.len())),
        (choice, Json::Object(members)) if !members.is_empty() => {
            let key = case.pick(&Vec::from_iter(members.keys().cloned())).clone();
            let renamed = members.remove(&key).filter(|_| choice == 2);
            members.extend(renamed.map(|value| (edges::near(case, &key), value)));
        }
        (_, part) => *part = edge(case),
    }
}

pub fn number(case: &mut Case) -> Json {
    edges::number(case).parse().expect("each is JSON")
}

/// A value of any type.
pub fn edge(case: &mut Case) -> Json {
    match case.below(7) {
        0 => Json::Null,
        1 => case.one_in(2).into(),
        2 => number(case),
        3 => case.some(2, edge).into(),
        4 => case.some(2, |case| (edges::text(case), edge(case))).into_iter().collect(),
        _ => edges::text(case).into(),
    }
}

/// Puts a value of another type in place of a list or an object, and says where.
pub fn misshape(case: &mut Case, json: &mut Json) -> Option<String> {
    let mut containers = pointers(json);
    containers.retain(|at| json.pointer(at).is_some_and(|it| it.is_array() || it.is_object()));
    let pointer = (!containers.is_empty()).then(|| case.pick(&containers).clone())?;
    let part = json.pointer_mut(&pointer)?;
    let other = if part.is_array() { json!({"a": "b"}) } else { json!(["a"]) };
    *part = case.pick(&[json!("a"), json!(7), other]).clone();
    Some(pointer)
}

/// One to three changes of a sample: mostly to its values, and else to its text.
pub fn mutated(case: &mut Case, sample: &[u8]) -> Vec<u8> {
    let mut json: Json = serde_json::from_slice(sample).expect("a sample is JSON");
    for _ in 0..=case.below(3) {
        mutate(case, &mut json);
    }
    let text = format!("{json:#}\n").into_bytes();
    if case.one_in(5) { super::text::mutate(case, &text) } else { text }
}
