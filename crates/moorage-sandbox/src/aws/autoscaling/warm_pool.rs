//! Warm pools.

use serde_json::{Value, json};

use super::group::Group;
use super::{check, members, page, source};
use crate::aws::call::Call;
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::Result;
use crate::document::Document;

const POOL: &str = "WarmPoolConfiguration";

/// How many instances a group's pool should have.
pub fn size(group: &Group) -> i64 {
    let Some(pool) = group.body.get(POOL).filter(|pool| !pool.has("Status")) else { return 0 };
    let prepared =
        pool["MaxGroupPreparedCapacity"].as_i64().unwrap_or(group.body.integer("MaxSize"));
    prepared.saturating_sub(group.desired()).max(pool.integer("MinSize"))
}

pub fn put(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    let is_spot = source::has_spot_share(&group.body)
        || source::version(cloud, call, &group.body)?
            .has("LaunchTemplateData.InstanceMarketOptions");
    check(
        !is_spot,
        "You can't add a warm pool to an Auto Scaling group that requests Spot Instances.",
    )?;
    check(!group.body[POOL].has("Status"), "The warm pool is pending delete.")?;
    let mut pool =
        call.pick(&["InstanceReusePolicy", "MaxGroupPreparedCapacity", "MinSize", "PoolState"]);
    pool.fill_all(&group.body[POOL]);
    pool.fill_all(&json!({ "MinSize": 0, "PoolState": "Stopped" }));
    if pool["MaxGroupPreparedCapacity"] == -1 {
        pool.unset("MaxGroupPreparedCapacity");
    }
    let fits =
        pool["MaxGroupPreparedCapacity"].as_i64().is_none_or(|max| max >= pool.integer("MinSize"));
    check(fits, "MaxGroupPreparedCapacity must be greater than or equal to MinSize.")?;
    group.body.set(POOL, pool);
    group.store_and_scale(cloud, call)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let group = Group::named(cloud, call)?;
    let warm = members::of(cloud, call, group.name()).into_iter().filter(|it| it.is_warm);
    let mut reply = page(call, "Instances", warm.map(|it| (it.id, it.shown)).collect())?;
    reply.set(POOL, group.body[POOL].clone());
    Ok(reply)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut group = Group::named(cloud, call)?;
    check(group.body.has(POOL), format!("No warm pool found for group {}", group.name()))?;
    if !group.body[POOL].has("Status") {
        group.body[POOL].set("Status", "PendingDelete");
        cloud.schedule(&group.arn, call.operation_time, Step::Patch(json!({ POOL: null })));
    }
    group.store_and_scale(cloud, call)
}
