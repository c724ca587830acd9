//! A lifecycle hook: a pause in each launch or termination of a group's machines.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Call, Fields, Live, Marking, Model, ResourceId, Schema, ServerId, Tie, Value};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::{GROUP, NAME, group_at, name_in, on_group, unless_missing};
use crate::{
    client::{Client, Reply, Request, Service},
    description::Description,
    entry::Entry,
    kind::Kind,
    references,
    rows::{self, number, text},
};

const HOOK: Entry = Entry { container: GROUP, sort: "lifecycle-hook" };
const HOOK_NAME: &str = "LifecycleHookName";
const PUT: Call = Call("PutLifecycleHook");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text(GROUP).by_kind().required(),
        text("name").api(HOOK_NAME).required(),
        text("lifecycle_transition").api("LifecycleTransition").required().in_place(PUT),
        text("default_result").api("DefaultResult").in_place(PUT),
        number("heartbeat_timeout").api("HeartbeatTimeout").check(check_timeout).in_place(PUT),
    ])
});

static MODEL: Description = Description {
    references: |fields| references::at(fields, GROUP, Tie::Within),
    ..Description::new("aws.autoscaling.lifecycle_hook", &SCHEMA, Marking::Unmarked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    HOOK.identify(fields, "name")
}

pub(super) struct Hook;

#[async_trait]
impl Kind for Hook {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    /// No call lists the hooks of more than one group.
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (group, name) = HOOK.split(read.id)?;
        if group_at(client, group, read.freshness).await?.is_none() {
            return Ok(None);
        }
        let request = on_group("DescribeLifecycleHooks", group);
        let hooks = unless_missing(client.list(&request, "LifecycleHooks", read.freshness).await)?;
        let hooks = hooks.unwrap_or_default();
        Ok(hooks.iter().find(|hook| hook.text(HOOK_NAME) == Some(name)).map(|hook| {
            let fields = rows::decode(&SCHEMA, hook).with(GROUP, group).with("id", name);
            Live::new(ServerId::new(group), fields, hook.clone())
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        Ok(client.write(&put(create.fields)).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        Ok(client.write(&put(update.fields)).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (group, name) = HOOK.split(delete.proof.id())?;
        let request = on_group("DeleteLifecycleHook", group).with(HOOK_NAME, name);
        Ok(unless_missing(client.write(&request).await).map(drop)?)
    }
}

fn put(fields: &Fields) -> Request {
    let request = Request::new(Service::AutoScaling, PUT.0, SCHEMA.encode(fields));
    request.with(NAME, fields.text(GROUP).map(name_in)).idempotent()
}

fn check_timeout(value: &Value) -> Option<String> {
    (!(30..=7200).contains(&value.as_int()?)).then(|| "must be from 30 to 7200 seconds".to_owned())
}
