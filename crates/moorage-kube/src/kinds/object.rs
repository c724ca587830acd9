//! Whole objects of the core group. Each is stamped in an annotation, and known by its uid.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use moorage_core::{
    Difference, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Order, Phase,
    Reference, ResourceId, STAMP_KEY, Schema, ServerId, Type, Uid, Value, set_json,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Stamp, Update};
use regex::Regex;
use serde_json::json;

use super::{
    DEFAULT_NAMESPACE, Kind, NAME, NAMESPACE, PATCH, deletion::await_deletion, id_in_connection,
    map_row, names, restamping, schema, surroundings, text_or,
};
use crate::{
    ClusterApi, Collection,
    api::{is_terminating, pin, uid_of},
    connection::{Connection, refusal},
    patience::Patience,
};

const ANNOTATIONS: &str = "metadata.annotations";
const LABELS: &str = "metadata.labels";
const WAIT_FOR_ACCOUNT: &str = "wait_for_default_service_account";

const ACCOUNT_TIMEOUT: Duration = Duration::from_secs(120);

const SEALED: &str = "the data of an immutable ConfigMap cannot change in place; pass `-replace` \
                      with its address to make it anew";

pub(super) static CONFIG_MAP: LazyLock<Object> = LazyLock::new(|| {
    let immutable = (Field::new("immutable", Type::Bool).zero_dropped())
        .in_place_if(PATCH, |live, _| *live == Value::Bool(false));
    let rows = vec![map_row("data"), map_row("binary_data"), immutable];
    Object::new("kube.config_map", "ConfigMap", Collection::CONFIG_MAPS, rows)
});

pub(super) static NAMESPACES: LazyLock<Object> = LazyLock::new(|| {
    let rows = vec![Field::new(WAIT_FOR_ACCOUNT, Type::Bool).local()];
    Object::new("kube.namespace", "Namespace", Collection::NAMESPACES, rows)
});

pub(super) static SERVICE_ACCOUNT: LazyLock<Object> = LazyLock::new(|| {
    let secrets = |path, api| {
        let name = Field::new("name", Type::Text).required();
        let blocks = Type::blocks(Order::Keyed(&["name"]), vec![name]);
        Field::new(path, blocks).api(api).in_place(PATCH).resets()
    };
    let rows = vec![
        secrets("image_pull_secret", "imagePullSecrets"),
        secrets("secret", "secrets"),
        Field::new("automount_service_account_token", Type::Bool).in_place(PATCH).default(true),
        // Kubernetes has made no token secret for an account since 1.24.
        Field::new("default_secret_name", Type::Text).computed().zero_dropped(),
    ];
    Object::new("kube.service_account", "ServiceAccount", Collection::SERVICE_ACCOUNTS, rows)
});

pub(super) struct Object {
    name: &'static str,
    /// As Kubernetes spells it.
    kind: &'static str,
    collection: Collection,
    schema: Schema,
}

impl Object {
    fn new(
        name: &'static str,
        kind: &'static str,
        collection: Collection,
        mut rows: Vec<Field>,
    ) -> Self {
        let text = |path| Field::new(path, Type::Text);
        let own_name = text(NAME).required();
        if collection.is_namespaced {
            rows.push(own_name.check(names::check_name));
            rows.push(text(NAMESPACE).default(DEFAULT_NAMESPACE).check(names::check_namespace));
        } else {
            rows.push(own_name.check(names::check_namespace_name));
        }
        rows.extend([
            map_row(ANNOTATIONS),
            map_row(LABELS),
            text("metadata.uid").computed(),
            text("metadata.resource_version").computed(),
            Field::new("metadata.generation", Type::Int).computed().zero_dropped(),
        ]);
        Self { name, kind, collection, schema: schema(rows) }
    }

