//! Subnets.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::holders::{is_held, refuse_if};
use super::instance::INSTANCE;
use super::interface::INTERFACE;
use super::kind::{Kind, required};
use super::listing::Listing;
use super::nat::NAT;
use super::planted::ENDPOINT;
use super::ranges::{Family, overlap};
use super::route_table::ROUTE_TABLE;
use super::vpc::{VPC, sole_attribute};
use super::zone;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub static SUBNET: Kind = Kind {
    name: "aws.ec2.subnet",
    noun: "subnet",
    prefix: "subnet",
    id: "SubnetId",
    not_found: "InvalidSubnetID.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "SubnetIds",
    list: "Subnets",
    page_sizes: 5..=1000,
    filters: &[
        ("availability-zone", "AvailabilityZone"),
        ("availability-zone-id", "AvailabilityZoneId"),
        ("cidr", "CidrBlock"),
        ("cidr-block", "CidrBlock"),
        ("default-for-az", "DefaultForAz"),
        ("enable-dns64", "EnableDns64"),
        ("ipv6-cidr-block-association.association-id", "Ipv6CidrBlockAssociationSet.AssociationId"),
        (
            "ipv6-cidr-block-association.ipv6-cidr-block",
            "Ipv6CidrBlockAssociationSet.Ipv6CidrBlock",
        ),
        ("ipv6-native", "Ipv6Native"),
        ("map-public-ip-on-launch", "MapPublicIpOnLaunch"),
        ("owner-id", "OwnerId"),
        ("state", "State"),
        ("subnet-arn", "SubnetArn"),
        ("subnet-id", "SubnetId"),
        ("vpc-id", "VpcId"),
    ],
};

const HOSTNAME_TYPE: &str = "PrivateDnsNameOptionsOnLaunch.HostnameType";
const A_RECORD: &str = "PrivateDnsNameOptionsOnLaunch.EnableResourceNameDnsARecord";
const AAAA_RECORD: &str = "PrivateDnsNameOptionsOnLaunch.EnableResourceNameDnsAAAARecord";
const IPV6_RANGES: &str = "Ipv6CidrBlockAssociationSet";
const RESERVED_ADDRESSES: usize = 5;

fn complete(cloud: &Cloud, call: &Call, subnet: &mut Value) {
    let id = subnet.text("SubnetId").to_owned();
    let is_native = subnet.flag("Ipv6Native");
    let size = Family::V4.ranges(subnet).first().map_or(0, |it| 1_usize << (32 - it.prefix_len()));
    let used = INTERFACE.naming(cloud, call, "SubnetId", &id).len() + RESERVED_ADDRESSES;
    subnet.fill("AvailabilityZone", call.region.zones().next());
    subnet.fill_all(&json!({
        "State": "available", "DefaultForAz": false, "MapPublicIpOnLaunch": false,
        "SubnetArn": call.arn("ec2", &format!("subnet/{id}")),
        "AvailabilityZoneId": call.region.zone_id(subnet.text("AvailabilityZone")),
        "AvailableIpAddressCount": size.saturating_sub(used),
        "Ipv6Native": false, "EnableDns64": false, "AssignIpv6AddressOnCreation": is_native,
        HOSTNAME_TYPE: if is_native { "resource-name" } else { "ip-name" },
        A_RECORD: false, AAAA_RECORD: is_native,
    }));
    Family::V6.complete(subnet, "subnet", &id);
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let vpc = VPC.named(cloud, call)?;
    let zone = zone::chosen(call, &call.input)?.or_else(|| call.region.zones().next());
    let is_native = call.input.flag("Ipv6Native");
    let mut body = json!({
        "VpcId": vpc["VpcId"], "AvailabilityZone": zone, "State": "available",
        "Ipv6Native": is_native,
    });
    if is_native {
        let message = "When specifying ipv4 parameters, you cannot set ipv6Native to true.";
        require(!call.input.has("CidrBlock"), "InvalidParameterCombination", message)?;
    } else {
        body.set("CidrBlock", free_range(cloud, call, &vpc, Family::V4)?.to_string());
    }
    if is_native || call.input.has("Ipv6CidrBlock") {
        let range = free_range(cloud, call, &vpc, Family::V6)?;
        body.push(IPV6_RANGES, Family::V6.association("subnet", range));
    }
    Ok(json!({ "Subnet": SUBNET.create(cloud, call, body)? }))
}

