//! The Kubernetes versions that GKE offers in a location.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, Json, KindName, Schema, Type, Value};
use moorage_engine::{CloudError, Freshness};

use super::{
    change::items_at,
    ids::complete_location,
    rows::{text, text_list},
};
use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::complete_project,
};

pub(super) struct EngineVersions;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let arguments = [text("project"), text("location"), text("version_prefix")];
    let results = [
        text("default_cluster_version"),
        text("latest_master_version"),
        text("latest_node_version"),
        text_list("valid_master_versions"),
        text_list("valid_node_versions"),
        Field::new("release_channel_default_version", Type::Map),
        Field::new("release_channel_latest_version", Type::Map),
        Field::new("release_channel_upgrade_target_version", Type::Map),
    ];
    let rows = arguments.into_iter().chain(results.map(Field::computed));
    Schema::new(rows.map(Field::by_kind).collect())
});

impl DataSource for EngineVersions {
    fn kind(&self) -> KindName {
        KindName::new("gcp.container.engine_versions")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let problems =
            [complete_project(arguments, settings), complete_location(arguments, settings)];
        problems.into_iter().flatten().collect()
    }
}

#[async_trait]
impl LookUp for EngineVersions {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let text = |path| arguments.text(path).unwrap_or_default();
        let path =
            format!("projects/{}/locations/{}/serverConfig", text("project"), text("location"));
        let reply = client.read(Request::get(Api::Container, &path), Freshness::Survey).await?;
        Ok(results(&reply, text("version_prefix")))
    }
}

/// GKE lists versions newest first. As in the provider, the prefix is plain text, and does not
/// apply to defaults.
fn results(reply: &Json, prefix: &str) -> Fields {
    let matching = |json: &Json, list: &str| -> Vec<Value> {
        let versions = items_at(json, list).iter().filter_map(Json::as_str);
        versions.filter(|version| version.starts_with(prefix)).map(Value::from).collect()
    };
    let text = |json: &Json| Value::from(json.as_str().unwrap_or_default());
    let by_channel = |pick: &dyn Fn(&Json) -> Option<Value>| -> Fields {
        let channels = items_at(reply, "channels").iter();
        channels
            .filter_map(|channel| Some((channel["channel"].as_str()?, pick(channel)?)))
            .collect()
    };

    let defaults = by_channel(&|channel| Some(text(&channel["defaultVersion"])));
    let targets = by_channel(&|channel| Some(text(&channel["upgradeTargetVersion"])));
    let latest = by_channel(&|channel| matching(channel, "validVersions").into_iter().next());
    let mut results = Fields::new()
        .with("default_cluster_version", text(&reply["defaultClusterVersion"]))
        .with("release_channel_default_version", defaults)
        .with("release_channel_upgrade_target_version", targets)
        .with("release_channel_latest_version", latest);
    for (role, list) in [("master", "validMasterVersions"), ("node", "validNodeVersions")] {
        let versions = matching(reply, list);
        if let Some(newest) = versions.first() {
            results.set(format!("latest_{role}_version"), newest.clone());
        }
        results.set(format!("valid_{role}_versions"), versions);
    }
    results
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_prefix_narrows_the_latest_versions_but_not_the_defaults() {
        let reply = json!({
            "defaultClusterVersion": "1.35.1-gke.1",
            "validMasterVersions": ["1.35.1-gke.1", "1.34.2-gke.2", "1.34.1-gke.9"],
            "validNodeVersions": ["1.35.1-gke.1"],
            "channels": [
                {"channel": "RAPID", "validVersions": ["1.35.1-gke.1"]},
                {"channel": "STABLE", "validVersions": ["1.34.1-gke.9"]},
            ],
        });
        let found = results(&reply, "1.34.");
        assert_eq!(found.text("default_cluster_version"), Some("1.35.1-gke.1"));
        assert_eq!(found.text("latest_master_version"), Some("1.34.2-gke.2"));
        assert_eq!(found.list("valid_master_versions").len(), 2);
        assert_eq!(found.get("latest_node_version"), None);
        let latest = Fields::new().with("STABLE", "1.34.1-gke.9");
        assert_eq!(found["release_channel_latest_version"], latest.into());
    }
}
