//! A policy that is written on one role.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Call, Fields, Json, Live, Marking, Model, ResourceId, Schema, Succession, Tie};
use moorage_engine::{CloudError, Create, Delete, Read, Update};
use serde_json::json;

use super::{ROLE, call, found_role::FoundRole};
use crate::{
    arn::last_segment,
    client::{Client, Request},
    description::Description,
    document,
    entry::Entry,
    kind::Kind,
    references, rows,
};

pub(super) const INLINE: Entry = Entry { container: ROLE, sort: "inline-policy" };

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![
        super::role_row().required(),
        super::name_row::<128>("PolicyName"),
        document::policy("policy").api("PolicyDocument").required().in_place(Call("PutRolePolicy")),
    ])
});

static MODEL: Description = Description {
    references: |fields| references::at(fields, ROLE, Tie::Holds),
    succession: Succession::CreateFirst,
    ..Description::new("aws.iam.role_policy", &SCHEMA, Marking::Unmarked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    INLINE.identify(fields, "name")
}

pub(super) struct RolePolicy;

#[async_trait]
impl Kind for RolePolicy {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (arn, name) = INLINE.split(read.id)?;
        let Some(role) = FoundRole::at(client, arn, read.freshness).await? else { return Ok(None) };
        let Some(policy) = role.policy(name).await? else { return Ok(None) };
        let fields = Fields::new().with(ROLE, arn).with("name", name).with("policy", policy);
        Ok(Some(Live::new(role.server_id()?, fields, Json::Null)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        put(client, create.id, create.fields).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        put(client, update.proof.id(), update.fields).await
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client.remove(&on_policy("DeleteRolePolicy", delete.proof.id())?).await?)
    }
}

async fn put(client: &Client, id: &ResourceId, fields: &Fields) -> Result<(), CloudError> {
    let request = on_policy("PutRolePolicy", id)?.with("PolicyDocument", fields.text("policy"));
    Ok(client.write(&request.idempotent()).await?)
}

fn on_policy(action: &'static str, id: &ResourceId) -> Result<Request, CloudError> {
    let (role, name) = INLINE.split(id)?;
    Ok(call(action, json!({"RoleName": last_segment(role), "PolicyName": name})))
}
