//! The rows that all kinds share, and replies read by a kind's table.

use moorage_core::{
    Call, Field, Fields, Invalid, Json, Live, ResourceId, Schema, Type, Value, Wire, json_at,
    set_json,
};
use moorage_engine::Update;

use crate::{
    arn::{Arn, partition_of},
    client::Reply,
};

/// `rows`, with `partition`, `account`, `region`, `arn` and `id`.
pub(crate) fn regional(mut rows: Vec<Field>) -> Schema {
    rows.insert(0, text("region").by_kind());
    global(rows)
}

/// `rows`, with `partition`, `account`, `arn` and `id`.
pub(crate) fn global(rows: Vec<Field>) -> Schema {
    let before = [text("partition").by_kind(), text("account").by_kind()];
    let after = [output("arn").by_kind(), output("id").by_kind()];
    Schema::new(before.into_iter().chain(rows).chain(after).collect())
}

pub(crate) fn text(path: &str) -> Field {
    Field::new(path, Type::Text)
}

pub(crate) fn flag(path: &str) -> Field {
    Field::new(path, Type::Bool)
}

pub(crate) fn number(path: &str) -> Field {
    Field::new(path, Type::Int)
}

pub(crate) fn output(path: &str) -> Field {
    text(path).computed()
}

/// Fills in those of `partition`, `account` and `region` that `schema` has, and checks the tags.
pub(crate) fn complete(schema: &Schema, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
    let region = fields.get("region").or(settings.get("region")).cloned();
    let implied = region.as_ref().and_then(Value::as_text).map(|name| partition_of(name).into());
    let supplied = [
        ("partition", settings.get("partition").cloned().or(implied)),
        ("account", settings.get("account").cloned()),
        ("region", region),
    ];
    for (path, value) in supplied {
        if schema.row(path).is_some() && !fields.contains_key(path) {
            fields.set(path, value.unwrap_or(Value::Unknown));
        }
    }
    crate::tags::check(fields)
}

/// Gives `live` those of the shared rows that its kind left out.
pub(crate) fn place(schema: &Schema, live: &mut Live, id: &ResourceId, place: Arn<'_>) {
    let shared = [
        ("partition", place.partition),
        ("account", place.account),
        ("region", place.region),
        ("arn", live.assigned.as_ref().unwrap_or(id).as_str()),
        ("id", live.server_id.as_str()),
    ];
    for (path, value) in shared {
        if schema.row(path).is_some() && !live.fields.contains_key(path) {
            live.fields.set(path, value);
        }
    }
}

/// As [`Schema::decode`], for a reply that came as XML: there every value is text, and a list of
/// one may look like its only item.
pub(crate) fn decode(schema: &Schema, reply: &Json) -> Fields {
    schema.decode(&typed_by(schema, reply))
}

fn typed_by(schema: &Schema, reply: &Json) -> Json {
    let mut body = reply.clone();
    for row in schema.rows().iter().filter(|row| matches!(row.wire, Wire::Plain | Wire::Inverted)) {
        if let Some(json) = json_at(&body, &row.api) {
            let json = typed(&row.ty, json);
            set_json(&mut body, &row.api, json);
        }
    }
    body
}

fn typed(ty: &Type, json: &Json) -> Json {
    match (ty, json) {
        (Type::Bool, _) => json.flag("").into(),
        (Type::Int, _) => json.number("").into(),
        (Type::Float, Json::String(text)) => text.parse::<f64>().ok().into(),
        (Type::Block | Type::Map, Json::String(_)) => Json::Object(serde_json::Map::new()),
        (Type::List(item) | Type::Set(item), _) => {
            json.items("").iter().map(|json| typed(item, json)).collect()
        }
        (Type::Blocks(schema, _), _) => {
            json.items("").iter().map(|json| typed_by(schema, json)).collect()
        }
        _ => json.clone(),
    }
}

/// The new values of the rows that `call` changes. Empty if it need not be made.
pub(crate) fn changed_by(schema: &Schema, update: &Update<'_>, call: Call) -> Fields {
    let differences = update.updates.iter();
    differences
        .filter(|difference| schema.row(&difference.path).and_then(Field::call) == Some(call))
        .map(|difference| (&difference.path, difference.to.clone()))
        .collect()
}
