//! What a message loses on its way through the server.

use serde_json::Value;

use super::{Field, Fields, Schema, Type};

impl Schema {
    /// Drops what a protocol buffer cannot hold: nulls, empty lists and maps, and the zero values
    /// of fields that do not track presence. An emptied message stays, as `{}`.
    pub fn drop_zero_values(&self, message: &str, value: &mut Value) {
        self.retain(message, value, &|fields, name, member| {
            !member.is_null() && fields.here.get(name).is_none_or(|field| !field.is_absent(member))
        });
    }

    /// Drops the fields that only the API's other edition has.
    pub fn conceal(&self, message: &str, value: &mut Value) {
        self.retain(message, value, &|fields, name, _| {
            fields.here.contains_key(name) || !fields.elsewhere.contains(&name)
        });
    }

    fn retain(
        &self,
        message: &str,
        value: &mut Value,
        keep: &dyn Fn(&Fields, &str, &Value) -> bool,
    ) {
        let (Some(fields), Some(members)) = (self.messages.get(message), value.as_object_mut())
        else {
            return;
        };
        members.retain(|name, member| {
            if let Some(field) = fields.here.get(name.as_str()) {
                self.retain_within(&field.kind, member, keep);
            }
            keep(fields, name, member)
        });
    }

    fn retain_within(
        &self,
        kind: &Type,
        value: &mut Value,
        keep: &dyn Fn(&Fields, &str, &Value) -> bool,
    ) {
        match (kind, value) {
            (Type::Message(message), value) => self.retain(message, value, keep),
            (Type::List(kind), Value::Array(items)) => {
                items.iter_mut().for_each(|item| self.retain_within(kind, item, keep));
            }
            (Type::Map(kind), Value::Object(members)) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(|member| self.retain_within(kind, member, keep));
            }
            _ => {}
        }
    }
}

impl Field {
    fn is_absent(&self, value: &Value) -> bool {
        !self.tracks_presence
            && match &self.kind {
                Type::Bool => value == false,
                Type::Int | Type::Float => value.as_f64() == Some(0.0),
                Type::Int64 => value == "0",
                Type::String | Type::Bytes => value == "",
                Type::Enum(values) => value.as_str() == values.first().copied(),
                Type::List(_) => value.as_array().is_some_and(Vec::is_empty),
                Type::Map(_) => value.as_object().is_some_and(serde_json::Map::is_empty),
                Type::Any | Type::Duration | Type::Time | Type::Message(_) => false,
            }
    }
}
