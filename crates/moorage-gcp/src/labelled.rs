//! What keys and topics have alike: a stamp in their labels, and updates by field mask.

use moorage_core::{
    Call, Field, Fields, Json, Live, STAMP_KEY, Schema, ServerId, Type, Uid, Value,
};
use moorage_engine::Update;

use crate::{
    labels,
    rows::{optional, text},
    stamp,
};

pub(crate) const PATCH: Call = Call("patch");

pub(crate) fn label_rows() -> [Field; 2] {
    [
        optional(Field::new("labels", Type::Map).check(labels::check_with_stamp), PATCH),
        Field::new("effective_labels", Type::Map).by_kind().computed(),
    ]
}

/// A number of seconds, like `86400s`.
pub(crate) fn duration(path: &str) -> Field {
    let canonical = |value: &Value| match value.as_text().and_then(seconds) {
        Some(seconds) => format!("{seconds}s").into(),
        None => value.clone(),
    };
    text(path).canonical(canonical).check(|value| {
        let is_bad = value.as_text().is_some_and(|t| !t.is_empty() && seconds(t).is_none());
        is_bad.then(|| "must be a number of seconds, like \"86400s\"".to_owned())
    })
}

pub(crate) fn seconds(duration: &str) -> Option<f64> {
    // The longest that a protocol buffer's duration can be.
    let range = 0.0..=315_576_000_000.0;
    duration.strip_suffix('s')?.parse().ok().filter(|seconds| range.contains(seconds))
}

pub(crate) fn create_body(schema: &Schema, fields: &Fields, owner: &Uid) -> Json {
    let mut body = schema.encode(fields);
    body["labels"][STAMP_KEY] = owner.as_str().into();
    body
}

/// The body of an update, and its mask. What the mask names and the body lacks is cleared.
pub(crate) fn patch(schema: &Schema, update: &Update<'_>) -> (Json, Vec<String>) {
    let mut changed: Fields = update.updates.iter().map(|d| (&d.path, d.to.clone())).collect();
    let mask = changed.keys().filter_map(|path| Some(schema.row(path)?.api.clone())).collect();
    changed.retain(|_, value| value.as_text() != Some(""));
    match changed.contains_key("labels") {
        true => (create_body(schema, &changed, update.owner), mask),
        false => (schema.encode(&changed), mask),
    }
}

/// `identity` has the fields that are in the id.
pub(crate) fn live(schema: &Schema, identity: Fields, server_id: ServerId, body: Json) -> Live {
    let mut fields = schema.decode(&body);
    let stamp = stamp::take_from_labels(&mut fields, "labels");
    let labels = fields.get("labels").map(|labels| ("effective_labels".to_owned(), labels.clone()));
    fields.extend(labels.into_iter().chain(identity));
    Live { stamp, ..Live::new(server_id, fields, body) }
}
