//! Keys that we manage on someone else's object, by server-side apply.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use moorage_core::{
    Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Mutability, Reference,
    ResourceId, Schema, ServerId, Tie, Type, Value, json_at, set_json,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use super::{
    DEFAULT_NAMESPACE, Kind, NAME, NAMESPACE, held, id_in_connection, map_row, names, schema,
    surroundings, text_or,
};
use crate::{
    ApiError, ClusterApi, Collection,
    api::{pin, uid_of},
    connection::{Connection, refusal},
    patience::Patience,
};

const MANAGER: &str = "field_manager";
const DEFAULT_MANAGER: &str = "Terraform";

/// A new cluster's controllers can take minutes to make their objects.
const WAIT_FOR_OBJECT: Duration = Duration::from_secs(300);
/// How long to go on trying while others keep changing the object.
const WAIT_FOR_TURN: Duration = Duration::from_secs(20);

pub(super) static ANNOTATIONS: LazyLock<Entries> = LazyLock::new(|| {
    let template = map_row("template_annotations").api("spec.template.metadata.annotations");
    Entries::on_any_kind(
        "annotations",
        [map_row("annotations").api("metadata.annotations"), template],
    )
});

pub(super) static LABELS: LazyLock<Entries> = LazyLock::new(|| {
    Entries::on_any_kind("labels", [map_row("labels").api("metadata.labels").required()])
});

pub(super) static CONFIG_MAP_DATA: LazyLock<Entries> = LazyLock::new(|| {
    let rows = vec![namespace_row().default(DEFAULT_NAMESPACE), map_row("data").required()];
    Entries::new("data", Some("ConfigMap"), rows)
});

/// The value that a declared resource gives an annotation of the object with the id `object`.
pub fn annotation_of<'a>(
    kind: &KindName,
    fields: &'a Fields,
    object: &str,
    key: &str,
) -> Option<&'a str> {
    let is_about = *kind == ANNOTATIONS.kind() && ANNOTATIONS.target(fields)?.id() == object;
    fields.get("annotations").filter(|_| is_about)?.as_map()?.text(key)
}

/// GKE sets this on the Services that it manages, and it is also how users overrule GKE. So alone
/// it needs no `force`.
const LOAD_BALANCER_TYPE: &str = "networking.gke.io/load-balancer-type";

pub(super) struct Entries {
    /// What the keys are, in ids and in the kind's name.
    noun: &'static str,
    /// The kind of the core group that has such keys, if only one does.
    only_on: Option<&'static str>,
    schema: Schema,
}

/// The object that holds the keys, and the name that we write to it under.
#[derive(Clone, Copy)]
struct Target<'a> {
    api_version: &'a str,
    kind: &'a str,
    /// Empty if none is written: only the server knows whether the kind has namespaces.
    namespace: &'a str,
    name: &'a str,
    manager: &'a str,
}

/// One key to set, or to give up if it has no value.
struct Edit<'a> {
    /// The dotted path of its map.
    map: String,
    key: &'a str,
    value: Option<&'a Value>,
    /// We applied this key before, so taking it back needs no `force`.
    was_ours: bool,
}

fn namespace_row() -> Field {
    Field::new(NAMESPACE, Type::Text).check(names::check_namespace)
}

impl Entries {
    fn on_any_kind(noun: &'static str, maps: impl IntoIterator<Item = Field>) -> Self {
        let mut rows = vec![
            Field::new("api_version", Type::Text).required().check(names::check_api_version),
            Field::new("kind", Type::Text).required().check(names::check_kind),
            namespace_row(),
        ];
        rows.extend(maps);
        Self::new(noun, None, rows)
    }

    fn new(noun: &'static str, only_on: Option<&'static str>, mut rows: Vec<Field>) -> Self {
        rows.extend([
            Field::new(NAME, Type::Text).required().check(names::check_any_name),
            Field::new(MANAGER, Type::Text).default(DEFAULT_MANAGER).check(names::check_manager),
            Field::new("force", Type::Bool).local(),
        ]);
        Self { noun, only_on, schema: schema(rows) }
    }

    fn target<'a>(&self, fields: &'a Fields) -> Option<Target<'a>> {
        let (api_version, kind, fallback) = match self.only_on {
            Some(kind) => ("v1", kind, DEFAULT_NAMESPACE),
            None => (fields.text("api_version")?, fields.text("kind")?, ""),
        };
        let (namespace, name) = (text_or(fields, NAMESPACE, fallback)?, fields.text(NAME)?);
        let manager = text_or(fields, MANAGER, DEFAULT_MANAGER)?;
        Some(Target { api_version, kind, namespace, name, manager })
    }

    fn known_target<'a>(&self, fields: &'a Fields) -> Result<Target<'a>, CloudError> {
        self.target(fields).ok_or_else(|| refusal("it does not say which object it is for".into()))
    }

    /// The rows that hold keys, each with where `target` keeps them.
    fn maps(&self, target: Target) -> impl Iterator<Item = (&str, String)> {
        let in_job = target.kind == "CronJob";
        let rows = self.schema.rows().iter().filter(|row| row.call().is_some());
        rows.map(move |row| match in_job && row.api.starts_with("spec.") {
            true => (row.path.as_str(), format!("spec.jobTemplate.{}", row.api)),
            false => (row.path.as_str(), row.api.clone()),
        })
    }

    /// An edit that sets each key of `fields`.
    fn edits<'a>(&self, target: Target, fields: &'a Fields) -> Vec<Edit<'a>> {
        let mut edits = Vec::new();
        for (path, map) in self.maps(target) {
            edits.extend(keys(fields.get(path)).map(|(key, value)| Edit {
                map: map.clone(),
                key,
                value: Some(value),
                was_ours: false,
            }));
        }
        edits
    }
}

