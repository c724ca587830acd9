//! YAML as a tree that keeps each scalar's spelling and each value's place.
//!
//! A scalar has no type until a field gives it one: that is how `1.30` stays `1.30`.

mod parse;

use std::sync::Arc;

use moorage_core::Place;
pub(crate) use parse::{Parsed, parse};
use serde_json::{Number, Value};

#[derive(Clone)]
pub(crate) struct Node {
    /// For the value of a key, this starts at the key.
    pub place: Place,
    pub content: Content,
}

/// Shared, so that an alias costs nothing until it is walked.
#[derive(Clone)]
pub(crate) enum Content {
    Null,
    Scalar {
        text: Arc<str>,
        is_quoted: bool,
    },
    List(Arc<[Node]>),
    Map(Arc<[(Arc<str>, Node)]>),
    /// An error was reported here, and nothing more is to be said of it.
    Rejected,
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| **name == *key).map(|(_, value)| value)
    }

    pub fn entries(&self) -> &[(Arc<str>, Node)] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn unquoted(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { text, is_quoted: false } => Some(text),
            _ => None,
        }
    }

    /// By YAML 1.1, as kOps reads it.
    pub fn boolean(&self) -> Option<bool> {
        match self.unquoted()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" | "on" => Some(true),
            "false" | "no" | "n" | "off" => Some(false),
            _ => None,
        }
    }

    /// Only in plain decimal, since `010` is eight to some readers and ten to others.
    pub fn integer(&self) -> Option<i64> {
        let text = self.unquoted()?;
        text.parse().ok().filter(|number: &i64| number.to_string() == text)
    }

    /// With no field to give its scalars a type: as kubectl and Helm would read it.
    pub fn to_untyped_json(&self) -> Value {
        match &self.content {
            Content::Null | Content::Rejected => Value::Null,
            Content::List(items) => items.iter().map(Self::to_untyped_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|(key, value)| (&**key, value.to_untyped_json())).collect()
            }
            Content::Scalar { text, .. } => (self.boolean().map(Value::Bool))
                .or_else(|| number(self.unquoted()?))
                .unwrap_or_else(|| Value::from(&**text)),
        }
    }

    pub fn with(&self, content: Content) -> Self {
        Self { place: self.place.clone(), content }
    }
}

/// By YAML 1.1. A sign comes first or not at all, so `0-3` is text, and not octal for minus three.
fn number(text: &str) -> Option<Value> {
    let plain = text.replace('_', "");
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(&plain);
    if text.starts_with('_') || !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let (digits, base) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', b'o' | b'O', ..] => (&unsigned[2..], 8),
        [b'0', b'b' | b'B', ..] => (&unsigned[2..], 2),
        [b'0', ..] => (unsigned, 8),
        _ => (unsigned, 10),
    };
    let whole = i128::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with(['-', '+']));
    let whole = whole.map(|size| if plain.starts_with('-') { -size } else { size });
    whole
        .and_then(Number::from_i128)
        .or_else(|| Number::from_f64(plain.parse().ok()?))
        .map(Value::Number)
}
