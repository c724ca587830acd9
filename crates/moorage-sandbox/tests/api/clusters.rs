use serde_json::{Value, json};

use crate::client::{Answer, Client};
use crate::{CLUSTERS, NETWORKS, SUBNETWORKS, network};

pub const CLUSTER: &str = "container/v1/projects/p/locations/europe-west4-a/clusters/c";
pub const CLUSTER_ID: &str = CLUSTER.split_at("container/v1/".len()).1;

fn create(client: &Client, mut cluster: Value) -> Answer {
    cluster["name"] = "c".into();
    cluster["initialNodeCount"] = 1.into();
    client.post(CLUSTERS, json!({ "cluster": cluster }))
}

pub fn with_cluster(cluster: Value) -> Client {
    let client = Client::start();
    create(&client, cluster).ok();
    client
}

pub fn update(client: &Client, update: Value) -> Answer {
    client.send("PUT", CLUSTER, json!({ "update": update }))
}

fn read(client: &Client, pointer: &str) -> Value {
    client.get(CLUSTER).ok().pointer(pointer).cloned().unwrap_or_default()
}

#[test]
fn a_deleted_cluster_gives_back_all_that_it_took() {
    for policy in [
        json!({}),
        json!({ "createSubnetwork": true, "servicesIpv4CidrBlock": "/24" }),
        json!({ "useRoutes": true }),
    ] {
        let client = with_cluster(json!({ "ipAllocationPolicy": policy }));
        let pool = json!({ "name": "own", "networkConfig": { "createPodRange": true } });
        client.post(&format!("{CLUSTER}/nodePools"), json!({ "nodePool": pool })).ok();
        create(&client, json!({})).refused(409, "alreadyExists", "clusters/c");
        assert_eq!(
            client.get("container/v1/projects/p/locations/-/clusters").ok()["clusters"][0]["name"],
            "c"
        );
        client.delete(CLUSTER).ok();
        assert_eq!(client.resources(), [Value::Null; 0], "{policy}");
    }
}

#[test]
fn a_plain_false_is_dropped_and_a_tracked_one_comes_back() {
    let client = with_cluster(json!({
        "shieldedNodes": { "enabled": false },
        "secretManagerConfig": { "enabled": false },
        "releaseChannel": { "channel": "UNSPECIFIED" },
        "description": "",
    }));
    let cluster = client
        .get(&format!(
            "{CLUSTER}?fields=shieldedNodes,secretManagerConfig,releaseChannel,description"
        ))
        .ok();
    assert_eq!(
        cluster,
        json!({ "shieldedNodes": {}, "secretManagerConfig": { "enabled": false }, "releaseChannel": {} })
    );
}

#[test]
fn what_a_cluster_names_must_exist() {
    let client = Client::start();
    client.post(NETWORKS, network("custom")).ok();
    for (cluster, message) in [
        (json!({ "network": "none" }), "Network \"none\" does not exist"),
        (json!({ "network": "custom" }), "requires specifying a subnetwork"),
        (
            json!({ "network": "custom", "subnetwork": "default" }),
            "Subnetwork \"default\" does not exist",
        ),
        (
            json!({ "ipAllocationPolicy": { "clusterSecondaryRangeName": "pods" } }),
            "Secondary range \"pods\"",
        ),
        (
            json!({ "nodeConfig": { "serviceAccount": "nobody@p.iam.gserviceaccount.com" } }),
            "Service account",
        ),
        (json!({ "locations": ["europe-west4-a", "us-east1-b"] }), "us-east1-b"),
        (json!({ "initialClusterVersion": "1.3" }), "unsupported"),
        (json!({ "nodePools": [{ "name": "a" }] }), "both"),
    ] {
        create(&client, cluster).refused(400, "badRequest", message);
    }
    assert_eq!(client.resources().len(), 1);
}

#[test]
fn a_cluster_holds_the_subnetwork_and_ranges_of_a_shared_vpc() {
    let client = Client::start();
    let host = |path: &str| path.replace("/p/", "/host/");
    let ranges = json!([{ "rangeName": "pods", "ipCidrRange": "10.4.0.0/14" }]);
    let subnetwork = json!({ "name": "s", "network": "global/networks/n", "ipCidrRange": "10.0.0.0/24", "secondaryIpRanges": ranges });
    client.post(&host(NETWORKS), network("n")).ok();
    client.post(&host(SUBNETWORKS), subnetwork).ok();
    let mut cluster = json!({ "network": "projects/host/global/networks/n", "subnetwork": "projects/host/regions/europe-west4/subnetworks/s" });
    create(&client, cluster.clone()).refused(400, "badRequest", "shared VPC");
    cluster["ipAllocationPolicy"] = json!({ "clusterSecondaryRangeName": "pods" });
    create(&client, cluster).ok();
    assert_eq!(
        [read(&client, "/network"), read(&client, "/clusterIpv4Cidr")],
        ["n", "10.4.0.0/14"]
    );

    let path = host(&format!("{SUBNETWORKS}/s"));
    let strip =
        json!({ "fingerprint": client.get(&path).ok()["fingerprint"], "secondaryIpRanges": [] });
    client.send("PATCH", &path, strip).refused(400, "resourceInUseByAnotherResource", CLUSTER_ID);
    client.delete(&path).refused(400, "resourceInUseByAnotherResource", CLUSTER_ID);
    client.delete(CLUSTER).ok();
    client.delete(&path).ok();
}

