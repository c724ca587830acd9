//! Internet gateways, and egress-only ones.

use serde_json::{Value, json};

use super::holders::refuse_if;
use super::interface::INTERFACE;
use super::kind::{Kind, names};
use super::listing::Listing;
use super::vpc::VPC;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

pub static INTERNET: Kind = Kind {
    name: "aws.ec2.internet_gateway",
    noun: "internet-gateway",
    prefix: "igw",
    id: "InternetGatewayId",
    not_found: "InvalidInternetGatewayID.NotFound",
    complete: |_, _, gateway| complete(gateway, "available"),
};

pub static EGRESS_ONLY: Kind = Kind {
    name: "aws.ec2.egress_only_internet_gateway",
    noun: "egress-only-internet-gateway",
    prefix: "eigw",
    id: "EgressOnlyInternetGatewayId",
    not_found: "InvalidGatewayID.NotFound",
    complete: |_, _, gateway| complete(gateway, "attached"),
};

pub const LISTING: Listing = Listing {
    ids: "InternetGatewayIds",
    list: "InternetGateways",
    page_sizes: 5..=1000,
    filters: &[
        ("attachment.state", "Attachments.State"),
        ("attachment.vpc-id", "Attachments.VpcId"),
        ("internet-gateway-id", "InternetGatewayId"),
        ("owner-id", "OwnerId"),
    ],
};

const EGRESS_ONLY_LISTING: Listing = Listing {
    ids: "EgressOnlyInternetGatewayIds",
    list: "EgressOnlyInternetGateways",
    page_sizes: 5..=255,
    filters: &[],
};

fn complete(gateway: &mut Value, attached: &str) {
    gateway.fill("Attachments", json!([]));
    gateway.items_mut("Attachments").iter_mut().for_each(|it| it.fill("State", attached));
}

pub fn serves(kind: &Kind, cloud: &Cloud, call: &Call, vpc: &str) -> bool {
    !kind.naming(cloud, call, "Attachments.VpcId", vpc).is_empty()
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(json!({ "InternetGateway": INTERNET.create(cloud, call, json!({ "Attachments": [] }))? }))
}

pub fn attach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let gateway = INTERNET.named(cloud, call)?;
    VPC.named(cloud, call)?;
    let (id, vpc) = (gateway.text(INTERNET.id), call.input.text("VpcId"));
    let message = format!("resource {id} is already attached to a network");
    require(gateway.items("Attachments").is_empty(), "Resource.AlreadyAssociated", message)?;
    let message = format!("Network {vpc} already has an internet gateway attached");
    require(!serves(&INTERNET, cloud, call, vpc), "InvalidParameterValue", message)?;
    let attachment = json!({ "VpcId": vpc, "State": "available" });
    INTERNET.edit(cloud, call, id, |gateway| gateway.push("Attachments", attachment));
    Ok(json!({}))
}

pub fn detach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let gateway = INTERNET.named(cloud, call)?;
    let (id, vpc) = (gateway.text(INTERNET.id), call.input.text("VpcId"));
    let message = format!("resource {id} is not attached to network {vpc}");
    require(names(&gateway, "Attachments.VpcId", vpc), "Gateway.NotAttached", message)?;
    let message = format!(
        "Network {vpc} has some mapped public address(es). \
         Please unmap those public address(es) before detaching the gateway."
    );
    require(!has_public_addresses(cloud, call, vpc), "DependencyViolation", message)?;
    INTERNET.edit(cloud, call, id, |gateway| gateway.set("Attachments", json!([])));
    Ok(json!({}))
}

fn has_public_addresses(cloud: &Cloud, call: &Call, vpc: &str) -> bool {
    let mut balancers = cloud.list(&call.arn("elasticloadbalancing", "loadbalancer/"));
    let is_inside = |body: &Value| body.text("VpcId") == vpc || body.text("VPCId") == vpc;
    INTERFACE.naming(cloud, call, "VpcId", vpc).iter().any(|(_, it)| it.has("Association.PublicIp"))
        || balancers.any(|(_, body)| is_inside(body) && body.text("Scheme") == "internet-facing")
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let gateway = INTERNET.named(cloud, call)?;
    let id = gateway.text(INTERNET.id);
    refuse_if(!gateway.items("Attachments").is_empty(), &INTERNET, id)?;
    INTERNET.remove(cloud, call, id);
    Ok(json!({}))
}

pub fn create_egress_only(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    VPC.named(cloud, call)?;
    let vpc = call.input.text("VpcId");
    let message = format!("Network {vpc} already has an egress only internet gateway attached");
    require(!serves(&EGRESS_ONLY, cloud, call, vpc), "ResourceLimitExceeded", message)?;
    let body = json!({ "Attachments": [{ "VpcId": vpc, "State": "attached" }] });
    Ok(json!({ "EgressOnlyInternetGateway": EGRESS_ONLY.create(cloud, call, body)? }))
}

/// Unlike the other listings, this one passes over an id that does not exist.
pub fn describe_egress_only(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ids = call.input.texts(EGRESS_ONLY_LISTING.ids);
    let mut all = EGRESS_ONLY.listed(cloud, call);
    all.retain(|gateway| ids.is_empty() || ids.contains(&gateway.text(EGRESS_ONLY.id)));
    EGRESS_ONLY_LISTING.page(call, all, |gateway| gateway.text(EGRESS_ONLY.id).to_owned())
}

pub fn delete_egress_only(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    EGRESS_ONLY.named(cloud, call)?;
    EGRESS_ONLY.remove(cloud, call, call.input.text(EGRESS_ONLY.id));
    Ok(json!({ "ReturnCode": true }))
}
