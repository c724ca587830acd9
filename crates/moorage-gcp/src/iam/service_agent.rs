//! The account that one of Google's services acts as in a project. Asking for it makes it if need
//! be. Nothing can read or delete it, so the answer is kept in the ledger.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Disposal, Fields, Invalid, Json, KindName, Live, Marking, Model, ResourceId, Schema, ServerId,
    Succession,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use crate::{
    client::{Api, Client, Request},
    kind::{Kind, nothing_to_send},
    names::{self, identity_row},
    project_service::check_service,
    rows::output,
};

const STAYS: &str = "a service agent is Google's, and cannot be deleted";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("service").required().check(check_service),
        identity_row("project"),
        output("email").by_kind(),
        output("member").by_kind(),
    ])
});

pub(super) struct ServiceAgent;

impl Model for ServiceAgent {
    fn kind(&self) -> KindName {
        KindName::new("gcp.serviceusage.service_identity")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(fields, settings))
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(ResourceId::new(format!("{}/identity", service(fields)?)))
    }

    fn disposal(&self, _: &Fields) -> Disposal {
        Disposal::Abandon(STAYS)
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for ServiceAgent {
    async fn read(&self, _: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let live =
            |fields: &Fields| Live::new(ServerId::new("recorded"), fields.clone(), Json::Null);
        Ok(read.recorded.map(live))
    }

    async fn generate(&self, client: &Client, fields: &Fields) -> Result<Fields, CloudError> {
        let request =
            Request::post(Api::ServiceUsage, &service(fields).unwrap_or_default(), json!({}));
        let request = request.verb("generateServiceIdentity").beta().repeatable();
        let operation = client.operate(request).await?;
        // Some services make their agent and do not say what it is called.
        let email = operation["response"]["email"].as_str();
        let member = email.map(|email| format!("serviceAccount:{email}")).unwrap_or_default();
        Ok(Fields::new().with("email", email.unwrap_or_default()).with("member", member))
    }

    async fn create(&self, _: &Client, _: &Create<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn update(&self, _: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        nothing_to_send(update)
    }

    async fn delete(&self, _: &Client, _: &Delete<'_>) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, STAYS))
    }
}

fn service(fields: &Fields) -> Option<String> {
    Some(format!("projects/{}/services/{}", fields.text("project")?, fields.text("service")?))
}
