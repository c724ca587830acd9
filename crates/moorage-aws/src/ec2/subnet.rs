//! Subnets.

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Invalid, Json, Phase, Tie, Type};
use serde_json::json;

use super::{
    collection::{Collection, SUBNETS},
    ids::id_row,
    ranges,
    resource::{Change, Look, Table},
    vpc::phase_with_blocks,
    wire::call,
};
use crate::{
    client::{ApiError, Reply},
    rows::{flag, text},
};

const ATTRIBUTE: Call = Call("ModifySubnetAttribute");
const IPV6: Call = Call("AssociateSubnetCidrBlock");

/// Each switch's row, its place in a reply, and its name in a request.
const SWITCHES: [(&str, &str, &str); 5] = [
    ("map_public_ip_on_launch", "mapPublicIpOnLaunch", "MapPublicIpOnLaunch"),
    (
        "assign_ipv6_address_on_creation",
        "assignIpv6AddressOnCreation",
        "AssignIpv6AddressOnCreation",
    ),
    ("enable_dns64", "enableDns64", "EnableDns64"),
    (
        "enable_resource_name_dns_a_record_on_launch",
        "privateDnsNameOptionsOnLaunch.enableResourceNameDnsARecord",
        "EnableResourceNameDnsARecordOnLaunch",
    ),
    (
        "enable_resource_name_dns_aaaa_record_on_launch",
        "privateDnsNameOptionsOnLaunch.enableResourceNameDnsAAAARecord",
        "EnableResourceNameDnsAAAARecordOnLaunch",
    ),
];

pub(super) struct Subnet;

#[async_trait]
impl Table for Subnet {
    const KIND: &'static str = "aws.ec2.subnet";
    const COLLECTION: &'static Collection = &SUBNETS;
    const CREATE: &'static str = "CreateSubnet";
    const DELETE: &'static str = "DeleteSubnet";
    const LINKS: &'static [(&'static str, Tie)] = &[("vpc_id", Tie::Holds)];
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        let mut rows = vec![
            id_row!("vpc_id", "vpc").required(),
            text("availability_zone").required(),
            ranges::ipv4("cidr_block"),
            // A subnet can gain a range, but not exchange it while it has interfaces.
            ranges::ipv6("ipv6_cidr_block").in_place_if(IPV6, |_, _| false),
            flag("ipv6_native").absent_means(false),
            Field::new(
                "private_dns_hostname_type_on_launch",
                Type::Enum(&["ip-name", "resource-name"]),
            )
            .api("privateDnsNameOptionsOnLaunch.hostnameType")
            .in_place(ATTRIBUTE)
            .after_create(),
        ];
        rows.extend(SWITCHES.map(|(path, api, _)| {
            flag(path).api(api).absent_means(false).in_place(ATTRIBUTE).resets().after_create()
        }));
        rows
    }

    fn check(fields: &Fields) -> Vec<Invalid> {
        let has = |path| fields.contains_key(path);
        let (path, message) = match fields.bool("ipv6_native") == Some(true) {
            true if has("cidr_block") => ("cidr_block", "cannot be set on an IPv6-only subnet"),
            true if !has("ipv6_cidr_block") => ("ipv6_cidr_block", "is required"),
            false if !has("cidr_block") => ("cidr_block", "is required"),
            _ => return Vec::new(),
        };
        vec![Invalid::new(path, message)]
    }

    fn phase(item: &Json) -> Option<Phase> {
        Some(phase_with_blocks(item))
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let mut fields = look.decoded();
        super::set_text(&mut fields, "ipv6_cidr_block", ipv6_range(look.item));
        Ok(Some(fields))
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        if let Some(range) = change.by(IPV6).text("ipv6_cidr_block") {
            let request = call(IPV6.0, json!({"SubnetId": change.id, "Ipv6CidrBlock": range}));
            change.client.write(&request).await?;
        }
        // A request changes one attribute.
        for (path, value) in change.by(ATTRIBUTE) {
            let request = call(ATTRIBUTE.0, json!({"SubnetId": change.id})).idempotent();
            let request = match SWITCHES.iter().find(|(switch, ..)| *switch == path) {
                Some((.., name)) => request.with(name, json!({"Value": value.to_json()})),
                None => request.with("PrivateDnsHostnameTypeOnLaunch", value.to_json()),
            };
            change.client.write(&request).await?;
        }
        Ok(())
    }
}

/// Of a subnet or a VPC.
pub(super) fn ipv6_range(item: &Json) -> Option<&str> {
    ranges::ipv6_blocks(item).find_map(|block| block.text("ipv6CidrBlock"))
}
