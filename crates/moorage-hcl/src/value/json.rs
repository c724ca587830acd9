//! Values to and from JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Number, Value, View};
use crate::limits;

impl Value {
    /// Arrays become tuples, as with `jsondecode`.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Value::null(),
            Json::Bool(value) => Value::bool(*value),
            Json::Number(number) => {
                Number::parse(&number.to_string()).map_or_else(Value::null, Value::number)
            }
            Json::String(text) => Value::string(text),
            Json::Array(items) => Value::tuple(items.iter().map(Value::from_json)),
            Json::Object(entries) => {
                Value::object(entries.iter().map(|(key, item)| (key, Value::from_json(item))))
            }
        }
    }

    /// `None` if any part is unknown. Sensitive parts are included as they are. A number beyond
    /// the range of `f64` becomes a string.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self.view() {
            View::Unknown => return None,
            View::Null => Json::Null,
            View::Bool(value) => value.into(),
            View::Number(number) => {
                let text = number.to_string();
                text.parse().map_or(Json::String(text), Json::Number)
            }
            View::String(text) => text.into(),
            View::List(items) | View::Set(items) => {
                items.iter().map(Value::to_json).collect::<Option<_>>()?
            }
            View::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| Some((key.clone(), item.to_json()?)));
                Json::Object(entries.collect::<Option<_>>()?)
            }
        })
    }
}

/// Parses JSON text, keeping every digit of its numbers. Errors never quote the text.
pub fn decode_json(text: &str) -> Result<Value, String> {
    decode(serde_json::from_str(text).map_err(|error| error.to_string())?, 0, &mut 0)
}

/// `size` adds up the numbers, which can be far larger than their text.
fn decode(raw: &RawValue, depth: usize, size: &mut usize) -> Result<Value, String> {
    fn parse<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
    limits::check_depth(depth).map_err(|exceeded| exceeded.0)?;
    let text = raw.get();
    match text.as_bytes().first() {
        Some(b'[') => {
            let items = parse::<Vec<&RawValue>>(text)?.into_iter();
            Ok(Value::sequence(
                None,
                items.map(|item| decode(item, depth + 1, size)).collect::<Result<_, _>>()?,
            ))
        }
        Some(b'{') => {
            let entries = parse::<BTreeMap<String, &RawValue>>(text)?
                .into_iter()
                .map(|(key, item)| Ok((key, decode(item, depth + 1, size)?)));
            Ok(Value::mapping(None, entries.collect::<Result<_, String>>()?))
        }
        Some(b'-' | b'0'..=b'9') => {
            let number = Number::parse(text).ok_or("a number is out of range")?;
            *size += number.size();
            limits::check_size(*size).map_err(|exceeded| exceeded.0)?;
            Ok(Value::number(number))
        }
        _ => Ok(Value::from_json(&parse(text)?)),
    }
}

/// Writes a known value byte for byte as Terraform's `jsonencode` does.
pub fn encode_json(value: &Value) -> String {
    let mut text = String::new();
    encode(value, &mut text);
    text
}

fn encode(value: &Value, out: &mut String) {
    match value.view() {
        View::Null | View::Unknown => out.push_str("null"),
        View::Bool(value) => _ = write!(out, "{value}"),
        View::Number(number) => _ = write!(out, "{number}"),
        View::String(text) => encode_string(text, out),
        View::List(items) | View::Set(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                encode(item, out);
            }
            out.push(']');
        }
        View::Map(entries) => {
            out.push('{');
            for (index, (key, item)) in entries.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                encode_string(key, out);
                out.push(':');
                encode(item, out);
            }
            out.push('}');
        }
    }
}

fn encode_string(text: &str, out: &mut String) {
    for character in Json::from(text).to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
}
