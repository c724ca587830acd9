//! Holding a request to its schema.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::Value;

use crate::aws::error::{ApiError, Result};
use crate::aws::schema::{Member, Protocol, Schema, Type};
use crate::document::entries;

/// Checks an object, and gives their types to the scalars that a protocol sends as text.
pub fn shape(schema: &Schema, name: &str, value: &mut Value, path: &str) -> Result<()> {
    let members = schema.members(name);
    let within = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
    let is_known = |name: &str| members.iter().any(|member| member.name == name);
    if let Some((name, _)) = entries(value).find(|(name, _)| !is_known(name)) {
        return Err(unknown(schema, &within(name)));
    }
    for member in members {
        let path = within(member.name);
        match value.get_mut(member.name).filter(|value| !value.is_null()) {
            Some(value) => {
                typed(schema, &member.kind, value, &path)?;
                in_range(schema, member, value, &path)?;
            }
            None if member.required => return Err(missing(schema, &path)),
            None => {}
        }
    }
    Ok(())
}

fn typed(schema: &Schema, kind: &Type, value: &mut Value, path: &str) -> Result<()> {
    let is_json = matches!(schema.protocol, Protocol::Json { .. });
    let converted = match (kind, &mut *value) {
        (Type::NotSimulated, _) => return Err(ApiError::not_simulated(path)),
        (Type::Shape(name), Value::Object(_)) => return shape(schema, name, value, path),
        (Type::List(kind), Value::Array(items)) => {
            return items.iter_mut().try_for_each(|item| typed(schema, kind, item, path));
        }
        (Type::Map(kind), Value::Object(items)) => {
            return items.values_mut().try_for_each(|item| typed(schema, kind, item, path));
        }
        (Type::Enum(allowed), Value::String(text)) if !allowed.contains(&text.as_str()) => {
            let rule = format!("Member must satisfy enum value set: [{}]", allowed.join(", "));
            return Err(invalid(schema, value, path, &rule));
        }
        (Type::String | Type::Enum(_), Value::String(_))
        | (Type::Bool, Value::Bool(_))
        | (Type::Float | Type::Time, Value::Number(_)) => return Ok(()),
        (Type::Int, Value::Number(number)) => number.as_i64().map(Value::from),
        (Type::Bytes, Value::String(text)) => STANDARD.decode(text).ok().map(|_| value.clone()),
        (Type::Time, Value::String(text)) => text.parse::<Timestamp>().ok().map(|_| value.clone()),
        (_, Value::String(_)) if is_json => None,
        (Type::Bool, Value::String(text)) => text.parse::<bool>().ok().map(Value::from),
        (Type::Int, Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
        (Type::Float, Value::String(text)) => text.parse::<f64>().ok().map(Value::from),
        _ => None,
    };
    *value = converted.ok_or_else(|| invalid(schema, value, path, "Member has the wrong type"))?;
    Ok(())
}

fn in_range(schema: &Schema, member: &Member, value: &Value, path: &str) -> Result<()> {
    let (measure, size) = match value {
        Value::Number(number) => ("value", number.as_f64().unwrap_or_default()),
        Value::String(text) => ("length", text.chars().count() as f64),
        Value::Array(items) => ("length", items.len() as f64),
        _ => ("length", entries(value).count() as f64),
    };
    let rule = match (member.min, member.max) {
        (Some(min), _) if size < min as f64 => format!("greater than or equal to {min}"),
        (_, Some(max)) if size > max as f64 => format!("less than or equal to {max}"),
        _ => return Ok(()),
    };
    Err(invalid(schema, value, path, &format!("Member must have {measure} {rule}")))
}

pub fn unknown(schema: &Schema, name: &str) -> ApiError {
    let code = if schema.protocol == Protocol::Ec2 { "UnknownParameter" } else { code(schema) };
    ApiError::new(code, format!("The parameter {name} is not recognized"))
}

fn missing(schema: &Schema, path: &str) -> ApiError {
    if schema.protocol == Protocol::Ec2 {
        let message = format!("The request must contain the parameter {path}");
        return ApiError::new("MissingParameter", message);
    }
    invalid(schema, &Value::Null, path, "Member must not be null")
}

fn invalid(schema: &Schema, value: &Value, path: &str, rule: &str) -> ApiError {
    let shown = value.as_str().map_or_else(|| value.to_string(), |text| format!("'{text}'"));
    let message = format!(
        "1 validation error detected: Value {shown} at '{path}' failed to satisfy constraint: {rule}"
    );
    ApiError::new(code(schema), message)
}

fn code(schema: &Schema) -> &'static str {
    match schema.protocol {
        Protocol::Ec2 => "InvalidParameterValue",
        Protocol::Query => "ValidationError",
        Protocol::Json { .. } => "ValidationException",
        Protocol::RestXml => "InvalidInput",
    }
}