#[test]
fn an_update_carries_exactly_one_change() {
    let client = with_cluster(json!({}));
    update(&client, json!({ "desiredNodePoolId": "default-pool" })).refused(
        400,
        "badRequest",
        "Must specify a field",
    );
    update(&client, json!({ "desiredShieldedNodes": {}, "desiredGcfsConfig": {} })).refused(
        400,
        "badRequest",
        "Only one update",
    );
    update(&client, json!({ "desiredShieldedNodes": {}, "etag": "stale" }))
        .refused(409, "aborted", "etag");
    update(&client, json!({ "desiredLoggingService": "none", "desiredMonitoringService": "none" }))
        .ok();
    assert_eq!(
        [read(&client, "/loggingService"), read(&client, "/monitoringService")],
        ["none", "none"]
    );
}

#[test]
fn each_kind_of_update_lands_where_it_is_read() {
    let client = with_cluster(json!({}));
    let networks = json!({ "enabled": true, "cidrBlocks": [{ "cidrBlock": "192.0.2.0/24" }] });
    for (change, pointer, expected) in [
        (json!({ "desiredShieldedNodes": { "enabled": false } }), "/shieldedNodes", json!({})),
        (
            json!({ "desiredAddonsConfig": { "httpLoadBalancing": {} } }),
            "/addonsConfig/dnsCacheConfig/enabled",
            json!(true),
        ),
        (
            json!({ "desiredAddonsConfig": { "dnsCacheConfig": {} } }),
            "/addonsConfig/dnsCacheConfig",
            json!({}),
        ),
        (
            json!({ "desiredL4ilbSubsettingConfig": { "enabled": true } }),
            "/networkConfig/enableL4ilbSubsetting",
            json!(true),
        ),
        (
            json!({ "desiredL4ilbSubsettingConfig": {} }),
            "/networkConfig/enableL4ilbSubsetting",
            Value::Null,
        ),
        (
            json!({ "desiredImageType": "ubuntu_containerd" }),
            "/nodeConfig/imageType",
            json!("UBUNTU_CONTAINERD"),
        ),
        (
            json!({ "desiredLoggingConfig": { "componentConfig": {} } }),
            "/loggingService",
            json!("none"),
        ),
        (
            json!({ "desiredLocations": ["europe-west4-a", "europe-west4-b"] }),
            "/currentNodeCount",
            json!(2),
        ),
        (
            json!({ "desiredDefaultEnablePrivateNodes": true }),
            "/privateClusterConfig/enablePrivateNodes",
            json!(true),
        ),
        (
            json!({ "desiredEnablePrivateEndpoint": true }),
            "/controlPlaneEndpointsConfig/ipEndpointsConfig/enablePublicEndpoint",
            json!(false),
        ),
        (
            json!({ "desiredControlPlaneEndpointsConfig": { "ipEndpointsConfig": { "authorizedNetworksConfig": networks } } }),
            "/masterAuthorizedNetworksConfig/cidrBlocks",
            networks["cidrBlocks"].clone(),
        ),
    ] {
        update(&client, change.clone()).ok();
        assert_eq!(read(&client, pointer), expected, "{change}");
    }
}

#[test]
fn a_pool_default_reaches_new_pools_only_and_stays_absent_until_it_is_set() {
    const PORT: &str = "insecureKubeletReadonlyPortEnabled";
    let client = with_cluster(json!({}));
    let mut older = client.get(CLUSTER).ok();
    older["nodePoolDefaults"] = json!({});
    client.plant(CLUSTER_ID, older);
    update(&client, json!({ "desiredShieldedNodes": {} })).ok();
    assert_eq!(read(&client, "/nodePoolDefaults"), json!({}));

    update(&client, json!({ "desiredNodeKubeletConfig": { PORT: true } })).ok();
    client.post(&format!("{CLUSTER}/nodePools"), json!({ "nodePool": { "name": "new" } })).ok();
    assert_eq!(
        [0, 1].map(|pool| read(&client, &format!("/nodePools/{pool}/config/kubeletConfig/{PORT}"))),
        [false, true]
    );
}

