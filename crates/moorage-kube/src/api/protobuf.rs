//! A list of metadata in protobuf, which costs the server a third of what JSON does.
//!
//! The tags are those of apimachinery's `generated.proto`. Only what a survey needs is decoded.

use std::collections::BTreeMap;

use jiff::Timestamp;
use moorage_core::Json;
use prost::Message;
use serde_json::json;

const MAGIC: &[u8] = b"k8s\0";

#[derive(Message)]
struct Envelope {
    #[prost(message, optional, tag = "2")]
    list: Option<List>,
}

#[derive(Message)]
struct List {
    #[prost(message, optional, tag = "1")]
    page: Option<Page>,
    #[prost(message, repeated, tag = "2")]
    items: Vec<Item>,
}

#[derive(Message)]
struct Page {
    #[prost(string, tag = "3")]
    next: String,
}

#[derive(Message)]
struct Item {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "5")]
    uid: String,
    #[prost(string, tag = "6")]
    resource_version: String,
    #[prost(message, optional, tag = "9")]
    deleted: Option<Time>,
    #[prost(btree_map = "string, string", tag = "12")]
    annotations: BTreeMap<String, String>,
    #[prost(message, repeated, tag = "17")]
    managers: Vec<Manager>,
}

#[derive(Message)]
struct Manager {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    operation: String,
    #[prost(string, tag = "3")]
    api_version: String,
    #[prost(message, optional, tag = "4")]
    time: Option<Time>,
    #[prost(string, tag = "6")]
    fields_type: String,
    #[prost(message, optional, tag = "7")]
    fields: Option<FieldSet>,
    #[prost(string, tag = "8")]
    subresource: String,
}

#[derive(Message)]
struct FieldSet {
    #[prost(bytes = "vec", tag = "1")]
    json: Vec<u8>,
}

#[derive(Message)]
struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

/// The list as JSON would have spelt it. `None` if `body` is not one in protobuf.
pub(super) fn metadata_list(body: &[u8]) -> Option<Json> {
    let List { page, items } = Envelope::decode(body.strip_prefix(MAGIC)?).ok()?.list?;
    let item = |item: Item| Some(object([("metadata", item.metadata?.into_json()?)]));
    let items = items.into_iter().map(item).collect::<Option<_>>()?;
    let page = json!({"continue": page.map(|page| page.next)});
    Some(object([("metadata", page), ("items", items)]))
}

impl Metadata {
    fn into_json(self) -> Option<Json> {
        let managers = self.managers.into_iter().map(Manager::into_json).collect::<Option<_>>()?;
        Some(object([
            ("name", self.name.into()),
            ("uid", self.uid.into()),
            ("resourceVersion", self.resource_version.into()),
            ("deletionTimestamp", spell(self.deleted)?),
            ("annotations", self.annotations.into_iter().collect()),
            ("managedFields", managers),
        ]))
    }
}

impl Manager {
    fn into_json(self) -> Option<Json> {
        let fields = self.fields.map(|fields| serde_json::from_slice::<Json>(&fields.json));
        Some(object([
            ("manager", self.name.into()),
            ("operation", self.operation.into()),
            ("apiVersion", self.api_version.into()),
            ("time", spell(self.time)?),
            ("fieldsType", self.fields_type.into()),
            ("fieldsV1", fields.transpose().ok()?.into()),
            ("subresource", self.subresource.into()),
        ]))
    }
}

fn spell(time: Option<Time>) -> Option<Json> {
    let time = time.map(|time| Timestamp::from_second(time.seconds)).transpose().ok()?;
    Some(time.map(|time| time.to_string()).into())
}

/// Without what is empty, as the server writes it.
fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
    let says_something = |value: &Json| !value.is_null() && *value != "";
    entries.into_iter().filter(|(_, value)| says_something(value)).collect()
}
