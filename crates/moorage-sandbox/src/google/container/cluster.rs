//! Creating, showing and deleting clusters.

use http::StatusCode;
use serde_json::{Value, json};

use super::operations::{self, Work};
use super::{
    ControlPlane, endpoints, firewalls, listed_scope, listing, networking, pool, settings, versions,
};
use super::{already_exists, check_labels, check_name, find, link, parsed, pool_id, removal, seal};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};
use crate::google::projects::EPOCH;
use crate::google::{geography, id, token};

pub fn create(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let mut cluster = parsed(call, "Cluster", call.body.at("cluster"));
    check_name("cluster", cluster.text("name"))?;
    let id = format!("{}/{}", call.path, cluster.text("name"));
    if cloud.get(&id).is_some() {
        return Err(already_exists(&id));
    }
    check_labels(cluster.at("resourceLabels"))?;
    let mut pools = take_pools(&mut cluster)?;

    for (field, value) in
        crate::document::entries(&identity(&id, &token::random_hex(), &token::time(call.now)))
    {
        cluster.set(field, value.clone());
    }
    choose_version(&mut cluster)?;
    choose_locations(&id, &mut cluster)?;
    let mut changes = networking::place_cluster(cloud, &id, &mut cluster)?;
    endpoints::open(cloud, &id, &mut cluster)?;
    settings::complete_new(&id, &mut cluster)?;
    let plane = ControlPlane::found(&mut cluster, cloud.api_port)?;

    // Each pool must see the address ranges that the cluster and the pools before it have taken.
    let mut groups = Vec::new();
    for pool in &mut pools {
        groups.extend(pool::complete(cloud, call, (&id, &cluster), pool, &mut changes)?);
    }
    cluster.set_items("nodePools", pools);
    summarise_pools(&mut cluster);
    seal(call, "Cluster", &mut cluster);
    changes.extend(groups);
    changes.extend(firewalls::create(cloud, &id, &cluster, &changes));
    changes.push(Change::Found { id: id.clone(), plane });
    changes.push(Change::put(&id, cluster));
    Ok(Work::creation("CREATE_CLUSTER", &id, changes).start(cloud, call))
}

fn identity(id: &str, unique: &str, created: &str) -> Value {
    json!({
        "name": id::name(id),
        "id": unique,
        "location": id::place(id),
        "zone": id::place(id),
        "selfLink": link(id),
        "createTime": created,
        "status": "RUNNING",
    })
}

/// The pools that a request lists, or the one that it implies.
fn take_pools(cluster: &mut Value) -> Result<Vec<Value>> {
    let pools = cluster.items("nodePools").to_vec();
    if pools.is_empty() {
        let count =
            if cluster.flag("autopilot.enabled") { 1 } else { cluster.integer("initialNodeCount") };
        if count <= 0 {
            return Err(ApiError::invalid("Cluster.initial_node_count must be greater than zero."));
        }
        let mut pool = json!({ "name": "default-pool", "initialNodeCount": count });
        pool.set("config", cluster.unset("nodeConfig"));
        return Ok(vec![pool]);
    }
    if let Some(field) =
        ["initialNodeCount", "nodeConfig"].into_iter().find(|field| cluster.has(field))
    {
        let field = id::snake_case(field);
        return Err(ApiError::invalid(format!(
            "It's invalid to specify both cluster.{field} and a node pool."
        )));
    }
    for (index, pool) in pools.iter().enumerate() {
        if pools[..index].iter().any(|earlier| earlier["name"] == pool["name"]) {
            return Err(ApiError::invalid(format!(
                "Duplicate node pool name \"{}\".",
                pool.text("name")
            )));
        }
    }
    Ok(pools)
}

fn choose_version(cluster: &mut Value) -> Result<()> {
    let asked = cluster.text("initialClusterVersion").to_owned();
    cluster.fill("releaseChannel", json!({ "channel": versions::implied_channel(&asked) }));
    let version = versions::for_master(&asked, cluster.text("releaseChannel.channel"))?;
    for field in ["initialClusterVersion", "currentMasterVersion", "currentNodeVersion"] {
        cluster.set(field, version);
    }
    Ok(())
}

