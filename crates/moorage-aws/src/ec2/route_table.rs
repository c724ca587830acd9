//! Route tables, and the association that makes a subnet use one.

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Json, Live, Marking, Tie};
use moorage_engine::{Create, Delete, Freshness, Update};
use serde_json::json;

use super::{
    collection::{Collection, ROUTE_TABLES, SUBNETS},
    entry::{Part, Slot},
    ids::id_row,
    resource::Table,
    wire::{call, filter},
};
use crate::client::{ApiError, Client, Reply, Request};

const REPLACE: Call = Call("ReplaceRouteTableAssociation");

pub(super) struct RouteTable;

#[async_trait]
impl Table for RouteTable {
    const KIND: &'static str = "aws.ec2.route_table";
    const COLLECTION: &'static Collection = &ROUTE_TABLES;
    const CREATE: &'static str = "CreateRouteTable";
    const DELETE: &'static str = "DeleteRouteTable";
    const TAKES_TOKEN: bool = true;
    const LINKS: &'static [(&'static str, Tie)] = &[("vpc_id", Tie::Holds)];
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        vec![id_row!("vpc_id", "vpc").required()]
    }

    /// An association may outlast its subnet. Those of subnets that still exist are left alone.
    async fn release(client: &Client, delete: &Delete<'_>) -> Result<(), ApiError> {
        for association in associations(&delete.live.body) {
            if let Some(subnet) = association.text("subnetId")
                && SUBNETS.find(client, subnet, Freshness::Fresh).await?.is_none()
            {
                client.remove(&disassociate(association)?).await?;
            }
        }
        Ok(())
    }
}

/// A subnet has at most one, so it is the subnet that contains it.
pub(super) struct RouteTableAssociation;

#[async_trait]
impl Part for RouteTableAssociation {
    const KIND: &'static str = "aws.ec2.route_table_association";
    const MARKING: Marking = Marking::Unmarked;
    const CONTAINER: &'static str = "subnet_id";
    const LINKS: &'static [(&'static str, Tie)] = &[("route_table_id", Tie::Holds)];

    fn rows() -> Vec<Field> {
        vec![
            id_row!("subnet_id", "subnet").required(),
            id_row!("route_table_id", "rtb").required().in_place(REPLACE),
        ]
    }

    fn key(_fields: &Fields) -> Option<String> {
        Some("route-table".to_owned())
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let filters = vec![filter("association.subnet-id", slot.container)];
        for table in ROUTE_TABLES.including(slot.client, filters, freshness).await?.iter() {
            let is_this_one = |found: &&Json| found.text("subnetId") == Some(slot.container);
            if let Some(association) = associations(table).find(is_this_one) {
                let fields = Fields::new()
                    .with("route_table_id", table.required("routeTableId")?)
                    .with("id", association.required("routeTableAssociationId")?);
                return Ok(Some(slot.live(fields, association)));
            }
        }
        Ok(None)
    }

    fn create(slot: &Slot<'_>, create: &Create<'_>) -> Request {
        let table = create.fields.text("route_table_id");
        call("AssociateRouteTable", json!({"SubnetId": slot.container, "RouteTableId": table}))
    }

    fn update(_slot: &Slot<'_>, update: &Update<'_>) -> Result<Option<Request>, ApiError> {
        let parameters = json!({
            "AssociationId": update.live.body.required("routeTableAssociationId")?,
            "RouteTableId": update.fields.text("route_table_id"),
        });
        Ok(Some(call(REPLACE.0, parameters)))
    }

    fn delete(_slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError> {
        disassociate(&live.body)
    }
}

fn associations(table: &Json) -> impl Iterator<Item = &Json> {
    table.items("associationSet").iter().filter(|association| {
        !matches!(association.text("associationState.state"), Some("disassociated" | "failed"))
    })
}

fn disassociate(association: &Json) -> Result<Request, ApiError> {
    let id = association.required("routeTableAssociationId")?;
    Ok(call("DisassociateRouteTable", json!({"AssociationId": id})).idempotent())
}
