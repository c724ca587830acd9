//! An SQS queue.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::try_join;
use moorage_core::{Call, Fields, Json, Live, Marking, Model, ResourceId, Schema, ServerId, Value};
use moorage_engine::{CloudError, Create, Delete, Read, Update};
use serde_json::json;

use crate::{
    arn::Arn,
    client::{ApiError, Client, Pace, Reply, Request, Service, found},
    description::Description,
    document,
    kind::Kind,
    rows::{self, flag, number, output, text},
    tags,
};

pub(crate) const KINDS: &[&dyn Kind] = &[&Queue];

const SET: Call = Call("SetQueueAttributes");
const LONGEST_NAME: usize = 80;

/// API paths are the names of attributes.
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text("name").by_kind().required().check(check_name),
        document::policy("policy").api("Policy").in_place(SET).zero_dropped().resets(),
        number("message_retention_seconds").api("MessageRetentionPeriod").in_place(SET),
        flag("sqs_managed_sse_enabled").api("SqsManagedSseEnabled").in_place(SET).zero_dropped(),
        text("kms_master_key_id").api("KmsMasterKeyId").in_place(SET).zero_dropped(),
        tags::row(),
        output("url").by_kind(),
    ])
});

static MODEL: Description = Description {
    predicts_arn: true,
    ..Description::new("aws.sqs.queue", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    Some(Arn::regional(fields, "sqs", fields.text("name")?)?.id())
}

struct Queue;

#[async_trait]
impl Kind for Queue {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let name = Arn::of(read.id)?.resource;
        let Some(url) = url_of(client, name).await? else { return Ok(None) };
        let (attributes, tagging) = (
            call("GetQueueAttributes", json!({"QueueUrl": url, "AttributeNames": ["All"]})),
            call("ListQueueTags", json!({"QueueUrl": url})),
        );
        let replies = found(try_join!(client.send(&attributes), client.send(&tagging)))?;
        let Some((queue, tagging)) = replies else { return Ok(None) };
        let created = queue.required("Attributes.CreatedTimestamp")?;
        let server_id = ServerId::new(format!("{} of {created}", read.id));
        let fields = rows::decode(&SCHEMA, &queue["Attributes"]).with("name", name);
        let mut live = Live::new(server_id, fields.with("url", &*url).with("id", url), queue);
        tags::mark(&mut live, tags::of(Value::from_json(&tagging["Tags"]).as_ref()));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let queue = json!({
            "QueueName": create.fields.text("name"),
            "Attributes": attributes(create.fields),
            "tags": tags::for_create(create),
        });
        // A name is not free until a minute after its last queue was deleted.
        let request = call("CreateQueue", queue)
            .waiting_out(|error| error.code().ends_with("QueueDeletedRecently"));
        Ok(client.write(&request).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let on_queue = |action| on_queue(action, update.live).idempotent();
        let changed = rows::changed_by(&SCHEMA, update, SET);
        if !changed.is_empty() {
            let all = update.fields.clone().into_iter().chain(changed).collect();
            client.write(&on_queue(SET.0).with("Attributes", attributes(&all))).await?;
        }
        let tags::Retagging { set, removed } = tags::changes(update);
        if !removed.is_empty() {
            client.write(&on_queue("UntagQueue").with("TagKeys", removed)).await?;
        }
        if !set.is_empty() {
            client.write(&on_queue("TagQueue").with("Tags", json!(set))).await?;
        }
        Ok(())
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        client.remove(&on_queue("DeleteQueue", delete.live)).await?;
        // It may show for another minute, with no sign that it is going.
        let name = Arn::of(delete.proof.id())?.resource;
        let mut pace = Pace::within(client.patience().release);
        while url_of(client, name).await?.is_some() && pace.pause().await {}
        Ok(())
    }
}

fn call(action: &'static str, parameters: Json) -> Request {
    Request::new(Service::Sqs, action, parameters)
}

fn on_queue(action: &'static str, live: &Live) -> Request {
    call(action, json!({"QueueUrl": live.fields.text("url")}))
}

async fn url_of(client: &Client, name: &str) -> Result<Option<String>, ApiError> {
    let reply = found(client.send(&call("GetQueueUrl", json!({"QueueName": name}))).await)?;
    reply.map(|reply| reply.required("QueueUrl").map(str::to_owned)).transpose()
}

/// SQS takes every attribute as text.
fn attributes(fields: &Fields) -> Json {
    let mut attributes = SCHEMA.encode(fields);
    for value in attributes.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if !value.is_string() {
            *value = value.to_string().into();
        }
    }
    attributes
}

fn check_name(value: &Value) -> Option<String> {
    let name = value.as_text()?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_valid = (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed);
    (!is_valid).then(|| format!("must be 1 to {LONGEST_NAME} letters, digits, - or _"))
}
