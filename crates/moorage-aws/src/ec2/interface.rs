//! Network interfaces that outlive their instance, and so give it a fixed address.

use std::net::Ipv4Addr;

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Tie, Type};
use serde_json::json;

use super::{
    collection::{Collection, NETWORK_INTERFACES},
    ids::{self, id_row},
    resource::{Change, Look, Table},
    wire::call,
};
use crate::{
    client::{ApiError, Reply},
    rows::{flag, number, output, text},
};

const ATTRIBUTE: Call = Call("ModifyNetworkInterfaceAttribute");

pub(super) struct Interface;

#[async_trait]
impl Table for Interface {
    const KIND: &'static str = "aws.ec2.network_interface";
    const COLLECTION: &'static Collection = &NETWORK_INTERFACES;
    const CREATE: &'static str = "CreateNetworkInterface";
    const DELETE: &'static str = "DeleteNetworkInterface";
    const TAKES_TOKEN: bool = true;
    const LINKS: &'static [(&'static str, Tie)] =
        &[("subnet_id", Tie::Holds), ("security_groups", Tie::Holds)];
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        vec![
            id_row!("subnet_id", "subnet").required(),
            // The subnet chooses one if none is given.
            text("private_ip").api("privateIpAddress").check(|value| {
                let is_address = value.as_text()?.parse::<Ipv4Addr>().is_ok();
                (!is_address).then(|| format!("is {value}, which is not an IPv4 address"))
            }),
            number("ipv6_address_count"),
            security_groups().in_place(ATTRIBUTE),
            text("description").absent_means("").in_place(ATTRIBUTE).resets(),
            flag("source_dest_check").in_place(ATTRIBUTE).resets_to(true).after_create(),
            output("ipv6_address").by_kind(),
        ]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let addresses = look.item.texts("ipv6AddressesSet", "ipv6Address");
        let mut fields = (look.decoded())
            .with("security_groups", look.item.texts("groupSet", "groupId"))
            .with("ipv6_address_count", addresses.len() as i64);
        super::set_text(&mut fields, "ipv6_address", addresses.first().copied());
        Ok(Some(fields))
    }

    /// A request changes one attribute.
    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        for (path, value) in change.by(ATTRIBUTE) {
            let request = call(ATTRIBUTE.0, json!({"NetworkInterfaceId": change.id})).idempotent();
            let request = match path.as_str() {
                "security_groups" => request.with("SecurityGroupId", value.to_json()),
                "description" => request.with("Description.Value", value.to_json()),
                _ => request.with("SourceDestCheck.Value", value.to_json()),
            };
            change.client.write(&request).await?;
        }
        Ok(())
    }

    fn is_still_held(error: &ApiError) -> bool {
        error.has_code("InvalidParameterValue") && error.message.contains("in use")
    }
}

pub(super) fn security_groups() -> Field {
    Field::new("security_groups", Type::text_set()).api("groupSet").check(|id| ids::fault(id, "sg"))
}
