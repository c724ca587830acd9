//! Internet gateways, and the egress-only ones that IPv6 has in place of NAT.

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Json, Tie};
use moorage_engine::Delete;
use serde_json::json;

use super::{
    collection::{Collection, EGRESS_ONLY_GATEWAYS, INTERNET_GATEWAYS},
    ids::id_row,
    resource::{Change, Look, Table},
    wire::call,
};
use crate::client::{ApiError, Client, Reply};

const ATTACH: Call = Call("AttachInternetGateway");

pub(super) struct InternetGateway;

#[async_trait]
impl Table for InternetGateway {
    const KIND: &'static str = "aws.ec2.internet_gateway";
    const COLLECTION: &'static Collection = &INTERNET_GATEWAYS;
    const CREATE: &'static str = "CreateInternetGateway";
    const DELETE: &'static str = "DeleteInternetGateway";
    const LINKS: &'static [(&'static str, Tie)] = &[("vpc_id", Tie::Holds)];
    /// Any public address in the VPC keeps it attached.
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        // One that is attached to nothing is attached in place. It never moves.
        vec![id_row!("vpc_id", "vpc").required().in_place_if(ATTACH, |_, _| false).after_create()]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        Ok(Some(attachment(look.item)))
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        let attached = change.by(ATTACH);
        let Some(vpc) = attached.text("vpc_id") else { return Ok(()) };
        let request = call(ATTACH.0, json!({"InternetGatewayId": change.id, "VpcId": vpc}));
        match change.client.write(&request.idempotent()).await {
            // By an earlier run, if the read that follows shows this VPC.
            Err(error) if error.has_code("Resource.AlreadyAssociated") => Ok(()),
            result => result,
        }
    }

    /// Only from the VPC that we attached it to, whatever a lagging read showed.
    async fn release(client: &Client, delete: &Delete<'_>) -> Result<(), ApiError> {
        let Some(vpc) = delete.fields.text("vpc_id") else { return Ok(()) };
        let id = delete.proof.server_id().as_str();
        let request = call("DetachInternetGateway", json!({"InternetGatewayId": id, "VpcId": vpc}));
        match client.remove(&request.idempotent()).await {
            Err(error) if error.has_code("Gateway.NotAttached") => Ok(()),
            result => result,
        }
    }
}

pub(super) struct EgressOnlyGateway;

#[async_trait]
impl Table for EgressOnlyGateway {
    const KIND: &'static str = "aws.ec2.egress_only_internet_gateway";
    const COLLECTION: &'static Collection = &EGRESS_ONLY_GATEWAYS;
    const CREATE: &'static str = "CreateEgressOnlyInternetGateway";
    const DELETE: &'static str = "DeleteEgressOnlyInternetGateway";
    const TAKES_TOKEN: bool = true;
    const LINKS: &'static [(&'static str, Tie)] = &[("vpc_id", Tie::Holds)];

    fn rows() -> Vec<Field> {
        vec![id_row!("vpc_id", "vpc").required()]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        Ok(Some(attachment(look.item)))
    }
}

fn attachment(gateway: &Json) -> Fields {
    attached_vpc(gateway).map(|vpc| ("vpc_id", vpc.into())).into_iter().collect()
}

pub(super) fn attached_vpc(gateway: &Json) -> Option<&str> {
    let mut attachments = gateway.items("attachmentSet").iter();
    attachments.find(|a| !matches!(a.text("state"), Some("detaching" | "detached")))?.text("vpcId")
}