fn keys(map: Option<&Value>) -> impl Iterator<Item = (&str, &Value)> {
    let entries = map.and_then(Value::as_map).into_iter().flat_map(|map| map.iter());
    entries.map(|(key, value)| (key.as_str(), value))
}

impl Edit<'_> {
    fn value_in<'a>(&self, object: &'a Json) -> Option<&'a Json> {
        json_at(object, &self.map)?.get(self.key)
    }

    /// Whether it would change a value that `object` has.
    fn overwrites(&self, object: &Json) -> bool {
        self.value.zip(self.value_in(object)).is_some_and(|(ours, live)| ours.to_json() != *live)
    }

    /// Sets the key in `body`, to `null` if it has no value.
    fn write_into(&self, body: &mut Json) {
        let mut map = json_at(body, &self.map).filter(|map| map.is_object()).cloned();
        map.get_or_insert_default()[self.key] = self.value.map_or(Json::Null, Value::to_json);
        set_json(body, &self.map, map.unwrap_or_default());
    }

    /// Takes the key out of `intent`, with whatever that leaves empty.
    fn drop_from(&self, intent: &mut Json) {
        fn prune(json: &mut Json, path: &[&str]) {
            let (Some(object), [first, rest @ ..]) = (json.as_object_mut(), path) else { return };
            let Some(inner) = object.get_mut(*first) else { return };
            prune(inner, rest);
            if rest.is_empty() || inner.as_object().is_some_and(|inner| inner.is_empty()) {
                object.remove(*first);
            }
        }
        prune(intent, &self.map.split('.').chain([self.key]).collect::<Vec<_>>());
    }
}

impl Target<'_> {
    fn id(self) -> String {
        let group = self.api_version.split_once('/').map_or("core", |(group, _)| group);
        format!("{group}/{}/{}/{}", self.kind, self.namespace, self.name)
    }

    async fn find(self, api: &ClusterApi) -> Result<Option<(Collection, Json)>, ApiError> {
        let Some(collection) = api.discover(self.api_version, self.kind).await? else {
            return Ok(None);
        };
        let namespace = if self.namespace.is_empty() { DEFAULT_NAMESPACE } else { self.namespace };
        let object = api.find(&collection, namespace, self.name).await?;
        Ok(object.map(|object| (collection, object)))
    }

    /// Makes `edits`, and returns the object as it then is. `None` if it is not there.
    async fn apply(
        self,
        api: &ClusterApi,
        edits: &[Edit<'_>],
        force: bool,
    ) -> Result<Option<(Collection, Json)>, ApiError> {
        let mut patience = Patience::of(WAIT_FOR_TURN);
        loop {
            let Some((collection, object)) = self.find(api).await? else { return Ok(None) };
            let mut intent = held::applied_by(&object, self.manager);
            for edit in edits {
                match edit.value {
                    Some(_) => edit.write_into(&mut intent),
                    None => edit.drop_from(&mut intent),
                }
            }
            intent["apiVersion"] = self.api_version.into();
            intent["kind"] = self.kind.into();
            intent["metadata"]["name"] = self.name.into();
            // Without a uid, an apply would make the object if it had just been deleted.
            pin(&mut intent, &object);

            let overwrites =
                |ours| edits.iter().any(|e| e.was_ours == ours && e.overwrites(&object));
            let takes_back = overwrites(true) && !overwrites(false);
            let path = collection.path_of(&object);
            match api.apply(path, &intent, self.manager, force || takes_back).await {
                Err(e) if (e.is_stale() || e.is_not_found()) && patience.pause().await => {}
                outcome => return Ok(Some((collection, outcome?))),
            }
        }
    }
}

