//! The parts of a network that someone else made.

use async_trait::async_trait;
use futures::future::try_join3;
use moorage_core::{Field, Fields, Invalid, Json, Schema, Type};
use moorage_engine::Freshness::Survey;

use super::{Query, absent};
use crate::{
    client::{ApiError, Client, Reply},
    ec2::{
        collection::{
            ADDRESSES, Collection, EGRESS_ONLY_GATEWAYS, INTERNET_GATEWAYS, NAT_GATEWAYS,
            SECURITY_GROUPS, SUBNETS, VPCS, tags_of,
        },
        exactly_one,
        gateway::attached_vpc,
        ids::id_row,
        nat::primary_address,
        ranges, set_text,
        subnet::ipv6_range,
        vpc::dns_attributes,
    },
    rows::{self, flag, output, text},
    tags,
};

async fn by_id(
    client: &Client,
    collection: &Collection,
    what: &str,
    arguments: &Fields,
) -> Result<Json, ApiError> {
    let id = arguments.text("id").unwrap_or_default();
    collection.find(client, id, Survey).await?.ok_or_else(|| absent(what, id, arguments))
}

fn tag_row() -> Field {
    Field::new("tags", Type::Map).by_kind().computed()
}

fn with_tags(schema: &Schema, item: &Json) -> Fields {
    rows::decode(schema, item).with("tags", tags::to_value(tags_of(item)))
}

pub(super) struct Vpc;

#[async_trait]
impl Query for Vpc {
    const KIND: &'static str = "aws.ec2.vpc";

    fn rows() -> Vec<Field> {
        vec![
            id_row!("id", "vpc").required(),
            output("cidr_block"),
            Field::new("cidr_blocks", Type::texts()).by_kind().computed(),
            output("ipv6_cidr_block").by_kind(),
            flag("enable_dns_support").by_kind().computed(),
            flag("enable_dns_hostnames").by_kind().computed(),
            output("internet_gateway_id").by_kind(),
            output("egress_only_gateway_id").by_kind(),
            tag_row(),
        ]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let vpc = by_id(client, &VPCS, "VPC", asked).await?;
        let id = vpc.required(VPCS.id)?;
        let gateway = async |collection: &Collection| {
            let all = collection.survey(client).await?;
            let attached = all.iter().find(|gateway| attached_vpc(gateway) == Some(id));
            Ok(attached.and_then(|gateway| gateway.text(collection.id)).map(str::to_owned))
        };
        let (mut fields, internet, egress_only) = try_join3(
            dns_attributes(client, id, Survey),
            gateway(&INTERNET_GATEWAYS),
            gateway(&EGRESS_ONLY_GATEWAYS),
        )
        .await?;
        let blocks = ranges::ipv4_blocks(&vpc).filter_map(|block| block.text("cidrBlock"));
        fields.extend(with_tags(schema, &vpc).with("cidr_blocks", blocks.collect::<Vec<_>>()));
        set_text(&mut fields, "ipv6_cidr_block", ipv6_range(&vpc));
        set_text(&mut fields, "internet_gateway_id", internet.as_deref());
        set_text(&mut fields, "egress_only_gateway_id", egress_only.as_deref());
        Ok(fields)
    }
}

pub(super) struct Subnet;

#[async_trait]
impl Query for Subnet {
    const KIND: &'static str = "aws.ec2.subnet";

    fn rows() -> Vec<Field> {
        vec![
            id_row!("id", "subnet").required(),
            output("vpc_id"),
            output("availability_zone"),
            output("cidr_block"),
            output("ipv6_cidr_block").by_kind(),
            flag("ipv6_native").absent_means(false).computed(),
            tag_row(),
        ]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let subnet = by_id(client, &SUBNETS, "subnet", asked).await?;
        let mut fields = with_tags(schema, &subnet);
        set_text(&mut fields, "ipv6_cidr_block", ipv6_range(&subnet));
        Ok(fields)
    }
}

pub(super) struct SecurityGroup;

#[async_trait]
impl Query for SecurityGroup {
    const KIND: &'static str = "aws.ec2.security_group";

    fn rows() -> Vec<Field> {
        vec![id_row!("id", "sg").required(), output("vpc_id"), output("name").api("groupName")]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        Ok(rows::decode(schema, &by_id(client, &SECURITY_GROUPS, "security group", asked).await?))
    }
}

pub(super) struct NatGateway;

#[async_trait]
impl Query for NatGateway {
    const KIND: &'static str = "aws.ec2.nat_gateway";

    fn rows() -> Vec<Field> {
        let results = ["vpc_id", "subnet_id", "allocation_id", "public_ip"].map(output);
        [id_row!("id", "nat").required()].into_iter().chain(results).collect()
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let gateway = by_id(client, &NAT_GATEWAYS, "NAT gateway", asked).await?;
        if let Some(state @ ("deleting" | "deleted" | "failed")) = gateway.text("state") {
            let id = gateway.required(NAT_GATEWAYS.id)?;
            return Err(ApiError::refused(format!("the state of NAT gateway {id} is `{state}`")));
        }
        Ok(rows::decode(schema, &gateway).into_iter().chain(primary_address(&gateway)).collect())
    }
}

pub(super) struct Address;

#[async_trait]
impl Query for Address {
    const KIND: &'static str = "aws.ec2.eip";

    fn rows() -> Vec<Field> {
        vec![
            id_row!("id", "eipalloc").api("allocationId"),
            text("public_ip"),
            output("network_interface_id"),
        ]
    }

    fn check(arguments: &Fields) -> Vec<Invalid> {
        exactly_one(arguments, &["id", "public_ip"])
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let path = if asked.contains_key("id") { "id" } else { "public_ip" };
        let all = ADDRESSES.survey(client).await?;
        let mut all = all.iter().map(|address| rows::decode(schema, address));
        let address = all.find(|address| address.get(path) == asked.get(path));
        address.ok_or_else(|| absent("elastic IP", asked.text(path).unwrap_or_default(), asked))
    }
}