/// The range that a request gives, if it lies within the VPC and outside its subnets.
fn free_range(cloud: &Cloud, call: &Call, vpc: &Value, family: Family) -> Result<IpNet> {
    let text = required(call, family.block())?;
    let range = family.parse(text)?;
    let has_valid_size = match family {
        Family::V4 => (16..=28).contains(&range.prefix_len()),
        Family::V6 => [44, 48, 52, 56, 60, 64].contains(&range.prefix_len()),
    };
    let is_within = family.ranges(vpc).iter().any(|whole| whole.contains(&range));
    let message = format!("The CIDR '{text}' is invalid.");
    require(has_valid_size && is_within, "InvalidSubnet.Range", message)?;
    let others = SUBNET.naming(cloud, call, "VpcId", vpc.text("VpcId"));
    let mut taken = others.iter().flat_map(|(_, subnet)| family.ranges(subnet));
    let message = format!("The CIDR '{text}' conflicts with another subnet");
    require(!taken.any(|other| overlap(other, range)), "InvalidSubnet.Conflict", message)?;
    Ok(range)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    SUBNET.named(cloud, call)?;
    let id = call.input.text("SubnetId");
    let holders = [
        (&INTERFACE, "SubnetId"),
        (&INSTANCE, "SubnetId"),
        (&NAT, "SubnetId"),
        (&ENDPOINT, "SubnetIds"),
    ];
    refuse_if(is_held(cloud, call, id, &holders), &SUBNET, id)?;
    for table in ROUTE_TABLE.ids_naming(cloud, call, "Associations.SubnetId", id) {
        ROUTE_TABLE.edit(cloud, call, &table, |table| {
            table.remove_items("Associations", |it| it.text("SubnetId") == id);
        });
    }
    SUBNET.remove(cloud, call, id);
    Ok(json!({}))
}

pub fn modify_attribute(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    const ATTRIBUTES: &[&str] = &[
        "AssignIpv6AddressOnCreation",
        "EnableDns64",
        "EnableResourceNameDnsAAAARecordOnLaunch",
        "EnableResourceNameDnsARecordOnLaunch",
        "MapPublicIpOnLaunch",
        "PrivateDnsHostnameTypeOnLaunch",
    ];
    let subnet = SUBNET.named(cloud, call)?;
    let name = sole_attribute(call, ATTRIBUTES)?;
    let value = call.input[name].get("Value").unwrap_or(&call.input[name]);
    let (path, needs) = match name {
        "EnableResourceNameDnsAAAARecordOnLaunch" => (AAAA_RECORD, Family::V6),
        "EnableResourceNameDnsARecordOnLaunch" => (A_RECORD, Family::V4),
        "PrivateDnsHostnameTypeOnLaunch" => (HOSTNAME_TYPE, Family::V4),
        "MapPublicIpOnLaunch" => (name, Family::V4),
        _ => (name, Family::V6),
    };
    let is_possible = match needs {
        _ if *value != true && *value != "ip-name" => true,
        Family::V4 => !subnet.flag("Ipv6Native"),
        Family::V6 => !needs.ranges(&subnet).is_empty(),
    };
    let message = format!("Cannot set {name} to {value} on a subnet with no {}", needs.block());
    require(is_possible, "InvalidParameterValue", message)?;
    let stays_on = path == "AssignIpv6AddressOnCreation" && subnet.flag("Ipv6Native");
    let message = "An IPv6 native subnet must assign IPv6 addresses on creation";
    require(!stays_on || *value == true, "InvalidParameterValue", message)?;
    SUBNET.edit(cloud, call, subnet.text("SubnetId"), |subnet| subnet.set(path, value.clone()));
    Ok(json!({}))
}

pub fn associate_range(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let subnet = SUBNET.named(cloud, call)?;
    let id = subnet.text("SubnetId");
    let message = format!("Subnet {id} has met its maximum number of allowed IPv6 CIDRs: 1");
    require(Family::V6.ranges(&subnet).is_empty(), "CidrLimitExceeded", message)?;
    let vpc = VPC.find(cloud, call, subnet.text("VpcId"))?;
    let association = Family::V6.association("subnet", free_range(cloud, call, &vpc, Family::V6)?);
    let shown = Family::V6.in_state(&association, "associating");
    SUBNET.edit(cloud, call, id, |subnet| subnet.push(IPV6_RANGES, association));
    Ok(json!({ "SubnetId": id, "Ipv6CidrBlockAssociation": shown }))
}

pub fn disassociate_range(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = call.input.text("AssociationId");
    for subnet in SUBNET.listed(cloud, call) {
        let mut associations = subnet.items(IPV6_RANGES).iter();
        let Some(association) = associations.find(|it| it.text("AssociationId") == id) else {
            continue;
        };
        let interfaces = INTERFACE.naming(cloud, call, "SubnetId", subnet.text("SubnetId"));
        let is_used = subnet.flag("AssignIpv6AddressOnCreation")
            || interfaces.iter().any(|(_, it)| !it.items("Ipv6Addresses").is_empty());
        let message = format!("The subnet CIDR block with association ID {id} is in use");
        require(!is_used, "InvalidCidrBlock.InUse", message)?;
        SUBNET.edit(cloud, call, subnet.text("SubnetId"), |it| drop(it.unset(IPV6_RANGES)));
        let shown = Family::V6.in_state(association, "disassociating");
        return Ok(json!({ "SubnetId": subnet["SubnetId"], "Ipv6CidrBlockAssociation": shown }));
    }
    let message = format!("The subnet CIDR block association ID '{id}' does not exist");
    Err(ApiError::new("InvalidSubnetCidrBlockAssociationID.NotFound", message))
}
