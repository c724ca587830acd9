//! The templates, groups and machines that say which kOps cluster they are of.
//!
//! Their metadata is the one place in Compute Engine where kOps spells a cluster's name in full.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::future::try_join3;
use moorage_core::{Field, Fields, Invalid, Json, KindName, Schema, Type};
use moorage_engine::CloudError;

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::{self, identity_row, relative},
    rows::text,
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let found = |path| Field::new(path, Type::texts()).computed();
    Schema::new(vec![
        identity_row("project"),
        text("cluster").required(),
        found("templates"),
        found("managers"),
        // Internal and external.
        found("addresses"),
    ])
});

pub(super) struct KopsMachines;

impl DataSource for KopsMachines {
    fn kind(&self) -> KindName {
        KindName::new("gcp.kops.machines")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(arguments, settings))
    }
}

#[async_trait]
impl LookUp for KopsMachines {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let [project, cluster] = ["project", "cluster"].map(|p| arguments.text(p).unwrap_or(""));
        let list = |place, collection| {
            let project = Request::get(Api::Compute, "projects").segment(project);
            project.segment(place).segment(collection)
        };
        let everywhere = |name| client.list_everywhere(list("aggregated", name), name);
        let (templates, managers, machines) = try_join3(
            client.list(list("global", "instanceTemplates"), "items"),
            everywhere("instanceGroupManagers"),
            everywhere("instances"),
        )
        .await?;
        let is_of_cluster = |properties: &Json| {
            let mut entries = properties["metadata"]["items"].as_array().into_iter().flatten();
            entries.any(|entry| entry["key"] == "cluster-name" && entry["value"] == cluster)
        };

        let templates = templates.iter().filter(|template| is_of_cluster(&template["properties"]));
        let templates: Vec<_> = templates.filter_map(|it| link(it, "selfLink")).collect();
        let managers = managers.iter().filter(|manager| {
            manager["zone"].is_string()
                && link(manager, "instanceTemplate").is_some_and(|used| templates.contains(&used))
        });
        let managers: Vec<_> = managers.filter_map(|it| link(it, "selfLink")).collect();
        let interfaces = (machines.iter().filter(|machine| is_of_cluster(machine)))
            .flat_map(|machine| machine["networkInterfaces"].as_array().into_iter().flatten());
        let addresses =
            interfaces.flat_map(|it| [&it["networkIP"], &it["accessConfigs"][0]["natIP"]]);
        let addresses: Vec<_> = addresses.filter_map(Json::as_str).collect();
        Ok(Fields::new()
            .with("templates", templates)
            .with("managers", managers)
            .with("addresses", addresses))
    }
}

fn link<'a>(body: &'a Json, key: &str) -> Option<&'a str> {
    body[key].as_str().map(relative)
}
