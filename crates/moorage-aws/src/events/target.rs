//! A target: one place that a rule sends its events to.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Call, Fields, Json, Live, Marking, Model, Reference, ResourceId, Schema, Tie};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use super::{Belongings, call};
use crate::{
    arn::last_segment,
    client::{Client, Reply, found},
    description::Description,
    entry::Entry,
    kind::Kind,
    references,
    rows::{self, text},
};

pub(super) const TARGET: Entry = Entry { container: "rule_arn", sort: "target" };

const PUT: Call = Call("PutTargets");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text(TARGET.container).by_kind().required(),
        text("target_id").api("Id").required(),
        text("target_arn").api("Arn").required().in_place(PUT),
    ])
});

static MODEL: Description = Description {
    references,
    ..Description::new("aws.events.target", &SCHEMA, Marking::Unmarked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    TARGET.identify(fields, "target_id")
}

fn references(fields: &Fields) -> Vec<Reference> {
    let ties = [(TARGET.container, Tie::Holds), ("target_arn", Tie::Uses)];
    ties.map(|(path, tie)| references::at(fields, path, tie)).concat()
}

pub(super) struct Target;

#[async_trait]
impl Kind for Target {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (rule, name) = TARGET.split(read.id)?;
        Ok(Belongings::of(client, rule, read.freshness).await?.and_then(|on_it| {
            let target = on_it.targets.iter().find(|target| target.text("Id") == Some(name))?;
            let fields = SCHEMA.decode(target).with(TARGET.container, rule).with("id", name);
            Some(Live::new(on_it.server_id, fields, target.clone()))
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        put(client, create.id, SCHEMA.encode(create.fields)).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let mut target = update.live.body.clone();
        target["Arn"] = update.fields.text("target_arn").into();
        put(client, update.proof.id(), target).await
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (rule, name) = TARGET.split(delete.proof.id())?;
        let request = call("RemoveTargets", json!({"Rule": last_segment(rule), "Ids": [name]}));
        found(client.send(&request).await)?.map_or(Ok(()), |reply| outcome(&reply))
    }
}

async fn put(client: &Client, id: &ResourceId, target: Json) -> Result<(), CloudError> {
    let rule = last_segment(TARGET.split(id)?.0);
    let request = call(PUT.0, json!({"Rule": rule, "Targets": [target]}));
    outcome(&client.send(&request.idempotent()).await?)
}

/// These calls succeed even when their only entry has failed.
fn outcome(reply: &Json) -> Result<(), CloudError> {
    let Some(failure) = reply.items("FailedEntries").first() else { return Ok(()) };
    let [code, message] = ["ErrorCode", "ErrorMessage"].map(|key| failure.text(key).unwrap_or(""));
    let fate = if code.starts_with("ConcurrentModification") { Fate::Stale } else { Fate::Refused };
    Err(CloudError::new(fate, format!("{message} ({code})")))
}
