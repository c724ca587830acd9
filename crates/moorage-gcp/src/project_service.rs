//! An API that is enabled in a project.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Disposal, Fields, Invalid, Json, KindName, Live, Marking, Model, ResourceId, Schema, ServerId,
    Succession, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Update};
use serde_json::json;

use crate::{
    client::{Api, ApiError, Client, Request, required_text},
    deletion_policy,
    kind::{Kind, nothing_to_send},
    names::{self, identity_row},
    rows::boolean,
};

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[("google_project_service", &ProjectService)];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("service").required().check(check_service),
        identity_row("project"),
        boolean("disable_on_destroy").local(),
        boolean("disable_dependent_services").local(),
        deletion_policy::row(),
    ])
});

struct ProjectService;

impl Model for ProjectService {
    fn kind(&self) -> KindName {
        KindName::new("gcp.serviceusage.service")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Shareable
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(fields, settings))
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let (project, service) = (fields.text("project")?, fields.text("service")?);
        Some(ResourceId::new(format!("projects/{project}/services/{service}")))
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        match deletion_policy::disposal(fields) {
            Disposal::Delete if fields.bool("disable_on_destroy") != Some(true) => {
                Disposal::Abandon("others may use this API, and `disable_on_destroy` is not true")
            }
            disposal => disposal,
        }
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for ProjectService {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        Ok(get(client, read.id, read.freshness).await?)
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let id = create.id.as_str();
        let enable = switch(id, "enable", json!({})).repeatable();
        client.operate(enable).await.map_err(noting_hiccup)?;
        client.newcomers().note_service(names::last_segment(id));
        Ok(())
    }

    async fn update(&self, _: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        nothing_to_send(update)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let id = delete.proof.id();
        let dependents = delete.fields.bool("disable_dependent_services");
        let body = dependents.map_or(json!({}), |also| json!({"disableDependentServices": also}));
        client.newcomers().forget(names::last_segment(id.as_str()));
        let Err(error) = client.operate(switch(id.as_str(), "disable", body)).await else {
            return Ok(());
        };
        // Disabling an API that is already off is an error to Google.
        let is_off = error.fate != Fate::Unknown
            && matches!(get(client, id, Freshness::Fresh).await, Ok(None));
        if is_off { Ok(()) } else { Err(error.into()) }
    }
}

async fn get(
    client: &Client,
    id: &ResourceId,
    freshness: Freshness,
) -> Result<Option<Live>, ApiError> {
    let request = Request::get(Api::ServiceUsage, id.as_str());
    let Some(body) = client.find(request, freshness).await? else { return Ok(None) };
    if required_text(&body, "state")? != "ENABLED" {
        return Ok(None);
    }
    let fields = names::place_in(id.as_str()).with("service", names::last_segment(id.as_str()));
    let server_id = ServerId::new(fields.text("project").unwrap_or_default());
    Ok(Some(Live::new(server_id, fields, body)))
}

fn switch(id: &str, verb: &'static str, body: Json) -> Request {
    // Changes to one project's services collide when they share a dependency.
    let is_contended = |error: &ApiError| {
        error.has_reason("ABORTED")
            || error.mentions(&["another activation or deactivation is in progress"])
    };
    let request = Request::post(Api::ServiceUsage, id, body).verb(verb).wait_while(is_contended);
    request.bear_with(|error| error.mentions(&["precondition check failed"]))
}

/// An operation that ends with this internal error succeeds when it is asked for again.
fn noting_hiccup(mut error: ApiError) -> ApiError {
    if error.fate == Fate::Failed && error.mentions(&["160009"]) {
        error.fate = Fate::Stale;
    }
    error
}

pub(crate) fn check_service(value: &Value) -> Option<String> {
    let service = value.as_text()?;
    let is_valid = names::is_segment(service) && service.contains('.');
    (!is_valid)
        .then(|| "must be a service's full name, like \"container.googleapis.com\"".to_owned())
}
