//! Kinds that can be planted and listed, but not made through the API.

use serde_json::{Value, json};

use super::kind::{Kind, names};
use super::listing::Listing;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::document::Document;

pub static ENDPOINT: Kind = Kind {
    name: "aws.ec2.vpc_endpoint",
    noun: "vpc-endpoint",
    prefix: "vpce",
    id: "VpcEndpointId",
    not_found: "InvalidVpcEndpointId.NotFound",
    complete: |_, _, it| {
        it.fill_all(&json!({ "State": "available", "VpcEndpointType": "Gateway" }))
    },
};

pub const ENDPOINTS: Listing = Listing {
    ids: "VpcEndpointIds",
    list: "VpcEndpoints",
    page_sizes: 1..=1000,
    filters: &[
        ("service-name", "ServiceName"),
        ("vpc-endpoint-id", "VpcEndpointId"),
        ("vpc-endpoint-state", "State"),
        ("vpc-endpoint-type", "VpcEndpointType"),
        ("vpc-id", "VpcId"),
    ],
};

pub static PEERING: Kind = Kind {
    name: "aws.ec2.vpc_peering_connection",
    noun: "vpc-peering-connection",
    prefix: "pcx",
    id: "VpcPeeringConnectionId",
    not_found: "InvalidVpcPeeringConnectionID.NotFound",
    complete: |_, _, peering| peering.fill("Status.Code", "active"),
};

pub const PEERINGS: Listing = Listing {
    ids: "VpcPeeringConnectionIds",
    list: "VpcPeeringConnections",
    page_sizes: 5..=1000,
    filters: &[
        ("accepter-vpc-info.vpc-id", "AccepterVpcInfo.VpcId"),
        ("requester-vpc-info.vpc-id", "RequesterVpcInfo.VpcId"),
        ("status-code", "Status.Code"),
        ("vpc-peering-connection-id", "VpcPeeringConnectionId"),
    ],
};

pub static ACL: Kind = Kind {
    name: "aws.ec2.network_acl",
    noun: "network-acl",
    prefix: "acl",
    id: "NetworkAclId",
    not_found: "InvalidNetworkAclID.NotFound",
    complete: |_, _, acl| acl.fill("IsDefault", false),
};

pub const ACLS: Listing = Listing {
    ids: "NetworkAclIds",
    list: "NetworkAcls",
    page_sizes: 5..=1000,
    filters: &[("default", "IsDefault"), ("network-acl-id", "NetworkAclId"), ("vpc-id", "VpcId")],
};

pub static TRANSIT_GATEWAY: Kind = Kind {
    name: "aws.ec2.transit_gateway",
    noun: "transit-gateway",
    prefix: "tgw",
    id: "TransitGatewayId",
    not_found: "InvalidTransitGatewayID.NotFound",
    complete: |_, _, gateway| gateway.fill("State", "available"),
};

pub const TRANSIT_GATEWAYS: Listing = Listing {
    ids: "TransitGatewayIds",
    list: "TransitGateways",
    page_sizes: 5..=1000,
    filters: &[("state", "State"), ("transit-gateway-id", "TransitGatewayId")],
};

pub static PREFIX_LIST: Kind = Kind {
    name: "aws.ec2.prefix_list",
    noun: "prefix-list",
    prefix: "pl",
    id: "PrefixListId",
    not_found: "InvalidPrefixListID.NotFound",
    complete: |_, _, _| {},
};

pub fn add_default_acl(cloud: &mut Cloud, call: &Call, vpc: &Value) {
    let entry = |egress: bool, number: u16, action: &str| {
        json!({
            "Egress": egress, "RuleNumber": number, "RuleAction": action,
            "Protocol": "-1", "CidrBlock": "0.0.0.0/0",
        })
    };
    let entries = [true, false].map(|it| [entry(it, 100, "allow"), entry(it, 32767, "deny")]);
    ACL.add(
        cloud,
        call,
        json!({ "VpcId": vpc["VpcId"], "IsDefault": true, "Entries": entries.concat() }),
    );
}

pub fn are_peered(cloud: &Cloud, call: &Call, a: &str, b: &str) -> bool {
    let joins = |peering: &Value, vpc| {
        names(peering, "AccepterVpcInfo.VpcId", vpc)
            || names(peering, "RequesterVpcInfo.VpcId", vpc)
    };
    PEERING.all(cloud, call).iter().any(|(_, peering)| joins(peering, a) && joins(peering, b))
}
