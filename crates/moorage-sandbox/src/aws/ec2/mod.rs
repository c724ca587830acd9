//! EC2: networks, security groups, volumes, launch templates and instances.

mod address;
mod dhcp;
mod filter;
mod gateway;
mod holders;
mod idempotency;
pub mod image;
pub mod instance;
pub mod instance_type;
pub mod interface;
mod key_pair;
mod kind;
pub mod launch;
mod listing;
mod nat;
mod permission;
mod planted;
mod ranges;
mod route;
mod route_table;
mod rule;
mod security_group;
mod snapshot;
pub mod subnet;
pub mod tagging;
pub mod template;
mod volume;
mod volume_type;
mod vpc;
mod zone;

use std::sync::LazyLock;

use serde_json::Value;

use self::dhcp::DHCP;
use self::gateway::{EGRESS_ONLY, INTERNET};
use self::idempotency::once;
use self::interface::INTERFACE;
use self::kind::Kind;
use self::nat::NAT;
use self::permission::Direction::{Egress, Ingress};
use self::planted::{ACL, ENDPOINT, PEERING, PREFIX_LIST, TRANSIT_GATEWAY};
use self::route_table::ROUTE_TABLE;
use self::security_group::GROUP;
use self::subnet::SUBNET;
use self::volume::VOLUME;
use self::vpc::VPC;
use super::call::Call;
use super::cloud::Cloud;
use super::schema::Schema;
use super::service::{Handler, Service};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("ec2.schema")));

pub static SERVICE: Service = Service {
    signing_name: "ec2",
    schema: &SCHEMA,
    throttling: "RequestLimitExceeded",
    kind: |arn| KINDS.iter().find(|kind| kind.noun == arn.noun()).map(|kind| kind.name),
    actions: ACTIONS,
};

static KINDS: &[&Kind] = &[
    &ACL,
    &address::ADDRESS,
    &DHCP,
    &EGRESS_ONLY,
    &ENDPOINT,
    &GROUP,
    &image::IMAGE,
    &instance::INSTANCE,
    &INTERFACE,
    &INTERNET,
    &key_pair::KEY_PAIR,
    &NAT,
    &PEERING,
    &PREFIX_LIST,
    &ROUTE_TABLE,
    &snapshot::SNAPSHOT,
    &SUBNET,
    &template::TEMPLATE,
    &TRANSIT_GATEWAY,
    &VOLUME,
    &VPC,
];

fn kind_of(id: &str) -> Option<&'static Kind> {
    let (prefix, _) = id.split_once('-')?;
    KINDS.iter().copied().find(|kind| kind.prefix == prefix)
}

/// The resource with this id, if it exists and the call can see it yet.
pub fn find(cloud: &Cloud, call: &Call, id: &str) -> Option<Value> {
    kind_of(id)?.find(cloud, call, id).ok()
}