impl Model for Entries {
    fn kind(&self) -> KindName {
        let prefix = if self.only_on.is_some() { "config_map_" } else { "" };
        KindName::new(format!("kube.{prefix}{}", self.noun))
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn is_in_cluster(&self) -> bool {
        true
    }

    fn complete(&self, fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        let mut faults = names::check_maps(fields);
        let has_neither =
            !["annotations", "template_annotations"].iter().any(|p| fields.has_block(p));
        if self.noun == "annotations" && has_neither {
            faults.push(Invalid::new("annotations", "is required without `template_annotations`"));
        }
        let keys =
            fields.get("annotations").and_then(Value::as_map).map(|map| Vec::from_iter(map.keys()));
        if keys.is_some_and(|keys| keys == [LOAD_BALANCER_TYPE]) {
            fields.entry("force".to_owned()).or_insert(true.into());
        }
        faults
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let target = self.target(fields)?;
        id_in_connection(&format!("{}/{}/{}", target.id(), self.noun, target.manager), fields)
    }

    fn predict(&self, fields: &Fields) -> Fields {
        let Some(Target { api_version, kind, namespace, name, .. }) = self.target(fields) else {
            return Fields::new();
        };
        let id = match (self.only_on, namespace) {
            (Some(_), _) => format!("{namespace}/{name}"),
            (None, "") => format!("apiVersion={api_version},kind={kind},name={name}"),
            _ => format!("apiVersion={api_version},kind={kind},name={name},namespace={namespace}"),
        };
        Fields::new().with("id", id)
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let object = self.target(fields).and_then(|target| id_in_connection(&target.id(), fields));
        let mut references = surroundings(fields);
        references.extend(object.map(|id| Reference { id, tie: Tie::Uses }));
        references
    }
}

#[async_trait]
impl Kind for Entries {
    /// Each map has the live values of the keys on record. The rest of it is not ours to show.
    async fn read(&self, via: &Connection, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let Some(recorded) = read.recorded else { return Ok(None) };
        let target = self.known_target(recorded)?;
        let Some((_, object)) = target.find(&via.api).await? else { return Ok(None) };

        let mut fields = self.predict(recorded).with(MANAGER, target.manager);
        let naming = self.schema.rows().iter().filter(|r| r.mutability == Mutability::Immutable);
        fields
            .extend(naming.filter_map(|r| Some((r.path.clone(), recorded.get(&r.path)?.clone()))));
        for (path, map) in self.maps(target) {
            let live = |key| Some((key, Value::from_json(json_at(&object, &map)?.get(key)?)?));
            let values = keys(recorded.get(path)).filter_map(|(key, _)| live(key));
            fields.set(path, values.collect::<Fields>());
        }
        Ok(Some(Live::new(ServerId::new(uid_of(&object)), fields, object)))
    }

    async fn create(&self, api: &ClusterApi, create: &Create<'_>) -> Result<(), CloudError> {
        let target = self.known_target(create.fields)?;
        let (edits, force) = (self.edits(target, create.fields), create.fields.bool("force"));
        let mut patience = Patience::of(WAIT_FOR_OBJECT);
        while target.apply(api, &edits, force == Some(true)).await?.is_none() {
            if !patience.pause().await {
                let seconds = WAIT_FOR_OBJECT.as_secs();
                return Err(refusal(format!("{} did not appear in {seconds} s", target.id()))
                    .hint("check its kind, namespace and name, and that something makes it"));
            }
        }
        Ok(())
    }

    async fn update(&self, api: &ClusterApi, update: &Update<'_>) -> Result<(), CloudError> {
        let target = self.known_target(update.fields)?;
        let mut edits = Vec::new();
        for (path, map) in self.maps(target) {
            let Some(change) = update.updates.iter().find(|u| u.path == path) else { continue };
            let (before, after) = (change.from.as_ref(), Some(&change.to));
            let value = |map, key| keys(map).find(|(k, _)| *k == key).map(|(_, value)| value);
            let added = keys(after).filter(|(key, _)| value(before, *key).is_none());
            for (key, _) in keys(before).chain(added) {
                let (old, value) = (value(before, key), value(after, key));
                if old != value {
                    edits.push(Edit { map: map.clone(), key, value, was_ours: old.is_some() });
                }
            }
        }
        let force = update.fields.bool("force") == Some(true);
        let applied = target.apply(api, &edits, force).await?;
        let (collection, object) = applied
            .ok_or_else(|| CloudError::new(Fate::Stale, format!("{} is gone", target.id())))?;

        // An apply cannot remove a key that someone else has since written to.
        let mut patch = json!({});
        let stuck = edits.iter().filter(|e| e.value.is_none() && e.value_in(&object).is_some());
        stuck.for_each(|edit| edit.write_into(&mut patch));
        if patch != json!({}) {
            pin(&mut patch, &object);
            api.merge(collection.path_of(&object), &patch).await?;
        }
        Ok(())
    }

    /// A key that another manager also holds, or has taken over, stays.
    async fn delete(&self, api: &ClusterApi, delete: &Delete<'_>) -> Result<(), CloudError> {
        let target = self.known_target(delete.fields)?;
        let mut edits = self.edits(target, delete.fields);
        edits.iter_mut().for_each(|edit| edit.value = None);
        if target.apply(api, &edits, false).await?.is_none() {
            return Ok(());
        }
        let Some((_, object)) = target.find(api).await? else { return Ok(()) };
        let is_left = |edit: &&Edit| {
            edit.value_in(&object).is_some()
                && !held::is_held_by_another(&object, target.manager, &edit.map, edit.key)
        };
        match edits.iter().find(is_left) {
            Some(Edit { key, .. }) => Err(CloudError::new(
                Fate::Failed,
                format!("the server reported success, but {} still has {key:?}", target.id()),
            )),
            None => Ok(()),
        }
    }
}
