//! Elastic IP addresses.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::gateway::{self, INTERNET};
use super::instance::INSTANCE;
use super::interface::INTERFACE;
use super::kind::{Kind, new_id, required};
use super::listing::{Listing, narrow};
use super::nat::NAT;
use crate::aws::arn::ACCOUNT;
use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub static ADDRESS: Kind = Kind {
    name: "aws.ec2.address",
    noun: "elastic-ip",
    prefix: "eipalloc",
    id: "AllocationId",
    not_found: "InvalidAllocationID.NotFound",
    complete,
};

const LISTING: Listing = Listing {
    ids: "AllocationIds",
    list: "Addresses",
    page_sizes: 5..=1000,
    filters: &[
        ("allocation-id", "AllocationId"),
        ("association-id", "AssociationId"),
        ("domain", "Domain"),
        ("instance-id", "InstanceId"),
        ("network-border-group", "NetworkBorderGroup"),
        ("network-interface-id", "NetworkInterfaceId"),
        ("private-ip-address", "PrivateIpAddress"),
        ("public-ip", "PublicIp"),
    ],
};

/// The interface keeps the association, so that the address is free as soon as that is gone.
fn complete(cloud: &Cloud, call: &Call, address: &mut Value) {
    let id = address.text(ADDRESS.id).to_owned();
    address.fill_all(&json!({
        "Domain": "vpc", "PublicIp": public_ip(&id), "PublicIpv4Pool": "amazon",
        "NetworkBorderGroup": call.region.name(),
    }));
    for (interface, body) in INTERFACE.naming(cloud, call, "Association.AllocationId", &id) {
        address.fill_all(&json!({
            "AssociationId": body.at("Association.AssociationId"),
            "InstanceId": body.at("Attachment.InstanceId"),
            "NetworkInterfaceId": interface, "NetworkInterfaceOwnerId": ACCOUNT,
            "PrivateIpAddress": body["PrivateIpAddress"],
        }));
    }
}

/// An address in 198.18.0.0/15, which is routed nowhere.
pub fn public_ip(seed: &str) -> String {
    let host = u32::from_str_radix(&stable_hex(seed, 5), 16).unwrap_or_default() % (1 << 17);
    Ipv4Addr::from(u32::from(Ipv4Addr::new(198, 18, 0, 0)) + host).to_string()
}

pub fn is_associated(cloud: &Cloud, call: &Call, address: &Value) -> bool {
    let id = address.text(ADDRESS.id);
    address.has("AssociationId")
        || address.has("NetworkInterfaceId")
        || !NAT.naming(cloud, call, "NatGatewayAddresses.AllocationId", id).is_empty()
}

/// What an interface keeps about the address that it has.
pub fn association(address: &Value) -> Value {
    json!({
        "AllocationId": address["AllocationId"], "AssociationId": new_id("eipassoc"),
        "PublicIp": address["PublicIp"], "IpOwnerId": ACCOUNT,
    })
}

pub fn allocate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = ADDRESS.new_id();
    let body = json!({ "AllocationId": id, "PublicIp": public_ip(&id), "Domain": "vpc" });
    ADDRESS.create(cloud, call, body)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut all = ADDRESS.listed(cloud, call);
    narrow(&mut all, "PublicIp", &call.input.texts("PublicIps")).map_err(|ip| {
        ApiError::new("InvalidAddress.NotFound", format!("Address '{ip}' not found."))
    })?;
    LISTING.of(&ADDRESS, call, all)
}

pub fn release(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let address = ADDRESS.named(cloud, call)?;
    refuse_if_lent(cloud, call, &address)?;
    let message = format!("Address {} is in use.", address.text("PublicIp"));
    require(!is_associated(cloud, call, &address), "InvalidIPAddress.InUse", message)?;
    ADDRESS.remove(cloud, call, address.text(ADDRESS.id));
    Ok(json!({}))
}

pub fn associate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let address = ADDRESS.named(cloud, call)?;
    let interface = if call.input.has("InstanceId") {
        let instance = INSTANCE.named(cloud, call)?;
        INTERFACE.find(cloud, call, instance["NetworkInterfaces"][0].text(INTERFACE.id))?
    } else {
        INTERFACE.named(cloud, call)?
    };
    let vpc = interface.text("VpcId");
    let message = format!("Network {vpc} is not attached to any internet gateway");
    require(gateway::serves(&INTERNET, cloud, call, vpc), "Gateway.NotAttached", message)?;
    if is_associated(cloud, call, &address) {
        let message = format!("resource {} is already associated", address.text(ADDRESS.id));
        require(call.input["AllowReassociation"] != false, "Resource.AlreadyAssociated", message)?;
        free(cloud, call, &address)?;
    }
    let association = association(&address);
    let reply = json!({ "AssociationId": association["AssociationId"] });
    INTERFACE
        .edit(cloud, call, interface.text(INTERFACE.id), |it| it.set("Association", association));
    Ok(reply)
}

pub fn disassociate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = required(call, "AssociationId")?;
    let address = ADDRESS.listed(cloud, call).into_iter().find(|it| it.text("AssociationId") == id);
    let address = address.ok_or_else(|| {
        let message = format!("The association ID '{id}' does not exist");
        ApiError::new("InvalidAssociationID.NotFound", message)
    })?;
    free(cloud, call, &address).map(|()| json!({}))
}

/// One that a NAT gateway or a load balancer has is refused as if it were another account's.
fn refuse_if_lent(cloud: &Cloud, call: &Call, address: &Value) -> Result<()> {
    let interface = INTERFACE.get(cloud, call, address.text("NetworkInterfaceId"));
    let message = "You do not have permission to access the specified resource.";
    require(!interface.is_some_and(|it| it.flag("RequesterManaged")), "AuthFailure", message)
}

fn free(cloud: &mut Cloud, call: &Call, address: &Value) -> Result<()> {
    refuse_if_lent(cloud, call, address)?;
    let interface = address.text("NetworkInterfaceId");
    INTERFACE.edit(cloud, call, interface, |it| drop(it.unset("Association")));
    ADDRESS.edit(cloud, call, address.text(ADDRESS.id), |planted| {
        for member in ["AssociationId", "InstanceId", "NetworkInterfaceId", "PrivateIpAddress"] {
            planted.unset(member);
        }
    });
    Ok(())
}
