//! `yamldecode`. It reads the parser's events, since Terraform has its own rules for plain scalars.

use std::collections::{BTreeMap, HashMap};

use num_bigint::BigInt;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::Outcome;
use crate::limits::{self, Budget};
use crate::value::{Type, convert};
use crate::{Number, Value};

/// A collection that is still open. A mapping's keys and values alternate.
struct Open {
    anchor: usize,
    items: Vec<Value>,
}

pub fn decode(text: &str, budget: &Budget) -> Outcome {
    let mut open = vec![Open { anchor: 0, items: Vec::new() }];
    let mut anchors = HashMap::new();
    budget.spend(text.len() / 32)?;
    for event in Parser::new_from_str(text) {
        budget.spend(2)?;
        let (anchor, value) = match event.map_err(|error| error.to_string())?.0 {
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                limits::check_depth(open.len())?;
                open.push(Open { anchor, items: Vec::new() });
                continue;
            }
            end @ (Event::SequenceEnd | Event::MappingEnd) => {
                let closed = open.pop().ok_or("the document is malformed")?;
                let is_sequence = matches!(end, Event::SequenceEnd);
                (
                    closed.anchor,
                    if is_sequence {
                        Value::tuple(closed.items)
                    } else {
                        mapping(&closed.items, budget)?
                    },
                )
            }
            Event::Scalar(text, style, anchor, tag) => {
                (anchor, scalar(&text, style, tag.as_deref())?)
            }
            Event::Alias(anchor) => {
                (0, anchors.get(&anchor).cloned().ok_or("an alias refers to itself")?)
            }
            _ => continue,
        };
        limits::check_size(value.size())?;
        limits::check_depth(value.depth())?;
        if value.as_number().is_some() {
            budget.read(value.size())?;
        }
        anchors.insert(anchor, value.clone());
        open.last_mut().ok_or("the document is malformed")?.items.push(value);
    }
    match open.first().map(|root| &root.items[..]) {
        Some([document]) => Ok(document.clone()),
        Some([_, _, ..]) => Err("the text holds more than one document".into()),
        _ => Ok(Value::null()),
    }
}

fn mapping(items: &[Value], budget: &Budget) -> Outcome {
    let mut entries = BTreeMap::new();
    for [key, value] in items.as_chunks().0 {
        let key = convert(key, &Type::String).ok();
        match key.as_ref().and_then(Value::as_str).ok_or("a key must be a string")? {
            "<<" => {
                budget.write(value.size())?;
                for merged in value.as_items().unwrap_or(std::slice::from_ref(value)) {
                    entries.extend(
                        merged.as_entries().ok_or("only mappings can be merged with `<<`")?.clone(),
                    );
                }
            }
            key => {
                budget.write(key.len())?;
                entries.insert(key.to_owned(), value.clone());
            }
        }
    }
    Ok(Value::object(entries))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Outcome {
    let resolved = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        None if style == ScalarStyle::Plain => plain(text).or_else(|| Some(Value::string(text))),
        None => Some(Value::string(text)),
        Some(name) => match name.as_deref() {
            Some("str" | "binary") => Some(Value::string(text)),
            Some("null") => plain(text).filter(Value::is_null),
            Some("bool") => plain(text).filter(|value| value.as_bool().is_some()),
            Some("int" | "float") => number(text).map(Value::number),
            Some("timestamp") => timestamp(text),
            _ => return Err("a tag is not supported".into()),
        },
    };
    Ok(resolved.ok_or("a value does not suit its tag")?)
}

/// `None` if it is just a string.
fn plain(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::null()),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(Value::bool(true))
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(Value::bool(false))
        }
        _ => number(text).map(Value::number).or_else(|| timestamp(text)),
    }
}

fn number(text: &str) -> Option<Number> {
    let (digits, base) = match (text.strip_prefix("0x"), text.strip_prefix("0o")) {
        (Some(digits), _) => (digits, 16),
        (_, Some(digits)) => (digits, 8),
        _ => return Number::parse(text),
    };
    let is_plain = digits.len() as u64 <= limits::NUMBER_BITS
        && digits.chars().all(|digit| digit.is_digit(base));
    Number::from_ratio(BigInt::parse_bytes(is_plain.then_some(digits.as_bytes())?, base)?.into())
}

fn timestamp(text: &str) -> Option<Value> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let complete = match text.split_once([' ', 't']) {
        None if text.contains('T') => text.to_owned(),
        None => format!("{text}T00:00:00Z"),
        Some((date, time)) if text.contains('t') => format!("{date}T{time}"),
        Some((date, time)) => format!("{date}T{time}Z"),
    };
    super::dates::parse(&complete).ok().map(|time| Value::string(super::dates::rfc3339(&time)))
}
