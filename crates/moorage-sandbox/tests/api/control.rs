use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use moorage_sandbox::Options;
use serde_json::{Value, json};

use crate::client::Client;
use crate::{CLUSTERS, NETWORKS, network, path_of};

fn fault(client: &Client, fault: Value) {
    client.post("_sandbox/faults", fault).ok();
}

#[test]
fn looking_at_a_project_leaves_no_trace() {
    let client = Client::start();
    client.get(&format!("{NETWORKS}/default")).ok();
    client.get("cloudresourcemanager/v1/projects/p").ok();
    client.post("cloudresourcemanager/v1/projects/p:getIamPolicy", json!({})).ok();
    client.get("serviceusage/v1/projects/p/services").ok();
    assert_eq!(client.resources(), [Value::Null; 0]);
}

#[test]
fn a_planted_resource_is_stored_as_given_and_its_id_tells_its_kind() {
    let client = Client::start();
    for (id, kind) in [
        ("projects/p/regions/us-east1/forwardingRules/a", "gcp.compute.forwarding_rule"),
        ("projects/p/global/targetHttpsProxies/a", "gcp.compute.target_https_proxy"),
        ("projects/p/global/addresses/a", "gcp.compute.address"),
        ("projects/p/zones/us-east1-b/disks/a", "gcp.compute.disk"),
        ("projects/p/locations/us-east1/clusters/a", "gcp.container.cluster"),
        ("projects/p/locations/us-east1/clusters/a/nodePools/a", "gcp.container.node_pool"),
        ("projects/p/serviceAccounts/a@p.iam.gserviceaccount.com", "gcp.iam.service_account"),
        ("projects/p/iamPolicy", "gcp.iam.policy"),
    ] {
        let body = json!({ "name": "a", "unheardOf": false });
        client.plant(id, body.clone());
        assert!(
            client.resources().contains(&json!({ "id": id, "kind": kind, "body": body })),
            "{id}"
        );
    }
    for id in [
        "nonsense",
        "projects/p/global/networks/",
        "projects/p/locations/us-east1/clusters/none/nodePools/a",
    ] {
        assert_eq!(
            client.send("PUT", &format!("_sandbox/resources/{id}"), json!({ "body": {} })).status,
            400,
            "{id}"
        );
    }
}

#[test]
fn sparse_and_misshapen_resources_can_be_read_changed_and_deleted() {
    let client = Client::start();
    for body in [
        json!({}),
        json!({ "nodePools": 3, "config": "x", "routingConfig": [], "networkConfig": 1 }),
    ] {
        let (cluster, pool) = (format!("{CLUSTERS}/c"), format!("{CLUSTERS}/c/nodePools/a"));
        client.plant("projects/p/global/networks/n", body.clone());
        client.plant(&cluster["container/v1/".len()..], body.clone());
        client.plant(&pool["container/v1/".len()..], body);
        assert_eq!(client.get(&format!("{NETWORKS}/n")).ok()["name"], "n");
        assert_eq!(client.get(&cluster).ok()["nodePools"][0]["status"], "RUNNING");

        client.send("PATCH", &format!("{NETWORKS}/n"), json!({ "mtu": 1500 })).ok();
        client.send("PUT", &cluster, json!({ "update": { "desiredMasterVersion": "1.34" } })).ok();
        client.send("PUT", &pool, json!({ "machineType": "e2-small" })).ok();
        client.post(&format!("{cluster}/nodePools"), json!({ "nodePool": { "name": "b" } })).ok();
        client.delete(&cluster).ok();
        client.delete("_sandbox/resources/projects/p/global/networks/n").ok();
        assert_eq!(client.resources(), [Value::Null; 0]);
    }
}

#[test]
fn the_log_has_each_request_and_tells_reads_from_writes() {
    let client = Client::start();
    let operation = client.post(&format!("{NETWORKS}?alt=json"), network("n")).ok();
    client.post(&format!("{}/wait", path_of(&operation["selfLink"])), Value::Null).ok();
    client.post("cloudresourcemanager/v1/projects/p:getIamPolicy", json!({})).ok();
    client.bare("PUT", "nowhere/v9/x").body("plain").send().unwrap();

    let log = client.get("_sandbox/requests").ok();
    let first = json!({
        "seq": 1, "method": "POST", "path": format!("/{NETWORKS}"), "query": "alt=json",
        "body": network("n"), "status": 200, "mutating": true, "answered": 1,
    });
    assert_eq!(log[0], first);
    assert_eq!(
        log.as_array().unwrap().iter().map(|it| &it["mutating"]).collect::<Vec<_>>(),
        [true, false, false, true]
    );
    assert_eq!(log[3]["body"], "plain");
}

