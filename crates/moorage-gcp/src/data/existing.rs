//! A network or a subnetwork that someone else manages.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Order, Schema, Type};
use moorage_engine::{CloudError, Fate, Freshness};

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    names::{self, Collection, NETWORKS, SUBNETWORKS, identity_row},
    rows::{self, boolean, number, output, text},
};

pub(super) static NETWORK: Existing = Existing {
    kind: "gcp.compute.network",
    collection: NETWORKS,
    schema: LazyLock::new(|| {
        schema([
            text("name").required(),
            output("self_link"),
            number("network_id").api("id").computed(),
            output("numeric_id").api("id"),
            output("gateway_ipv4").api("gatewayIPv4"),
            output("internal_ipv6_range"),
            Field::new("subnetworks_self_links", Type::texts()).api("subnetworks").computed(),
        ])
    }),
};

pub(super) static SUBNETWORK: Existing = Existing {
    kind: "gcp.compute.subnetwork",
    collection: SUBNETWORKS,
    schema: LazyLock::new(|| {
        let ranges =
            Type::blocks(Order::Ordered, vec![output("range_name"), output("ip_cidr_range")]);
        schema([
            text("name"),
            text("self_link"),
            identity_row("region"),
            number("subnetwork_id").api("id").computed(),
            output("network"),
            output("ip_cidr_range"),
            Field::new("secondary_ip_range", ranges).api("secondaryIpRanges").computed(),
            output("gateway_address"),
            boolean("private_ip_google_access").zero_dropped().computed(),
            output("stack_type"),
            output("ipv6_access_type"),
            output("internal_ipv6_prefix"),
            output("external_ipv6_prefix"),
        ])
    }),
};

fn schema(own: impl IntoIterator<Item = Field>) -> Schema {
    let shared = [identity_row("project"), output("id").by_kind(), output("description")];
    Schema::new(own.into_iter().chain(shared).collect())
}

pub(super) struct Existing {
    kind: &'static str,
    collection: Collection,
    schema: LazyLock<Schema>,
}

impl DataSource for Existing {
    fn kind(&self) -> KindName {
        KindName::new(self.kind)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&self.schema, arguments);
        let Some(link) = arguments.get("self_link").cloned() else {
            if !arguments.contains_key("name") {
                return vec![Invalid::new("name", "or `self_link` is required")];
            }
            return self.collection.locate(arguments, "name", settings);
        };
        // A self link says it all, and the provider then reads nothing else.
        arguments.retain(|path, _| path == "self_link");
        if !link.is_known() {
            return Vec::new();
        }
        let problems = self.collection.locate(arguments, "self_link", settings);
        let name = arguments.insert("self_link".to_owned(), link);
        arguments.extend(name.map(|name| ("name".to_owned(), name)));
        problems
    }
}

#[async_trait]
impl LookUp for Existing {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let id = arguments.text("name").and_then(|name| self.collection.id(arguments, name));
        let id = id.ok_or_else(|| CloudError::new(Fate::Refused, "its name is not known"))?;
        let body = client.read(Request::get(Api::Compute, id.as_str()), Freshness::Survey).await?;
        let mut fields = self.schema.decode(&body).with("id", id.as_str());
        fields.extend(names::place_in(id.as_str()));
        Ok(fields)
    }
}
