//! The connection's own settings and access token.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Schema, Type};
use moorage_engine::CloudError;

use crate::{
    client::Client,
    kind::{DataSource, LookUp},
    names,
    rows::text,
};

const SETTINGS: [&str; 4] = ["project", "region", "zone", "default_labels"];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let rows = [
        text("id"),
        text("project"),
        text("region"),
        text("zone"),
        Field::new("default_labels", Type::Map),
        text("access_token").secret(),
    ];
    Schema::new(rows.map(|row| row.by_kind().computed()).into())
});

pub(super) struct ClientConfig;

impl DataSource for ClientConfig {
    fn kind(&self) -> KindName {
        KindName::new("gcp.client_config")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for ClientConfig {
    async fn look_up(&self, client: &Client, _: &Fields) -> Result<Fields, CloudError> {
        let set = |path| Some((path, names::setting(&client.settings, path)?));
        let fields: Fields = SETTINGS.into_iter().filter_map(set).collect();
        let [project, region, zone] =
            ["project", "region", "zone"].map(|path| fields.text(path).unwrap_or_default());
        let id = format!("projects/{project}/regions/{region}/zones/{zone}");
        Ok(fields.with("id", id).with("access_token", client.identity.access_token().await?))
    }
}