const ACTIONS: &[(&str, Handler)] = &[
    ("AllocateAddress", address::allocate),
    ("AssociateAddress", address::associate),
    ("AssociateDhcpOptions", dhcp::associate),
    ("AssociateRouteTable", route_table::associate),
    ("AssociateSubnetCidrBlock", subnet::associate_range),
    ("AssociateVpcCidrBlock", vpc::associate_range),
    ("AttachInternetGateway", gateway::attach),
    ("AttachNetworkInterface", interface::attach),
    ("AttachVolume", volume::attach),
    ("AuthorizeSecurityGroupEgress", |cloud, call| rule::authorize(cloud, call, Egress)),
    ("AuthorizeSecurityGroupIngress", |cloud, call| rule::authorize(cloud, call, Ingress)),
    ("CreateDhcpOptions", dhcp::create),
    ("CreateEgressOnlyInternetGateway", |cloud, call| {
        once(cloud, call, gateway::create_egress_only)
    }),
    ("CreateInternetGateway", gateway::create),
    ("CreateLaunchTemplate", |cloud, call| once(cloud, call, template::create)),
    ("CreateLaunchTemplateVersion", |cloud, call| once(cloud, call, template::create_version)),
    ("CreateNatGateway", |cloud, call| once(cloud, call, nat::create)),
    ("CreateNetworkInterface", |cloud, call| once(cloud, call, interface::create)),
    ("CreateRoute", route::create),
    ("CreateRouteTable", |cloud, call| once(cloud, call, route_table::create)),
    ("CreateSecurityGroup", security_group::create),
    ("CreateSnapshot", snapshot::create),
    ("CreateSubnet", subnet::create),
    ("CreateTags", tagging::create),
    ("CreateVolume", |cloud, call| once(cloud, call, volume::create)),
    ("CreateVpc", vpc::create),
    ("DeleteDhcpOptions", dhcp::delete),
    ("DeleteEgressOnlyInternetGateway", gateway::delete_egress_only),
    ("DeleteInternetGateway", gateway::delete),
    ("DeleteKeyPair", key_pair::delete),
    ("DeleteLaunchTemplate", template::delete),
    ("DeleteLaunchTemplateVersions", template::delete_versions),
    ("DeleteNatGateway", nat::delete),
    ("DeleteNetworkInterface", interface::delete),
    ("DeleteRoute", route::delete),
    ("DeleteRouteTable", route_table::delete),
    ("DeleteSecurityGroup", security_group::delete),
    ("DeleteSnapshot", snapshot::delete),
    ("DeleteSubnet", subnet::delete),
    ("DeleteTags", tagging::delete),
    ("DeleteVolume", volume::delete),
    ("DeleteVpc", vpc::delete),
    ("DescribeAddresses", address::describe),
    ("DescribeAvailabilityZones", zone::describe),
    ("DescribeDhcpOptions", |cloud, call| dhcp::LISTING.describe(&DHCP, cloud, call)),
    ("DescribeEgressOnlyInternetGateways", gateway::describe_egress_only),
    ("DescribeImages", image::describe),
    ("DescribeInstanceTypes", instance_type::describe),
    ("DescribeInstances", instance::describe),
    ("DescribeInternetGateways", |cloud, call| gateway::LISTING.describe(&INTERNET, cloud, call)),
    ("DescribeKeyPairs", key_pair::describe),
    ("DescribeLaunchTemplateVersions", template::describe_versions),
    ("DescribeLaunchTemplates", template::describe),
    ("DescribeNatGateways", |cloud, call| nat::LISTING.describe(&NAT, cloud, call)),
    ("DescribeNetworkAcls", |cloud, call| planted::ACLS.describe(&ACL, cloud, call)),
    ("DescribeNetworkInterfaces", |cloud, call| {
        interface::LISTING.describe(&INTERFACE, cloud, call)
    }),
    ("DescribeRouteTables", |cloud, call| route_table::LISTING.describe(&ROUTE_TABLE, cloud, call)),
    ("DescribeSecurityGroupRules", rule::describe),
    ("DescribeSecurityGroups", |cloud, call| security_group::LISTING.describe(&GROUP, cloud, call)),
    ("DescribeSnapshots", snapshot::describe),
    ("DescribeSubnets", |cloud, call| subnet::LISTING.describe(&SUBNET, cloud, call)),
    ("DescribeTags", tagging::describe),
    ("DescribeTransitGateways", |cloud, call| {
        planted::TRANSIT_GATEWAYS.describe(&TRANSIT_GATEWAY, cloud, call)
    }),
    ("DescribeVolumes", |cloud, call| volume::LISTING.describe(&VOLUME, cloud, call)),
    ("DescribeVolumesModifications", volume::describe_modifications),
    ("DescribeVpcAttribute", vpc::describe_attribute),
    ("DescribeVpcEndpoints", |cloud, call| planted::ENDPOINTS.describe(&ENDPOINT, cloud, call)),
    ("DescribeVpcPeeringConnections", |cloud, call| {
        planted::PEERINGS.describe(&PEERING, cloud, call)
    }),
    ("DescribeVpcs", |cloud, call| vpc::LISTING.describe(&VPC, cloud, call)),
    ("DetachInternetGateway", gateway::detach),
    ("DetachNetworkInterface", interface::detach),
    ("DetachVolume", volume::detach),
    ("DisassociateAddress", address::disassociate),
    ("DisassociateRouteTable", route_table::disassociate),
    ("DisassociateSubnetCidrBlock", subnet::disassociate_range),
    ("DisassociateVpcCidrBlock", vpc::disassociate_range),
    ("ImportKeyPair", key_pair::import),
    ("ModifyLaunchTemplate", |cloud, call| once(cloud, call, template::modify)),
    ("ModifyNetworkInterfaceAttribute", interface::modify_attribute),
    ("ModifySecurityGroupRules", rule::modify),
    ("ModifySubnetAttribute", subnet::modify_attribute),
    ("ModifyVolume", volume::modify),
    ("ModifyVpcAttribute", vpc::modify_attribute),
    ("ReleaseAddress", address::release),
    ("ReplaceRoute", route::replace),
    ("ReplaceRouteTableAssociation", route_table::replace_association),
    ("RevokeSecurityGroupEgress", |cloud, call| rule::revoke(cloud, call, Egress)),
    ("RevokeSecurityGroupIngress", |cloud, call| rule::revoke(cloud, call, Ingress)),
    ("RunInstances", |cloud, call| once(cloud, call, instance::run)),
    ("TerminateInstances", instance::terminate),
];
