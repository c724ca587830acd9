//! A crypto key. Google deletes none that has versions, and takes weeks to destroy a version. So
//! to delete a key is to stop its rotation, schedule the destruction of its versions, and label it.

use std::sync::LazyLock;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use moorage_core::{
    Disposal, Fields, Invalid, Json, KindName, Live, Marking, Model, Reference, ResourceId,
    STAMP_KEY, Schema, ServerId, Succession, Tie, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Stamp, Update};
use serde_json::json;

use crate::{
    client::{Api, ApiError, Client, Request, required_text},
    deletion_policy,
    kind::Kind,
    labelled::{self, PATCH, duration, seconds},
    names::{self, identity_row},
    rows::{self, boolean, one_of, optional, output, text},
    settings,
};

/// The label that ends a deletion.
const DELETED: &str = "moorage-deleted";

const SKIP_VERSION: &str = "skip_initial_version_creation";
const DAY: f64 = 86_400.0;

const PURPOSES: &[&str] = &[
    "ENCRYPT_DECRYPT",
    "ASYMMETRIC_SIGN",
    "ASYMMETRIC_DECRYPT",
    "RAW_ENCRYPT_DECRYPT",
    "MAC",
    "KEY_ENCAPSULATION",
];
const PROTECTION: &[&str] = &["SOFTWARE", "HSM", "HSM_SINGLE_TENANT", "EXTERNAL", "EXTERNAL_VPC"];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let mut rows = vec![
        identity_row("name").required().check(super::check_name),
        identity_row("key_ring").required(),
        one_of("purpose", PURPOSES).default(PURPOSES[0]),
        optional(duration("rotation_period"), PATCH),
        duration("destroy_scheduled_duration"),
        boolean("import_only").zero_dropped(),
        text("crypto_key_backend"),
        boolean(SKIP_VERSION).by_kind().create_only(),
        text("version_template.algorithm").required().in_place(PATCH),
        one_of("version_template.protection_level", PROTECTION).default(PROTECTION[0]),
        output("primary.name"),
        output("primary.state"),
        deletion_policy::row(),
    ];
    rows.extend(labelled::label_rows());
    Schema::new(rows)
});

pub(super) struct Key;

impl Model for Key {
    fn kind(&self) -> KindName {
        KindName::new("gcp.kms.crypto_key")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        true
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&SCHEMA, fields);
        settings::add_default_labels(fields, "labels", settings);
        let ring = super::expand(fields, "key_ring", super::TO_RING, settings);
        let too_often = fields.text("rotation_period").and_then(seconds).filter(|s| *s < DAY);
        let period = too_often.map(|_| Invalid::new("rotation_period", "must be a day or more"));
        ring.into_iter().chain(period).collect()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let (ring, name) = (fields.text("key_ring")?, fields.text("name")?);
        Some(ResourceId::new(format!("{ring}/cryptoKeys/{name}")))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        names::references(fields.get("key_ring"), Tie::Uses)
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        deletion_policy::disposal(fields)
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }

    fn delete_warnings(&self, live: &Live) -> Vec<String> {
        let wait = live.fields.text("destroy_scheduled_duration").and_then(seconds);
        let days = (wait.unwrap_or(30.0 * DAY) / DAY).floor();
        vec![format!(
            "what this key encrypted becomes unreadable at once, and for good unless its versions \
             are restored within {days} days; Google keeps the key itself, so its name cannot be \
             used again"
        )]
    }
}

#[async_trait]
impl Kind for Key {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let id = read.id.as_str();
        let Some(body) = client.find(Request::get(Api::Kms, id), read.freshness).await? else {
            return Ok(None);
        };
        // To whoever had it, it is gone. To whoever wants its name, that is taken.
        if read.recorded.is_some() && body["labels"].get(DELETED).is_some() {
            return Ok(None);
        }
        let (ring, name) = id.rsplit_once("/cryptoKeys/").unwrap_or_default();
        let identity = Fields::new().with("key_ring", ring).with("name", name);
        let server_id = ServerId::new(required_text(&body, "createTime")?);
        Ok(Some(labelled::live(&SCHEMA, identity, server_id, body)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut body = labelled::create_body(&SCHEMA, create.fields, create.owner);
        schedule_rotation(&mut body);
        let (collection, name) = create.id.as_str().rsplit_once('/').unwrap_or_default();
        let mut request = Request::post(Api::Kms, collection, body).query("cryptoKeyId", name);
        if let Some(skip) = create.fields.get(SKIP_VERSION).and_then(Value::as_bool) {
            request = request.query("skipInitialVersionCreation", skip.to_string());
        }
        Ok(client.send(&request).await.map(drop)?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let (mut body, mut mask) = labelled::patch(&SCHEMA, update);
        if mask.iter().any(|path| path == "rotationPeriod") {
            schedule_rotation(&mut body);
            mask.push("nextRotationTime".to_owned());
        }
        Ok(patch(client, update.proof.id(), body, &mask.join(",")).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (id, before) = (delete.proof.id(), &delete.live.body);
        // First, or a new version could appear behind our back.
        if before.get("nextRotationTime").is_some() {
            patch(client, id, json!({}), "rotationPeriod,nextRotationTime").await?;
        }
        let versions = format!("{id}/cryptoKeyVersions");
        for version in client.list(Request::get(Api::Kms, &versions), "cryptoKeyVersions").await? {
            if matches!(version["state"].as_str(), Some("ENABLED" | "DISABLED")) {
                let number = names::last_segment(required_text(&version, "name")?);
                let request = Request::post(Api::Kms, &versions, json!({})).segment(number);
                client.send(&request.verb("destroy")).await?;
            }
        }
        let mut labels = before["labels"].as_object().cloned().unwrap_or_default();
        labels.remove(STAMP_KEY);
        labels.insert(DELETED.to_owned(), "true".into());
        Ok(patch(client, id, json!({"labels": labels}), "labels").await?)
    }

    fn can_stamp(&self, _: &Live) -> bool {
        true
    }

    async fn stamp(&self, client: &Client, request: &Stamp<'_>) -> Result<(), CloudError> {
        let body = json!({"labels": crate::stamp::labels_for(request, "labels")});
        Ok(patch(client, request.proof.id(), body, "labels").await?)
    }
}

async fn patch(client: &Client, id: &ResourceId, body: Json, mask: &str) -> Result<(), ApiError> {
    let request = Request::patch(Api::Kms, id.as_str(), body).query("updateMask", mask);
    client.send(&request.repeatable()).await.map(drop)
}

/// KMS takes a period only along with the time of the next rotation.
fn schedule_rotation(body: &mut Json) {
    let period = body["rotationPeriod"].as_str().and_then(seconds);
    let period = period.and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    if let Some(next) = period.and_then(|period| Timestamp::now().checked_add(period).ok()) {
        body["nextRotationTime"] = next.to_string().into();
    }
}
