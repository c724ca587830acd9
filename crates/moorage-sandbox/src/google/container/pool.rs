//! Creating, showing and deleting node pools.

use serde_json::{Value, json};

use super::operations::{self, Work};
use super::{already_exists, check_name, find, link, parsed, pool_id, removal, seal};
use super::{cluster, groups, networking, node_config, versions};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};
use crate::google::id;

pub fn create(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let cluster_id = id::parent(&call.path);
    let cluster = find(cloud, cluster_id)?;
    let mut pool = parsed(call, "NodePool", call.body.at("nodePool"));
    let id = pool_id(cluster_id, &pool);
    if cloud.get(&id).is_some() {
        return Err(already_exists(&id));
    }
    if cluster.flag("autopilot.enabled") {
        return Err(ApiError::invalid("Autopilot node pools cannot be accessed or modified."));
    }
    let mut changes = Vec::new();
    let groups = complete(cloud, call, (cluster_id, &cluster), &mut pool, &mut changes)?;
    operations::check_free(cloud, &id)?;
    changes.extend(groups);
    changes.push(Change::put(&id, pool));
    Ok(Work::creation("CREATE_NODE_POOL", &id, changes).start(cloud, call))
}

/// Completes a new pool, adds any range that it needs to `ranges`, and returns its groups.
pub fn complete(
    cloud: &Cloud,
    call: &Call,
    (cluster_id, cluster): (&str, &Value),
    pool: &mut Value,
    ranges: &mut Vec<Change>,
) -> Result<Vec<Change>> {
    check_name("node_pool", pool.text("name"))?;
    let id = pool_id(cluster_id, pool);
    if pool.integer("initialNodeCount") < 0 {
        return Err(ApiError::invalid("Node_pool.initial_node_count must not be negative."));
    }
    pool.fill("locations", cluster.at("locations").clone());
    pool.fill("maxPodsConstraint", cluster.at("defaultMaxPodsConstraint").clone());
    pool.fill_all(&json!({
        "locations": cluster::default_zones(cluster_id),
        "management": { "autoRepair": true, "autoUpgrade": true },
        "maxPodsConstraint.maxPodsPerNode": "110",
        "upgradeSettings": { "maxSurge": 1 },
    }));
    pool.set("podIpv4CidrSize", pod_range_size(pool.integer("maxPodsConstraint.maxPodsPerNode"))?);
    pool.set(
        "version",
        versions::for_nodes(pool.text("version"), cluster.text("currentMasterVersion"))?,
    );
    pool.set("selfLink", link(&id));
    pool.set("status", "RUNNING");
    pool.unset("instanceGroupUrls");
    cluster::check_zones(&id, &pool.texts("locations"))?;
    complete_autoscaling(pool)?;
    complete_upgrade_settings(pool)?;
    networking::place_pool(cloud, &id, cluster, pool, ranges)?;

    let mut config = pool.unset("config").unwrap_or_default();
    node_config::complete_new(cloud, cluster, &mut config)?;
    pool.set("config", config);
    let groups = groups::spread(cloud, call, &id, pool);
    seal(call, "NodePool", pool);
    Ok(groups)
}

/// A node gets at least twice as many addresses as it may run pods.
fn pod_range_size(max_pods: i64) -> Result<u32> {
    if !(8..=512).contains(&max_pods) {
        return Err(ApiError::invalid(
            "The maximum number of pods per node must be between 8 and 512.",
        ));
    }
    Ok(32 - (2 * max_pods.unsigned_abs()).next_power_of_two().ilog2())
}

pub fn complete_autoscaling(pool: &mut Value) -> Result<()> {
    if !pool.flag("autoscaling.enabled") {
        return Ok(());
    }
    let limits =
        |min, max| (pool.at("autoscaling").integer(min), pool.at("autoscaling").integer(max));
    let (min, max) = match (
        limits("minNodeCount", "maxNodeCount"),
        limits("totalMinNodeCount", "totalMaxNodeCount"),
    ) {
        (limits, (0, 0)) | ((0, 0), limits) => limits,
        _ => {
            return Err(ApiError::invalid(
                "Autoscaling limits are either per zone or in total, not both.",
            ));
        }
    };
    if min < 0 || max < min {
        return Err(ApiError::invalid(
            "The maximum node count must be at least the minimum, and neither may be negative.",
        ));
    }
    let interruptible = pool.flag("config.spot") || pool.flag("config.preemptible");
    pool.fill("autoscaling.locationPolicy", if interruptible { "ANY" } else { "BALANCED" });
    Ok(())
}

pub fn complete_upgrade_settings(pool: &mut Value) -> Result<()> {
    pool.fill("upgradeSettings.strategy", "SURGE");
    if pool.integer("upgradeSettings.maxSurge") < 0
        || pool.integer("upgradeSettings.maxUnavailable") < 0
    {
        return Err(ApiError::invalid("max_surge and max_unavailable must not be negative."));
    }
    Ok(())
}

pub fn view(call: &Call, id: &str, stored: &Value) -> Value {
    let mut pool = stored.clone();
    pool.fill_all(&json!({ "selfLink": link(id), "status": "RUNNING" }));
    call.schema().conceal("NodePool", &mut pool);
    pool
}

pub fn delete(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let pool = find(cloud, &call.path)?;
    operations::check_free(cloud, &call.path)?;
    Ok(Work::deletion("DELETE_NODE_POOL", &call.path, removal(&call.path, &pool))
        .start(cloud, call))
}
