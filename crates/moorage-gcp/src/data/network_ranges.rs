//! The address ranges that the subnetworks of a network have taken, in every region.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Schema, Type};
use moorage_engine::CloudError;

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::{self, NETWORKS, identity_row},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("project"),
        identity_row("network").required(),
        Field::new("ranges", Type::texts()).by_kind().computed(),
    ])
});

pub(super) struct NetworkRanges;

impl DataSource for NetworkRanges {
    fn kind(&self) -> KindName {
        KindName::new("gcp.compute.network_ranges")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        NETWORKS.locate(arguments, "network", settings)
    }
}

#[async_trait]
impl LookUp for NetworkRanges {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let [project, name] = ["project", "network"].map(|p| arguments.text(p).unwrap_or_default());
        let network = NETWORKS.id(arguments, name).map(|id| id.to_string());
        let listing =
            Request::get(Api::Compute, &format!("projects/{project}/aggregated/subnetworks"));
        let mut subnetworks = client.list_everywhere(listing, "subnetworks").await?;
        subnetworks.retain(|s| s["network"].as_str().map(names::relative) == network.as_deref());
        let all = subnetworks.iter().flat_map(|subnetwork| {
            subnetwork["secondaryIpRanges"].as_array().into_iter().flatten().chain([subnetwork])
        });
        let ranges: Vec<_> = all.filter_map(|range| range["ipCidrRange"].as_str()).collect();
        Ok(Fields::new().with("ranges", ranges))
    }
}
