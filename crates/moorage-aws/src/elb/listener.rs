//! A listener: one port of a load balancer, forwarded to one target group.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use moorage_core::{
    Call, Fields, Invalid, Json, Live, Marking, Model, Reference, ResourceId, Schema, Tie, Wire,
};
use moorage_engine::{CloudError, Create, Delete, Freshness, Read, Update};
use serde_json::json;

use super::{LISTENERS, LOAD_BALANCERS, call};
use crate::{
    client::{ApiError, Client, Reply, found},
    description::Description,
    entry::Entry,
    kind::Kind,
    references,
    rows::{self, number, text},
    tags,
};

/// Until AWS has named it, a listener is known by its port.
const PORT: Entry = Entry { container: "load_balancer_arn", sort: "port" };
const TARGET_GROUP: &str = "default_action.target_group_arn";
const CERTIFICATE: &str = "certificate_arn";
const MODIFY: Call = Call("ModifyListener");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let forward = Wire::Custom {
        encode: |arn| json!([{"Type": "forward", "TargetGroupArn": arn.to_json()}]),
        decode: |actions| Some((*actions.texts("", "TargetGroupArn").first()?).into()),
    };
    let certificate = Wire::Custom {
        encode: |arn| json!([{"CertificateArn": arn.to_json()}]),
        decode: |all| Some((*all.texts("", "CertificateArn").first()?).into()),
    };
    rows::regional(vec![
        text(PORT.container).api(LOAD_BALANCERS.arn).required(),
        number("port").api("Port").required(),
        text("protocol").api("Protocol").required().in_place(MODIFY),
        text(TARGET_GROUP).api("DefaultActions").wire(forward).required().in_place(MODIFY),
        // A listener that changes to TCP loses both of these by itself.
        text(CERTIFICATE)
            .api("Certificates")
            .wire(certificate)
            .in_place(MODIFY)
            .zero_dropped()
            .resets(),
        text("ssl_policy").api("SslPolicy").in_place(MODIFY).zero_dropped(),
        tags::row(),
    ])
});

static MODEL: Description = Description {
    complete,
    references,
    ..Description::new("aws.elb.listener", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    let port = fields.int("port")?.to_string();
    Some(ResourceId::provisional(PORT.id(fields.text(PORT.container)?, &port)))
}

fn complete(fields: &mut Fields) -> Vec<Invalid> {
    let is_secure = fields.text("protocol").map(|protocol| protocol == "TLS");
    let is_wrong = is_secure.is_some_and(|is_secure| is_secure != fields.contains_key(CERTIFICATE));
    let fault = || Invalid::new(CERTIFICATE, "is required with TLS, and with nothing else");
    Vec::from_iter(is_wrong.then(fault))
}

fn references(fields: &Fields) -> Vec<Reference> {
    let ties = [(PORT.container, Tie::Within), (TARGET_GROUP, Tie::Holds)];
    ties.map(|(path, tie)| references::at(fields, path, tie)).concat()
}

pub(super) struct Listener;

#[async_trait]
impl Kind for Listener {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (balancer, path, wanted) = match read.id.provisional_name() {
            Some(_) => PORT.split(read.id).map(|(arn, port)| (arn.to_owned(), "Port", port))?,
            None => (balancer_of(read.id), LISTENERS.arn, read.id.as_str()),
        };
        let listeners = all_of(client, &balancer, read.freshness).await?;
        match listeners.iter().find(|listener| listener.text(path) == Some(wanted)) {
            Some(listener) => Ok(LISTENERS.live(client, read, &SCHEMA, listener).await?),
            None => Ok(None),
        }
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        super::create(client, "CreateListener", SCHEMA.encode(create.fields), create).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        if !rows::changed_by(&SCHEMA, update, MODIFY).is_empty() {
            let request = call(MODIFY.0, SCHEMA.encode(update.fields))
                .with(LOAD_BALANCERS.arn, Json::Null)
                .with(LISTENERS.arn, update.proof.id().as_str());
            client.write(&request.idempotent()).await?;
        }
        Ok(super::retag(client, update).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client.remove(&LISTENERS.on("DeleteListener", delete.proof.id().as_str())).await?)
    }
}

/// None if the load balancer has gone.
pub(super) async fn all_of(
    client: &Client,
    balancer: &str,
    freshness: Freshness,
) -> Result<Arc<[Json]>, ApiError> {
    let request = LOAD_BALANCERS.on(LISTENERS.describe, balancer);
    Ok(found(client.list(&request, LISTENERS.items, freshness).await)?.unwrap_or_default())
}

/// A listener's ARN is its load balancer's, under another word and with one more segment.
fn balancer_of(listener: &ResourceId) -> String {
    let (stem, _) = listener.as_str().rsplit_once('/').unwrap_or_default();
    stem.replacen(":listener/", ":loadbalancer/", 1)
}
