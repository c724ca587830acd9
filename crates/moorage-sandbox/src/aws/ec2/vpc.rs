//! VPCs, their attributes and their ranges.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::gateway::{EGRESS_ONLY, INTERNET};
use super::holders::{is_held, refuse_if};
use super::instance::INSTANCE;
use super::interface::INTERFACE;
use super::kind::{Kind, required};
use super::listing::Listing;
use super::nat::NAT;
use super::planted::{self, ACL, ENDPOINT};
use super::ranges::{Family, overlap};
use super::route_table::{self, ROUTE_TABLE};
use super::security_group::{self, GROUP};
use super::subnet::SUBNET;
use crate::aws::arn::ACCOUNT;
use crate::aws::call::{Call, random_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub static VPC: Kind = Kind {
    name: "aws.ec2.vpc",
    noun: "vpc",
    prefix: "vpc",
    id: "VpcId",
    not_found: "InvalidVpcID.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "VpcIds",
    list: "Vpcs",
    page_sizes: 5..=1000,
    filters: &[
        ("cidr", "CidrBlock"),
        ("cidr-block", "CidrBlock"),
        ("cidr-block-association.association-id", "CidrBlockAssociationSet.AssociationId"),
        ("cidr-block-association.cidr-block", "CidrBlockAssociationSet.CidrBlock"),
        ("cidr-block-association.state", "CidrBlockAssociationSet.CidrBlockState.State"),
        ("dhcp-options-id", "DhcpOptionsId"),
        ("ipv6-cidr-block-association.association-id", "Ipv6CidrBlockAssociationSet.AssociationId"),
        (
            "ipv6-cidr-block-association.ipv6-cidr-block",
            "Ipv6CidrBlockAssociationSet.Ipv6CidrBlock",
        ),
        (
            "ipv6-cidr-block-association.state",
            "Ipv6CidrBlockAssociationSet.Ipv6CidrBlockState.State",
        ),
        ("is-default", "IsDefault"),
        ("owner-id", "OwnerId"),
        ("state", "State"),
        ("vpc-id", "VpcId"),
    ],
};

const ATTRIBUTES: [&str; 3] =
    ["EnableDnsHostnames", "EnableDnsSupport", "EnableNetworkAddressUsageMetrics"];

fn complete(_: &Cloud, _: &Call, vpc: &mut Value) {
    vpc.fill_all(&json!({
        "State": "available", "InstanceTenancy": "default", "IsDefault": false,
        "DhcpOptionsId": "default", "EnableDnsSupport": true,
    }));
    if let Some(primary) = vpc.given("CidrBlock") {
        vpc.fill("CidrBlockAssociationSet", json!([{ "CidrBlock": primary }]));
    }
    let id = vpc.text("VpcId").to_owned();
    Family::V4.complete(vpc, "vpc", &id);
    Family::V6.complete(vpc, "vpc", &id);
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let range = ipv4_range(required(call, "CidrBlock")?)?;
    let wants_ipv6 = call.input.flag("AmazonProvidedIpv6CidrBlock");
    let ipv6 = wants_ipv6.then(|| amazon_association(call)).transpose()?;
    let body = json!({
        "CidrBlock": range.to_string(), "State": "available", "OwnerId": ACCOUNT,
        "InstanceTenancy": call.input.given("InstanceTenancy").unwrap_or("default"),
        "CidrBlockAssociationSet": [Family::V4.association("vpc", range)],
        "Ipv6CidrBlockAssociationSet": Vec::from_iter(ipv6),
        "EnableDnsSupport": true, "EnableDnsHostnames": false,
    });
    let mut vpc = VPC.create(cloud, call, body)?;
    security_group::add_default(cloud, call, &vpc);
    route_table::add_main(cloud, call, &vpc);
    planted::add_default_acl(cloud, call, &vpc);
    vpc.set("State", "pending");
    for association in vpc.items_mut("Ipv6CidrBlockAssociationSet") {
        *association = unallocated(association);
    }
    Ok(json!({ "Vpc": vpc }))
}

fn ipv4_range(text: &str) -> Result<IpNet> {
    let range = Family::V4.parse(text)?;
    let message = format!("The CIDR '{text}' is invalid.");
    require((16..=28).contains(&range.prefix_len()), "InvalidVpc.Range", message)?;
    Ok(range)
}

fn amazon_association(call: &Call) -> Result<Value> {
    let range =
        Family::V6.parse(&format!("2001:db8:{}:{}00::/56", random_hex(4), random_hex(2)))?;
    let mut association = Family::V6.association("vpc", range);
    association
        .fill_all(&json!({ "Ipv6Pool": "Amazon", "NetworkBorderGroup": call.region.name() }));
    Ok(association)
}

/// The reply to a request for an IPv6 range does not tell the range yet.
fn unallocated(association: &Value) -> Value {
    let mut association = Family::V6.in_state(association, "associating");
    association.set("Ipv6CidrBlock", "");
    association
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    VPC.named(cloud, call)?;
    let id = call.input.text("VpcId");
    let holders = [
        (&SUBNET, "VpcId"),
        (&INTERFACE, "VpcId"),
        (&INSTANCE, "VpcId"),
        (&NAT, "VpcId"),
        (&ENDPOINT, "VpcId"),
        (&INTERNET, "Attachments.VpcId"),
        (&EGRESS_ONLY, "Attachments.VpcId"),
    ];
    let goes_with_vpc = |part: &Value| {
        security_group::is_default(part) || route_table::is_main(part) || part.flag("IsDefault")
    };
    refuse_if(is_held(cloud, call, id, &holders), &VPC, id)?;
    for kind in [&GROUP, &ROUTE_TABLE, &ACL] {
        let all = kind.naming(cloud, call, "VpcId", id);
        refuse_if(!all.iter().all(|(_, body)| goes_with_vpc(body)), &VPC, id)?;
        for part in kind.ids_naming(cloud, call, "VpcId", id) {
            kind.remove(cloud, call, &part);
        }
    }
    VPC.remove(cloud, call, id);
    Ok(json!({}))
}

pub fn describe_attribute(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let vpc = VPC.named(cloud, call)?;
    let mut reply = json!({ "VpcId": vpc["VpcId"] });
    for name in ATTRIBUTES.iter().filter(|it| it.eq_ignore_ascii_case(call.input.text("Attribute")))
    {
        let value = format!("{name}.Value");
        reply.set(&value, vpc.flag(name) || vpc.flag(&value));
    }
    Ok(reply)
}

pub fn modify_attribute(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    VPC.named(cloud, call)?;
    let name = sole_attribute(call, &ATTRIBUTES)?;
    let value = call.input[name].flag("Value");
    VPC.edit(cloud, call, call.input.text("VpcId"), |vpc| vpc.set(name, value));
    Ok(json!({}))
}

/// The one attribute that a request may change at a time.
pub fn sole_attribute<'a>(call: &Call, attributes: &[&'a str]) -> Result<&'a str> {
    let given: Vec<_> = attributes.iter().filter(|name| call.input.has(name)).collect();
    let message = match given[..] {
        [name] => return Ok(name),
        [] => "No attributes specified.",
        _ => "Fields for multiple attribute types specified",
    };
    Err(ApiError::new("InvalidParameterCombination", message))
}

