//! A warm pool: machines that a group has started once and keeps ready.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Call, Fields, Live, Marking, Model, Phase, ResourceId, Schema, ServerId, Tie};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::{GROUP, NAME, group_at, name_in, on_group, unless_missing};
use crate::{
    client::{Client, Reply, Request, Service},
    description::Description,
    kind::Kind,
    references,
    rows::{self, number, text},
};

const SUFFIX: &str = "/warm-pool";
const PUT: Call = Call("PutWarmPool");
/// As a pool's limit, this means the group's own largest size.
const NO_LIMIT: i64 = -1;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text(GROUP).by_kind().required(),
        number("min_size").api("MinSize").in_place(PUT).zero_dropped().resets(),
        number("max_group_prepared_capacity")
            .api("MaxGroupPreparedCapacity")
            .in_place(PUT)
            .absent_means(NO_LIMIT)
            .resets_to(NO_LIMIT),
        text("pool_state").api("PoolState").in_place(PUT),
    ])
});

static MODEL: Description = Description {
    references: |fields| references::at(fields, GROUP, Tie::Within),
    ..Description::new("aws.autoscaling.warm_pool", &SCHEMA, Marking::Unmarked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    Some(ResourceId::new(format!("{}{SUFFIX}", fields.text(GROUP)?)))
}

pub(super) struct WarmPool;

#[async_trait]
impl Kind for WarmPool {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let arn = group_of(read.id);
        let group = group_at(client, arn, read.freshness).await?.unwrap_or_default();
        Ok(group.get("WarmPoolConfiguration").filter(|pool| pool.is_object()).map(|pool| {
            let fields = rows::decode(&SCHEMA, pool).with(GROUP, arn);
            let is_going = pool.text("Status") == Some("PendingDelete");
            let phase = if is_going { Phase::Deleting } else { Phase::Ready };
            Live { phase, ..Live::new(ServerId::new(arn), fields, pool.clone()) }
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        Ok(client.write(&put(create.fields)).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let mut fields = update.live.fields.clone();
        fields.extend(rows::changed_by(&SCHEMA, update, PUT));
        Ok(client.write(&put(&fields)).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let request = on_group("DeleteWarmPool", group_of(delete.proof.id()));
        Ok(unless_missing(client.write(&request.with("ForceDelete", true)).await).map(drop)?)
    }
}

fn group_of(id: &ResourceId) -> &str {
    id.as_str().strip_suffix(SUFFIX).unwrap_or_default()
}

fn put(fields: &Fields) -> Request {
    let request = Request::new(Service::AutoScaling, PUT.0, SCHEMA.encode(fields));
    request.with(NAME, fields.text(GROUP).map(name_in)).idempotent()
}
