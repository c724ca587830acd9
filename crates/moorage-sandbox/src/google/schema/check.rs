//! Refusing what the schema does not allow, as the front end of Google's APIs does.

use serde_json::{Map, Value, json};

use super::{Method, Schema, Type};
use crate::google::error::{ApiError, Result};
use crate::google::id::snake_case;

struct Violation {
    field: String,
    description: String,
}

impl Schema {
    pub fn check_query(&self, method: &Method, query: &[(String, String)]) -> Result<()> {
        let mut violations = Vec::new();
        for (name, text) in query {
            let name = name.as_str();
            let Some(field) = method.parameters.here.get(name).or(self.parameters.here.get(name))
            else {
                let description = format!(
                    "Invalid JSON payload received. Unknown name \"{name}\": Cannot bind query parameter. \
                     Field '{name}' could not be found in request message."
                );
                violations.push(Violation { field: String::new(), description });
                continue;
            };
            let mut value = match (&field.kind, text.to_ascii_lowercase().parse()) {
                (Type::Bool, Ok(flag)) => Value::Bool(flag),
                _ => text.as_str().into(),
            };
            self.check(&field.kind, &mut value, &snake_case(name), &mut violations);
        }
        refuse(&violations)
    }

    /// Checks a body, and respells its numbers as the server would.
    pub fn check_body(&self, method: &Method, body: &mut Value) -> Result<()> {
        let Value::Object(members) = body else {
            return Err(ApiError::malformed(
                "Invalid JSON payload received. Unknown name \"\": Root element must be a message.",
            ));
        };
        let mut violations = Vec::new();
        self.check_message(method.request(), members, "", &mut violations);
        refuse(&violations)
    }

    fn check_message(
        &self,
        message: &str,
        members: &mut Map<String, Value>,
        at: &str,
        violations: &mut Vec<Violation>,
    ) {
        members.retain(|name, member| !says_nothing(name, member));
        for (name, member) in members {
            match self.messages.get(message).and_then(|fields| fields.here.get(name.as_str())) {
                Some(_) if member.is_null() => {}
                Some(field) => {
                    let path = format!("{at}.{}", snake_case(name));
                    self.check(&field.kind, member, path.trim_start_matches('.'), violations);
                }
                None => {
                    let place = if at.is_empty() { String::new() } else { format!(" at '{at}'") };
                    let description = format!(
                        "Invalid JSON payload received. Unknown name \"{name}\"{place}: Cannot find field."
                    );
                    violations.push(Violation { field: at.to_owned(), description });
                }
            }
        }
    }

    fn check(&self, kind: &Type, value: &mut Value, at: &str, violations: &mut Vec<Violation>) {
        match (kind, value) {
            (Type::Message(message), Value::Object(members)) => {
                self.check_message(message, members, at, violations)
            }
            (Type::List(kind), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.check(kind, item, &format!("{at}[{index}]"), violations);
                }
            }
            (Type::Map(kind), Value::Object(members)) => {
                // Null is how a merge patch removes a key.
                for (index, member) in
                    members.values_mut().enumerate().filter(|(_, member)| !member.is_null())
                {
                    self.check(kind, member, &format!("{at}[{index}].value"), violations);
                }
            }
            (_, value) => match canonical_scalar(kind, value) {
                Some(canonical) => *value = canonical,
                None => violations.push(Violation {
                    field: at.to_owned(),
                    description: format!("Invalid value at '{at}' ({}), {value}", type_name(kind)),
                }),
            },
        }
    }
}

/// Terraform's provider sends these for a block that leaves them out, and Compute takes them so.
fn says_nothing(name: &str, member: &Value) -> bool {
    match name {
        "nodeAffinities" => *member == json!([null]),
        "instanceTerminationAction" | "replacementMethod" => member == "",
        _ => false,
    }
}

/// A number may come quoted or not, whatever its size, and bytes in either base64 alphabet.
fn canonical_scalar(kind: &Type, value: &Value) -> Option<Value> {
    let text = value.as_str();
    let digits = || text.map_or_else(|| value.to_string(), str::to_owned);
    let allowed = match kind {
        Type::Int => return digits().parse::<i64>().ok().filter(fits_32_bits).map(Value::from),
        Type::Int64 => {
            return digits()
                .parse::<i128>()
                .ok()
                .filter(fits_64_bits)
                .map(|n| n.to_string().into());
        }
        Type::Float if value.is_number() => true,
        Type::Float => {
            return digits().parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
        }
        Type::Any => true,
        Type::Bool => value.is_boolean(),
        Type::String => text.is_some(),
        Type::Bytes => {
            let standard = text?.replace('-', "+").replace('_', "/");
            let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
            return standard.bytes().all(fits).then(|| standard.into());
        }
        Type::Duration => text?.strip_suffix('s')?.parse::<f64>().is_ok_and(f64::is_finite),
        Type::Time => text?.parse::<jiff::Timestamp>().is_ok(),
        Type::Enum(values) => values.contains(&text?),
        Type::List(_) | Type::Map(_) | Type::Message(_) => false,
    };
    allowed.then(|| value.clone())
}

fn fits_32_bits(number: &i64) -> bool {
    (i32::MIN.into()..=u32::MAX.into()).contains(number)
}

fn fits_64_bits(number: &i128) -> bool {
    (i64::MIN.into()..=u64::MAX.into()).contains(number)
}

fn type_name(kind: &Type) -> &'static str {
    match kind {
        Type::Bool => "TYPE_BOOL",
        Type::Int => "TYPE_INT32",
        Type::Int64 => "TYPE_INT64",
        Type::Float => "TYPE_DOUBLE",
        Type::String => "TYPE_STRING",
        Type::Bytes => "TYPE_BYTES",
        Type::Duration => "type.googleapis.com/google.protobuf.Duration",
        Type::Time => "type.googleapis.com/google.protobuf.Timestamp",
        Type::Enum(_) => "TYPE_ENUM",
        Type::List(_) => "repeated field",
        Type::Map(_) => "Map",
        Type::Any | Type::Message(_) => "TYPE_MESSAGE",
    }
}

fn refuse(violations: &[Violation]) -> Result<()> {
    if violations.is_empty() {
        return Ok(());
    }
    let lines: Vec<_> = violations.iter().map(|violation| violation.description.as_str()).collect();
    let details: Vec<_> =
        violations.iter().map(|Violation { field, description }| json!({ "field": field, "description": description })).collect();
    Err(ApiError::malformed(lines.join("\n"))
        .with_detail("BadRequest", json!({ "fieldViolations": details })))
}
