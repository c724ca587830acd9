//! An OpenID Connect provider: IAM's trust in the tokens that a cluster signs.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Call, Field, Fields, Json, Live, Marking, Model, ResourceId, Schema, ServerId, Type, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};
use serde_json::json;

use super::call;
use crate::{
    arn::Arn,
    client::{Client, Reply, found},
    description::Description,
    kind::Kind,
    membership::Membership,
    rows::{self, text},
    tags,
};

const SCHEME: &str = "https://";
const AUDIENCES: &str = "client_id_list";
const ADD_AUDIENCE: Call = Call("AddClientIDToOpenIDConnectProvider");
const SET_THUMBPRINTS: Call = Call("UpdateOpenIDConnectProviderThumbprint");

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| {
        rows::global(vec![
            text("url").api("Url").required().check(check_url).canonical(|url| {
                url.as_text().map_or(url.clone(), |url| without_scheme(url).into())
            }),
            Field::new(AUDIENCES, Type::text_set()).api("ClientIDList").in_place(ADD_AUDIENCE),
            Field::new("thumbprint_list", Type::text_set())
                .api("ThumbprintList")
                .in_place(SET_THUMBPRINTS),
            tags::row(),
        ])
    });

static MODEL: Description = Description {
    complete: |fields| tags::check_characters(fields),
    ..Description::new("aws.iam.openid_connect_provider", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    let resource = format!("oidc-provider/{}", without_scheme(fields.text("url")?));
    Some(Arn::global(fields, "iam", &resource)?.id())
}

pub(super) struct OidcProvider;

#[async_trait]
impl Kind for OidcProvider {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let request = call("GetOpenIDConnectProvider", subject(read.id));
        let Some(provider) = found(client.send(&request).await)? else { return Ok(None) };
        let server_id =
            ServerId::new(format!("{} of {}", read.id, provider.required("CreateDate")?));
        let mut live = Live::new(server_id, rows::decode(&SCHEMA, &provider), provider.clone());
        live.fields.set("id", read.id.as_str());
        tags::mark(&mut live, tags::decode(provider.items("Tags")));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = call("CreateOpenIDConnectProvider", SCHEMA.encode(create.fields));
        Ok(client.write(&request.with("Tags", tags::encode(&tags::for_create(create)))).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let provider = subject(update.proof.id());
        let on_provider = |action| call(action, provider.clone()).idempotent();
        let Membership { joining, leaving } = Membership::at(update, AUDIENCES);
        let additions = joining.into_iter().map(|audience| (ADD_AUDIENCE.0, audience));
        let removal = |audience| ("RemoveClientIDFromOpenIDConnectProvider", audience);
        for (action, audience) in additions.chain(leaving.into_iter().map(removal)) {
            client.write(&on_provider(action).with("ClientID", audience)).await?;
        }
        for thumbprints in rows::changed_by(&SCHEMA, update, SET_THUMBPRINTS).values() {
            let request = on_provider(SET_THUMBPRINTS.0);
            client.write(&request.with("ThumbprintList", thumbprints.to_json())).await?;
        }
        let actions = ["TagOpenIDConnectProvider", "UntagOpenIDConnectProvider"];
        Ok(super::retag(client, update, actions, &provider).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client.remove(&call("DeleteOpenIDConnectProvider", subject(delete.proof.id()))).await?)
    }
}

fn subject(id: &ResourceId) -> Json {
    json!({"OpenIDConnectProviderArn": id.as_str()})
}

/// As replies and ARNs spell it.
fn without_scheme(url: &str) -> &str {
    url.strip_prefix(SCHEME).unwrap_or(url)
}

fn check_url(value: &Value) -> Option<String> {
    let url = value.as_text()?;
    let is_valid = url.starts_with(SCHEME) && !url.contains(['?', '#']);
    (!is_valid).then(|| format!("must begin with {SCHEME}, and have no query"))
}