fn choose_locations(id: &str, cluster: &mut Value) -> Result<()> {
    cluster.fill("locations", default_zones(id));
    check_locations(id, cluster)
}

pub fn default_zones(id: &str) -> Vec<String> {
    match id::place(id) {
        zone if geography::is_zone(zone) => vec![zone.to_owned()],
        region => geography::zones(region).into_iter().take(3).collect(),
    }
}

pub fn check_locations(id: &str, cluster: &Value) -> Result<()> {
    let (home, zones) = (id::place(id), cluster.texts("locations"));
    if geography::is_zone(home) && !zones.contains(&home) {
        return Err(ApiError::invalid(format!(
            "The locations must include the cluster's own zone, \"{home}\"."
        )));
    }
    check_zones(id, &zones)
}

pub fn check_zones(id: &str, zones: &[&str]) -> Result<()> {
    let region = geography::region_of(id::place(id));
    for (index, zone) in zones.iter().enumerate() {
        if !geography::is_zone(zone) || geography::region_of(zone) != region {
            return Err(ApiError::invalid(format!(
                "Specified location \"{zone}\" is not a valid zone in the cluster's region \"{region}\"."
            )));
        }
        if zones[..index].contains(zone) {
            return Err(ApiError::invalid(format!(
                "Location \"{zone}\" is specified more than once."
            )));
        }
    }
    Ok(())
}

/// Brings up to date the fields in which a cluster repeats what its pools say.
pub fn summarise_pools(cluster: &mut Value) {
    let pools = cluster.items("nodePools").to_vec();
    cluster.set("nodeConfig", pools.first().map(|pool| pool.at("config").clone()));
    cluster.set_items(
        "instanceGroupUrls",
        pools.iter().flat_map(|pool| pool.items("instanceGroupUrls")).cloned().collect(),
    );
    let versions = pools.iter().filter_map(|pool| pool.given("version"));
    if let Some(oldest) = versions.min_by_key(|version| versions::numbers(version)) {
        cluster.set("currentNodeVersion", oldest);
    }
}

/// Adds what every cluster has, where it is missing: a planted one may have nothing.
pub fn identified(id: &str, stored: &Value) -> Value {
    let mut cluster = stored.clone();
    cluster.fill_all(&identity(id, &token::hex(id), EPOCH));
    cluster
}

pub fn list(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    if !call.reaches(id::place(&call.path)) {
        return Err(ApiError::rpc(
            StatusCode::SERVICE_UNAVAILABLE,
            "The service is currently unavailable.",
        ));
    }
    let clusters = cloud.list(listed_scope(call), "clusters");
    let reached = clusters.iter().filter(|(id, _)| call.reaches(id::place(id)));
    let mut outcome = listing("clusters", reached.map(|(id, body)| view(cloud, call, id, body)));
    let missing = call.unreachable().filter(|_| id::place(&call.path) == "-");
    outcome.body.set("missingZones", missing.map(|place| vec![place]));
    Ok(outcome)
}

pub fn view(cloud: &Cloud, call: &Call, id: &str, stored: &Value) -> Value {
    let mut cluster = identified(id, stored);
    if let Some(plane) = cloud.control_planes.get(id) {
        plane.show_port(&mut cluster);
    }
    let pools = stored.items("nodePools");
    cluster.set_items(
        "nodePools",
        pools.iter().map(|pool| pool::view(call, &pool_id(id, pool), pool)).collect(),
    );
    let nodes: i64 = pools
        .iter()
        .flat_map(|pool| super::groups::sizes(cloud, pool))
        .fold(0, i64::saturating_add);
    cluster.fill("currentNodeCount", (nodes > 0).then_some(nodes));
    call.schema().conceal("Cluster", &mut cluster);
    cluster
}

pub fn delete(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let cluster = find(cloud, &call.path)?;
    operations::check_free(cloud, &call.path)?;
    Ok(Work::deletion("DELETE_CLUSTER", &call.path, removal(&call.path, &cluster))
        .start(cloud, call))
}
