//! NAT gateways, and the elastic addresses that they translate to.

use async_trait::async_trait;
use moorage_core::{Field, Fields, Json, Phase, Tie, Type};

use super::{
    collection::{ADDRESSES, Collection, NAT_GATEWAYS},
    ids::id_row,
    resource::{Look, Table},
};
use crate::{
    client::{ApiError, Reply},
    rows::output,
};

pub(super) struct Address;

impl Table for Address {
    const KIND: &'static str = "aws.ec2.eip";
    const COLLECTION: &'static Collection = &ADDRESSES;
    const CREATE: &'static str = "AllocateAddress";
    const DELETE: &'static str = "ReleaseAddress";
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        vec![Field::new("domain", Type::Enum(&["vpc"])).default("vpc"), output("public_ip")]
    }
}

pub(super) struct NatGateway;

#[async_trait]
impl Table for NatGateway {
    const KIND: &'static str = "aws.ec2.nat_gateway";
    const COLLECTION: &'static Collection = &NAT_GATEWAYS;
    const CREATE: &'static str = "CreateNatGateway";
    const DELETE: &'static str = "DeleteNatGateway";
    const TAKES_TOKEN: bool = true;
    const LINKS: &'static [(&'static str, Tie)] =
        &[("subnet_id", Tie::Holds), ("allocation_id", Tie::Holds)];

    fn rows() -> Vec<Field> {
        vec![
            id_row!("subnet_id", "subnet").required(),
            id_row!("allocation_id", "eipalloc").required(),
            output("public_ip").by_kind(),
        ]
    }

    fn phase(item: &Json) -> Option<Phase> {
        Some(match item.text("state") {
            Some("pending") => Phase::Creating,
            Some("deleting") => Phase::Deleting,
            Some("deleted") => return None,
            Some("failed") => {
                Phase::Failed(item.text("failureMessage").unwrap_or("it failed").to_owned())
            }
            _ => Phase::Ready,
        })
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let mut fields = look.decoded();
        fields.extend(primary_address(look.item));
        Ok(Some(fields))
    }
}

/// `allocation_id` and `public_ip`.
pub(super) fn primary_address(gateway: &Json) -> Fields {
    let mut addresses = gateway.items("natGatewayAddressSet").iter();
    let primary = addresses.find(|address| address.flag("isPrimary") != Some(false));
    let mut fields = Fields::new();
    for (path, api) in [("allocation_id", "allocationId"), ("public_ip", "publicIp")] {
        super::set_text(&mut fields, path, primary.and_then(|address| address.text(api)));
    }
    fields
}
