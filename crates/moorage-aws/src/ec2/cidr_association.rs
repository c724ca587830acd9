//! A further IPv4 range of a VPC.

use async_trait::async_trait;
use moorage_core::{Field, Fields, Json, Live, Marking, Phase};
use moorage_engine::{Create, Freshness};
use serde_json::json;

use super::{
    collection::VPCS,
    entry::{Part, Slot},
    ids::id_row,
    ranges,
    wire::call,
};
use crate::client::{ApiError, Reply, Request};

pub(super) struct CidrAssociation;

#[async_trait]
impl Part for CidrAssociation {
    const KIND: &'static str = "aws.ec2.vpc_ipv4_cidr_block_association";
    const MARKING: Marking = Marking::Shareable;
    const CONTAINER: &'static str = "vpc_id";

    fn rows() -> Vec<Field> {
        vec![id_row!("vpc_id", "vpc").required(), ranges::ipv4("cidr_block").required()]
    }

    fn key(fields: &Fields) -> Option<String> {
        Some(format!("cidr-block/{}", ranges::spelling(fields.text("cidr_block")?)))
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let vpc = VPCS.find(slot.client, slot.container, freshness).await?.unwrap_or_default();
        let read = |block: &Json| {
            let phase = match ranges::state(block) {
                Some("associating") => Phase::Creating,
                Some("associated") | None => Phase::Ready,
                Some("disassociating") => Phase::Deleting,
                Some(_) => return None,
            };
            Some(Live { phase, ..slot.live(Fields::new().with("cidr_block", slot.name()), block) })
        };
        let blocks = vpc.items("cidrBlockAssociationSet").iter();
        Ok(blocks.filter(|block| block.text("cidrBlock") == Some(slot.name())).find_map(read))
    }

    fn create(slot: &Slot<'_>, _create: &Create<'_>) -> Request {
        call("AssociateVpcCidrBlock", json!({"VpcId": slot.container, "CidrBlock": slot.name()}))
    }

    fn delete(_slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError> {
        let parameters = json!({"AssociationId": live.body.required("associationId")?});
        Ok(call("DisassociateVpcCidrBlock", parameters))
    }
}
