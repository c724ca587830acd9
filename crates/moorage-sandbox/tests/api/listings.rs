use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::client::Client;

const AGGREGATED: &str = "compute/v1/projects/p/aggregated";

#[test]
fn an_aggregated_list_names_every_scope_of_its_kind() {
    let client = Client::start();
    client.plant("projects/p/global/urlMaps/u", json!({}));
    let maps = client.get(&format!("{AGGREGATED}/urlMaps")).ok();
    assert_eq!(maps["kind"], "compute#urlMapsAggregatedList");
    assert_eq!(maps["items"]["regions/us-east1"]["warning"]["code"], "NO_RESULTS_ON_PAGE");
    assert_eq!(maps["items"]["zones/us-east1-b"], Value::Null);
    let listed = &maps["items"]["global"]["urlMaps"][0];
    assert_eq!(*listed, client.get("compute/v1/projects/p/global/urlMaps/u").ok());
    assert_eq!((&listed["name"], listed["id"].as_str().unwrap().len()), (&json!("u"), 19));

    let masked = client.get(&format!("{AGGREGATED}/urlMaps?fields=items/*/urlMaps(name)")).ok();
    assert_eq!(masked["items"]["global"], json!({ "urlMaps": [{ "name": "u" }] }));
}

#[test]
fn a_mask_may_name_only_what_that_aggregated_list_has() {
    let client = Client::start();
    let list = |name| client.get(&format!("{AGGREGATED}/{name}?fields=items,warning"));
    list("targetHttpsProxies").ok();
    list("targetHttpProxies").refused(400, "invalid", "Invalid field selection warning");
}

#[test]
fn ten_thousand_planted_resources_come_in_twenty_pages() {
    let client = Client::start();
    let planted = (0..10_000).map(|n| {
        let region = ["us-east1", "us-west1"][n % 2];
        json!({ "id": format!("projects/p/regions/{region}/addresses/a{n}"), "body": {} })
    });
    client.send("PUT", "_sandbox/resources", planted.collect()).ok();

    let (mut ids, mut pages, mut token) = (BTreeSet::new(), 0, Some(String::new()));
    while let Some(next) = token {
        let page = client.get(&format!("{AGGREGATED}/addresses?pageToken={next}")).ok();
        let scopes = page["items"].as_object().unwrap().values();
        let members = scopes.filter_map(|scope| scope["addresses"].as_array()).flatten();
        ids.extend(members.map(|address| address["id"].to_string()));
        (pages, token) = (pages + 1, page["nextPageToken"].as_str().map(str::to_owned));
    }
    assert_eq!((ids.len(), pages), (10_000, 20));
}

#[test]
fn one_bad_id_among_many_plants_nothing() {
    let client = Client::start();
    let all =
        json!([{ "id": "projects/p/global/routes/r", "body": {} }, { "id": "r", "body": {} }]);
    assert_eq!(client.send("PUT", "_sandbox/resources", all).status, 400);
    assert_eq!(client.resources(), [Value::Null; 0]);
}

#[test]
fn an_unreachable_zone_fails_a_list_or_is_named_in_it() {
    let client = Client::start();
    for zone in ["us-east1-b", "us-east1-c"] {
        client.plant(&format!("projects/p/zones/{zone}/disks/d"), json!({}));
        client.plant(&format!("projects/p/locations/{zone}/clusters/c"), json!({}));
    }
    let fault =
        |place| client.post("_sandbox/faults", json!({ "effect": { "unreachable": place } }));
    assert_eq!(fault("nowhere").status, 400);
    fault("us-east1-b").ok();

    assert_eq!(client.get(&format!("{AGGREGATED}/disks")).status, 503);
    assert_eq!(client.get("compute/v1/projects/p/zones/us-east1-b/disks").status, 503);
    client.get(&format!("{AGGREGATED}/targetPools")).ok();
    let disks = client.get(&format!("{AGGREGATED}/disks?returnPartialSuccess=true")).ok();
    assert_eq!(disks["unreachables"], json!(["zones/us-east1-b"]));
    assert_eq!(disks["items"]["zones/us-east1-b"]["warning"]["code"], "UNREACHABLE");
    assert_eq!(disks["items"]["zones/us-east1-c"]["disks"][0]["name"], "d");

    let clusters = client.get("container/v1/projects/p/locations/-/clusters").ok();
    assert_eq!(clusters["missingZones"], json!(["us-east1-b"]));
    assert_eq!(clusters["clusters"].as_array().unwrap().len(), 1);
}
