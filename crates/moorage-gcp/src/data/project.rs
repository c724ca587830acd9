//! A project, chiefly for its number.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Schema, Type};
use moorage_engine::{CloudError, Fate, Freshness};

use crate::{
    client::{Api, Client, Request, required_text},
    kind::{DataSource, LookUp},
    names,
    rows::{output, text},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        text("project_id"),
        output("id").by_kind(),
        output("name"),
        output("number").api("projectNumber"),
        output("org_id").by_kind(),
        output("folder_id").by_kind(),
        Field::new("labels", Type::Map).computed(),
    ])
});

pub(super) struct Project;

impl DataSource for Project {
    fn kind(&self) -> KindName {
        KindName::new("gcp.resourcemanager.project")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let fallback = names::setting(settings, "project");
        Vec::from_iter(names::complete_part(arguments, "project_id", "project", fallback))
    }
}

#[async_trait]
impl LookUp for Project {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let project = arguments.text("project_id").unwrap_or_default();
        let request = Request::get(Api::ResourceManager, "projects").segment(project);
        let body = client.read(request, Freshness::Survey).await?;
        let state = required_text(&body, "lifecycleState")?;
        if state != "ACTIVE" {
            let message = format!("project {project} is not active: its state is {state}");
            return Err(CloudError::new(Fate::Refused, message));
        }
        let parent = |sort: &str| {
            body["parent"]["id"].as_str().filter(|_| body["parent"]["type"] == sort).unwrap_or("")
        };
        Ok((SCHEMA.decode(&body))
            .with("id", format!("projects/{project}"))
            .with("org_id", parent("organization"))
            .with("folder_id", parent("folder")))
    }
}
