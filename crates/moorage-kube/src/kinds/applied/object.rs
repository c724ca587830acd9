//! One object. It is stamped in an annotation, and known by its uid.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::{
    Difference, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Phase, Reference,
    ResourceId, STAMP_KEY, Schema, ServerId, Type, Uid, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Stamp, Update};
use sha2::{Digest, Sha256};

use super::{ObjectId, contents, folding::unfold, managers};
use crate::{
    ApiError, ClusterApi,
    api::{MANAGER, found, is_terminating, pin, uid_of},
    connection::{Connection, refusal},
    kinds::{Kind, PATCH, deletion::await_deletion, restamping, schema, surroundings},
    patience::Patience,
};

const OBJECT_ID: &str = "_id";
const API_VERSION: &str = "_api_version";
/// Declared, it is the object. Live, it is who manages the object's fields.
const BODY: &str = "_body";
/// Tells an edit of the body, which the ledger does not keep.
const DIGEST: &str = "digest";
const DIGEST_KEY: &str = "moorage-digest";
/// The `replicas` that we last asked for, which tells an edit from an autoscaler's doing.
const REPLICAS_KEY: &str = "moorage-replicas";

/// For a new definition to be served, or a new webhook to answer.
const SETTLING_TIME: Duration = Duration::from_secs(60);

pub(super) static OBJECT: LazyLock<Object> = LazyLock::new(|| {
    let text = |path| Field::new(path, Type::Text).by_kind();
    Object(schema(vec![
        text(OBJECT_ID).local(),
        text(API_VERSION).local(),
        text(DIGEST).in_place(PATCH),
        text(BODY)
            .in_place(PATCH)
            .secret()
            .transient()
            .met_by(|declared, managed| drifted(declared, managed).is_empty()),
    ]))
});

pub(super) struct Object(Schema);

/// The fields of a `kube.object`. `None` unless `object` has an API version, a kind and a name.
pub fn object_fields(mut object: Json) -> Option<Fields> {
    let id = ObjectId::of(&object)?;
    // The server keeps `stringData` as `data`, and would not tell us of a change there.
    if id.is("", "Secret")
        && let Some(Json::Object(texts)) = object.as_object_mut()?.remove("stringData")
    {
        for (key, text) in texts {
            let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
            let data = object.as_object_mut()?.entry("data").or_insert(Json::Null);
            if data.is_null() || data.is_object() {
                data[key] = BASE64_STANDARD.encode(text).into();
            }
        }
    }
    let body = object.to_string();
    let fields = Fields::new()
        .with(OBJECT_ID, id.to_string())
        .with(API_VERSION, object["apiVersion"].as_str()?)
        .with(DIGEST, hex::encode(&Sha256::digest(&body)[..8]));
    Some(fields.with(BODY, body))
}

impl Model for Object {
    fn kind(&self) -> KindName {
        KindName::new("kube.object")
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_in_cluster(&self) -> bool {
        true
    }

    fn stays_while_held(&self) -> bool {
        true
    }

    fn is_anticipated(&self) -> bool {
        true
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        fields.text(OBJECT_ID).map(ResourceId::new)
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        surroundings(fields)
    }

    fn update_warnings(&self, updates: &[Difference], _: &Live) -> Vec<String> {
        match updates {
            [Difference { path, from: Some(managed), to }] if path == BODY => {
                vec![format!(
                    "changed by hand, and to be put back: {}",
                    drifted(to, managed).join(", ")
                )]
            }
            _ => Vec::new(),
        }
    }
}

#[async_trait]
impl Kind for Object {
    async fn read(&self, via: &Connection, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (api, id) = (&via.api, ObjectId::parse(read.id.as_str())?);
        let is_survey = read.freshness == Freshness::Survey;
        let listed = match read.recorded.filter(|_| is_survey) {
            Some(recorded) => listed_as_recorded(via, &id, recorded).await,
            None => None,
        };
        let live = match listed {
            Some(listed) => Some(listed),
            None => {
                fetch(api, &id, read.recorded.and_then(|it| it.text(API_VERSION))).await?.map(live)
            }
        };
        let Some(live) = live else { return Ok(None) };
        if live.server_id.as_str().is_empty() {
            return Err(CloudError::new(Fate::Unknown, "the server's reply has no uid"));
        }
        let holders = if is_survey { Vec::new() } else { contents::of(api, &id).await? };
        Ok(Some(Live { holders, ..live }))
    }

    fn anticipate(&self, via: &Connection, read: &Read<'_>) {
        let version = read.recorded.and_then(|recorded| recorded.text(API_VERSION));
        if let (Some(version), Ok(id)) = (version, ObjectId::parse(read.id.as_str())) {
            via.census.begin(version, &id);
        }
    }

    async fn create(&self, api: &ClusterApi, create: &Create<'_>) -> Result<(), CloudError> {
        let mut intent = intent(create.fields, create.owner)?;
        // No object has this version, so an apply with it can create, and never take over.
        intent["metadata"]["resourceVersion"] = "1".into();
        apply(api, create.id, &intent).await
    }

