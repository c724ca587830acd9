//! The JSON protocol: the action is in a header, and times are seconds.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::aws::error::{ApiError, Result};
use crate::aws::schema::{Action, Schema, Type};
use crate::document::entries;
use crate::exchange::Request;

pub fn action<'a>(schema: &'a Schema, request: &Request) -> Result<&'a Action> {
    let target = request.headers().get("x-amz-target").and_then(|value| value.to_str().ok());
    let target = target.unwrap_or_default();
    let name = target.strip_prefix(schema.namespace).and_then(|rest| rest.strip_prefix('.'));
    name.and_then(|name| schema.actions.get(name)).ok_or_else(|| {
        ApiError::new("UnknownOperationException", format!("Unknown operation '{target}'."))
    })
}

pub fn input(request: &Request) -> Result<Value> {
    if request.body().is_empty() {
        return Ok(json!({}));
    }
    let members = serde_json::from_slice::<Map<_, _>>(request.body());
    members.map(Value::from).map_err(|it| ApiError::new("SerializationException", it.to_string()))
}

/// The part of `value` that the schema knows.
pub fn encode(schema: &Schema, kind: &Type, value: &Value) -> Value {
    match (kind, value) {
        (Type::Shape(shape), _) => {
            let present = schema.members(shape).iter().filter(|it| !value[it.name].is_null());
            let pairs =
                present.map(|it| (it.name.into(), encode(schema, &it.kind, &value[it.name])));
            pairs.collect::<Map<_, _>>().into()
        }
        (Type::List(kind), Value::Array(items)) => {
            items.iter().map(|item| encode(schema, kind, item)).collect()
        }
        (Type::Map(kind), _) => {
            let pairs = entries(value).map(|(key, item)| (key.clone(), encode(schema, kind, item)));
            pairs.collect::<Map<_, _>>().into()
        }
        (Type::Time, Value::String(text)) => {
            let time = text.parse::<Timestamp>().unwrap_or_default();
            json!(time.as_millisecond() as f64 / 1000.0)
        }
        (Type::String, other) if !other.is_string() => other.to_string().into(),
        _ => value.clone(),
    }
}
