//! One attribute's value to its row's type, with the conversions that Terraform allows.

use moorage_core::{Field, Fields, Type, Value};
use moorage_hcl::{Number, Value as Hcl, View, closest};

/// `Ok(None)` is an absent value. An error follows the field's name: "must be a bool".
pub(crate) fn convert(row: &Field, value: &Hcl) -> Result<Option<Value>, String> {
    to_type(row, &row.ty, value, value.contains_sensitive())
}

fn to_type(row: &Field, ty: &Type, value: &Hcl, secret: bool) -> Result<Option<Value>, String> {
    let found = || match value.view() {
        View::String(text) if !secret => format!("{text:?}"),
        View::Number(number) if !secret => number.to_string(),
        _ => value.describe().to_owned(),
    };
    let expected = |what: &str| format!("must be {what}, not {}", found());
    let converted = match (ty, value.view()) {
        (_, View::Null) => return Ok(None),
        (_, View::Unknown) => return Ok(Some(Value::Unknown)),
        (Type::Bool | Type::Switch, View::Bool(on)) => on.into(),
        (Type::Bool, View::String("true")) => true.into(),
        (Type::Bool, View::String("false")) => false.into(),
        (Type::Bool, _) => return Err(expected("true or false")),
        // The provider cannot tell an empty string from an unset one.
        (Type::Switch | Type::Enum(_), View::String("")) if !row.required => return Ok(None),
        (Type::Switch, View::String(text)) if text.eq_ignore_ascii_case("true") => true.into(),
        (Type::Switch, View::String(text)) if text.eq_ignore_ascii_case("false") => false.into(),
        (Type::Switch, _) => return Err(expected("\"TRUE\" or \"FALSE\"")),
        (Type::Int, _) => {
            number(value).and_then(|n| n.as_i64()).ok_or_else(|| expected("a whole number"))?.into()
        }
        (Type::Float, _) => {
            let float = number(value).map(|n| n.to_f64()).filter(|float| float.is_finite());
            float.ok_or_else(|| expected("a number"))?.into()
        }
        (Type::Any, _) if value.contains_unknown() => Value::Unknown,
        (Type::Any, _) => value.to_json().unwrap_or_default().to_string().into(),
        (Type::Text, _) => text(value).ok_or_else(|| expected("a string"))?.into(),
        (Type::Enum(choices), _) => {
            let written = text(value).unwrap_or_default();
            let Some(choice) = choices.iter().find(|c| c.eq_ignore_ascii_case(&written)) else {
                let upper = written.to_uppercase();
                let meant = closest(&upper, choices.iter().copied()).filter(|_| !secret);
                let suggestion = meant.map(|meant| format!("; did you mean {meant:?}?"));
                return Err(expected(&format!("one of {}", choices.join(", ")))
                    + &suggestion.unwrap_or_default());
            };
            (*choice).into()
        }
        (Type::List(item) | Type::Set(item), View::List(items) | View::Set(items)) => {
            let mut list = Vec::new();
            for value in items {
                let value = to_type(row, item, value, secret)
                    .map_err(|e| format!("has an item that {e}"))?;
                let value = value.ok_or("has an item that is null or empty")?;
                if matches!(ty, Type::List(_)) || !value.is_known() || !list.contains(&value) {
                    list.push(value);
                }
            }
            return Ok(Some(Value::List(list)));
        }
        (Type::List(_) | Type::Set(_), _) => return Err(expected("a list")),
        (Type::Map, View::Map(entries)) => {
            let mut map = Fields::new();
            for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                let entry = if value.is_unknown() {
                    Some(Value::Unknown)
                } else {
                    text(value).map(Value::Text)
                };
                map.set(
                    key,
                    entry.ok_or_else(|| format!("must hold strings, not {}", value.describe()))?,
                );
            }
            map.into()
        }
        (Type::Map, _) => return Err(expected("a map of strings")),
        (Type::Block | Type::Blocks(..), _) => return Err(expected("a block")),
    };
    checked(row, converted, secret).map(Some)
}

fn checked(row: &Field, value: Value, secret: bool) -> Result<Value, String> {
    let is_unset = !row.required && value.as_text() == Some("");
    let check = row.check.filter(|_| value.is_known() && !is_unset);
    match check.and_then(|check| check(&value)) {
        Some(_) if secret => Err("has a sensitive value that it does not allow".to_owned()),
        Some(fault) => Err(fault),
        None => Ok(value),
    }
}

fn number(value: &Hcl) -> Option<Number> {
    value.as_number().cloned().or_else(|| Number::parse(value.as_str()?))
}

fn text(value: &Hcl) -> Option<String> {
    match value.view() {
        View::String(text) => Some(text.to_owned()),
        View::Number(number) => Some(number.to_string()),
        View::Bool(on) => Some(on.to_string()),
        _ => None,
    }
}
