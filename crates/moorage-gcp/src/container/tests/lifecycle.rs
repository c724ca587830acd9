//! Clusters and pools against the sandbox, from create to delete.

use std::time::Duration;

use moorage_core::Phase;
use moorage_engine::{Fate, Freshness, Part};
use moorage_sandbox::Options;

use super::{world::World, *};

fn production_cluster() -> Json {
    let exclusion = json!({
        "exclusion_name": "freeze",
        "start_time": "2026-12-01T01:00:00+01:00",
        "end_time": "2026-12-20T00:00:00Z",
        "exclusion_options.scope": "NO_UPGRADES",
    });
    json!({
        "location": "europe-west4",
        "node_locations": ["europe-west4-a", "europe-west4-b"],
        "subnetwork": "default",
        "networking_mode": "VPC_NATIVE",
        "datapath_provider": "ADVANCED_DATAPATH",
        "default_max_pods_per_node": 64,
        "ip_allocation_policy.cluster_ipv4_cidr_block": "/16",
        "private_cluster_config.enable_private_nodes": true,
        "private_cluster_config.enable_private_endpoint": true,
        "private_cluster_config.master_ipv4_cidr_block": "172.16.0.0/28",
        "private_cluster_config.master_global_access_config.enabled": false,
        "master_authorized_networks_config": true,
        "master_authorized_networks_config.cidr_blocks": [{"cidr_block": "10.0.0.0/8"}],
        "master_auth.client_certificate_config.issue_client_certificate": false,
        "workload_identity_config.workload_pool": "acme.svc.id.goog",
        "release_channel.channel": "STABLE",
        "maintenance_policy.daily_maintenance_window.start_time": "02:00",
        "maintenance_policy.maintenance_exclusion": [exclusion],
        "logging_config.enable_components": ["SYSTEM_COMPONENTS"],
        "addons_config.http_load_balancing.disabled": false,
        "addons_config.network_policy_config.disabled": true,
        "cluster_autoscaling.enabled": false,
        "resource_labels": {"team": "shop"},
        PORT: false,
    })
}

fn gpu_pool() -> Json {
    json!({
        "location": "europe-west4",
        "autoscaling": true,
        "autoscaling.min_node_count": 0,
        "autoscaling.max_node_count": 3,
        "management.auto_repair": false,
        "upgrade_settings.max_surge": 0,
        "upgrade_settings.max_unavailable": 1,
        "node_config.machine_type": "n1-standard-4",
        "node_config.image_type": "cos_containerd",
        "node_config.spot": true,
        "node_config.oauth_scopes": ["trace", "storage-ro"],
        "node_config.metadata": {},
        "node_config.labels": {"role": "gpu"},
        "node_config.taint": [{"key": "ours", "value": "", "effect": "NO_EXECUTE"}],
        "node_config.guest_accelerator": [{"type": "nvidia-tesla-t4", "count": 1}],
        "node_config.shielded_instance_config.enable_secure_boot": true,
        "node_config.workload_metadata_config.mode": "GKE_METADATA",
        "node_config.kubelet_config.cpu_cfs_quota": false,
    })
}

#[tokio::test]
async fn a_private_cluster_and_its_pool_read_back_as_declared_and_go_together() {
    let (world, cluster, pool) = World::with(production_cluster(), gpu_pool()).await;
    assert_eq!(world.unmet(&Cluster, &cluster).await, []);
    assert_eq!(world.unmet(&NodePool, &pool).await, []);

    let (live, live_pool) =
        (world.read(&Cluster, &cluster).await, world.read(&NodePool, &pool).await);
    assert_eq!((&live.phase, &live.stamp), (&Phase::Ready, &Some(owner())));
    assert_eq!(live.fields["resource_labels"], cluster["resource_labels"]);
    for path in [
        "endpoint",
        "master_auth.cluster_ca_certificate",
        "master_version",
        "node_version",
        "self_link",
        "services_ipv4_cidr",
        "private_cluster_config.private_endpoint",
    ] {
        assert!(live.fields.text(path).is_some_and(|text| !text.is_empty()), "{path}");
    }
    assert_eq!(live_pool.server_id, live.server_id);
    assert_eq!(live_pool.fields.int("node_count"), Some(1));
    assert_eq!(live_pool.fields.list("managed_instance_group_urls").len(), 2);

    world.delete(&Cluster, &live, &cluster).await.unwrap();
    assert!(world.find(&Cluster, &cluster, Freshness::Fresh).await.is_none());
    assert!(world.find(&NodePool, &pool, Freshness::Fresh).await.is_none());
    world.delete(&Cluster, &live, &cluster).await.unwrap();
    world.delete(&NodePool, &live_pool, &pool).await.unwrap();
}