#[test]
fn a_fault_strikes_from_the_nth_match_for_so_many_times() {
    for (order, expected) in [
        (json!({}), [503, 503, 503, 503]),
        (json!({ "times": 1 }), [503, 200, 200, 200]),
        (json!({ "nth": 2 }), [200, 503, 200, 200]),
        (
            json!({ "nth": 2, "times": 2, "method": "get", "path": "networks$" }),
            [200, 503, 503, 200],
        ),
        (json!({ "path": "routers" }), [200; 4]),
        (json!({ "method": "POST" }), [200; 4]),
        (json!({ "mutating": true }), [200; 4]),
    ] {
        let (client, mut order) = (Client::start(), order);
        order["effect"] = json!({ "status": 503 });
        fault(&client, order.clone());
        assert_eq!([(); 4].map(|()| client.get(NETWORKS).status), expected, "{order}");
        client.delete("_sandbox/faults").ok();
        client.get(NETWORKS).ok();
    }
}

#[test]
fn a_malformed_fault_is_refused() {
    let client = Client::start();
    for order in [
        json!({}),
        json!({ "effect": "explode" }),
        json!({ "effect": { "status": 200 } }),
        json!({ "effect": "hang", "path": "(" }),
        json!({ "effect": "hang", "nth": 0 }),
        json!({ "effect": "hang", "tims": 1 }),
    ] {
        assert_eq!(client.post("_sandbox/faults", order.clone()).status, 400, "{order}");
    }
}

#[test]
fn a_request_that_is_failed_is_not_done() {
    let client = Client::start();
    fault(&client, json!({ "effect": { "status": 429 } }));
    client.post(NETWORKS, network("n")).refused(429, "rateLimitExceeded", "Too Many");
    assert!(client.resources().is_empty());
}

#[test]
fn a_lost_reply_is_done_and_not_one_byte_is_sent() {
    let client = Client::start();
    fault(&client, json!({ "effect": "lose-reply" }));
    let mut received = Vec::new();
    insert_by_hand(&client).read_to_end(&mut received).unwrap();
    assert_eq!((received.len(), client.resources().len()), (0, 1));
}

#[test]
fn a_hung_request_is_done_and_logged_and_ends_unanswered_with_the_sandbox() {
    let client = Client::start();
    fault(&client, json!({ "mutating": true, "nth": 1, "effect": "hang" }));
    let mut stream = insert_by_hand(&client);
    while client.get("_sandbox/requests").ok() == json!([]) {
        std::thread::yield_now();
    }
    client.get(&format!("{NETWORKS}/n")).ok();
    drop(client);
    assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn latency_holds_back_the_replies_of_the_apis_but_not_of_the_control_routes() {
    let client = Client::with(Options::default().with_latency(Duration::from_secs(3600)));
    let mut stream = insert_by_hand(&client);
    while client.resources().is_empty() {
        std::thread::yield_now();
    }
    drop(client);
    assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn latency_can_be_changed_while_the_sandbox_runs() {
    let client = Client::with(Options::default().with_latency(Duration::from_secs(3600)));
    let set = |body| client.send("PUT", "_sandbox/latency", body);
    assert_eq!(set(json!({ "milliseconds": -1 })).status, 400);
    set(json!({ "milliseconds": 0 })).ok();
    client.get(NETWORKS).ok();
}

fn insert_by_hand(client: &Client) -> TcpStream {
    let mut stream = TcpStream::connect(client.url().trim_start_matches("http://")).unwrap();
    let body = network("n").to_string();
    let head = format!("POST /{NETWORKS} HTTP/1.1\r\nHost: sandbox\r\nAuthorization: Bearer any");
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream
}

#[test]
fn an_ignored_request_has_an_operation_that_succeeds_and_no_effect() {
    let client = Client::start();
    fault(&client, json!({ "method": "POST", "effect": "ignore" }));
    let operation = client.post(NETWORKS, network("n")).ok();
    let operation = client.get(&path_of(&operation["selfLink"])).ok();
    assert_eq!((&operation["status"], &operation["error"]), (&json!("DONE"), &Value::Null));
    assert!(client.resources().is_empty());
}

#[test]
fn a_dropped_field_is_logged_but_never_handled() {
    let client = Client::start();
    fault(&client, json!({ "effect": { "drop-field": "cluster.nodePools.config.machineType" } }));
    let request = json!({ "cluster": { "name": "c", "nodePools": [{ "name": "a", "config": { "machineType": "n2-standard-2" } }] } });
    client.post(CLUSTERS, request.clone()).ok();
    assert_eq!(
        client.get(&format!("{CLUSTERS}/c/nodePools/a")).ok()["config"]["machineType"],
        "e2-medium"
    );
    assert_eq!(client.get("_sandbox/requests").ok()[0]["body"], request);
}
