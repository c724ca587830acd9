//! Reading declared fields as Terraform's provider reads them, for clusters and pools alike.

use moorage_core::{Disposal, Field, Fields, Invalid, Schema, Type, Value};

use super::rows::choice;
use crate::rows::blocks_in;

/// Drops each `""` that means "not written", and spells each choice as the API does.
pub(super) fn normalise(schema: &Schema, fields: &mut Fields) {
    fields.retain(|path, value| {
        let Some(row) = schema.row(path) else { return true };
        respell(&row.ty, value);
        // A required one stays, for GKE to refuse by name.
        value.as_text() != Some("") || row.required || row.absent_means.as_ref() == Some(value)
    });
}

fn respell(ty: &Type, value: &mut Value) {
    match (ty, value) {
        (Type::Enum(choices), Value::Text(text)) => {
            if let Some(choice) = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)) {
                (*choice).clone_into(text);
            }
        }
        (Type::List(item) | Type::Set(item), Value::List(items)) => {
            items.iter_mut().for_each(|value| respell(item, value));
        }
        (Type::Blocks(schema, _), Value::List(blocks)) => {
            blocks_in(blocks).for_each(|block| normalise(schema, block));
        }
        _ => {}
    }
}

/// The known ones of the repeated blocks at `path`.
pub(super) fn blocks_mut<'a>(
    fields: &'a mut Fields,
    path: &str,
) -> impl Iterator<Item = &'a mut Fields> + use<'a> {
    blocks_in(match fields.get_mut(path) {
        Some(Value::List(items)) => items,
        _ => &mut [],
    })
}

fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Bool(false) | Value::Int(0))
        || value.as_text() == Some("")
        || value.as_list().is_some_and(<[_]>::is_empty)
}

/// Drops each of `paths` that is `0` or `[]`, which for these fields leaves the choice to GKE.
pub(super) fn drop_zeros(fields: &mut Fields, paths: &[&str]) {
    fields.retain(|path, value| !(paths.contains(&path.as_str()) && is_zero(value)));
}

/// The first field at or inside `path` that is known not to be zero.
pub(super) fn first_set<'a>(fields: &'a Fields, path: &str) -> Option<&'a str> {
    let is_set = |value: &Value| *value != Value::Unknown && !is_zero(value);
    let found = fields.iter().find(|(key, value)| is_within(key, path) && is_set(value));
    found.map(|(key, _)| key.as_str())
}

pub(super) fn is_within(path: &str, block: &str) -> bool {
    path.strip_prefix(block).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Names each pair of fields or blocks that are both set, though they exclude each other.
pub(super) fn conflicts(fields: &Fields, pairs: &[(&str, &str)]) -> Vec<Invalid> {
    let conflict = |(one, other): &(&str, &str)| {
        first_set(fields, other)?;
        let message = format!("cannot be set together with `{other}`");
        Some(Invalid::new(first_set(fields, one)?, message).hint("remove one of the two"))
    };
    pairs.iter().filter_map(conflict).collect()
}

pub(super) fn deletion_policy() -> Field {
    choice("deletion_policy", &["DELETE", "PREVENT", "ABANDON"]).local()
}

/// What [`deletion_policy`] asks for.
pub(super) fn disposal(fields: &Fields) -> Disposal {
    match fields.text("deletion_policy") {
        Some("ABANDON") => Disposal::Abandon("its deletion_policy is ABANDON"),
        Some("PREVENT") => Disposal::Protected { path: "deletion_policy", off: "\"DELETE\"" },
        _ => Disposal::Delete,
    }
}
