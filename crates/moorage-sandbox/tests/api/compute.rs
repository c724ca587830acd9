use std::time::Duration;

use moorage_sandbox::Options;
use serde_json::{Value, json};

use crate::client::Client;
use crate::{NETWORKS, SUBNETWORKS, network, path_of};

const FIREWALLS: &str = "compute/v1/projects/p/global/firewalls";
const REGION: &str = "compute/v1/projects/p/regions/europe-west4";

fn subnetwork(name: &str, range: &str) -> Value {
    json!({ "name": name, "network": "global/networks/n", "ipCidrRange": range })
}

fn with_subnetwork() -> (Client, String) {
    let client = Client::start();
    client.post(NETWORKS, network("n")).ok();
    client.post(SUBNETWORKS, subnetwork("s", "10.0.0.0/24")).ok();
    (client, format!("{SUBNETWORKS}/s"))
}

fn names(list: &Value) -> Vec<&str> {
    list["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| item["name"].as_str().unwrap())
        .collect()
}

#[test]
fn names_must_be_well_formed_and_free() {
    let client = Client::start();
    for name in ["Upper", "1st", "dash-", "a/b", &"a".repeat(64)] {
        client.post(NETWORKS, network(name)).refused(400, "invalid", "Must be a match of regex");
    }
    client.post(NETWORKS, json!({})).refused(400, "required", "resource.name");
    client.post(NETWORKS, network("default")).refused(
        409,
        "alreadyExists",
        "'projects/p/global/networks/default'",
    );
}

#[test]
fn a_repeated_request_id_gets_the_first_operation_which_can_be_found_by_it() {
    let client = Client::start();
    let token = "7b0a1c52-63f4-4d0e-9a57-2f1f6f0c8e11";
    client.post(NETWORKS, network("other")).ok();
    let [first, second] =
        [(); 2].map(|()| client.post(&format!("{NETWORKS}?requestId={token}"), network("n")).ok());
    assert_eq!(first["name"], second["name"]);

    let found = client
        .get(&format!(
            "compute/v1/projects/p/global/operations?filter=clientOperationId=\"{token}\""
        ))
        .ok();
    assert_eq!(names(&found), [&first["name"]]);
    assert_eq!(found["items"][0]["targetId"], client.get(&format!("{NETWORKS}/n")).ok()["id"]);
    client.post(&format!("{NETWORKS}?requestId=1"), network("m")).refused(400, "invalid", "UUID");
}

#[test]
fn a_recreated_resource_has_another_id() {
    let client = Client::start();
    let ids = [(); 2].map(|()| {
        client.post(NETWORKS, network("n")).ok();
        client.delete(&format!("{NETWORKS}/n")).ok()["targetId"].take()
    });
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn nothing_can_use_or_change_a_resource_while_it_is_being_made() {
    let client = Client::slow();
    let operation = client.post(NETWORKS, network("n")).ok();
    assert_eq!(client.get(&path_of(&operation["selfLink"])).ok()["status"], "RUNNING");
    client.post(NETWORKS, network("n")).refused(409, "alreadyExists", "already exists");
    client.post(SUBNETWORKS, subnetwork("s", "10.0.0.0/24")).refused(
        400,
        "resourceNotReady",
        "networks/n",
    );
    client.delete(&format!("{NETWORKS}/n")).refused(400, "resourceNotReady", "networks/n");
}

#[test]
fn waiting_returns_once_the_operation_is_done() {
    let client = Client::with(Options::default().with_operation_time(Duration::from_millis(100)));
    client.plant("projects/p/global/networks/n", json!({}));
    let operation = client.delete(&format!("{NETWORKS}/n")).ok();
    assert_eq!(
        client.post(&format!("{}/wait", path_of(&operation["selfLink"])), Value::Null).ok()["status"],
        "DONE"
    );
    assert!(client.resources().is_empty());
}

#[test]
fn paging_skips_nothing_when_earlier_items_go() {
    let client = Client::start();
    for name in ["c", "a", "b"] {
        client.post(NETWORKS, network(name)).ok();
    }
    let newest = client.get(&format!("{NETWORKS}?orderBy=creationTimestamp desc")).ok();
    assert_eq!(names(&newest), ["b", "a", "c", "default"]);

    let first = client.get(&format!("{NETWORKS}?maxResults=2")).ok();
    client.delete(&format!("{NETWORKS}/a")).ok();
    let second = client
        .get(&format!(
            "{NETWORKS}?maxResults=2&pageToken={}",
            first["nextPageToken"].as_str().unwrap()
        ))
        .ok();
    assert_eq!([names(&first), names(&second)], [["a", "b"], ["c", "default"]]);
    assert_eq!(second.get("nextPageToken"), None);
}

#[test]
fn an_aggregated_list_groups_by_scope() {
    let (client, _) = with_subnetwork();
    let list = client.get("compute/v1/projects/p/aggregated/subnetworks?filter=name=s&fields=items/*/subnetworks/name");
    let scopes = &list.ok()["items"];
    assert_eq!(scopes["regions/europe-west4"], json!({ "subnetworks": [{ "name": "s" }] }));
    assert_eq!(scopes["regions/us-east1"], json!({}));
}

#[test]
fn a_subnetwork_in_use_is_refused_at_once_and_a_network_inside_its_operation() {
    let (client, subnetwork) = with_subnetwork();
    let rule = "projects/q/regions/europe-west4/forwardingRules/lb";
    client.plant(rule, json!({ "subnetwork": format!("https://www.googleapis.com/{subnetwork}") }));
    let message = format!(
        "The subnetwork resource '{}' is already being used by '{rule}'",
        &subnetwork["compute/v1/".len()..]
    );
    client.delete(&subnetwork).refused(400, "resourceInUseByAnotherResource", &message);

    let operation = client.delete(&format!("{NETWORKS}/n")).ok();
    let operation = client.get(&path_of(&operation["selfLink"])).ok();
    assert_eq!(operation["httpErrorStatusCode"], 400);
    assert_eq!(operation["error"]["errors"][0]["code"], "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE");
    assert_eq!(client.resources().len(), 3);
}

#[test]
fn an_auto_mode_network_comes_and_goes_with_its_subnetworks() {
    let client = Client::start();
    client.post(NETWORKS, json!({ "name": "n", "autoCreateSubnetworks": true })).ok();
    assert_eq!(client.get(&format!("{SUBNETWORKS}/n")).ok()["ipCidrRange"], "10.164.0.0/20");
    client.delete(&format!("{SUBNETWORKS}/n")).refused(400, "invalid", "auto subnet");
    for name in ["n", "default"] {
        client.delete(&format!("{NETWORKS}/{name}")).ok();
        client.get(&format!("{SUBNETWORKS}/{name}")).refused(404, "notFound", "was not found");
    }
    assert!(client.resources().is_empty());
}

#[test]
fn ranges_must_be_valid_and_may_not_overlap_within_a_network() {
    let (client, path) = with_subnetwork();
    client.post(SUBNETWORKS, subnetwork("t", "10.0.0.0/16")).refused(
        400,
        "invalid",
        "conflicts with existing subnetwork 's'",
    );
    client.post(SUBNETWORKS, subnetwork("t", "10.1.0.1/24")).refused(400, "invalid", "CIDR");
    client.post(SUBNETWORKS, subnetwork("t", "10.0.2.0/24")).ok();

    let expand =
        |range| client.post(&format!("{path}/expandIpCidrRange"), json!({ "ipCidrRange": range }));
    expand("10.0.0.0/25").refused(400, "invalid", "superset");
    expand("10.0.0.0/22").refused(400, "invalid", "conflicts with existing subnetwork 't'");
    expand("10.0.0.0/23").ok();
    assert_eq!(client.get(&path).ok()["ipCidrRange"], "10.0.0.0/23");
}

#[test]
fn a_subnetwork_patch_needs_the_current_fingerprint() {
    let (client, path) = with_subnetwork();
    let fingerprint = || client.get(&path).ok()["fingerprint"].take();
    let patch = |fingerprint: &Value, name| {
        let ranges = json!([{ "rangeName": name, "ipCidrRange": "10.4.0.0/14" }]);
        client.send(
            "PATCH",
            &path,
            json!({ "fingerprint": fingerprint, "secondaryIpRanges": ranges }),
        )
    };
    let old = fingerprint();
    client
        .post(&format!("{path}/setPrivateIpGoogleAccess"), json!({ "privateIpGoogleAccess": true }))
        .ok();
    patch(&Value::Null, "pods").refused(400, "required", "fingerprint");
    patch(&old, "pods").refused(412, "conditionNotMet", "fingerprint");
    patch(&fingerprint(), "pods").ok();
    patch(&fingerprint(), "renamed").refused(400, "invalid", "Cannot add and remove");
    client
        .send("PATCH", &path, json!({ "fingerprint": fingerprint(), "description": "new" }))
        .refused(400, "invalid", "cannot be modified");
}

#[test]
fn a_firewall_gets_defaults_and_a_patch_changes_only_what_it_names() {
    let client = Client::start();
    client.post(FIREWALLS, json!({ "name": "f" })).refused(400, "invalid", "allowed and denied");
    client
        .post(
            FIREWALLS,
            json!({ "name": "f", "allowed": [{ "IPProtocol": "icmp", "ports": ["1"] }] }),
        )
        .refused(400, "invalid", "Ports");
    client
        .post(
            FIREWALLS,
            json!({ "name": "f", "allowed": [{ "IPProtocol": "tcp" }], "targetTags": ["a"] }),
        )
        .ok();
    client
        .send("PATCH", &format!("{FIREWALLS}/f"), json!({ "priority": 0, "targetTags": [] }))
        .ok();
    let rule = client
        .get(&format!("{FIREWALLS}/f?fields=allowed,disabled,priority,sourceRanges,targetTags"))
        .ok();
    assert_eq!(
        rule,
        json!({ "allowed": [{ "IPProtocol": "tcp" }], "disabled": false, "priority": 0, "sourceRanges": ["0.0.0.0/0"] })
    );
}

#[test]
fn a_nat_holds_its_address_until_it_is_patched_away() {
    let (client, _) = with_subnetwork();
    let (router, address) = (format!("{REGION}/routers/r"), format!("{REGION}/addresses/a"));
    let nats = json!({ "nats": [{
        "name": "nat", "natIpAllocateOption": "MANUAL_ONLY", "natIps": ["regions/europe-west4/addresses/a"],
        "sourceSubnetworkIpRangesToNat": "ALL_SUBNETWORKS_ALL_IP_RANGES",
    }] });
    client
        .post(&format!("{REGION}/routers"), json!({ "name": "r", "network": "global/networks/n" }))
        .ok();
    client.send("PATCH", &router, nats.clone()).refused(404, "notFound", "addresses/a");
    client.post(&format!("{REGION}/addresses"), json!({ "name": "a" })).ok();
    client.send("PATCH", &router, nats).ok();
    client.send("PATCH", &router, json!({ "description": "kept" })).ok();
    client.delete(&address).refused(400, "resourceInUseByAnotherResource", "routers/r");
    client.send("PATCH", &router, json!({ "nats": [] })).ok();
    client.delete(&address).ok();
}

#[test]
fn internal_addresses_come_from_their_subnetwork_and_labels_need_a_fingerprint() {
    let (client, _) = with_subnetwork();
    let [a, b] = ["a", "b"].map(|name| {
        let address = json!({ "name": name, "addressType": "INTERNAL", "subnetwork": "regions/europe-west4/subnetworks/s" });
        client.post(&format!("{REGION}/addresses"), address).ok();
        client.get(&format!("{REGION}/addresses/{name}")).ok()
    });
    assert_eq!([&a["address"], &b["address"]], ["10.0.0.2", "10.0.0.3"]);

    let label = |labels| {
        client.post(
            &format!("{REGION}/addresses/a/setLabels"),
            json!({ "labels": labels, "labelFingerprint": a["labelFingerprint"] }),
        )
    };
    label(json!({ "Team": "x" })).refused(400, "invalid", "Team");
    label(json!({ "team": "x" })).ok();
    label(json!({})).refused(412, "conditionNotMet", "fingerprint");
}

#[test]
fn regions_have_their_real_zones_and_others_do_not_exist() {
    let client = Client::start();
    let zones = client.get("compute/v1/projects/p/zones?filter=region eq .*/us-east1").ok();
    assert_eq!(names(&zones), ["us-east1-b", "us-east1-c", "us-east1-d"]);
    assert_eq!(client.get(REGION).ok()["zones"].as_array().unwrap().len(), 3);
    assert_eq!(client.get("compute/v1/projects/p").ok()["kind"], "compute#project");
    client.get("compute/v1/projects/p/regions/mars-north1/routers").refused(
        400,
        "invalid",
        "Unknown region",
    );
}
