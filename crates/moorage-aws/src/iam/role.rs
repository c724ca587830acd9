//! A role: who may assume it, and the most that it may ever be granted.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::try_join;
use moorage_core::{Call, Fields, Live, Marking, Model, ResourceId, Schema};
use moorage_engine::{CloudError, Create, Delete, Read, Update};
use serde_json::json;

use super::{attachment::ATTACHED, call, found_role::FoundRole, policy::INLINE};
use crate::{
    arn::last_segment,
    client::{Client, Reply},
    description::Description,
    document,
    kind::Kind,
    rows::{self, text},
    tags,
};

const TRUST: &str = "assume_role_policy";
const BOUNDARY: &str = "permissions_boundary";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![
        super::name_row::<64>("RoleName"),
        super::path_row(),
        document::policy(TRUST).by_kind().required().in_place(Call("UpdateAssumeRolePolicy")),
        text(BOUNDARY)
            .api("PermissionsBoundary.PermissionsBoundaryArn")
            .in_place(Call("PutRolePermissionsBoundary"))
            .zero_dropped()
            .resets(),
        tags::row(),
    ])
});

static MODEL: Description = Description {
    complete: |fields| tags::check_characters(fields),
    predicts_arn: true,
    ..Description::new("aws.iam.role", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    super::arn_under_path("role", fields)
}

pub(super) struct Role;

#[async_trait]
impl Kind for Role {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let arn = read.id.as_str();
        let Some(role) = FoundRole::at(client, arn, read.freshness).await? else { return Ok(None) };
        let (inline, attached, profiles) =
            try_join!(role.policy_names(), role.attached_policies(), role.profiles())?;
        let trust = document::unescaped(role.body.required("AssumeRolePolicyDocument")?);
        let fields = rows::decode(&SCHEMA, &role.body).with(TRUST, trust);
        let mut live = Live::new(role.server_id()?, fields, role.body.clone());
        tags::mark(&mut live, tags::decode(role.body.items("Tags")));
        live.holders.extend(inline.iter().map(|name| INLINE.id(arn, name)));
        live.holders.extend(attached.iter().map(|policy| ATTACHED.id(arn, policy)));
        live.holders.extend(profiles.into_iter().map(ResourceId::new));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let fields = create.fields;
        let role = json!({
            "RoleName": fields.text("name"),
            "Path": fields.text("path"),
            "AssumeRolePolicyDocument": fields.text(TRUST),
            "PermissionsBoundary": fields.text(BOUNDARY).filter(|arn| !arn.is_empty()),
            "Tags": tags::encode(&tags::for_create(create)),
        });
        Ok(client.write(&call("CreateRole", role)).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let role = json!({"RoleName": last_segment(update.proof.id().as_str())});
        let on_role = |action| call(action, role.clone()).idempotent();
        for difference in update.updates {
            let request = match (difference.path.as_str(), difference.to.as_text()) {
                (TRUST, policy) => on_role("UpdateAssumeRolePolicy").with("PolicyDocument", policy),
                (BOUNDARY, Some("")) => on_role("DeleteRolePermissionsBoundary"),
                (BOUNDARY, arn) => {
                    on_role("PutRolePermissionsBoundary").with("PermissionsBoundary", arn)
                }
                _ => continue,
            };
            client.write(&request).await?;
        }
        Ok(super::retag(client, update, ["TagRole", "UntagRole"], &role).await?)
    }

    /// Its policies and profiles hold it, and each goes by a proof of its own.
    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let role = json!({"RoleName": last_segment(delete.proof.id().as_str())});
        Ok(client.remove(&call("DeleteRole", role)).await?)
    }
}