#[test]
fn labels_and_maintenance_are_set_against_what_was_read() {
    let client = with_cluster(json!({}));
    let labels = json!({ "resourceLabels": { "a": "b" }, "labelFingerprint": read(&client, "/labelFingerprint") });
    let window = json!({ "dailyMaintenanceWindow": { "startTime": "02:00" } });
    let policy = json!({ "maintenancePolicy": { "window": window, "resourceVersion": read(&client, "/maintenancePolicy/resourceVersion") } });
    for (method, request) in [("setResourceLabels", labels), ("setMaintenancePolicy", policy)] {
        client.post(&format!("{CLUSTER}:{method}"), request.clone()).ok();
        client.post(&format!("{CLUSTER}:{method}"), request).refused(400, "failedPrecondition", "");
    }
    assert_eq!(read(&client, "/resourceLabels"), json!({ "a": "b" }));
    assert_eq!(
        read(&client, "/maintenancePolicy/window/dailyMaintenanceWindow/duration"),
        "PT4H0M0S"
    );
}

#[test]
fn the_other_set_methods_take_effect() {
    let client = with_cluster(json!({}));
    let set = |method: &str, request| client.post(&format!("{CLUSTER}:{method}"), request);
    let policy = json!({ "networkPolicy": { "enabled": true, "provider": "CALICO" } });
    set("setNetworkPolicy", policy.clone()).refused(400, "badRequest", "addon");
    set("setMasterAuth", json!({ "action": "SET_USERNAME", "update": { "username": "admin" } }))
        .refused(400, "badRequest", "Basic");
    for (method, request, pointer, expected) in [
        (
            "setAddons",
            json!({ "addonsConfig": { "networkPolicyConfig": {} } }),
            "/addonsConfig/networkPolicyConfig",
            json!({}),
        ),
        ("setNetworkPolicy", policy, "/networkPolicy/provider", json!("CALICO")),
        ("setLegacyAbac", json!({ "enabled": true }), "/legacyAbac/enabled", json!(true)),
        (
            "setLogging",
            json!({ "loggingService": "none" }),
            "/loggingConfig/componentConfig",
            json!({}),
        ),
        (
            "setMonitoring",
            json!({ "monitoringService": "none" }),
            "/monitoringService",
            json!("none"),
        ),
        (
            "setLocations",
            json!({ "locations": ["europe-west4-a", "europe-west4-c"] }),
            "/nodePools/0/locations/1",
            json!("europe-west4-c"),
        ),
        (
            "setMasterAuth",
            json!({ "action": "SET_USERNAME", "update": {} }),
            "/masterAuth/username",
            Value::Null,
        ),
    ] {
        set(method, request).ok();
        assert_eq!(read(&client, pointer), expected, "{method}");
    }
}

#[test]
fn the_control_plane_moves_up_one_minor_at_a_time_and_nodes_never_pass_it() {
    let client = with_cluster(json!({ "initialClusterVersion": "1.33", "releaseChannel": {} }));
    let master = |version| update(&client, json!({ "desiredMasterVersion": version }));
    master("1.32").refused(400, "badRequest", "downgraded");
    master("latest").refused(400, "badRequest", "skip");
    update(&client, json!({ "desiredNodeVersion": "1.34" })).refused(
        400,
        "badRequest",
        "greater than master",
    );
    master("1.34").ok();
    master("latest").ok();
    assert!(read(&client, "/currentNodeVersion").as_str().unwrap().starts_with("1.33."));

    update(&client, json!({ "desiredNodeVersion": "-" })).ok();
    let config = client.get("container/v1/projects/p/locations/europe-west4/serverConfig").ok();
    assert_eq!(read(&client, "/currentNodeVersion"), config["validMasterVersions"][0]);
}

#[test]
fn a_cluster_shows_what_is_being_done_to_it_and_refuses_more() {
    let client = Client::slow();
    let operation = create(&client, json!({})).ok();
    assert_eq!(read(&client, "/status"), "PROVISIONING");
    let message = format!(
        "Cluster is running incompatible operation {}.",
        operation["name"].as_str().unwrap()
    );
    let error = client.delete(CLUSTER).refused(400, "failedPrecondition", &message);
    assert_eq!(error["details"][0]["reason"], "CLUSTER_ALREADY_HAS_OPERATION");
    assert_eq!(
        client.get("container/v1/projects/p/locations/-/operations").ok(),
        json!({ "operations": [operation] })
    );

    for (method, body, status) in [
        ("PUT", json!({ "update": { "desiredShieldedNodes": {} } }), "RECONCILING"),
        ("DELETE", Value::Null, "STOPPING"),
    ] {
        let client = Client::slow();
        client.plant(CLUSTER_ID, json!({}));
        client.send(method, CLUSTER, body).ok();
        assert_eq!(
            [read(&client, "/status"), read(&client, "/shieldedNodes")],
            [status.into(), Value::Null]
        );
    }
}
