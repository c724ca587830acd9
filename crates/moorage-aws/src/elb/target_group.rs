//! A target group: the port that a listener forwards to, and how its health is checked.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::try_join;
use moorage_core::{Call, Field, Fields, Live, Marking, Model, ResourceId, Schema, Tie};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::{SERVICE, TARGET_GROUPS, attributes::Attributes, call, renamed};
use crate::{
    arn::Arn,
    client::{Client, Reply},
    description::Description,
    kind::Kind,
    references,
    rows::{self, flag, number, text},
    tags,
};

const NAME: &str = "TargetGroupName";
const MODIFY: Call = Call("ModifyTargetGroup");

const ATTRIBUTES: Attributes = Attributes {
    sort: TARGET_GROUPS,
    describe: "DescribeTargetGroupAttributes",
    modify: Call("ModifyTargetGroupAttributes"),
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let health = |row: Field, api| row.api(api).in_place(MODIFY).under("health_check", "");
    rows::regional(vec![
        super::name_row(NAME),
        text("vpc_id").api("VpcId").required(),
        number("port").api("Port").required(),
        text("protocol").api("Protocol").required(),
        text("ip_address_type").api("IpAddressType").absent_means("ipv4"),
        health(text("protocol"), "HealthCheckProtocol"),
        health(text("port"), "HealthCheckPort"),
        health(text("path"), "HealthCheckPath"),
        health(number("interval"), "HealthCheckIntervalSeconds"),
        health(number("timeout"), "HealthCheckTimeoutSeconds"),
        health(number("healthy_threshold"), "HealthyThresholdCount"),
        health(number("unhealthy_threshold"), "UnhealthyThresholdCount"),
        ATTRIBUTES.row(number("deregistration_delay"), "deregistration_delay.timeout_seconds"),
        ATTRIBUTES.row(
            flag("connection_termination"),
            "deregistration_delay.connection_termination.enabled",
        ),
        ATTRIBUTES.row(flag("preserve_client_ip"), "preserve_client_ip.enabled"),
        tags::row(),
    ])
});

static MODEL: Description = Description {
    complete: |fields| tags::check_characters(fields),
    references: |fields| references::to_ec2(fields, "vpc_id", Tie::Holds),
    holders_scope: |fields| Some(Arn::regional(fields, SERVICE, "")?.scope()),
    ..Description::new("aws.elb.target_group", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    let resource = format!("targetgroup/{}", fields.text("name")?);
    Some(Arn::regional(fields, SERVICE, &resource)?.provisional())
}

pub(super) struct TargetGroup;

#[async_trait]
impl Kind for TargetGroup {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let Some(item) = TARGET_GROUPS.find(client, read, NAME).await? else { return Ok(None) };
        let (live, attributes) = try_join!(
            TARGET_GROUPS.live(client, read, &SCHEMA, &item),
            ATTRIBUTES.read(client, &SCHEMA, item.required(TARGET_GROUPS.arn)?),
        )?;
        Ok(live.zip(attributes).map(|(mut live, attributes)| {
            live.fields.extend(attributes);
            live
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let parameters = renamed(SCHEMA.encode(create.fields), NAME, "Name");
        super::create(client, "CreateTargetGroup", parameters, create).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let changed = rows::changed_by(&SCHEMA, update, MODIFY);
        if !changed.is_empty() {
            let request = call(MODIFY.0, SCHEMA.encode(&changed)).idempotent();
            client.write(&request.with(TARGET_GROUPS.arn, update.proof.id().as_str())).await?;
        }
        ATTRIBUTES.update(client, &SCHEMA, update).await?;
        Ok(super::retag(client, update).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client
            .remove(&TARGET_GROUPS.on("DeleteTargetGroup", delete.proof.id().as_str()))
            .await?)
    }
}
