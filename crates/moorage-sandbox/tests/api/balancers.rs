use serde_json::{Value, json};

use crate::client::Client;
use crate::{NETWORKS, SUBNETWORKS, network};

const IN_USE: &str = "resourceInUseByAnotherResource";

fn path(within_project: &str) -> String {
    format!("compute/v1/projects/p/{within_project}")
}

/// Inserts each link of a chain, then shows that each is held until those after it are gone.
fn holds_in_order(chain: &[(&str, Value)]) {
    let client = Client::start();
    for (id, body) in chain {
        let ((collection, name), mut body) = (id.rsplit_once('/').unwrap(), body.clone());
        body["name"] = name.into();
        client.post(&path(collection), body).ok();
        assert_eq!(client.get(&path(id)).ok()["name"], name);
    }
    for (id, _) in &chain[..chain.len() - 1] {
        client.delete(&path(id)).refused(400, IN_USE, "is already being used by");
    }
    for (id, _) in chain.iter().rev() {
        client.delete(&path(id)).ok();
    }
    assert_eq!(client.resources(), [Value::Null; 0]);
}

#[test]
fn a_proxy_load_balancer_comes_apart_from_the_front() {
    let backends = ["instanceGroups/i", "networkEndpointGroups/n"]
        .map(|group| json!({ "group": format!("zones/europe-west4-a/{group}") }));
    holds_in_order(&[
        ("zones/europe-west4-a/instanceGroups/i", json!({})),
        ("zones/europe-west4-a/networkEndpointGroups/n", json!({})),
        ("global/healthChecks/h", json!({ "type": "HTTP" })),
        (
            "global/backendServices/b",
            json!({ "backends": backends, "healthChecks": ["global/healthChecks/h"] }),
        ),
        ("global/urlMaps/u", json!({ "defaultService": "global/backendServices/b" })),
        ("global/sslCertificates/c", json!({ "certificate": "c", "privateKey": "k" })),
        (
            "global/targetHttpsProxies/t",
            json!({ "urlMap": "global/urlMaps/u", "sslCertificates": ["global/sslCertificates/c"] }),
        ),
        ("global/addresses/a", json!({})),
        (
            "global/forwardingRules/f",
            json!({ "target": "global/targetHttpsProxies/t", "IPAddress": "global/addresses/a" }),
        ),
    ]);
}

#[test]
fn a_target_pool_load_balancer_comes_apart_from_the_front() {
    holds_in_order(&[
        ("global/httpHealthChecks/h", json!({})),
        (
            "regions/europe-west4/targetPools/t",
            json!({ "healthChecks": ["global/httpHealthChecks/h"] }),
        ),
        (
            "regions/europe-west4/forwardingRules/f",
            json!({ "target": "regions/europe-west4/targetPools/t" }),
        ),
    ]);
}

#[test]
fn a_part_needs_what_it_names_and_never_shows_its_key() {
    let client = Client::start();
    let proxy = json!({ "name": "t", "urlMap": "global/urlMaps/none" });
    client.post(&path("global/targetHttpProxies"), proxy).refused(404, "notFound", "urlMaps/none");
    let certificate = json!({ "name": "c", "certificate": "public", "privateKey": "secret" });
    client.post(&path("global/sslCertificates"), certificate).ok();
    assert!(!client.get(&path("global/sslCertificates/c")).ok().to_string().contains("secret"));
}

#[test]
fn addresses_and_disks_show_their_users_until_those_go() {
    let client = Client::start();
    let (address, disk) = ("regions/us-east1/addresses/a", "zones/us-east1-b/disks/d");
    client.plant(
        &format!("projects/p/{address}"),
        json!({ "address": "198.18.0.9", "status": "RESERVED" }),
    );
    client.plant(
        "projects/p/regions/us-east1/forwardingRules/f",
        json!({ "IPAddress": "198.18.0.9" }),
    );
    client.plant(
        "projects/p/regions/us-west1/forwardingRules/f",
        json!({ "IPAddress": "198.18.0.9" }),
    );
    let instance = "projects/p/zones/us-east1-b/instances/vm";
    client.plant(instance, json!({}));
    client.plant(&format!("projects/p/{disk}"), json!({ "users": [instance] }));

    let shown = client.get(&path(address)).ok();
    let rule =
        "https://www.googleapis.com/compute/v1/projects/p/regions/us-east1/forwardingRules/f";
    assert_eq!((&shown["status"], &shown["users"]), (&json!("IN_USE"), &json!([rule])));
    client.delete(&path(disk)).refused(400, IN_USE, instance);

    client.delete(&path("regions/us-east1/forwardingRules/f")).ok();
    client.delete(&format!("_sandbox/resources/{instance}")).ok();
    assert_eq!(client.get(&path(address)).ok()["status"], "RESERVED");
    client.delete(&path(disk)).ok();
}

