//! A key ring. It has no settings and costs nothing, and it outlasts its keys.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Disposal, Fields, Invalid, KindName, Live, Marking, Model, ResourceId, Schema, ServerId,
    Succession,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use crate::{
    client::{Api, Client, Request, required_text},
    kind::{Kind, nothing_to_send},
    names::{self, identity_row},
};

const STAYS: &str = "Google does not delete a key ring that has keys, even keys being destroyed";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("name").required().check(super::check_name),
        identity_row("location").required().check(names::check_name),
        identity_row("project"),
    ])
});

pub(super) struct Ring;

impl Model for Ring {
    fn kind(&self) -> KindName {
        KindName::new("gcp.kms.key_ring")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Shareable
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(fields, settings))
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let [project, location, name] = ["project", "location", "name"].map(|p| fields.text(p));
        let id = format!("projects/{}/locations/{}/keyRings/{}", project?, location?, name?);
        Some(ResourceId::new(id))
    }

    fn disposal(&self, _: &Fields) -> Disposal {
        Disposal::Abandon(STAYS)
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for Ring {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let id = read.id.as_str();
        let Some(body) = client.find(Request::get(Api::Kms, id), read.freshness).await? else {
            return Ok(None);
        };
        let fields = names::place_in(id)
            .with("location", names::segment_after(id, "locations").unwrap_or_default())
            .with("name", names::last_segment(id));
        Ok(Some(Live::new(ServerId::new(required_text(&body, "createTime")?), fields, body)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let (collection, name) = create.id.as_str().rsplit_once('/').unwrap_or_default();
        let request = Request::post(Api::Kms, collection, json!({})).query("keyRingId", name);
        Ok(client.send(&request).await.map(drop)?)
    }

    async fn update(&self, _: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        nothing_to_send(update)
    }

    async fn delete(&self, _: &Client, _: &Delete<'_>) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, STAYS))
    }
}
