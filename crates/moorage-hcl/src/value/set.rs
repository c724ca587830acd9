//! Sets, in the order in which Terraform iterates over them.

use std::fmt::Write;

use super::{Number, Type, Value, View};

/// Equal for equal values of one type, and ordered as the members of a set are.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(Position);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Bool(bool),
    Number(Number),
    Text(String),
    Unknown,
    Null,
}

impl Value {
    /// The items must already be of the element type. A mark on one moves to the whole set.
    pub(crate) fn set_of(element: Type, items: Vec<Value>) -> Self {
        let sensitive = items.iter().any(Value::contains_sensitive);
        let mut ranked: Vec<_> = items.iter().map(|item| (item.rank(), item.revealed())).collect();
        ranked.sort_by(|left, right| left.0.cmp(&right.0));
        // Unknown values may yet turn out to differ.
        ranked.dedup_by(|left, right| left.0 == right.0 && !left.1.contains_unknown());
        let members = ranked.into_iter().map(|(_, item)| item).collect();
        Self::sequence(Some(Type::set(element)), members).marked(sensitive)
    }

    pub(crate) fn rank(&self) -> Rank {
        Rank(match self.view() {
            View::Null => Position::Null,
            View::Unknown => Position::Unknown,
            View::Bool(value) => Position::Bool(value),
            View::Number(number) => Position::Number(number.clone()),
            View::String(text) => Position::Text(text.into()),
            View::List(_) | View::Set(_) | View::Map(_) => {
                let mut text = String::new();
                spell(self, &mut text);
                Position::Text(text)
            }
        })
    }
}

/// Terraform orders collections by a text of this shape, so its punctuation matters.
fn spell(value: &Value, out: &mut String) {
    let is_collection = value.element_type().is_some();
    match value.view() {
        View::Null => out.push('~'),
        View::Unknown => out.push('?'),
        View::Bool(value) => out.push(if value { 'T' } else { 'F' }),
        View::Number(number) => _ = write!(out, "{number}"),
        View::String(text) => _ = write!(out, "{text:?}"),
        View::List(items) | View::Set(items) => {
            out.push(if is_collection { '[' } else { '<' });
            for item in items {
                spell(item, out);
                out.push(';');
            }
            out.push(if is_collection { ']' } else { '>' });
        }
        View::Map(entries) => {
            out.push(if is_collection { '{' } else { '<' });
            for (key, item) in entries {
                if is_collection {
                    _ = write!(out, "{key:?}:");
                }
                spell(item, out);
                out.push(';');
            }
            out.push(if is_collection { '}' } else { '>' });
        }
    }
}
