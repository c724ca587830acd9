//! Sets of DHCP options, and their association with a VPC.

use async_trait::async_trait;
use moorage_core::{Field, Fields, Json, Live, Marking, Tie, Type, Value};
use moorage_engine::{Create, Freshness};
use serde_json::json;

use super::{
    collection::{Collection, DHCP_OPTIONS, VPCS},
    entry::{Part, Slot},
    ids::id_row,
    resource::{Look, Table},
    wire::call,
};
use crate::{
    client::{ApiError, Reply, Request},
    rows::text,
};

pub(super) struct DhcpOptions;

#[async_trait]
impl Table for DhcpOptions {
    const KIND: &'static str = "aws.ec2.vpc_dhcp_options";
    const COLLECTION: &'static Collection = &DHCP_OPTIONS;
    const CREATE: &'static str = "CreateDhcpOptions";
    const DELETE: &'static str = "DeleteDhcpOptions";

    fn rows() -> Vec<Field> {
        vec![
            text("domain_name").by_kind(),
            Field::new("domain_name_servers", Type::texts()).by_kind(),
        ]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let values = |key| {
            let mut options = look.item.items("dhcpConfigurationSet").iter();
            let option = options.find(|option| option.text("key") == Some(key));
            option.map(|option| option.texts("valueSet", "value")).unwrap_or_default()
        };
        let mut fields = Fields::new().with("domain_name_servers", values("domain-name-servers"));
        super::set_text(&mut fields, "domain_name", values("domain-name").first().copied());
        Ok(Some(fields))
    }

    fn complete_create(request: Request, create: &Create<'_>) -> Request {
        let options = ["domain_name", "domain_name_servers"].into_iter().filter_map(|path| {
            let values = create.fields.get(path).map(Value::texts).filter(|v| !v.is_empty())?;
            Some(json!({"Key": path.replace('_', "-"), "Value": values}))
        });
        request.with("DhcpConfiguration", options.collect::<Json>())
    }
}

/// A VPC is born with its region's default set, so the entry is that it has this very one.
pub(super) struct DhcpAssociation;

#[async_trait]
impl Part for DhcpAssociation {
    const KIND: &'static str = "aws.ec2.vpc_dhcp_options_association";
    const MARKING: Marking = Marking::Unmarked;
    const CONTAINER: &'static str = "vpc_id";
    const LINKS: &'static [(&'static str, Tie)] = &[("dhcp_options_id", Tie::Holds)];

    fn rows() -> Vec<Field> {
        vec![id_row!("vpc_id", "vpc").required(), id_row!("dhcp_options_id", "dopt").required()]
    }

    fn key(fields: &Fields) -> Option<String> {
        Some(format!("dhcp-options/{}", fields.text("dhcp_options_id")?))
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let vpc = VPCS.find(slot.client, slot.container, freshness).await?;
        let vpc = vpc.filter(|vpc| vpc.text("dhcpOptionsId") == Some(slot.name()));
        Ok(vpc.map(|vpc| slot.live(Fields::new().with("dhcp_options_id", slot.name()), &vpc)))
    }

    fn create(slot: &Slot<'_>, _create: &Create<'_>) -> Request {
        associate(slot.container, slot.name()).idempotent()
    }

    fn delete(slot: &Slot<'_>, _live: &Live) -> Result<Request, ApiError> {
        Ok(associate(slot.container, "default"))
    }
}

fn associate(vpc: &str, options: &str) -> Request {
    call("AssociateDhcpOptions", json!({"VpcId": vpc, "DhcpOptionsId": options}))
}
