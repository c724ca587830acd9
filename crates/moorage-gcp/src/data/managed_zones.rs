//! The Cloud DNS zones of a project that can hold records.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, Json, KindName, Order, Schema, Type};
use moorage_engine::CloudError;
use serde_json::json;

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::{self, identity_row},
    rows::{output, text},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let networks = Type::blocks(Order::Unordered, vec![output("network_url")]);
    let zone = vec![
        output("id"),
        output("name"),
        output("dns_name"),
        text("visibility").absent_means("public").computed(),
        Field::new("networks", networks).api("privateVisibilityConfig.networks").computed(),
    ];
    let zones = Field::new("managed_zones", Type::blocks(Order::Unordered, zone)).computed();
    Schema::new(vec![identity_row("project"), zones])
});

pub(super) struct ManagedZones;

impl DataSource for ManagedZones {
    fn kind(&self) -> KindName {
        KindName::new("gcp.dns.managed_zones")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(arguments, settings))
    }
}

#[async_trait]
impl LookUp for ManagedZones {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let project = arguments.text("project").unwrap_or_default();
        let request = Request::get(Api::Dns, "projects").segment(project).segment("managedZones");
        let mut zones = match client.list(request, "managedZones").await {
            Err(error) if error.is_api_disabled() => Vec::new(),
            zones => zones?,
        };
        let answers_from_elsewhere = |zone: &Json| {
            let sources = ["forwardingConfig", "peeringConfig", "serviceDirectoryConfig"];
            sources.iter().any(|source| zone.get(source).is_some())
        };
        zones.retain(|zone| !answers_from_elsewhere(zone));
        Ok(SCHEMA.decode(&json!({"managedZones": zones})))
    }
}