#[tokio::test]
async fn an_autopilot_cluster_reads_back_as_declared() {
    let account = "cluster_autoscaling.auto_provisioning_defaults.service_account";
    let further = json!({"location": "europe-west4", "enable_autopilot": true, account: "default"});
    let (world, cluster) = (World::new().await, declare(&Cluster, further));
    world.create(&Cluster, &cluster, &[]).await.unwrap();
    assert_eq!(world.unmet(&Cluster, &cluster).await, []);
    assert_eq!(world.read(&Cluster, &cluster).await.holders, []);
}

#[tokio::test]
async fn changing_the_default_port_is_one_call_and_names_the_pools_that_keep_theirs() {
    let (world, cluster) = (World::new().await, declare(&Cluster, json!({PORT: true})));
    let pool = declare(&NodePool, json!({"name": "default-pool", "initial_node_count": 1}));
    world.create(&Cluster, &cluster, &[Part { fields: &pool, implied: true }]).await.unwrap();
    assert_eq!(world.unmet(&NodePool, &pool).await, []);

    let (live, closed) = (world.read(&Cluster, &cluster).await, cluster.with(PORT, false));
    let updates = world.update(&Cluster, &closed).await.unwrap();
    assert_eq!(world.requests(true, "").await.len(), 2);
    assert_eq!(world.unmet(&Cluster, &closed).await, []);
    let warnings = Cluster.update_warnings(&updates, &live);
    assert!(
        matches!(&warnings[..], [only] if only.ends_with("is set: default-pool")),
        "{warnings:?}"
    );
}

#[tokio::test]
async fn pools_come_and_go_at_once_and_beside_a_change_to_their_cluster() {
    let (world, cluster, _) = World::with(json!({}), json!({})).await;
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let pools = names.map(|name| declare(&NodePool, json!({"name": name, "node_count": 0})));
    let creates =
        futures::future::try_join_all(pools.iter().map(|p| world.create(&NodePool, p, &[])));
    let changed = cluster.with(PORT, true);
    tokio::try_join!(creates, world.update(&Cluster, &changed)).unwrap();
    assert_eq!(world.unmet(&NodePool, &pools[0]).await, []);

    world.delete(&NodePool, &world.read(&NodePool, &pools[0]).await, &pools[0]).await.unwrap();
    let live = world.read(&Cluster, &changed).await;
    let has = |pool: &str| live.holders.iter().any(|id| id.as_str().ends_with(pool));
    assert!(has("/nodePools/b") && !has("/nodePools/a"), "{:?}", live.holders);
    assert!(world.find(&NodePool, &pools[0], Freshness::Fresh).await.is_none());
}

#[tokio::test]
async fn a_survey_reads_a_cluster_once_for_itself_and_its_pools() {
    let (world, cluster, pool) = World::with(json!({}), json!({})).await;
    assert!(world.find(&Cluster, &cluster, Freshness::Survey).await.is_some());
    assert!(world.find(&NodePool, &pool, Freshness::Survey).await.is_some());
    assert_eq!(world.requests(false, "/clusters/main").await.len(), 1);
}

