use serde_json::json;

use crate::client::Client;
use crate::{CLUSTERS, NETWORKS, network};

#[test]
fn a_request_without_a_bearer_token_is_unauthenticated() {
    let client = Client::start();
    assert_eq!(client.bare("GET", NETWORKS).send().unwrap().status(), 401);
    assert_eq!(
        client.bare("GET", NETWORKS).basic_auth("a", Some("b")).send().unwrap().status(),
        401
    );
}

#[test]
fn an_unknown_method_is_not_found() {
    let client = Client::start();
    for (method, path) in [
        ("PUT", format!("{NETWORKS}/default")),
        ("POST", format!("{CLUSTERS}/c:explode")),
        ("GET", "compute/v2/projects/p".to_owned()),
        ("GET", format!("{CLUSTERS}/c%2FnodePools%2Fa")),
    ] {
        let answer = client.send(method, &path, json!({}));
        assert!(answer.status == 404 && answer.body.is_string(), "{path}: {answer:?}");
    }
}

#[test]
fn query_parameters_are_checked() {
    let client = Client::start();
    client.get(&format!("{NETWORKS}?pageSize=1")).refused(
        400,
        "invalid",
        "Unknown name \"pageSize\"",
    );
    client.get(&format!("{NETWORKS}?maxResults=many")).refused(
        400,
        "invalid",
        "Invalid value at 'max_results'",
    );
    client.get(&format!("{NETWORKS}?pageToken=x")).refused(400, "invalid", "pageToken");
    client.post(&format!("{CLUSTERS}?requestId=1"), json!({})).refused(
        400,
        "invalid",
        "Unknown name \"requestId\"",
    );
}

#[test]
fn every_fault_in_a_body_is_named_at_once() {
    let client = Client::start();
    let pool = json!({ "config": { "spot": "yes", "tags": "web", "labels": { "a": 1 } }, "colour": "red" });
    let cluster = json!({ "initialNodeCount": 1.5, "nodePools": [pool], "releaseChannel": { "channel": "FAST" } });
    let error = client.post(CLUSTERS, json!({ "cluster": cluster })).refused(
        400,
        "invalid",
        "Unknown name \"colour\"",
    );
    assert_eq!(error["status"], "INVALID_ARGUMENT");
    let violations = error["details"][0]["fieldViolations"].as_array().unwrap();
    let expected = [
        "cluster.initial_node_count",
        "cluster.node_pools[0]",
        "cluster.node_pools[0].config.labels[0].value",
        "cluster.node_pools[0].config.spot",
        "cluster.node_pools[0].config.tags",
        "cluster.release_channel.channel",
    ];
    assert_eq!(violations.iter().map(|it| &it["field"]).collect::<Vec<_>>(), expected);
}

#[test]
fn a_body_that_is_no_message_is_refused() {
    let client = Client::start();
    for body in ["{", "[]", &"[".repeat(100_000)] {
        assert_eq!(
            client
                .bare("POST", NETWORKS)
                .bearer_auth("any")
                .body(body.to_owned())
                .send()
                .unwrap()
                .status(),
            400
        );
    }
}

#[test]
fn a_beta_field_exists_only_in_the_beta_api() {
    let client = Client::start();
    let beta = CLUSTERS.replace("v1", "v1beta1");
    let request =
        json!({ "cluster": { "name": "c", "initialNodeCount": 1, "podSecurityPolicyConfig": {} } });
    client.post(CLUSTERS, request.clone()).refused(400, "invalid", "podSecurityPolicyConfig");
    client.post(&beta, request).ok();
    assert_eq!(client.get(&format!("{beta}/c")).ok()["podSecurityPolicyConfig"], json!({}));
    assert_eq!(client.get(&format!("{CLUSTERS}/c")).ok().get("podSecurityPolicyConfig"), None);

    let link = &client.get("compute/beta/projects/p/global/networks/default").ok()["selfLink"];
    assert_eq!(link, "https://www.googleapis.com/compute/beta/projects/p/global/networks/default");
}

#[test]
fn a_partial_response_has_only_the_fields_asked_for() {
    let client = Client::start();
    client.post(NETWORKS, network("n")).ok();
    let listed = client.get(&format!(
        "{NETWORKS}?filter=name=n&fields=items(name,routingConfig/routingMode),nextPageToken"
    ));
    assert_eq!(
        listed.ok(),
        json!({ "items": [{ "name": "n", "routingConfig": { "routingMode": "REGIONAL" } }] })
    );
    client.get(&format!("{NETWORKS}?fields=items(name")).refused(
        400,
        "invalid",
        "Invalid field selection",
    );
}
