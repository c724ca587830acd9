//! The kinds: whole objects of ours, and entries on the objects of others.

mod applied;
mod deletion;
mod entry;
mod held;
mod names;
mod object;

use std::{collections::BTreeMap, sync::LazyLock};

pub(crate) use applied::list;
pub(crate) use applied::{Census, Currency};
pub use applied::{ObjectId, applied_kinds, fold, hindrance, listing, object_fields};
use async_trait::async_trait;
pub use entry::annotation_of;
use moorage_core::{
    Call, DataSource, Field, Fields, Json, KindName, Live, Model, Reference, ResourceId, STAMP_KEY,
    Schema, Tie, Type, Uid,
};
use moorage_engine::{CloudError, Create, Delete, Read, Stamp, Update};
use serde_json::json;

use crate::{
    ClusterApi,
    api::pin,
    connection::{Connection, refusal},
    settings::text,
};

/// The row of every kind for the id of its cluster, if that is one of the deployment's.
pub const CLUSTER: &str = "_cluster";
/// The row of every kind for the name of its connection, unless that is the default one.
pub const CONNECTION: &str = "_connection";

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";
const DEFAULT_NAMESPACE: &str = "default";

const PATCH: Call = Call("patch");

/// The half of a kind that talks to a cluster. Each call keeps the promises of its namesake in
/// [`moorage_engine::Cloud`].
#[async_trait]
pub(crate) trait Kind: Model {
    async fn read(&self, via: &Connection, read: &Read<'_>) -> Result<Option<Live>, CloudError>;

    fn anticipate(&self, _via: &Connection, _read: &Read<'_>) {}

    async fn create(&self, api: &ClusterApi, create: &Create<'_>) -> Result<(), CloudError>;

    async fn update(&self, api: &ClusterApi, update: &Update<'_>) -> Result<(), CloudError>;

    async fn delete(&self, api: &ClusterApi, delete: &Delete<'_>) -> Result<(), CloudError>;

    /// Only a whole object has one.
    async fn stamp(&self, _api: &ClusterApi, stamp: &Stamp<'_>) -> Result<(), CloudError> {
        Err(refusal(format!("a {} takes no stamp", stamp.kind)))
    }
}

/// The merge patch that changes an object's stamp.
fn restamping(stamp: &Stamp<'_>) -> Json {
    let owner = stamp.owner.map(Uid::as_str);
    let mut patch = json!({"metadata": {"annotations": {STAMP_KEY: owner}}});
    pin(&mut patch, &stamp.live.body);
    patch
}

fn kinds() -> [(&'static str, &'static dyn Kind); 9] {
    [
        ("kubernetes_annotations", &*entry::ANNOTATIONS),
        ("kubernetes_config_map", &*object::CONFIG_MAP),
        ("kubernetes_config_map_v1", &*object::CONFIG_MAP),
        ("kubernetes_config_map_v1_data", &*entry::CONFIG_MAP_DATA),
        ("kubernetes_labels", &*entry::LABELS),
        ("kubernetes_namespace", &*object::NAMESPACES),
        ("kubernetes_namespace_v1", &*object::NAMESPACES),
        ("kubernetes_service_account", &*object::SERVICE_ACCOUNT),
        ("kubernetes_service_account_v1", &*object::SERVICE_ACCOUNT),
    ]
}

/// The kinds of resource, by Terraform type. A kind can have two spellings.
pub fn resources() -> &'static [(&'static str, &'static dyn Model)] {
    static ALL: LazyLock<[(&str, &dyn Model); 9]> =
        LazyLock::new(|| kinds().map(|(name, kind)| (name, kind as &dyn Model)));
    &*ALL
}

/// The data sources, by Terraform type.
pub fn data_sources() -> &'static [(&'static str, &'static dyn DataSource)] {
    &[]
}

pub(crate) fn named(name: &KindName) -> Option<&'static dyn Kind> {
    static BY_NAME: LazyLock<BTreeMap<KindName, &dyn Kind>> = LazyLock::new(|| {
        let all = kinds().into_iter().map(|(_, kind)| kind).chain(applied::kinds());
        all.map(|kind| (kind.kind(), kind)).collect()
    });
    BY_NAME.get(name).copied()
}

/// The fields that say which cluster something is in. No reply holds them.
pub(crate) fn whereabouts(recorded: &Fields) -> Fields {
    let value = |path| Some((path, recorded.get(path)?.clone()));
    [CLUSTER, CONNECTION].into_iter().filter_map(value).collect()
}

/// `rows`, with those that every kind has.
fn schema(mut rows: Vec<Field>) -> Schema {
    rows.push(Field::new("id", Type::Text).by_kind().computed());
    rows.extend([CLUSTER, CONNECTION].map(|path| Field::new(path, Type::Text).local()));
    Schema::new(rows)
}

/// A map that is owned key by key.
fn map_row(path: &str) -> Field {
    Field::new(path, Type::Map).in_place(PATCH).resets()
}

/// A field's text, or `fallback` if it is absent or empty. `None` while it is unknown.
fn text_or<'a>(fields: &'a Fields, path: &str, fallback: &'a str) -> Option<&'a str> {
    let written = fields.get(path).map_or(Some(""), |value| value.as_text())?;
    Some(if written.is_empty() { fallback } else { written })
}

/// `bare`, told apart from its namesakes in the clusters of other connections.
fn id_in_connection(bare: &str, fields: &Fields) -> Option<ResourceId> {
    Some(ResourceId::new(match text_or(fields, CONNECTION, "")? {
        "" => bare.to_owned(),
        connection => format!("{bare} ({connection})"),
    }))
}

/// The cluster that something is within, and the namespace that it uses.
fn surroundings(fields: &Fields) -> Vec<Reference> {
    let cluster = text(fields, CLUSTER).map(ResourceId::new);
    let namespace = text(fields, NAMESPACE)
        .and_then(|name| id_in_connection(&format!("core/Namespace//{name}"), fields));
    let ties = [(cluster, Tie::Within), (namespace, Tie::Uses)];
    ties.into_iter().filter_map(|(id, tie)| Some(Reference { id: id?, tie })).collect()
}
