//! VPCs.

use async_trait::async_trait;
use futures::future::try_join;
use moorage_core::{Call, Field, Fields, Json, Phase};
use moorage_engine::Freshness;
use serde_json::json;

use super::{
    collection::{Collection, VPCS},
    ranges,
    resource::{Change, Look, Table},
    wire::{self, call},
};
use crate::{
    client::{ApiError, Client, Reply, found},
    rows::{flag, output},
};

const ATTRIBUTE: Call = Call("ModifyVpcAttribute");
const IPV6: Call = Call("AssociateVpcCidrBlock");
const AMAZON_BLOCK: &str = "assign_generated_ipv6_cidr_block";

pub(super) struct Vpc;

#[async_trait]
impl Table for Vpc {
    const KIND: &'static str = "aws.ec2.vpc";
    const COLLECTION: &'static Collection = &VPCS;
    const CREATE: &'static str = "CreateVpc";
    const DELETE: &'static str = "DeleteVpc";
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        let attribute = |path, api| flag(path).api(api).in_place(ATTRIBUTE).after_create();
        vec![
            ranges::ipv4("cidr_block").required(),
            flag(AMAZON_BLOCK).api("amazonProvidedIpv6CidrBlock").in_place(IPV6),
            attribute("enable_dns_support", "enableDnsSupport.value"),
            attribute("enable_dns_hostnames", "enableDnsHostnames.value"),
            output("ipv6_cidr_block").by_kind(),
        ]
    }

    fn phase(item: &Json) -> Option<Phase> {
        Some(phase_with_blocks(item))
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let attributes = found(dns_attributes(look.client, look.id, look.freshness).await)?;
        let Some(mut fields) = attributes else { return Ok(None) };
        let block = amazon_block(look.item);
        fields.extend(look.decoded().with(AMAZON_BLOCK, block.is_some()));
        super::set_text(
            &mut fields,
            "ipv6_cidr_block",
            block.and_then(|b| b.text("ipv6CidrBlock")),
        );
        Ok(Some(fields))
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        // One in a request, and host names only while there is DNS.
        let mut attributes: Vec<_> = change.by(ATTRIBUTE).into_iter().collect();
        if change.update.fields.bool("enable_dns_support") != Some(false) {
            attributes.reverse();
        }
        for attribute in attributes {
            let parameters = wire::parameters(change.schema, &Fields::from_iter([attribute]));
            let request = call(ATTRIBUTE.0, parameters).with("VpcId", change.id);
            change.client.write(&request.idempotent()).await?;
        }
        let block = amazon_block(&change.update.live.body);
        match (change.by(IPV6).bool(AMAZON_BLOCK), block) {
            (Some(true), None) => {
                let parameters = json!({"VpcId": change.id, "AmazonProvidedIpv6CidrBlock": true});
                change.client.write(&call(IPV6.0, parameters)).await
            }
            (Some(false), Some(block)) => {
                let parameters = json!({"AssociationId": block.required("associationId")?});
                change.client.remove(&call("DisassociateVpcCidrBlock", parameters)).await
            }
            _ => Ok(()),
        }
    }
}

/// Of a VPC or a subnet. An IPv6 block has no range until it is associated.
pub(super) fn phase_with_blocks(item: &Json) -> Phase {
    let is_associating = ranges::ipv6_blocks(item).any(|b| ranges::state(b) == Some("associating"));
    match item.text("state") == Some("pending") || is_associating {
        true => Phase::Creating,
        false => Phase::Ready,
    }
}

fn amazon_block(vpc: &Json) -> Option<&Json> {
    ranges::ipv6_blocks(vpc)
        .find(|block| block.text("ipv6Pool").is_none_or(|pool| pool == "Amazon"))
}

/// No listing shows these.
pub(super) async fn dns_attributes(
    client: &Client,
    id: &str,
    freshness: Freshness,
) -> Result<Fields, ApiError> {
    let ask = async |name: &str| {
        let request = call("DescribeVpcAttribute", json!({"VpcId": id, "Attribute": name}));
        let value = client.read(&request, freshness).await?.flag(&format!("{name}.value"));
        value.ok_or_else(|| ApiError::malformed(&format!("has no `{name}`")))
    };
    let (support, hostnames) = try_join(ask("enableDnsSupport"), ask("enableDnsHostnames")).await?;
    Ok(Fields::new().with("enable_dns_support", support).with("enable_dns_hostnames", hostnames))
}
