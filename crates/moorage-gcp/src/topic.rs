//! A Pub/Sub topic, such as the one that a cluster sends its notifications to.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Disposal, Fields, Invalid, KindName, Live, Marking, Model, ResourceId, STAMP_KEY, Schema,
    ServerId, Succession, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Stamp, Update};
use serde_json::json;

use crate::{
    client::{Api, Client, Request, found},
    deletion_policy,
    kind::Kind,
    labelled::{self, PATCH, duration},
    names::{self, identity_row},
    rows::{self, optional, text},
    settings, stamp,
};

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[("google_pubsub_topic", &Topic)];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let mut rows = vec![
        identity_row("name").required().check(check_name),
        identity_row("project"),
        optional(text("kms_key_name"), PATCH),
        optional(duration("message_retention_duration"), PATCH),
        deletion_policy::row(),
    ];
    rows.extend(labelled::label_rows());
    Schema::new(rows)
});

struct Topic;

impl Model for Topic {
    fn kind(&self) -> KindName {
        KindName::new("gcp.pubsub.topic")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&SCHEMA, fields);
        settings::add_default_labels(fields, "labels", settings);
        Vec::from_iter(names::complete_project(fields, settings))
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let (project, name) = (fields.text("project")?, fields.text("name")?);
        Some(ResourceId::new(format!("projects/{project}/topics/{name}")))
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        deletion_policy::disposal(fields)
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for Topic {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let id = read.id.as_str();
        let Some(body) = client.find(Request::get(Api::PubSub, id), read.freshness).await? else {
            return Ok(None);
        };
        // A topic has no id and no time of creation. Only the stamp tells it from a namesake.
        let server_id = ServerId::new(body["labels"][STAMP_KEY].as_str().unwrap_or("unstamped"));
        let identity = names::place_in(id).with("name", names::last_segment(id));
        Ok(Some(labelled::live(&SCHEMA, identity, server_id, body)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let body = labelled::create_body(&SCHEMA, create.fields, create.owner);
        // A new project takes no topic until its organization's policies have reached it.
        let request = Request::put(Api::PubSub, create.id.as_str(), body)
            .bear_with(|error| error.mentions(&["retry this operation"]));
        Ok(client.send(&request).await.map(drop)?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let (topic, mask) = labelled::patch(&SCHEMA, update);
        let body = json!({"topic": topic, "updateMask": mask.join(",")});
        let request = Request::patch(Api::PubSub, update.proof.id().as_str(), body);
        Ok(client.send(&request.repeatable()).await.map(drop)?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        found(client.send(&Request::delete(Api::PubSub, delete.proof.id().as_str())).await)?;
        Ok(())
    }

    fn can_stamp(&self, _: &Live) -> bool {
        true
    }

    async fn stamp(&self, client: &Client, request: &Stamp<'_>) -> Result<(), CloudError> {
        let topic = json!({"labels": stamp::labels_for(request, "labels")});
        let body = json!({"topic": topic, "updateMask": "labels"});
        let patch = Request::patch(Api::PubSub, request.proof.id().as_str(), body);
        Ok(client.send(&patch.repeatable()).await.map(drop)?)
    }
}

fn check_name(value: &Value) -> Option<String> {
    let name = value.as_text()?;
    let is_valid = (3..=255).contains(&name.len())
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !name.starts_with("goog")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~+%".contains(c));
    let why =
        "must be 3 to 255 letters, digits and `-_.~+%`, and start with a letter but not `goog`";
    (!is_valid).then(|| why.to_owned())
}