#[test]
fn a_networks_own_routes_go_with_it_and_any_other_holds_it() {
    let client = Client::start();
    client.post(NETWORKS, network("n")).ok();
    let subnetwork =
        json!({ "name": "s", "network": "global/networks/n", "ipCidrRange": "10.0.0.0/24" });
    client.post(SUBNETWORKS, subnetwork).ok();
    let routes = client.get(&path("global/routes?filter=priority=0")).ok();
    assert_eq!(routes["items"][0]["destRange"], "10.0.0.0/24");
    client.delete(&crate::path_of(&routes["items"][0]["selfLink"])).refused(
        400,
        "invalid",
        "local route",
    );
    client.delete(&format!("{SUBNETWORKS}/s")).ok();

    let route = json!({ "name": "r", "network": "global/networks/n", "destRange": "10.1.0.0/24", "nextHopIp": "10.0.0.2" });
    client.post(&path("global/routes"), route).ok();
    client.delete(&format!("{NETWORKS}/n")).ok();
    client.get(&format!("{NETWORKS}/n")).ok();
    client.delete(&path("global/routes/r")).ok();
    client.delete(&format!("{NETWORKS}/n")).ok();
    assert_eq!(client.get(&path("global/routes")).ok()["items"], Value::Null);
}

#[test]
fn internal_rules_share_an_address_only_if_it_is_meant_for_that_and_their_ports_differ() {
    let client = Client::start();
    let post = |collection: &str, body| {
        client.post(&path(&format!("regions/us-east1/{collection}")), body)
    };
    post("backendServices", json!({ "name": "b", "loadBalancingScheme": "INTERNAL" })).ok();
    let rule = |name: &str, address: &str, port: &str| {
        let body = json!({
            "name": name,
            "IPAddress": format!("regions/us-east1/addresses/{address}"),
            "backendService": "regions/us-east1/backendServices/b",
            "loadBalancingScheme": "INTERNAL",
            "ports": [port],
        });
        post("forwardingRules", body)
    };
    for (name, purpose) in [("single", "GCE_ENDPOINT"), ("shared", "SHARED_LOADBALANCER_VIP")] {
        post("addresses", json!({ "name": name, "addressType": "INTERNAL", "purpose": purpose }))
            .ok();
        rule(name, name, "443").ok();
    }
    rule("second", "single", "3988").refused(400, "invalid", "in-use");
    rule("second", "shared", "443").refused(400, "invalid", "in-use");
    rule("second", "shared", "3988").ok();
}

#[test]
fn a_forwarding_rule_gets_its_labels_from_set_labels_alone() {
    let client = Client::start();
    client.post(&path("regions/us-east1/targetPools"), json!({ "name": "t" })).ok();
    let (rules, labels) = (path("regions/us-east1/forwardingRules"), json!({ "a": "b" }));
    let target = "regions/us-east1/targetPools/t";
    client
        .post(
            &rules,
            json!({ "name": "f", "target": target, "portRange": "443", "labels": labels }),
        )
        .ok();
    let made = client.get(&format!("{rules}/f")).ok();
    assert_eq!((&made["labels"], &made["portRange"]), (&Value::Null, &json!("443-443")));

    let request = json!({ "labels": labels, "labelFingerprint": made["labelFingerprint"] });
    client.post(&format!("{rules}/f/setLabels"), request.clone()).ok();
    client.post(&format!("{rules}/f/setLabels"), request).refused(
        412,
        "conditionNotMet",
        "fingerprint",
    );
    assert_eq!(client.get(&format!("{rules}/f")).ok()["labels"], labels);
}
