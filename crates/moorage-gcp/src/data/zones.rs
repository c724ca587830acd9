//! The zones of a region.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Schema, Type};
use moorage_engine::CloudError;

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::{self, identity_row},
    rows::{self, one_of, output},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("project"),
        identity_row("region"),
        one_of("status", &["UP", "DOWN"]),
        output("id").by_kind(),
        Field::new("names", Type::texts()).by_kind().computed(),
    ])
});

pub(super) struct Zones;

impl DataSource for Zones {
    fn kind(&self) -> KindName {
        KindName::new("gcp.compute.zones")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&SCHEMA, arguments);
        let project = names::complete_project(arguments, settings);
        project.into_iter().chain(names::complete_region(arguments, settings)).collect()
    }
}

#[async_trait]
impl LookUp for Zones {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let [project, region] =
            ["project", "region"].map(|p| arguments.text(p).unwrap_or_default());
        let request = Request::get(Api::Compute, "projects").segment(project).segment("zones");
        let zones = client.list(request, "items").await?;
        let mut names: Vec<_> = (zones.iter())
            .filter(|zone| zone["region"].as_str().map(names::last_segment) == Some(region))
            .filter(|zone| arguments.text("status").is_none_or(|status| zone["status"] == status))
            .filter_map(|zone| zone["name"].as_str())
            .collect();
        names.sort_unstable();
        let id = format!("projects/{project}/regions/{region}");
        Ok(Fields::new().with("id", id).with("names", names))
    }
}
