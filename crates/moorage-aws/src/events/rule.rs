//! A rule: a pattern that events are matched against.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Call, Fields, Json, Live, Marking, Model, ResourceId, Schema};
use moorage_engine::{CloudError, Create, Delete, Freshness, Read, Update};
use serde_json::json;

use super::{Belongings, call, target::TARGET};
use crate::{
    arn::{Arn, last_segment},
    client::{ApiError, Client, Reply, found},
    description::Description,
    document,
    kind::Kind,
    rows::{self, text},
    tags,
};

const PUT: Call = Call("PutRule");

/// `PutRule` clears whichever of these it is not given.
const SETTINGS: [&str; 6] =
    ["Name", "Description", "EventPattern", "RoleArn", "ScheduleExpression", "State"];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text("name").api("Name").required(),
        document::json("event_pattern").api("EventPattern").required().in_place(PUT),
        text("description").api("Description").in_place(PUT).zero_dropped().resets(),
        text("state").api("State").default("ENABLED").in_place(PUT),
        tags::row(),
    ])
});

static MODEL: Description = Description {
    predicts_arn: true,
    ..Description::new("aws.events.rule", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    Some(Arn::regional(fields, "events", &format!("rule/{}", fields.text("name")?))?.id())
}

pub(super) struct Rule;

#[async_trait]
impl Kind for Rule {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (arn, name) = (read.id.as_str(), last_segment(read.id.as_str()));
        let Some(rule) = find(client, name, read.freshness).await? else { return Ok(None) };
        let Some(on_it) = Belongings::of(client, arn, read.freshness).await? else {
            return Ok(None);
        };
        let mut live = Live::new(on_it.server_id, SCHEMA.decode(&rule).with("id", name), rule);
        tags::mark(&mut live, on_it.tags);
        let targets = on_it.targets.iter().filter_map(|target| target.text("Id"));
        live.holders.extend(targets.map(|target| TARGET.id(arn, target)));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = call(PUT.0, SCHEMA.encode(create.fields));
        Ok(client.write(&request.with("Tags", tags::encode(&tags::for_create(create)))).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let changed = rows::changed_by(&SCHEMA, update, PUT);
        if !changed.is_empty() {
            let (old, new) = (&update.live.body, SCHEMA.encode(&changed));
            let rule = SETTINGS.map(|key| (key, new.get(key).unwrap_or(&old[key]).clone()));
            client.write(&call(PUT.0, rule.into_iter().collect()).idempotent()).await?;
        }
        let rule = json!({"ResourceARN": update.proof.id().as_str()});
        let calls = ["TagResource", "UntagResource"].map(|action| call(action, rule.clone()));
        Ok(tags::send_changes(client, update, calls).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let request = call("DeleteRule", json!({"Name": last_segment(delete.proof.id().as_str())}));
        // The removal of its last target takes a moment to be known.
        let request = request.waiting_out(|error| error.message.contains("it has targets"));
        Ok(client.remove(&request).await?)
    }
}

async fn find(client: &Client, name: &str, freshness: Freshness) -> Result<Option<Json>, ApiError> {
    if freshness != Freshness::Survey {
        return found(client.send(&call("DescribeRule", json!({"Name": name}))).await);
    }
    let rules = client.list(&call("ListRules", json!({"Limit": 100})), "Rules", freshness).await?;
    Ok(rules.iter().find(|rule| rule.text("Name") == Some(name)).cloned())
}
