//! Fields to request bodies, and replies to fields, by the table alone.

use super::{Field, Json, Mutability, Schema, Type, Wire};
use crate::{Fields, Value};

impl Schema {
    /// The request body for `fields`: every present value, zero or not, and nothing else.
    pub fn encode(&self, fields: &Fields) -> Json {
        let mut body = Json::Object(serde_json::Map::new());
        for row in self.rows() {
            if let Some(value) = fields.get(&row.path) {
                row.encode_into(&mut body, value);
            }
        }
        body
    }

    /// The fields of a reply. What the reply leaves out is absent, unless its row says what
    /// absence means.
    pub fn decode(&self, body: &Json) -> Fields {
        self.rows().iter().filter_map(|row| Some((&row.path, row.decode(body)?))).collect()
    }
}

impl Field {
    fn is_in_body(&self) -> bool {
        !matches!(self.wire, Wire::ByKind)
            && !matches!(self.mutability, Mutability::Local | Mutability::Retired { .. })
    }

    /// Writes `value` at this row's API path, leaving the rest of `body` as it is.
    pub fn encode_into(&self, body: &mut Json, value: &Value) {
        if self.is_in_body() && self.mutability != Mutability::Computed {
            set_json(body, &self.api, self.encode(value));
        }
    }

    /// `value` as the API spells it.
    pub fn encode(&self, value: &Value) -> Json {
        match (self.wire, &self.ty, value) {
            (Wire::Custom { encode, .. }, ..) => encode(value),
            (Wire::Inverted, _, Value::Bool(on)) => (!on).into(),
            (Wire::Quoted, _, Value::Int(_) | Value::Float(_)) => value.to_string().into(),
            (_, Type::Blocks(schema, _), Value::List(blocks)) => {
                blocks.iter().filter_map(Value::as_map).map(|block| schema.encode(block)).collect()
            }
            _ => value.to_json(),
        }
    }

    fn decode(&self, body: &Json) -> Option<Value> {
        if !self.is_in_body() {
            return None;
        }
        let json = json_at(body, &self.api).unwrap_or(&Json::Null);
        let value = match self.wire {
            Wire::Custom { decode, .. } => decode(json),
            Wire::Inverted => json.as_bool().map(|off| (!off).into()),
            _ => self.ty.decode(json),
        };
        value.or_else(|| self.absent_means.clone())
    }
}

impl Type {
    fn decode(&self, json: &Json) -> Option<Value> {
        match (self, json) {
            (Self::Int, Json::String(text)) => text.parse().ok().map(Value::Int),
            (Self::Float, Json::Number(number)) => number.as_f64().map(Value::Float),
            (Self::Text, Json::Number(number)) => Some(number.to_string().into()),
            (Self::Block, Json::Object(_)) => Some(true.into()),
            (Self::List(item) | Self::Set(item), Json::Array(items)) => {
                Some(Value::List(items.iter().filter_map(|json| item.decode(json)).collect()))
            }
            (Self::Blocks(schema, _), Json::Array(blocks)) => {
                Some(Value::List(blocks.iter().map(|json| schema.decode(json).into()).collect()))
            }
            _ => Value::from_json(json),
        }
    }
}

/// What `body` holds at a dotted path.
pub fn json_at<'a>(body: &'a Json, path: &str) -> Option<&'a Json> {
    path.split('.').try_fold(body, |json, key| json.get(key))
}

/// Sets a dotted path of `body`, making objects on the way.
pub fn set_json(body: &mut Json, path: &str, value: Json) {
    let slot = path.split('.').fold(body, |json, key| {
        if !json.is_object() {
            *json = Json::Object(serde_json::Map::new());
        }
        &mut json[key]
    });
    *slot = value;
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Schema {
        Schema::new(vec![
            Field::new("dns_cache.enabled", Type::Bool).zero_dropped(),
            Field::new("tracked", Type::Bool),
            Field::new("max_pods", Type::Int).api("limit.pods").wire(Wire::Quoted),
            Field::new("ingress", Type::Bool)
                .api("lb.disabled")
                .wire(Wire::Inverted)
                .zero_dropped(),
            Field::new("protected", Type::Bool).local(),
        ])
    }

    #[test]
    fn zero_values_are_sent_and_local_fields_are_not() {
        let fields =
            Fields::new().with("tracked", false).with("max_pods", 0).with("protected", true);
        assert_eq!(schema().encode(&fields), json!({"tracked": false, "limit": {"pods": "0"}}));
    }

    #[test]
    fn a_missing_value_is_absent_unless_the_row_says_otherwise() {
        let live = schema().decode(&json!({"dnsCache": {}, "limit": {"pods": "64"}}));
        let expected = Fields::new()
            .with("dns_cache.enabled", false)
            .with("max_pods", 64)
            .with("ingress", true);
        assert_eq!(live, expected);
    }
}
