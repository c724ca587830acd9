//! Data sources, against the sandbox.

use serde_json::json;

use crate::bench::{Bench, Resource, and, text};

#[tokio::test]
async fn a_project_gives_its_number() {
    let project = Bench::start().await.look_up("google_project", json!({})).await.unwrap();
    assert_eq!(project["id"], text("projects/acme-prod"));
    assert!(project.text("number").unwrap().parse::<u64>().is_ok());
}

#[tokio::test]
async fn the_client_config_gives_the_settings_and_the_token() {
    let config = Bench::start().await.look_up("google_client_config", json!({})).await.unwrap();
    assert_eq!(config["region"], text("europe-west4"));
    assert_eq!(config["access_token"], text("sandbox"));
}

#[tokio::test]
async fn zones_are_those_of_the_region_with_the_status_asked_for() {
    let bench = Bench::start().await;
    let up = bench.look_up("google_compute_zones", json!({"status": "UP"})).await.unwrap();
    assert_eq!(up["names"], vec!["europe-west4-a", "europe-west4-b", "europe-west4-c"].into());
    let down = bench.look_up("google_compute_zones", json!({"status": "DOWN"})).await.unwrap();
    assert_eq!(down.list("names"), []);
}

#[tokio::test]
async fn a_subnetwork_is_found_by_its_name_or_by_its_link() {
    let bench = Bench::start().await;
    bench.network().await;
    bench.subnetwork().await;
    let network = bench.look_up("google_compute_network", json!({"name": "net"})).await.unwrap();
    let link = network.list("subnetworks_self_links")[0].to_json();

    let find = |arguments| bench.look_up("google_compute_subnetwork", arguments);
    let by_name = find(json!({"name": "nodes"})).await.unwrap();
    assert_eq!(by_name["ip_cidr_range"], text("10.0.0.0/20"));
    assert_eq!(find(json!({"self_link": link, "region": "us-east1"})).await.unwrap(), by_name);
    assert!(find(json!({"name": "other"})).await.unwrap_err().message.contains("not found"));
}

#[tokio::test]
async fn an_account_is_found_by_its_name_address_or_unique_id() {
    let bench = Bench::start().await;
    let made = bench.create("google_service_account", json!({"account_id": "workload"})).await;
    let live = bench.live(&made).await.fields;
    for key in ["account_id", "email", "name", "unique_id"] {
        let arguments = json!({"account_id": live.text(key)});
        let found = bench.look_up("google_service_account", arguments).await.unwrap();
        assert_eq!((&found["member"], &found["id"]), (&live["member"], &live["name"]), "{key}");
    }
}

#[tokio::test]
async fn the_default_account_is_the_one_that_compute_names() {
    let bench = Bench::start().await;
    let project = bench.call("GET", "compute/v1/projects/acme-prod", None).await;
    let email = project["defaultServiceAccount"].as_str().unwrap();
    let path = format!("_sandbox/resources/projects/acme-prod/serviceAccounts/{email}");
    bench.call("PUT", &path, Some(json!({"body": {}}))).await;
    let found = bench.look_up("google_compute_default_service_account", json!({})).await.unwrap();
    assert_eq!(found["email"], text(email));
}

#[tokio::test]
async fn a_cluster_gives_its_endpoint_and_certificate() {
    let bench = Bench::start().await;
    let named = json!({"name": "lab", "location": "europe-west4-a"});
    let written = and(&named, json!({"initial_node_count": 1}));
    let made = Resource::new("google_container_cluster", written);
    bench.try_create(&made).await.unwrap();
    let found = bench.look_up("google_container_cluster", named).await.unwrap();
    let live = bench.live(&made).await.fields;
    for path in ["endpoint", "master_auth.cluster_ca_certificate"] {
        assert_eq!(found[path], live[path]);
    }
}
