//! Requests to EC2. A row's API path is its name in replies, and requests spell it by rule.

use moorage_core::{Fields, Json, Schema};
use serde_json::json;

use crate::{
    client::{Request, Service},
    tags::{self, Tags},
};

pub(super) fn call(action: &'static str, parameters: Json) -> Request {
    Request::new(Service::Ec2, action, parameters)
}

/// The parameters that carry `fields`.
pub(super) fn parameters(schema: &Schema, fields: &Fields) -> Json {
    respell(schema.encode(fields))
}

/// As [`parameters`], for a create: without the rows that have to follow it.
pub(super) fn first_parameters(schema: &Schema, fields: &Fields) -> Json {
    let mut fields = fields.clone();
    fields.retain(|path, _| schema.row(path).is_some_and(|row| !row.after_create));
    parameters(schema, &fields)
}

/// `blockDeviceMappingSet` in a reply is `BlockDeviceMapping` in a request.
pub(super) fn respell(json: Json) -> Json {
    let name = |key: &str| match key {
        "groupSet" => "SecurityGroupId".to_owned(),
        _ => {
            let mut letters = key.strip_suffix("Set").unwrap_or(key).chars();
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters)
                .collect()
        }
    };
    match json {
        Json::Object(entries) => {
            entries.into_iter().map(|(key, json)| (name(&key), respell(json))).collect()
        }
        Json::Array(items) => items.into_iter().map(respell).collect(),
        other => other,
    }
}

/// `request`, which also tags the resource of this type that it makes.
pub(super) fn tagged(request: Request, resource_type: &str, tags: &Tags) -> Request {
    let specification = json!([{"ResourceType": resource_type, "Tag": tags::encode(tags)}]);
    request.with("TagSpecification", specification)
}

/// A filter that passes at least `value`. What would be a wildcard stands for one character, so
/// that a name can widen a listing a little, but never hide anything from it.
pub(super) fn filter(name: &str, value: &str) -> Json {
    json!({"Name": name, "Value": [value.replace(['\\', '*', '['], "?")]})
}