    async fn update(&self, api: &ClusterApi, update: &Update<'_>) -> Result<(), CloudError> {
        let (mut intent, live) = (intent(update.fields, update.owner)?, &update.live.body);
        let asked = |object: &Json| object["metadata"]["annotations"][REPLICAS_KEY].clone();
        let edited = intent["spec"]["replicas"].as_u64().filter(|_| asked(&intent) != asked(live));
        managers::leave_out_yielded(&mut intent, &parsed(update.live.fields.get(BODY)));
        if let Some(replicas) = edited {
            intent["spec"]["replicas"] = replicas.into();
        }
        pin(&mut intent, live);
        apply(api, update.proof.id(), &intent).await.map_err(|error| {
            if error.message.contains("immutable") {
                return error.hint("pass `-replace` with its address to make it anew");
            }
            error
        })
    }

    async fn delete(&self, api: &ClusterApi, delete: &Delete<'_>) -> Result<(), CloudError> {
        let id = ObjectId::parse(delete.proof.id().as_str())?;
        let Some(collection) = id.locate(api, delete.fields.text(API_VERSION)).await? else {
            return Ok(());
        };
        let (path, uid) = (id.path_in(&collection), delete.proof.server_id().as_str());
        // A workload's pods must have ended before what they run as is taken away.
        match id.group.as_str() {
            "apps" | "batch" => api.delete_last(&path, uid).await?,
            _ => api.delete(&path, uid).await?,
        }
        await_deletion(api, &path, uid).await
    }

    async fn stamp(&self, api: &ClusterApi, stamp: &Stamp<'_>) -> Result<(), CloudError> {
        let id = ObjectId::parse(stamp.proof.id().as_str())?;
        if let Some(collection) = id.locate(api, None).await? {
            api.merge(id.path_in(&collection), &restamping(stamp)).await?;
        }
        Ok(())
    }
}

/// From an object's metadata. Its managers are most of that, and are kept only as text.
pub(super) fn live(mut body: Json) -> Live {
    let managers = body.pointer_mut("/metadata/managedFields").map(Json::take).unwrap_or_default();
    let annotation = |key| body["metadata"]["annotations"][key].as_str();
    let fields = Fields::new()
        .with(DIGEST, annotation(DIGEST_KEY).unwrap_or_default())
        .with(BODY, managers.to_string());
    let stamp = annotation(STAMP_KEY).map(Uid::new);
    let phase = if is_terminating(&body) { Phase::Deleting } else { Phase::Ready };
    Live { stamp, phase, ..Live::new(ServerId::new(uid_of(&body)), fields, body) }
}

/// A listing may lag, or be of another kind, so it is believed only where it agrees with the record.
async fn listed_as_recorded(via: &Connection, id: &ObjectId, recorded: &Fields) -> Option<Live> {
    let listed = via.census.find(recorded.text(API_VERSION)?, id).await?;
    let is_as_applied = listed.fields.text(DIGEST)? == recorded.text(DIGEST)?;
    (is_as_applied && listed.phase == Phase::Ready).then_some(listed)
}

/// Its metadata, if it is there.
async fn fetch(
    api: &ClusterApi,
    id: &ObjectId,
    version: Option<&str>,
) -> Result<Option<Json>, ApiError> {
    let Some(collection) = id.locate(api, version).await? else { return Ok(None) };
    match api.get(&id.path_in(&collection).metadata()).await {
        // A kind whose definition has just gone gets a bare 404.
        Err(error) if error.code() == Some(404) && !error.is_not_found() => {
            api.check_is_there().await.map(|()| None)
        }
        reply => found(reply),
    }
}

fn drifted(declared: &Value, managed: &Value) -> Vec<String> {
    managers::drifted(parsed(Some(declared)), &parsed(Some(managed)))
}

fn parsed(body: Option<&Value>) -> Json {
    body.and_then(Value::as_text).and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn intent(fields: &Fields, owner: &Uid) -> Result<Json, CloudError> {
    let body = fields.text(BODY).and_then(|body| body.parse::<Json>().ok());
    let mut body = body.ok_or_else(|| refusal("its body is not known".to_owned()))?;
    unfold(&mut body);
    let replicas = body["spec"]["replicas"].as_u64();
    let annotations = &mut body["metadata"]["annotations"];
    if !(annotations.is_null() || annotations.is_object()) {
        return Err(refusal("its annotations are not a map".to_owned()));
    }
    annotations[STAMP_KEY] = owner.as_str().into();
    annotations[DIGEST_KEY] = fields.text(DIGEST).into();
    if let Some(replicas) = replicas {
        annotations[REPLICAS_KEY] = replicas.to_string().into();
    }
    Ok(body)
}

async fn apply(api: &ClusterApi, id: &ResourceId, intent: &Json) -> Result<(), CloudError> {
    let id = ObjectId::parse(id.as_str())?;
    let api_version = intent["apiVersion"].as_str().unwrap_or_default();
    let mut patience = Patience::of(SETTLING_TIME);
    loop {
        let error = match api.discover(api_version, &id.kind).await? {
            None => {
                ApiError::local(format!("the cluster has no kind {} in {api_version}", id.kind))
            }
            Some(collection) if collection.is_namespaced == id.namespace.is_empty() => {
                let fault = if collection.is_namespaced { "needs a" } else { "takes no" };
                return Err(refusal(format!("a {} {fault} namespace", id.kind)));
            }
            Some(collection) => {
                match api.apply(id.path_in(&collection), intent, MANAGER, true).await {
                    Ok(_) => return Ok(()),
                    Err(error) if error.is_from_a_silent_webhook() => error,
                    Err(error) => return Err(error.into()),
                }
            }
        };
        if !patience.pause().await {
            return Err(CloudError { fate: Fate::Refused, ..error.into() });
        }
    }
}