    /// The namespace, which is empty for a kind that has none, and the name.
    fn place<'a>(&self, fields: &'a Fields) -> Option<(&'a str, &'a str)> {
        let fallback = if self.collection.is_namespaced { DEFAULT_NAMESPACE } else { "" };
        Some((text_or(fields, NAMESPACE, fallback)?, fields.text(NAME)?))
    }

    fn place_in<'a>(&self, id: &'a ResourceId) -> Result<(&'a str, &'a str), CloudError> {
        let bare = id.as_str().split(' ').next().unwrap_or_default();
        match bare.split('/').collect::<Vec<_>>()[..] {
            ["core", kind, namespace, name] if kind == self.kind => Ok((namespace, name)),
            _ => Err(refusal(format!("{id} is not the id of a {}", self.kind))),
        }
    }

    fn live(&self, body: Json) -> Result<Live, CloudError> {
        if uid_of(&body).is_empty() {
            return Err(CloudError::new(Fate::Unknown, "the server's reply has no uid"));
        }
        let mut fields = self.schema.decode(&body);
        let predicted = self.predict(&fields);
        fields.extend(predicted);
        let stamp = match fields.get_mut(ANNOTATIONS) {
            Some(Value::Map(annotations)) => annotations.remove(STAMP_KEY),
            _ => None,
        };
        let stamp = stamp.as_ref().and_then(Value::as_text).map(Uid::new);
        let phase = if is_terminating(&body) { Phase::Deleting } else { Phase::Ready };
        Ok(Live { stamp, phase, ..Live::new(ServerId::new(uid_of(&body)), fields, body) })
    }
}

impl Model for Object {
    fn kind(&self) -> KindName {
        KindName::new(self.name)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_in_cluster(&self) -> bool {
        true
    }

    fn complete(&self, fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        if fields.text(NAMESPACE) == Some("") {
            fields.set(NAMESPACE, DEFAULT_NAMESPACE);
        }
        let mut faults = names::check_maps(fields);
        let annotations = fields.get(ANNOTATIONS).and_then(Value::as_map);
        if annotations.is_some_and(|annotations| annotations.contains_key(STAMP_KEY)) {
            let message = format!("has the key {STAMP_KEY:?}, which moorage sets itself");
            faults.push(Invalid::new(ANNOTATIONS, message));
        }
        faults
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let (namespace, name) = self.place(fields)?;
        id_in_connection(&format!("core/{}/{namespace}/{name}", self.kind), fields)
    }

    fn predict(&self, fields: &Fields) -> Fields {
        match self.place(fields) {
            Some(("", name)) => Fields::new().with("id", name),
            Some((namespace, name)) => Fields::new().with("id", format!("{namespace}/{name}")),
            None => Fields::new(),
        }
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        surroundings(fields)
    }

    fn update_warnings(&self, updates: &[Difference], live: &Live) -> Vec<String> {
        breaks_seal(updates, live).then(|| SEALED.to_owned()).into_iter().collect()
    }

    fn delete_warnings(&self, _: &Live) -> Vec<String> {
        let warning =
            "everything in this namespace goes with it; its volumes only with --delete-data";
        (self.collection == Collection::NAMESPACES).then(|| warning.into()).into_iter().collect()
    }
}

#[async_trait]
impl Kind for Object {
    async fn read(&self, via: &Connection, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (namespace, name) = self.place_in(read.id)?;
        let Some(body) = via.api.find(&self.collection, namespace, name).await? else {
            return Ok(None);
        };
        let mut live = self.live(body)?;
        if let Some(recorded) = read.recorded {
            hide_ignored(&mut live.fields, ANNOTATIONS, &via.ignored_annotations, recorded);
            hide_ignored(&mut live.fields, LABELS, &via.ignored_labels, recorded);
        }
        Ok(Some(live))
    }

