//! JSON with its positions, its order and its repeated names.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::syntax::Source;
use crate::syntax::error::{SyntaxError, too_deep};
use crate::{Diagnostic, limits};

pub struct Node {
    pub range: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Null,
    /// A number or a boolean, which native syntax writes the same way.
    Plain,
    Text(String),
    Array(Vec<Node>),
    Object(Vec<Property>),
}

pub struct Property {
    pub name: String,
    /// The name, with its quotes.
    pub range: Range<usize>,
    pub value: Node,
}

pub fn parse(file: &Source) -> Result<Node, Diagnostic> {
    let raw = serde_json::from_str(&file.text).map_err(|error| invalid(&error, &file.text, 0));
    raw.and_then(|raw| node(raw, &file.text, 0)).map_err(|error| error.at(file, 0))
}

fn node(raw: &RawValue, whole: &str, depth: usize) -> Result<Node, SyntaxError> {
    let text = raw.get();
    let start = text.as_ptr().addr() - whole.as_ptr().addr();
    if depth > limits::SYNTAX_DEPTH {
        return Err(SyntaxError { message: too_deep(), offset: start });
    }
    let invalid = |error| invalid(&error, text, start);
    let inner = |raw| node(raw, whole, depth + 1);
    let kind = match text.as_bytes().first() {
        Some(b'n') => Kind::Null,
        Some(b'"') => Kind::Text(serde_json::from_str(text).map_err(invalid)?),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
            Kind::Array(items.into_iter().map(inner).collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let pairs = serde_json::Deserializer::from_str(text).deserialize_map(Pairs);
            let mut properties = Vec::new();
            for (name, value) in pairs.map_err(invalid)? {
                if let Node { range, kind: Kind::Text(name) } = inner(name)? {
                    properties.push(Property { name, range, value: inner(value)? });
                }
            }
            Kind::Object(properties)
        }
        _ => Kind::Plain,
    };
    Ok(Node { range: start..start + text.len(), kind })
}

fn invalid(error: &serde_json::Error, text: &str, start: usize) -> SyntaxError {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string().split(" at line ").take(1).collect();
    SyntaxError { message, offset: start + offset }
}

struct Pairs;

impl<'a> Visitor<'a> for Pairs {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

impl Node {
    /// Those of an object, or of each object in an array.
    pub fn properties(&self) -> impl Iterator<Item = &Property> {
        self.items().iter().flat_map(|item| match &item.kind {
            Kind::Object(properties) => &properties[..],
            _ => &[],
        })
    }

    /// The items of an array, none for null, or else the node itself.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::Null => &[],
            Kind::Array(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The first property, at any depth, whose object already has one of that name. `//` is a
    /// comment, and may repeat.
    pub fn first_repeat(&self) -> Option<&Property> {
        match &self.kind {
            Kind::Array(items) => items.iter().find_map(Node::first_repeat),
            Kind::Object(properties) => {
                let mut seen = HashSet::new();
                properties.iter().filter(|property| property.name != "//").find_map(|property| {
                    let is_new = seen.insert(&property.name);
                    if is_new { property.value.first_repeat() } else { Some(property) }
                })
            }
            _ => None,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.kind, Kind::Object(_))
    }
}
