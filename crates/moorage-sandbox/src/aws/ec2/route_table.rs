//! Route tables, and their associations with subnets.

use serde_json::{Value, json};

use super::holders::refuse_if;
use super::kind::{Kind, names, new_id, share_vpc};
use super::listing::Listing;
use super::route;
use super::subnet::SUBNET;
use super::vpc::VPC;
use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub static ROUTE_TABLE: Kind = Kind {
    name: "aws.ec2.route_table",
    noun: "route-table",
    prefix: "rtb",
    id: "RouteTableId",
    not_found: "InvalidRouteTableID.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "RouteTableIds",
    list: "RouteTables",
    page_sizes: 5..=100,
    filters: &[
        ("association.main", "Associations.Main"),
        ("association.route-table-association-id", "Associations.RouteTableAssociationId"),
        ("association.route-table-id", "Associations.RouteTableId"),
        ("association.subnet-id", "Associations.SubnetId"),
        ("owner-id", "OwnerId"),
        ("route-table-id", "RouteTableId"),
        ("route.destination-cidr-block", "Routes.DestinationCidrBlock"),
        ("route.destination-ipv6-cidr-block", "Routes.DestinationIpv6CidrBlock"),
        ("route.destination-prefix-list-id", "Routes.DestinationPrefixListId"),
        ("route.egress-only-internet-gateway-id", "Routes.EgressOnlyInternetGatewayId"),
        ("route.gateway-id", "Routes.GatewayId"),
        ("route.instance-id", "Routes.InstanceId"),
        ("route.nat-gateway-id", "Routes.NatGatewayId"),
        ("route.origin", "Routes.Origin"),
        ("route.state", "Routes.State"),
        ("route.transit-gateway-id", "Routes.TransitGatewayId"),
        ("route.vpc-peering-connection-id", "Routes.VpcPeeringConnectionId"),
        ("vpc-id", "VpcId"),
    ],
};

const ASSOCIATION_ID: &str = "RouteTableAssociationId";

fn complete(cloud: &Cloud, call: &Call, table: &mut Value) {
    let id = table.text(ROUTE_TABLE.id).to_owned();
    table.fill_all(&json!({ "Associations": [], "PropagatingVgws": [] }));
    for association in table.items_mut("Associations") {
        let digits = stable_hex(&format!("{id} {}", association.text("SubnetId")), 17);
        association.fill_all(&json!({
            ASSOCIATION_ID: format!("rtbassoc-{digits}"), "RouteTableId": id, "Main": false,
            "AssociationState.State": "associated",
        }));
    }
    route::complete_all(cloud, call, table);
}

pub fn is_main(table: &Value) -> bool {
    table.items("Associations").iter().any(|association| association.flag("Main"))
}

pub fn add_main(cloud: &mut Cloud, call: &Call, vpc: &Value) {
    let association = json!({ ASSOCIATION_ID: new_id("rtbassoc"), "Main": true });
    ROUTE_TABLE.add(cloud, call, json!({ "VpcId": vpc["VpcId"], "Associations": [association] }));
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    VPC.named(cloud, call)?;
    Ok(json!({ "RouteTable": ROUTE_TABLE.create(cloud, call, call.pick(&["VpcId"]))? }))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let table = ROUTE_TABLE.named(cloud, call)?;
    let id = table.text(ROUTE_TABLE.id);
    refuse_if(!table.items("Associations").is_empty(), &ROUTE_TABLE, id)?;
    ROUTE_TABLE.remove(cloud, call, id);
    Ok(json!({}))
}

pub fn associate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (table, subnet) = (ROUTE_TABLE.named(cloud, call)?, SUBNET.named(cloud, call)?);
    check_same_vpc(&table, &subnet)?;
    let subnet = subnet.text("SubnetId");
    let id = match table.items("Associations").iter().find(|it| it.text("SubnetId") == subnet) {
        Some(present) => present.text(ASSOCIATION_ID).to_owned(),
        None => {
            let is_free =
                ROUTE_TABLE.naming(cloud, call, "Associations.SubnetId", subnet).is_empty();
            let message = "the specified association conflicts with an existing association";
            require(is_free, "Resource.AlreadyAssociated", message)?;
            link(cloud, call, &table, json!({ "SubnetId": subnet, "Main": false }))
        }
    };
    Ok(json!({ "AssociationId": id, "AssociationState": { "State": "associated" } }))
}

pub fn disassociate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, association) = unlink(cloud, call)?;
    let message = "cannot disassociate the main route table association";
    require(!association.flag("Main"), "InvalidParameterValue", message)?;
    Ok(json!({}))
}

pub fn replace_association(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let table = ROUTE_TABLE.named(cloud, call)?;
    let (former, association) = unlink(cloud, call)?;
    check_same_vpc(&table, &former)?;
    let id = link(cloud, call, &table, association);
    Ok(json!({ "NewAssociationId": id, "AssociationState": { "State": "associated" } }))
}

fn check_same_vpc(table: &Value, other: &Value) -> Result<()> {
    let message =
        format!("Route table {} belongs to a different network", table.text(ROUTE_TABLE.id));
    require(share_vpc(table, other), "InvalidParameterValue", message)
}

fn link(cloud: &mut Cloud, call: &Call, table: &Value, mut association: Value) -> String {
    let id = new_id("rtbassoc");
    association.set(ASSOCIATION_ID, id.as_str());
    association.set("RouteTableId", table.text(ROUTE_TABLE.id));
    ROUTE_TABLE
        .edit(cloud, call, table.text(ROUTE_TABLE.id), |it| it.push("Associations", association));
    id
}

/// Removes the association that a request names, and returns its table and itself.
fn unlink(cloud: &mut Cloud, call: &Call) -> Result<(Value, Value)> {
    let id = call.input.text("AssociationId");
    for table in ROUTE_TABLE.listed(cloud, call) {
        let mut associations = table.items("Associations").iter();
        if let Some(found) = associations.find(|it| names(it, ASSOCIATION_ID, id)).cloned() {
            ROUTE_TABLE.edit(cloud, call, table.text(ROUTE_TABLE.id), |stored| {
                stored.remove_items("Associations", |it| it["SubnetId"] == found["SubnetId"]);
            });
            return Ok((table, found));
        }
    }
    let message = format!("The association ID '{id}' does not exist");
    Err(ApiError::new("InvalidAssociationID.NotFound", message))
}
