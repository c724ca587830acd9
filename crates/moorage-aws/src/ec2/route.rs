//! Routes.

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Invalid, Json, Live, Marking, Tie};
use moorage_engine::{Create, Freshness, Update};

use super::{
    collection::ROUTE_TABLES,
    entry::{Part, Slot},
    ids::id_row,
    ranges,
    wire::{self, call},
};
use crate::{
    client::{ApiError, Reply, Request},
    rows::{self, text},
};

const REPLACE: Call = Call("ReplaceRoute");

const DESTINATIONS: [&str; 3] =
    ["destination_cidr_block", "destination_ipv6_cidr_block", "destination_prefix_list_id"];

const TARGETS: [(&str, Tie); 7] = [
    ("gateway_id", Tie::Uses),
    ("nat_gateway_id", Tie::Uses),
    ("egress_only_gateway_id", Tie::Uses),
    ("transit_gateway_id", Tie::Uses),
    ("vpc_peering_connection_id", Tie::Uses),
    ("instance_id", Tie::Uses),
    ("network_interface_id", Tie::Uses),
];

pub(super) struct Route;

#[async_trait]
impl Part for Route {
    const KIND: &'static str = "aws.ec2.route";
    /// One already there may lead elsewhere, so it cannot be shared.
    const MARKING: Marking = Marking::Unmarked;
    const CONTAINER: &'static str = "route_table_id";
    const LINKS: &'static [(&'static str, Tie)] = &TARGETS;

    fn rows() -> Vec<Field> {
        let target = |row: Field| row.in_place(REPLACE).exact();
        vec![
            id_row!("route_table_id", "rtb").required(),
            ranges::ipv4("destination_cidr_block"),
            ranges::ipv6("destination_ipv6_cidr_block"),
            id_row!("destination_prefix_list_id", "pl"),
            target(text("gateway_id")),
            target(id_row!("nat_gateway_id", "nat")),
            target(id_row!("egress_only_gateway_id", "eigw").api("egressOnlyInternetGatewayId")),
            target(id_row!("transit_gateway_id", "tgw")),
            target(id_row!("vpc_peering_connection_id", "pcx")),
            // Given either of these, the server shows both.
            id_row!("instance_id", "i").in_place(REPLACE),
            id_row!("network_interface_id", "eni").in_place(REPLACE),
        ]
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        let targets = TARGETS.map(|(path, _)| path);
        [super::exactly_one(fields, &DESTINATIONS), super::exactly_one(fields, &targets)].concat()
    }

    fn key(fields: &Fields) -> Option<String> {
        let destination = DESTINATIONS.iter().find_map(|path| fields.text(path))?;
        Some(format!("route/{}", ranges::spelling(destination)))
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let table = ROUTE_TABLES.find(slot.client, slot.container, freshness).await?;
        let read = |route: &Json| {
            let mut fields = rows::decode(slot.schema, route);
            fields.retain(|_, value| value.as_text() != Some(""));
            (Self::key(&fields)? == slot.key).then(|| slot.live(fields, route))
        };
        // A VPN's route can have the same destination, and gives way to ours.
        let is_static = |route: &&Json| route.text("origin") != Some("EnableVgwRoutePropagation");
        Ok(table.unwrap_or_default().records("routeSet")?.iter().filter(is_static).find_map(read))
    }

    fn create(slot: &Slot<'_>, create: &Create<'_>) -> Request {
        call("CreateRoute", wire::parameters(slot.schema, create.fields))
    }

    fn update(slot: &Slot<'_>, update: &Update<'_>) -> Result<Option<Request>, ApiError> {
        Ok(Some(call(REPLACE.0, wire::parameters(slot.schema, update.fields)).idempotent()))
    }

    fn delete(slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError> {
        let mut fields = live.fields.clone();
        fields.retain(|path, _| path == Self::CONTAINER || DESTINATIONS.contains(&path.as_str()));
        Ok(call("DeleteRoute", wire::parameters(slot.schema, &fields)))
    }
}
