//! What the table alone cannot say about a cluster's create request and its reply.

use moorage_core::{Fields, Json, Live, STAMP_KEY, ServerId, Uid, Value, json_at, set_json};
use moorage_engine::Part;
use serde_json::json;

use super::TABLE;
use crate::{
    client::{ApiError, required_text},
    container::{
        calls::phase,
        ids::{ClusterId, is_zone},
        pool,
    },
    stamp,
};

pub(in crate::container) fn create_request(fields: &Fields, parts: &[Part], owner: &Uid) -> Json {
    let mut cluster = TABLE.create_body(fields);
    cluster["resourceLabels"][STAMP_KEY] = owner.as_str().into();
    if let Some(zone) = fields.text("location").filter(|location| is_zone(location))
        && let Some(Json::Array(zones)) = cluster.get_mut("locations")
    {
        zones.insert(0, zone.into());
    }
    choose_networking(&mut cluster, fields);
    complete_endpoints(&mut cluster, fields);
    add_pools(&mut cluster, fields, parts);
    json!({"cluster": cluster})
}

/// A false `useIpAliases` alone leaves the choice to GKE. Routes have to be asked for.
fn choose_networking(cluster: &mut Json, fields: &Fields) {
    let by_routes = match fields.text("networking_mode") {
        Some(mode) => mode == "ROUTES",
        None if fields.contains_key("cluster_ipv4_cidr") => true,
        None if fields.has_block("ip_allocation_policy") => false,
        None => return,
    };
    cluster["ipAllocationPolicy"]["useIpAliases"] = (!by_routes).into();
    if by_routes {
        cluster["ipAllocationPolicy"]["useRoutes"] = true.into();
    }
}

fn complete_endpoints(cluster: &mut Json, fields: &Fields) {
    // As the provider has it, IP endpoints are on unless a file turns them off.
    let enabled = "controlPlaneEndpointsConfig.ipEndpointsConfig.enabled";
    if cluster.get("controlPlaneEndpointsConfig").is_some() && json_at(cluster, enabled).is_none() {
        set_json(cluster, enabled, true.into());
    }
    // The older message has its own flag for private nodes. Left out it is false, and GKE refuses
    // a request in which the two disagree.
    if let Some(private) = cluster.get_mut("privateClusterConfig")
        && let Some(nodes) = fields.bool("private_cluster_config.enable_private_nodes")
    {
        private["enablePrivateNodes"] = nodes.into();
    }
}

fn add_pools(cluster: &mut Json, fields: &Fields, parts: &[Part]) {
    // An implied pool is a size and a `nodeConfig`. That form has no place for a version.
    if let [Part { fields: implied, implied: true }] = parts
        && !implied.contains_key("version")
    {
        let mut body = pool::create_body(implied);
        for (from, to) in [("initialNodeCount", "initialNodeCount"), ("config", "nodeConfig")] {
            if let Some(value) = body.get_mut(from) {
                cluster[to] = value.take();
            }
        }
        return;
    }
    if !parts.is_empty() {
        cluster["nodePools"] = parts.iter().map(|part| pool::create_body(part.fields)).collect();
    }
    // No pool has taken this size over. It is sent, for GKE to act on or refuse.
    if !parts.iter().any(|part| part.implied)
        && let Some(size @ 1..) = fields.int("initial_node_count")
    {
        cluster["initialNodeCount"] = size.into();
    }
}

pub(in crate::container) fn live(id: ClusterId, body: Json) -> Result<Live, ApiError> {
    let server_id = ServerId::new(required_text(&body, "id")?);
    let mut fields =
        TABLE.schema.decode(&body).with("project", id.project).with("location", id.location);
    for (path, api) in [
        // At the top of the reply these two are bare names, which do not tell a host project.
        ("network", "networkConfig.network"),
        ("subnetwork", "networkConfig.subnetwork"),
        ("min_master_version", "currentMasterVersion"),
        ("node_version", "currentNodeVersion"),
        ("initial_node_count", "initialNodeCount"),
    ] {
        if let Some(value) = json_at(&body, api).and_then(Value::from_json) {
            fields.set(path, value);
        }
    }
    // GKE need not repeat the request for a client certificate. The certificate shows it.
    if fields.text("master_auth.client_certificate").is_some_and(|text| !text.is_empty()) {
        fields.set("master_auth.client_certificate_config.issue_client_certificate", true);
    }
    if let Some(Value::List(zones)) = fields.get_mut("node_locations") {
        zones.retain(|zone| zone.as_text() != Some(id.location));
    }
    let stamp = stamp::take_from_labels(&mut fields, "resource_labels");
    if let Some(Value::Map(mut labels)) = fields.get("resource_labels").cloned() {
        fields.set("effective_labels", labels.clone());
        labels.retain(|key, _| !key.starts_with("goog-"));
        fields.set("terraform_labels", labels);
    }
    let phase = phase(&body);
    // Someone's pool would be lost with the cluster. Those that GKE made by itself are its own.
    let is_automatic = |pool: &&Json| {
        fields.bool("enable_autopilot") == Some(true)
            || pool["autoscaling"]["autoprovisioned"] == true
    };
    let pools =
        body["nodePools"].as_array().into_iter().flatten().filter(|pool| !is_automatic(pool));
    let holders = pools.filter_map(|pool| Some(id.pool(pool["name"].as_str()?).into())).collect();
    Ok(Live { stamp, phase, holders, ..Live::new(server_id, fields, body) })
}
