//! One tag on a resource that is someone else's, such as a shared subnet.

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, Json, Live, Marking, ServerId};
use moorage_engine::{Create, Freshness};
use serde_json::json;

use super::{
    collection::{Collection, tags_of},
    entry::{Part, Slot},
    wire::call,
};
use crate::{
    client::{ApiError, Request},
    rows::text,
    tags,
};

pub(super) struct Tag;

#[async_trait]
impl Part for Tag {
    const KIND: &'static str = "aws.ec2.tag";
    /// A key already there stays as it is, whatever its value.
    const MARKING: Marking = Marking::Shareable;
    const CONTAINER: &'static str = "resource_id";

    fn rows() -> Vec<Field> {
        let resource = text("resource_id").required().check(|value| {
            let is_known = Collection::of(value.as_text()?).is_some();
            (!is_known).then(|| format!("is {value}, which is not the id of anything to tag"))
        });
        vec![resource, text("key").required(), text("value").required()]
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        let fault = fields.text("key").and_then(|key| tags::fault(key, fields.text("value")));
        fault.map(|message| Invalid::new("key", message)).into_iter().collect()
    }

    fn key(fields: &Fields) -> Option<String> {
        Some(format!("tag/{}", fields.text("key")?))
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let collection = Collection::of(slot.container)
            .ok_or_else(|| ApiError::refused(format!("{} cannot be tagged", slot.container)))?;
        let resource = collection.find(slot.client, slot.container, freshness).await?;
        let value = resource.and_then(|resource| tags_of(&resource).remove(slot.name()));
        Ok(value.map(|value| {
            // Once someone gives it another value, it is theirs.
            let server_id = ServerId::new(format!("{} {}={value}", slot.container, slot.name()));
            let fields = Fields::new().with("key", slot.name()).with("value", value);
            Live::new(server_id, fields, Json::Null)
        }))
    }

    fn create(slot: &Slot<'_>, create: &Create<'_>) -> Request {
        call("CreateTags", parameters(slot, create.fields))
    }

    /// With its value, so that EC2 removes it only while it has that one.
    fn delete(slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError> {
        Ok(call("DeleteTags", parameters(slot, &live.fields)))
    }
}

fn parameters(slot: &Slot<'_>, fields: &Fields) -> Json {
    let tag = json!({"Key": slot.name(), "Value": fields.text("value")});
    json!({"ResourceId": [slot.container], "Tag": [tag]})
}
