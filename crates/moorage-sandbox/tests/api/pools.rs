use serde_json::{Value, json};

use crate::client::{Answer, Client};
use crate::clusters::{CLUSTER, CLUSTER_ID, update, with_cluster};
use crate::path_of;

fn create(client: &Client, pool: Value) -> Answer {
    client.post(&format!("{CLUSTER}/nodePools"), json!({ "nodePool": pool }))
}

fn path(pool: &str) -> String {
    format!("{CLUSTER}/nodePools/{pool}")
}

#[test]
fn gke_adds_its_own_metadata_taint_and_labels() {
    let client = with_cluster(json!({}));
    let gpus = |count| {
        json!({ "name": "gpu", "config": {
        "accelerators": [{ "acceleratorType": "nvidia-l4", "acceleratorCount": count }], "metadata": { "a": "b" },
    } })
    };
    create(&client, gpus(0)).refused(400, "badRequest", "Accelerator count");
    create(&client, gpus(1)).ok();
    client.send("PUT", &path("gpu"), json!({ "taints": {}, "resourceLabels": {} })).ok();

    let config = &client.get(&path("gpu")).ok()["config"];
    assert_eq!(config["metadata"], json!({ "a": "b", "disable-legacy-endpoints": "true" }));
    assert_eq!(config["accelerators"][0]["acceleratorCount"], "1");
    assert_eq!(
        config["taints"],
        json!([{ "key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE" }])
    );
    assert_eq!(config["resourceLabels"]["goog-gke-accelerator-type"], "nvidia-l4");
}

#[test]
fn a_pools_size_is_in_its_instance_groups() {
    let client = with_cluster(json!({}));
    let pool = path("default-pool");
    client.post(&format!("{pool}:setSize"), json!({ "nodeCount": 4 })).ok();
    client.send("PUT", &pool, json!({ "locations": ["europe-west4-b", "europe-west4-c"] })).ok();

    let read = client.get(&pool).ok();
    let groups = read["instanceGroupUrls"].as_array().unwrap();
    assert_eq!(
        groups
            .iter()
            .map(|link| client.get(&path_of(link)).ok()["targetSize"].take())
            .collect::<Vec<_>>(),
        [4, 4]
    );
    assert_eq!(read["initialNodeCount"], 1);

    client.delete(&pool).ok();
    let groups = client.get("compute/v1/projects/p/aggregated/instanceGroupManagers").ok();
    assert!(
        groups["items"].as_object().unwrap().values().all(|scope| scope["warning"].is_object())
    );
    assert_eq!(
        client.get(&format!("{CLUSTER}?fields=nodeConfig,nodePools,instanceGroupUrls")).ok(),
        json!({})
    );
    client.get(&pool).refused(404, "notFound", "default-pool");
}

#[test]
fn a_pool_is_changed_in_place() {
    let client = with_cluster(json!({ "nodeConfig": { "labels": { "a": "b" }, "tags": ["web"] } }));
    let pool = path("default-pool");
    client.send("PUT", &pool, json!({ "name": "default-pool" })).refused(
        400,
        "badRequest",
        "At least one",
    );
    client.send("PUT", &pool, json!({ "diskSizeGb": "200", "labels": {} })).ok();
    client
        .post(
            &format!("{pool}:setManagement"),
            json!({ "management": { "autoRepair": true, "autoUpgrade": false } }),
        )
        .ok();
    let limits = |min, max| json!({ "enabled": true, "minNodeCount": min, "maxNodeCount": max });
    client.post(&format!("{pool}:setAutoscaling"), json!({ "autoscaling": limits(3, 1) })).refused(
        400,
        "badRequest",
        "maximum",
    );
    update(&client, json!({ "desiredNodePoolAutoscaling": limits(0, 3) })).ok();

    let expected = json!({
        "autoscaling": { "enabled": true, "maxNodeCount": 3, "locationPolicy": "BALANCED" },
        "config": { "bootDisk": { "diskType": "pd-balanced", "sizeGb": "200" }, "diskSizeGb": 200, "tags": ["web"] },
        "management": { "autoRepair": true },
    });
    assert_eq!(
        client
            .get(&format!(
                "{pool}?fields=autoscaling,management,config(bootDisk,diskSizeGb,labels,tags)"
            ))
            .ok(),
        expected
    );
}

#[test]
fn five_pools_may_be_worked_on_at_once_but_not_beside_the_cluster() {
    let client = Client::slow();
    client.plant(CLUSTER_ID, json!({}));
    for name in ["a", "a2", "b", "c", "d"] {
        create(&client, json!({ "name": name })).ok();
    }
    assert_eq!(
        client.get(&format!("{CLUSTER}/nodePools")).ok()["nodePools"][4]["status"],
        "PROVISIONING"
    );
    create(&client, json!({ "name": "e" })).refused(
        429,
        "rateLimitExceeded",
        "concurrent operations quota 5",
    );
    client.delete(&path("a")).refused(400, "failedPrecondition", "incompatible operation");
    update(&client, json!({ "desiredShieldedNodes": {} })).refused(
        400,
        "failedPrecondition",
        "incompatible operation",
    );
}
