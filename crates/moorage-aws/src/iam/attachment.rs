//! The grant of one managed policy to one role.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Fields, Json, Live, Marking, Model, ResourceId, Schema, Tie, Value};
use moorage_engine::{CloudError, Create, Delete, Read};
use serde_json::json;

use super::{ROLE, call, found_role::FoundRole};
use crate::{
    arn::{Arn, last_segment},
    client::{Client, Request},
    description::Description,
    entry::Entry,
    kind::Kind,
    references,
    rows::{self, text},
};

pub(super) const ATTACHED: Entry = Entry { container: ROLE, sort: "attached-policy" };

const POLICY: &str = "policy_arn";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![super::role_row().required(), text(POLICY).required().check(check_policy)])
});

static MODEL: Description = Description {
    references: |fields| references::at(fields, ROLE, Tie::Holds),
    ..Description::new("aws.iam.role_policy_attachment", &SCHEMA, Marking::Shareable, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    ATTACHED.identify(fields, POLICY)
}

pub(super) struct Attachment;

#[async_trait]
impl Kind for Attachment {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (arn, policy) = ATTACHED.split(read.id)?;
        let Some(role) = FoundRole::at(client, arn, read.freshness).await? else { return Ok(None) };
        if !role.attached_policies().await?.iter().any(|attached| attached == policy) {
            return Ok(None);
        }
        let fields = Fields::new().with(ROLE, arn).with(POLICY, policy);
        Ok(Some(Live::new(role.server_id()?, fields, Json::Null)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        Ok(client.write(&on_attachment("AttachRolePolicy", create.id)?.idempotent()).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client.remove(&on_attachment("DetachRolePolicy", delete.proof.id())?).await?)
    }
}

fn on_attachment(action: &'static str, id: &ResourceId) -> Result<Request, CloudError> {
    let (role, policy) = ATTACHED.split(id)?;
    Ok(call(action, json!({"RoleName": last_segment(role), "PolicyArn": policy})))
}

fn check_policy(value: &Value) -> Option<String> {
    let is_policy = |arn: Arn<'_>| arn.service == "iam" && arn.resource.starts_with("policy/");
    (!Arn::parse(value.as_text()?).is_some_and(is_policy))
        .then(|| "must be like \"arn:aws:iam::123456789012:policy/NAME\"".to_owned())
}