#[tokio::test]
async fn throttling_is_retried_and_a_refusal_is_not() {
    let (world, cluster, pool) = World::with(json!({}), json!({})).await;
    world
        .post("_sandbox/faults", json!({"method": "PUT", "times": 2, "effect": {"status": 429}}))
        .await;
    world.update(&Cluster, &cluster.clone().with(PORT, true)).await.unwrap();
    assert_eq!(world.requests(true, "/clusters/main").await.len(), 3);

    let enforced = cluster.with("network_policy.enabled", true).with(PORT, true);
    assert_eq!(world.update(&Cluster, &enforced).await.unwrap_err().fate, Fate::Refused);
    assert_eq!(world.requests(true, ":setNetworkPolicy").await.len(), 1);
    assert_eq!(world.create(&NodePool, &pool, &[]).await.unwrap_err().fate, Fate::Refused);
}

#[tokio::test]
async fn a_write_whose_fate_is_unknown_is_not_sent_again() {
    for effect in [json!("lose-reply"), json!({"status": 503})] {
        let (world, ..) = World::with(json!({}), json!({})).await;
        world
            .post("_sandbox/faults", json!({"method": "POST", "times": 1, "effect": effect}))
            .await;
        let pool = declare(&NodePool, json!({"name": "other"}));
        assert_eq!(world.create(&NodePool, &pool, &[]).await.unwrap_err().fate, Fate::Unknown);
        assert_eq!(world.requests(true, "/nodePools").await.len(), 1);
    }
}

#[tokio::test]
async fn an_update_from_an_outdated_reading_is_stale() {
    let (world, cluster, _) = World::with(json!({}), json!({})).await;
    let window = "maintenance_policy.daily_maintenance_window.start_time";
    for (path, theirs, ours) in [
        ("resource_labels", json!({"a": "1"}), json!({"b": "2"})),
        (window, json!("02:00"), json!("03:00")),
    ] {
        let with = |value| cluster.clone().with(path, Value::from_json(&value).unwrap());
        let outdated = world.read(&Cluster, &cluster).await;
        world.update(&Cluster, &with(theirs)).await.unwrap();
        let error = world.update_from(&Cluster, &outdated, &with(ours)).await.unwrap_err();
        assert_eq!(error.fate, Fate::Stale, "{error}");
    }
}

#[tokio::test]
async fn an_instance_group_that_is_gone_does_not_count() {
    let (world, _, pool) =
        World::with(json!({"node_locations": ["europe-west4-b"]}), json!({})).await;
    let gone =
        json!({"path": "west4-b/instanceGroupManagers", "times": 1, "effect": {"status": 404}});
    world.post("_sandbox/faults", gone).await;
    let live = world.read(&NodePool, &pool).await;
    assert_eq!(live.fields.list("managed_instance_group_urls").len(), 1);
    assert_eq!(live.fields.int("node_count"), Some(1));
}

#[tokio::test]
async fn the_latest_version_on_offer_makes_a_cluster() {
    let world = World::new().await;
    let versions = world.versions().await;
    let latest = versions.text("latest_master_version").unwrap();
    let pinned = json!({"min_master_version": latest, "release_channel.channel": "UNSPECIFIED"});
    let (world, cluster, pool) = world.holding(pinned, json!({"version": latest})).await;
    assert_eq!(world.read(&Cluster, &cluster).await.fields.text("master_version"), Some(latest));
    assert_eq!(world.unmet(&NodePool, &pool).await, []);
}

#[tokio::test]
async fn an_operation_of_someone_else_is_waited_out() {
    let slow = Options::default().with_operation_time(Duration::from_millis(200));
    let (world, cluster, _) = World::start(slow).await.holding(json!({}), json!({})).await;
    let (live, changed) = (world.read(&Cluster, &cluster).await, cluster.with(PORT, true));
    world.post(&format!("container/v1/{ID}:setLegacyAbac"), json!({"enabled": false})).await;
    world.update_from(&Cluster, &live, &changed).await.unwrap();
    assert_eq!(world.unmet(&Cluster, &changed).await, []);
}
