//! Terraform's values, in the terms of a kind's table.

use moorage_core::{Field, Fields, Json, Model, ResourceId, Schema, Type, Value};
use moorage_terraform::{attribute_at, model_of};

pub(crate) const CLUSTER: &str = "google_container_cluster";
pub(crate) const POOL: &str = "google_container_node_pool";

/// To Terraform, a cluster's `node_pool` and `node_config` are its own fields.
pub(crate) fn pool_model() -> &'static dyn Model {
    model_of(POOL).expect("pools are in the catalogue")
}

/// The value at a path of names and indexes.
pub(crate) fn along<'a>(object: &'a Json, steps: &[Json]) -> &'a Json {
    steps.iter().fold(object, |json, step| match step.as_u64() {
        Some(index) => &json[index as usize],
        None => &json[step.as_str().unwrap_or_default()],
    })
}

/// Whether `marks` has a `true` at, above or below `steps`.
pub(crate) fn is_marked(marks: &Json, steps: &[Json]) -> bool {
    fn has_any(marks: &Json) -> bool {
        match marks {
            Json::Array(items) => items.iter().any(has_any),
            Json::Object(entries) => entries.values().any(has_any),
            mark => mark == true,
        }
    }
    (0..steps.len()).any(|depth| along(marks, &steps[..depth]) == true)
        || has_any(along(marks, steps))
}

/// `None` for what the provider cannot tell from an unset value, and for what is not of the type.
pub(crate) fn value(row: &Field, json: &Json) -> Option<Value> {
    match (&row.ty, json) {
        (_, Json::String(text)) if text.is_empty() => None,
        (Type::Bool | Type::Switch, Json::String(text)) => {
            text.to_lowercase().parse::<bool>().ok().map(Value::from)
        }
        (Type::Int, Json::String(text)) => text.parse::<i64>().ok().map(Value::from),
        (Type::Float, Json::Number(number)) => number.as_f64().map(Value::from),
        (Type::Block, Json::Array(blocks)) => (!blocks.is_empty()).then_some(true.into()),
        (Type::Blocks(schema, _), Json::Array(blocks)) => {
            Some(Value::List(blocks.iter().map(|block| fields(schema, block).into()).collect()))
        }
        _ => Value::from_json(json),
    }
}

pub(crate) fn fields(schema: &Schema, object: &Json) -> Fields {
    let rows = schema.rows().iter();
    rows.filter_map(|row| Some((&row.path, value(row, attribute_at(object, &row.path))?))).collect()
}

/// The resource that `object` is, and its fields with references spelt in full.
pub(crate) fn identify(model: &dyn Model, object: &Json) -> Option<(ResourceId, Fields)> {
    let mut fields = fields(model.schema(), object);
    // The values were valid when Terraform sent them, so only the spelling is wanted.
    let settings = fields.clone();
    model.complete(&mut fields, &settings);
    Some((model.identify(&fields)?, fields))
}

/// The pool at `index` of a cluster's `node_pool`.
pub(crate) fn inline_pool(cluster: &Json, index: usize) -> Option<ResourceId> {
    let mut fields = Fields::new().with("name", cluster["node_pool"][index]["name"].as_str()?);
    for (path, from) in [("project", "project"), ("location", "location"), ("cluster", "name")] {
        fields.set(path, cluster[from].as_str()?);
    }
    pool_model().identify(&fields)
}
