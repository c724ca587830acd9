//! When a live value is what was declared, however differently the two are spelt.

use super::{Field, Order, Removal, Schema, Type};
use crate::{Fields, Value};

impl Field {
    /// Whether `live` meets `declared`. An unknown value is met by nothing.
    pub fn is_met(&self, declared: &Value, live: Option<&Value>) -> bool {
        let Some(live) = live.or(self.absent_means.as_ref()) else { return false };
        declared.is_known()
            && (self.same(&self.ty, declared, live)
                || self.met_by.is_some_and(|met_by| met_by(declared, live)))
    }

    /// Whether two declarations say the same thing.
    pub(crate) fn says_the_same(&self, one: &Value, other: &Value) -> bool {
        one.is_known() && self.same(&self.ty, one, other) && self.same(&self.ty, other, one)
    }

    fn same(&self, ty: &Type, declared: &Value, live: &Value) -> bool {
        match (ty, declared, live) {
            (Type::List(item), Value::List(ours), Value::List(theirs)) => {
                in_order(ours, theirs, |a, b| self.same(item, a, b))
            }
            (Type::Set(item), Value::List(ours), Value::List(theirs)) => {
                in_any_order(ours, theirs, |a, b| self.same(item, a, b))
            }
            (Type::Blocks(schema, Order::Ordered), Value::List(ours), Value::List(theirs)) => {
                in_order(ours, theirs, |a, b| schema.block_is_met(a, b))
            }
            (Type::Blocks(schema, _), Value::List(ours), Value::List(theirs)) => {
                in_any_order(ours, theirs, |a, b| schema.block_is_met(a, b))
            }
            _ => match (self.canonical, ty) {
                (Some(canonical), _) => declared == live || canonical(declared) == canonical(live),
                (None, Type::Enum(_)) => match (declared.as_text(), live.as_text()) {
                    (Some(ours), Some(theirs)) => ours.eq_ignore_ascii_case(theirs),
                    _ => false,
                },
                (None, _) => declared == live,
            },
        }
    }

    /// Whether this field is owned entry by entry, and not as a whole.
    pub(crate) fn is_keyed(&self) -> bool {
        !self.exact && matches!(self.ty, Type::Map | Type::Blocks(_, Order::Keyed(_)))
    }

    /// The entries of a keyed field's value, in their order.
    pub(crate) fn entries(&self, value: Option<&Value>) -> Vec<(String, Value)> {
        match (&self.ty, value) {
            (Type::Map, Some(Value::Map(entries))) => entries.clone().into_iter().collect(),
            (Type::Blocks(_, Order::Keyed(keys)), Some(Value::List(blocks))) => {
                blocks.iter().map(|block| (key_of(block, keys), block.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn join_entries(&self, entries: Vec<(String, Value)>) -> Value {
        match self.ty {
            Type::Map => Value::Map(entries.into_iter().collect()),
            _ => Value::List(entries.into_iter().map(|(_, block)| block).collect()),
        }
    }

    pub(crate) fn entry_is_met(&self, declared: &Value, live: Option<&Value>) -> bool {
        live.is_some_and(|live| match &self.ty {
            Type::Blocks(schema, _) => schema.block_is_met(declared, live),
            _ => declared.is_known() && self.same(&Type::Text, declared, live),
        })
    }
}

impl Schema {
    /// What a repeated block leaves out is the server's, unless its row resets: the block is sent
    /// whole, so leaving such a field out asks for its reset value.
    fn block_is_met(&self, declared: &Value, live: &Value) -> bool {
        let (Some(declared), Some(live)) = (declared.as_map(), live.as_map()) else { return false };
        self.rows().iter().all(|row| match (declared.get(&row.path), &row.removal) {
            (Some(value), _) => row.is_met(value, live.get(&row.path)),
            (None, Removal::Reset(reset)) => {
                live.get(&row.path).is_none_or(|live| row.is_met(reset, Some(live)))
            }
            (None, Removal::Leave) => true,
        })
    }
}

fn key_of(block: &Value, keys: &[&str]) -> String {
    let none = Fields::new();
    let fields = block.as_map().unwrap_or(&none);
    let parts = keys.iter().map(|key| match fields.get(*key) {
        Some(Value::Text(text)) => text.clone(),
        Some(other) => other.to_string(),
        None => String::new(),
    });
    parts.collect::<Vec<_>>().join(":")
}

fn in_order(ours: &[Value], theirs: &[Value], same: impl Fn(&Value, &Value) -> bool) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same(a, b))
}

fn in_any_order(ours: &[Value], theirs: &[Value], same: impl Fn(&Value, &Value) -> bool) -> bool {
    ours.iter().all(|a| theirs.iter().any(|b| same(a, b)))
        && theirs.iter().all(|b| ours.iter().any(|a| same(a, b)))
}