pub fn associate_range(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let vpc = VPC.named(cloud, call)?;
    let (family, association) = if call.input.flag("AmazonProvidedIpv6CidrBlock") {
        let message = "Only one of CidrBlock and AmazonProvidedIpv6CidrBlock may be given.";
        require(!call.input.has("CidrBlock"), "InvalidParameterCombination", message)?;
        let message = "This network has met its maximum number of Amazon provided IPv6 CIDRs: 1";
        require(Family::V6.ranges(&vpc).is_empty(), "CidrLimitExceeded", message)?;
        (Family::V6, amazon_association(call)?)
    } else {
        let range = ipv4_range(required(call, "CidrBlock")?)?;
        check_additional(&Family::V4.ranges(&vpc), range)?;
        (Family::V4, Family::V4.association("vpc", range))
    };
    let shown = match family {
        Family::V4 => family.in_state(&association, "associating"),
        Family::V6 => unallocated(&association),
    };
    let all = [vpc.items(&family.associations()), &[association]].concat();
    VPC.edit(cloud, call, vpc.text("VpcId"), |vpc| vpc.set(&family.associations(), all));
    Ok(json!({ "VpcId": vpc["VpcId"], format!("{}Association", family.block()): shown }))
}

/// A VPC cannot mix the three private blocks of RFC 1918.
fn check_additional(present: &[IpNet], range: IpNet) -> Result<()> {
    let private_block = |range: &IpNet| match range {
        IpNet::V4(range) if range.addr().is_private() => Some(range.addr().octets()[0]),
        _ => None,
    };
    let message = format!("The CIDR '{range}' conflicts with another CIDR of the VPC");
    require(!present.iter().any(|&other| overlap(other, range)), "CidrConflict", message)?;
    let block = private_block(&range);
    let fits = block.is_none() || present.first().is_none_or(|it| private_block(it) == block);
    let message = format!("The CIDR '{range}' is restricted. Use one from the same private range.");
    require(fits, "InvalidVpc.Range", message)
}

pub fn disassociate_range(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let id = call.input.text("AssociationId");
    let is_named = |association: &Value| association.text("AssociationId") == id;
    for mut vpc in VPC.listed(cloud, call) {
        for family in [Family::V4, Family::V6] {
            let set = family.associations();
            let Some(association) = vpc.items(&set).iter().find(|it| is_named(it)) else {
                continue;
            };
            let block = association.text(family.block());
            let message = format!("The vpc CIDR block with association ID {id} is the primary one");
            require(block != vpc.text("CidrBlock"), "OperationNotPermitted", message)?;
            let range = family.parse(block)?;
            let subnets = SUBNET.naming(cloud, call, "VpcId", vpc.text("VpcId"));
            let mut used = subnets.iter().flat_map(|(_, subnet)| family.ranges(subnet));
            let message = format!("The vpc {} currently has a subnet within {range}", vpc["VpcId"]);
            require(!used.any(|it| range.contains(&it)), "InvalidCidrBlock.InUse", message)?;

            let shown = family.in_state(association, "disassociating");
            vpc.remove_items(&set, is_named);
            VPC.edit(cloud, call, vpc.text("VpcId"), |stored| stored.set(&set, vpc[&set].clone()));
            let member = format!("{}Association", family.block());
            return Ok(json!({ "VpcId": vpc["VpcId"], member: shown }));
        }
    }
    let message = format!("The vpc CIDR block association ID '{id}' does not exist");
    Err(ApiError::new("InvalidVpcCidrBlockAssociationID.NotFound", message))
}
