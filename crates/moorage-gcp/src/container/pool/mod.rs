//! A GKE node pool. It has no stamp, since new labels would roll its nodes, and no id of its own:
//! it is known by its name and its cluster's id.

mod fields;
mod naming;
mod rules;
pub(super) mod wire;

use async_trait::async_trait;
pub(super) use fields::{
    TABLE, bandwidth_tier, cgroup_mode, confidential_instance_type, containerd, keep_one_strategy,
    kernel_module_policy, logging_variant, shielded_instance, upgrade_settings,
};
use moorage_core::{
    Difference, Disposal, Fields, Invalid, KindName, Live, Marking, Model, Reference, ResourceId,
    Schema, Succession, Tie, Uid,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};
pub(super) use rules::check_strategy;
use serde_json::json;
pub(super) use wire::create_body;

use super::{
    calls::{Subject, find_cluster},
    declared,
    ids::{ClusterId, PoolId},
    inside,
};
use crate::{client::Client, iam::use_of_account, kind::Kind};

pub(super) struct NodePool;

impl Model for NodePool {
    fn kind(&self) -> KindName {
        KindName::new("gcp.container.node_pool")
    }

    fn schema(&self) -> &Schema {
        &TABLE.schema
    }

    fn marking(&self) -> Marking {
        Marking::Unmarked
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rules::complete(fields, settings)
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(ClusterId::named(fields, "cluster")?.pool(fields.text("name")?).into())
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let cluster = ClusterId::named(fields, "cluster");
        let cluster = cluster.map(|cluster| Reference { id: cluster.into(), tie: Tie::Within });
        let account = fields.text("node_config.service_account").and_then(use_of_account);
        cluster.into_iter().chain(account).collect()
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        declared::disposal(fields)
    }

    fn succession(&self, _fields: &Fields) -> Succession {
        Succession::CreateFirst
    }

    fn stand_in(&self, fields: &Fields, owner: &Uid) -> Option<Fields> {
        let mut stand_in =
            fields.clone().with("name", naming::of_stand_in(fields.text("name")?, owner));
        stand_in.remove("name_prefix");
        // It is there to be deleted, whatever the pool that it covers for allows.
        stand_in.remove("deletion_policy");
        // Its size is that of the live pool, which `inherit` gives as the initial one.
        if let Some(size) = stand_in.remove("node_count") {
            stand_in.set("initial_node_count", size);
        }
        // A range that a pool makes goes with that pool. The stand-in uses the cluster's.
        if fields.bool("network_config.create_pod_range") == Some(true) {
            for name in ["create_pod_range", "pod_range", "pod_ipv4_cidr_block"] {
                stand_in.remove(&format!("network_config.{name}"));
            }
        }
        Some(stand_in)
    }

    fn inherit(&self, fields: &Fields, predecessor: &Live) -> Fields {
        let Some(total) = predecessor.body[wire::TOTAL_SIZE].as_u64() else { return Fields::new() };
        let zones = match fields.list("node_locations") {
            [] => predecessor.fields.list("node_locations"),
            declared => declared,
        };
        // Rounded up: an autoscaler leaves zones uneven, and all their pods need room.
        let per_zone = total.div_ceil(zones.len().max(1) as u64);
        Fields::new().with("initial_node_count", per_zone as i64)
    }

    fn update_warnings(&self, updates: &[Difference], live: &Live) -> Vec<String> {
        let resizes = updates.iter().any(|update| update.path == "node_count");
        let stops = updates.iter().any(|update| update.path == "autoscaling");
        let fights = resizes && !stops && live.fields.bool("autoscaling") == Some(true);
        let warning = "the autoscaler also sizes this pool, and will undo `node_count`; write \
                       `initial_node_count` instead";
        fights.then(|| warning.to_owned()).into_iter().collect()
    }
}

#[async_trait]
impl Kind for NodePool {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let id = PoolId::of(read.id)?;
        let Some(cluster) = find_cluster(client, id.cluster, read.freshness).await? else {
            return Ok(None);
        };
        let Some(mut live) = wire::live(id, &cluster)? else { return Ok(None) };
        wire::add_size(client, &mut live, read.freshness).await?;
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = json!({"nodePool": create_body(create.fields)});
        Subject::Pool(PoolId::of(create.id)?).create(client, request).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let pool = Subject::Pool(PoolId::of(update.proof.id())?);
        pool.update(client, TABLE.steps(&update.into())).await
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let pool = PoolId::of(delete.proof.id())?;
        if let Some(successor) = delete.successor {
            inside::drain(client, pool, successor, delete.access).await?;
        }
        Subject::Pool(pool).delete(client).await
    }
}
