//! What the table alone cannot say about a pool's create request and its reply.

use futures::future::{join_all, try_join_all};
use moorage_core::{Fields, Json, Live, Phase, ResourceId, ServerId, Traits, json_at};
use moorage_engine::Freshness;

use super::TABLE;
use crate::{
    client::{Api, ApiError, Client, Request, required_text},
    container::{calls::phase, change::items_at, ids::PoolId},
    leftovers::identity,
    names::{last_segment, relative},
};

/// Where the body of a live pool holds its cluster's `nodeConfigDefaults`.
pub(super) const CLUSTER_DEFAULTS: &str = "clusterDefaults";
/// Where it holds the number of its nodes in all zones together.
pub(in crate::container) const TOTAL_SIZE: &str = "totalSize";
/// A pool with more groups on record has been replaced, and most of them are gone.
const MOST_GUESSES: usize = 6;

pub(in crate::container) fn create_body(fields: &Fields) -> Json {
    let mut body = TABLE.create_body(fields);
    if let Some(size) = fields.int("node_count") {
        body["initialNodeCount"] = size.into();
    }
    body
}

/// The pool `id` as its cluster's reply shows it, still without its size.
pub(in crate::container) fn live(id: PoolId, cluster: &Json) -> Result<Option<Live>, ApiError> {
    let Some(pool) = items_at(cluster, "nodePools").iter().find(|pool| pool["name"] == id.name)
    else {
        return Ok(None);
    };
    let fields = (TABLE.schema.decode(pool))
        .with("project", id.cluster.project)
        .with("location", id.cluster.location)
        .with("cluster", id.cluster.name);
    let phase = match phase(cluster) {
        passing @ (Phase::Creating | Phase::Deleting) => passing,
        _ => phase(pool),
    };
    let mut body = pool.clone();
    let defaults = json_at(cluster, "nodePoolDefaults.nodeConfigDefaults");
    body[CLUSTER_DEFAULTS] = defaults.cloned().unwrap_or_default();
    let server_id = ServerId::new(required_text(cluster, "id")?);
    Ok(Some(Live { phase, ..Live::new(server_id, fields, body) }))
}

/// Adds the size, which only the pool's instance groups know. `node_count` is per zone.
pub(in crate::container) async fn add_size(
    client: &Client,
    live: &mut Live,
    freshness: Freshness,
) -> Result<(), ApiError> {
    let urls = items_at(&live.body, "instanceGroupUrls").iter().filter_map(Json::as_str);
    let reads = urls.map(|url| client.find(Request::get(Api::Compute, relative(url)), freshness));
    // A pool can go on naming a group that is gone.
    let groups: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();

    let managed: Vec<_> =
        groups.iter().filter_map(|group| group["instanceGroup"].as_str()).collect();
    live.fields.set("managed_instance_group_urls", managed);
    let total: i64 = groups.iter().filter_map(|group| group["targetSize"].as_i64()).sum();
    if let Some(per_zone) = total.checked_div(groups.len() as i64) {
        live.fields.set("node_count", per_zone);
        live.body[TOTAL_SIZE] = total.into();
    }
    Ok(())
}

/// Asks for the groups that the pool `id` has had, for [`add_size`] to find among the survey's
/// replies. Only the cluster's reply says which it has now, so a wrong guess costs only its wait.
pub(crate) async fn read_ahead(client: &Client, id: &ResourceId, cluster: &Traits) {
    let Ok(pool) = PoolId::of(id) else { return };
    let managers = cluster.identities.iter().filter_map(identity::manager_in);
    let managers: Vec<_> = managers.filter(|it| is_named_for(pool, it.as_str())).collect();
    if managers.len() <= MOST_GUESSES {
        let read = |it: &ResourceId| {
            client.find(Request::get(Api::Compute, it.as_str()), Freshness::Survey)
        };
        join_all(managers.iter().map(read)).await;
    }
}

/// A group is `gke-CLUSTER-POOL-HASH-grp`, with either name perhaps cut short.
fn is_named_for(pool: PoolId, manager: &str) -> bool {
    let names = last_segment(manager).strip_prefix("gke-").and_then(|it| it.rsplitn(3, '-').nth(2));
    let names = names.unwrap_or_default();
    names.match_indices('-').any(|(at, _)| {
        pool.cluster.name.starts_with(&names[..at]) && pool.name.starts_with(&names[at + 1..])
    })
}
