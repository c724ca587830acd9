//! What lets one VPC resolve the names of a private zone.

use std::sync::LazyLock;

use async_trait::async_trait;
use http::Method;
use moorage_core::{Fields, Json, Live, Marking, Model, ResourceId, Schema, ServerId, Tie};
use moorage_engine::{CloudError, Create, Delete, Read};

use super::{NAMESPACE, ZONE, call, zone};
use crate::{
    arn::last_segment,
    client::{Client, Xml},
    description::Description,
    entry::Entry,
    kind::Kind,
    references,
    rows::{self, text},
};

const VPC: Entry = Entry { container: ZONE, sort: "vpc" };

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| rows::regional(vec![super::zone_row(ZONE), text("vpc_id").required()]));

static MODEL: Description = Description {
    references: |fields| references::to_ec2(fields, "vpc_id", Tie::Uses),
    ..Description::new("aws.route53.zone_association", &SCHEMA, Marking::Shareable, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    Some(VPC.id(&super::zone_arn(fields)?, fields.text("vpc_id")?))
}

pub(super) struct Association;

#[async_trait]
impl Kind for Association {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (zone, vpc) = VPC.split(read.id)?;
        let zone = last_segment(zone);
        let found = zone::get(client, zone, read.freshness).await?;
        Ok(found.filter(|found| zone::vpcs_of(found).contains(&vpc)).map(|_| {
            let fields = Fields::new().with(ZONE, zone).with("vpc_id", vpc);
            Live::new(ServerId::new(zone), fields, Json::Null)
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let (zone, vpc) = VPC.split(create.id)?;
        let path = [last_segment(zone), "associatevpc"];
        let body = document("AssociateVPCWithHostedZoneRequest", vpc, create.fields);
        Ok(client
            .write(&call("AssociateVPCWithHostedZone", Method::POST, &path).xml(&body))
            .await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (zone, vpc) = VPC.split(delete.proof.id())?;
        let path = [last_segment(zone), "disassociatevpc"];
        let body = document("DisassociateVPCFromHostedZoneRequest", vpc, delete.fields);
        let request = call("DisassociateVPCFromHostedZone", Method::POST, &path).xml(&body);
        Ok(client.remove(&request).await.map_err(|error| match error.code() {
            "LastVPCAssociation" => error.with_hint(
                "a private zone must keep one VPC; associate another with it, or delete the zone",
            ),
            _ => error,
        })?)
    }
}

fn document(root: &'static str, vpc: &str, fields: &Fields) -> Xml {
    let region = Xml::text("VPCRegion", fields.text("region").unwrap_or_default());
    let vpc = Xml::element("VPC", [region, Xml::text("VPCId", vpc)]);
    Xml::element(root, [vpc]).namespace(NAMESPACE)
}
