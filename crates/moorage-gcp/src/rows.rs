//! The shapes of row that the tables of this crate repeat.

use moorage_core::{Call, Field, Fields, Schema, Type, Value};

use crate::names;

pub(crate) fn text(path: &str) -> Field {
    Field::new(path, Type::Text)
}

pub(crate) fn boolean(path: &str) -> Field {
    Field::new(path, Type::Bool)
}

pub(crate) fn number(path: &str) -> Field {
    Field::new(path, Type::Int)
}

pub(crate) fn one_of(path: &str, values: &'static [&'static str]) -> Field {
    Field::new(path, Type::Enum(values))
}

/// Text that the server sets. Files read it as `""` where the server has none.
pub(crate) fn output(path: &str) -> Field {
    text(path).computed().zero_dropped()
}

/// One reference to another resource, or a collection of them.
pub(crate) fn reference(path: &str, ty: Type) -> Field {
    Field::new(path, ty).canonical(names::canonical_reference)
}

/// A setting that changes in place, and goes back to its zero value when it is removed.
pub(crate) fn optional(row: Field, call: Call) -> Field {
    row.in_place(call).zero_dropped().resets()
}

/// A setting that changes in place, and that the provider and the API both default to `value`.
pub(crate) fn defaulting(row: Field, call: Call, value: impl Into<Value>) -> Field {
    let value = value.into();
    row.in_place(call).default(value.clone()).absent_means(value.clone()).resets_to(value)
}

/// Reads the fields as the provider does, to which an optional `""` is not written.
pub(crate) fn normalise(schema: &Schema, fields: &mut Fields) {
    for row in schema.rows() {
        match (fields.get_mut(&row.path), &row.ty) {
            (Some(Value::List(blocks)), Type::Blocks(schema, _)) => {
                blocks_in(blocks).for_each(|block| normalise(schema, block));
            }
            (Some(value), _) if value.as_text() == Some("") && !row.required => {
                match &row.default {
                    Some(default) => *value = default.clone(),
                    None => _ = fields.remove(&row.path),
                }
            }
            _ => {}
        }
    }
}

/// The fields of each repeated block that is known.
pub(crate) fn blocks_in(blocks: &mut [Value]) -> impl Iterator<Item = &mut Fields> {
    blocks.iter_mut().filter_map(|block| match block {
        Value::Map(fields) => Some(fields),
        _ => None,
    })
}

/// Whether the list at `path` has items, or may have once it is known.
pub(crate) fn may_have_items(fields: &Fields, path: &str) -> bool {
    fields.get(path).is_some_and(|value| value.as_list().is_none_or(|items| !items.is_empty()))
}

/// For [`Field::check`]: a whole number from `LEAST` to `MOST`.
pub(crate) fn between<const LEAST: i64, const MOST: i64>(value: &Value) -> Option<String> {
    (!(LEAST..=MOST).contains(&value.as_int()?)).then(|| format!("must be from {LEAST} to {MOST}"))
}

/// For [`Field::check`]: text of at most `LIMIT` bytes.
pub(crate) fn at_most<const LIMIT: usize>(value: &Value) -> Option<String> {
    (value.as_text()?.len() > LIMIT).then(|| format!("must be at most {LIMIT} bytes long"))
}
