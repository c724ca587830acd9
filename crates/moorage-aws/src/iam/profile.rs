//! An instance profile: what gives a machine its role.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Call, DataSource, Fields, Invalid, Json, KindName, Live, Marking, Model, ResourceId, Schema,
    ServerId, Tie,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use super::{ROLE, call};
use crate::{
    arn::last_segment,
    client::{ApiError, Client, Reply, found},
    description::Description,
    kind::{Kind, LookUp},
    references,
    rows::{self, output, text},
    tags,
};

const ADD_ROLE: Call = Call("AddRoleToInstanceProfile");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![
        super::name_row::<128>("InstanceProfileName"),
        super::path_row(),
        super::role_row().required().in_place(ADD_ROLE).after_create(),
        tags::row(),
    ])
});

static MODEL: Description = Description {
    complete: |fields| tags::check_characters(fields),
    references: |fields| references::at(fields, ROLE, Tie::Holds),
    ..Description::new("aws.iam.instance_profile", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    super::arn_under_path("instance-profile", fields)
}

pub(super) struct Profile;

#[async_trait]
impl Kind for Profile {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    /// One by one even in a survey: a listing of profiles leaves out their tags.
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let Some(profile) = find(client, read.id.as_str()).await? else { return Ok(None) };
        let server_id = ServerId::new(profile.required("InstanceProfileId")?);
        let mut live = Live::new(server_id, fields_of(&profile), profile.clone());
        tags::mark(&mut live, tags::decode(profile.items("Tags")));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = call("CreateInstanceProfile", SCHEMA.encode(create.fields));
        Ok(client.write(&request.with("Tags", tags::encode(&tags::for_create(create)))).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let profile = subject(update.proof.id().as_str());
        if let Some(role) = rows::changed_by(&SCHEMA, update, ADD_ROLE).text(ROLE) {
            // A profile has room for one role.
            empty(client, &profile, update.live).await?;
            let request = call(ADD_ROLE.0, profile.clone()).with("RoleName", last_segment(role));
            client.write(&request).await?;
        }
        let actions = ["TagInstanceProfile", "UntagInstanceProfile"];
        Ok(super::retag(client, update, actions, &profile).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let profile = subject(delete.proof.id().as_str());
        empty(client, &profile, delete.live).await?;
        Ok(client.remove(&call("DeleteInstanceProfile", profile)).await?)
    }
}

/// A profile that someone else made, by its name or its ARN.
pub(super) struct ExistingProfile;

impl DataSource for ExistingProfile {
    fn kind(&self) -> KindName {
        MODEL.kind()
    }

    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            Schema::new(vec![text("name").required(), output("path"), output(ROLE), output("arn")])
        });
        &SCHEMA
    }

    fn complete(&self, _fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for ExistingProfile {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let name = arguments.text("name").unwrap_or_default();
        let profile = find(client, name).await?.ok_or_else(|| {
            CloudError::new(Fate::Refused, format!("the instance profile {name} does not exist"))
                .hint("create it, or check its name and that it is in this account")
        })?;
        Ok(fields_of(&profile).with("arn", profile.required("Arn")?))
    }
}

fn subject(arn: &str) -> Json {
    json!({"InstanceProfileName": last_segment(arn)})
}

async fn find(client: &Client, arn: &str) -> Result<Option<Json>, ApiError> {
    let reply = found(client.send(&call("GetInstanceProfile", subject(arn))).await)?;
    Ok(reply.map(|reply| reply["InstanceProfile"].clone()))
}

fn fields_of(profile: &Json) -> Fields {
    let mut fields = rows::decode(&SCHEMA, profile);
    fields.extend(profile.texts("Roles", "Arn").first().map(|&arn| (ROLE.to_owned(), arn.into())));
    fields
}

async fn empty(client: &Client, profile: &Json, live: &Live) -> Result<(), ApiError> {
    for role in live.body.texts("Roles", "RoleName") {
        let request = call("RemoveRoleFromInstanceProfile", profile.clone());
        client.remove(&request.with("RoleName", role)).await?;
    }
    Ok(())
}