    async fn create(&self, api: &ClusterApi, create: &Create<'_>) -> Result<(), CloudError> {
        let (namespace, name) = self.place_in(create.id)?;
        let mut body = self.schema.encode(create.fields);
        body["apiVersion"] = "v1".into();
        body["kind"] = self.kind.into();
        body["metadata"]["annotations"][STAMP_KEY] = create.owner.as_str().into();
        // Unlike an apply, this fails if the name is taken.
        api.post(self.collection.within(namespace), &body).await?;
        if create.fields.bool(WAIT_FOR_ACCOUNT) == Some(true) {
            // The namespace is there by now, whatever becomes of the wait.
            let waited = wait_for_default_account(api, name).await;
            waited.map_err(|error| CloudError { fate: Fate::Failed, ..error })?;
        }
        Ok(())
    }

    async fn update(&self, api: &ClusterApi, update: &Update<'_>) -> Result<(), CloudError> {
        if breaks_seal(update.updates, update.live) {
            return Err(refusal(SEALED.to_owned()));
        }
        let mut patch = json!({});
        for Difference { path, from, to } in update.updates {
            let row = self.schema.row(path).filter(|row| row.call().is_some());
            let row = row.ok_or_else(|| refusal(format!("`{path}` cannot change in place")))?;
            let mut value = row.encode(to);
            if let (Some(Value::Map(before)), Json::Object(after)) = (from, &mut value) {
                for key in before.keys() {
                    after.entry(key).or_insert(Json::Null);
                }
            }
            set_json(&mut patch, &row.api, value);
        }
        pin(&mut patch, &update.live.body);
        let (namespace, name) = self.place_in(update.proof.id())?;
        api.merge(self.collection.named(namespace, name), &patch).await?;
        Ok(())
    }

    async fn delete(&self, api: &ClusterApi, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (namespace, name) = self.place_in(delete.proof.id())?;
        let uid = delete.proof.server_id().as_str();
        if self.collection == Collection::NAMESPACES && !delete.delete_data {
            refuse_claims(api, name).await?;
        }
        api.delete(&self.collection.named(namespace, name), uid).await?;
        await_deletion(api, &self.collection.named(namespace, name), uid).await
    }

    async fn stamp(&self, api: &ClusterApi, stamp: &Stamp<'_>) -> Result<(), CloudError> {
        let (namespace, name) = self.place_in(stamp.proof.id())?;
        api.merge(self.collection.named(namespace, name), &restamping(stamp)).await?;
        Ok(())
    }
}

/// Deleting a claim deletes its volume's disk.
async fn refuse_claims(api: &ClusterApi, namespace: &str) -> Result<(), CloudError> {
    let claims = api.list_at(Collection::CLAIMS.within(namespace)).await?;
    let names: Vec<_> =
        claims.iter().filter_map(|claim| claim["metadata"]["name"].as_str()).collect();
    if names.is_empty() {
        return Ok(());
    }
    Err(refusal(format!("it has volume claims, whose data would be lost: {}", names.join(", ")))
        .hint("delete the claims yourself, or add --delete-data"))
}

fn breaks_seal(updates: &[Difference], live: &Live) -> bool {
    live.fields.bool("immutable") == Some(true)
        && updates.iter().any(|update| matches!(&*update.path, "data" | "binary_data"))
}

/// As in the provider, a key that the files declare is never ignored.
fn hide_ignored(fields: &mut Fields, path: &str, patterns: &[Regex], recorded: &Fields) {
    let ours = recorded.get(path).and_then(Value::as_map);
    if let Some(Value::Map(map)) = fields.get_mut(path) {
        map.retain(|key, _| {
            ours.is_some_and(|ours| ours.contains_key(key))
                || !patterns.iter().any(|pattern| pattern.is_match(key))
        });
    }
}

async fn wait_for_default_account(api: &ClusterApi, namespace: &str) -> Result<(), CloudError> {
    let mut patience = Patience::of(ACCOUNT_TIMEOUT);
    while api.find(&Collection::SERVICE_ACCOUNTS, namespace, "default").await?.is_none() {
        if !patience.pause().await {
            return Err(refusal("its default service account did not appear".to_owned()));
        }
    }
    Ok(())
}
