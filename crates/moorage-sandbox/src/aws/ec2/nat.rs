//! NAT gateways.

use serde_json::{Value, json};

use super::address::{self, ADDRESS};
use super::gateway::{self, INTERNET};
use super::interface::{self, INTERFACE};
use super::kind::Kind;
use super::listing::Listing;
use super::subnet::SUBNET;
use crate::aws::call::Call;
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{Result, require};
use crate::document::Document;

pub static NAT: Kind = Kind {
    name: "aws.ec2.nat_gateway",
    noun: "natgateway",
    prefix: "nat",
    id: "NatGatewayId",
    not_found: "NatGatewayNotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "NatGatewayIds",
    list: "NatGateways",
    page_sizes: 5..=1000,
    filters: &[
        ("nat-gateway-id", "NatGatewayId"),
        ("state", "State"),
        ("subnet-id", "SubnetId"),
        ("vpc-id", "VpcId"),
    ],
};

fn complete(_: &Cloud, _: &Call, gateway: &mut Value) {
    gateway.fill_all(&json!({
        "State": "available", "ConnectivityType": "public", "NatGatewayAddresses": [],
    }));
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let subnet = SUBNET.named(cloud, call)?;
    let connectivity = call.input.given("ConnectivityType").unwrap_or("public");
    let address = (connectivity == "public").then(|| ADDRESS.named(cloud, call)).transpose()?;
    let message = "A private NAT gateway cannot have an AllocationId.";
    require(address.is_some() || !call.input.has("AllocationId"), "InvalidParameter", message)?;

    let id = NAT.new_id();
    let mut body = json!({
        "NatGatewayId": id, "SubnetId": subnet["SubnetId"], "State": "pending",
        "ConnectivityType": connectivity, "CreateTime": call.time(),
    });
    body.set("VpcId", subnet.given("VpcId"));
    let failure = address.as_ref().and_then(|address| failure(cloud, call, &subnet, address));
    if failure.is_none() {
        body.push("NatGatewayAddresses", add_interface(cloud, call, &id)?);
    }
    let gateway = NAT.create(cloud, call, body)?;
    match failure {
        None => NAT.later(cloud, call, &id, Step::Patch(json!({ "State": "available" }))),
        Some((code, message)) => {
            let patch =
                json!({ "State": "failed", "FailureCode": code, "FailureMessage": message });
            NAT.later(cloud, call, &id, Step::Patch(patch));
            NAT.later(cloud, call, &id, Step::Retire);
        }
    }
    Ok(json!({ "NatGateway": gateway }))
}

/// Why a public gateway will fail, though the request for it succeeds.
fn failure(
    cloud: &Cloud,
    call: &Call,
    subnet: &Value,
    address: &Value,
) -> Option<(&'static str, String)> {
    if address::is_associated(cloud, call, address) {
        let message =
            format!("Elastic IP address [{}] is already associated", address.text(ADDRESS.id));
        return Some(("Resource.AlreadyAssociated", message));
    }
    let vpc = subnet.given("VpcId").filter(|vpc| !gateway::serves(&INTERNET, cloud, call, vpc))?;
    Some(("Gateway.NotAttached", format!("Network {vpc} has no Internet gateway attached")))
}

fn add_interface(cloud: &mut Cloud, call: &Call, id: &str) -> Result<Value> {
    let mut request = call.pick(&["SubnetId", "AllocationId", "PrivateIpAddress"]);
    request.fill_all(&json!({ "Description": description(id), "InterfaceType": "nat_gateway" }));
    let interface = interface::lend(cloud, call, &request)?;
    let mut address = json!({ "IsPrimary": true, "Status": "succeeded" });
    address.fill_all(&json!({
        "NetworkInterfaceId": interface[INTERFACE.id], "PrivateIp": interface["PrivateIpAddress"],
        "AllocationId": interface.at("Association.AllocationId"),
        "AssociationId": interface.at("Association.AssociationId"),
        "PublicIp": interface.at("Association.PublicIp"),
    }));
    Ok(address)
}

fn description(id: &str) -> String {
    format!("Interface for NAT Gateway {id}")
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = call.input.text(NAT.id);
    let arn = NAT.arn(cloud, call, id);
    let state = cloud.seen(&arn).ok_or_else(|| NAT.missing(id))?.text("State").to_owned();
    if cloud.get(&arn).is_some() && state != "deleting" {
        cloud.cancel(&arn);
        cloud.edit(&arn, |it| it.set("State", "deleting"));
        let patch = json!({ "State": "deleted", "DeleteTime": call.time() });
        NAT.later(cloud, call, id, Step::Patch(patch));
        NAT.later(cloud, call, id, Step::Retire);
        interface::recall(cloud, call, &description(id));
    }
    Ok(json!({ "NatGatewayId": id }))
}
