use serde_json::{Value, json};

use crate::client::Client;

const ZONES: &str = "dns/v1/projects/p/managedZones";

fn with_zone() -> (Client, String) {
    let client = Client::start();
    client.post(ZONES, json!({ "name": "z", "dnsName": "example.com." })).ok();
    (client, format!("{ZONES}/z"))
}

fn api(address: &str) -> Value {
    json!({ "name": "api.example.com.", "type": "A", "ttl": 60, "rrdatas": [address] })
}

#[test]
fn a_zone_goes_only_once_it_holds_nothing_but_its_own_records() {
    let (client, zone) = with_zone();
    client.post(&format!("{zone}/rrsets"), api("10.0.0.1")).ok();
    let listed = client.get(&format!("{zone}/rrsets")).ok();
    let types = listed["rrsets"].as_array().unwrap().iter().map(|record| &record["type"]);
    assert_eq!(types.collect::<Vec<_>>(), ["A", "NS", "SOA"]);

    client.delete(&zone).refused(400, "containerNotEmpty", "not empty");
    client.delete(&format!("{zone}/rrsets/example.com./NS")).refused(400, "invalidZoneApex", "NS");
    client.delete(&format!("{zone}/rrsets/api.example.com./A")).ok();
    client.delete(&zone).ok();
    assert_eq!(client.resources(), [Value::Null; 0]);
}

#[test]
fn a_change_is_all_or_nothing_and_must_know_what_it_deletes() {
    let (client, zone) = with_zone();
    let change = |deletions: Value, additions: Value| {
        client.post(
            &format!("{zone}/changes"),
            json!({ "deletions": deletions, "additions": additions }),
        )
    };
    let first = change(json!([]), json!([api("10.0.0.1")])).ok();
    assert_eq!([&first["id"], &first["status"]], ["1", "pending"]);
    assert_eq!(client.get(&format!("{zone}/changes/1")).ok()["status"], "done");

    let (old, new) = (json!([api("10.0.0.1")]), json!([api("10.0.0.2")]));
    change(json!([]), new.clone()).refused(409, "alreadyExists", "api.example.com. (A)");
    change(new.clone(), json!([])).refused(412, "conditionNotMet", "deletions[0]");
    change(old.clone(), json!([api("no address")])).refused(400, "invalid", "rrdata");
    change(old, new).ok();
    let found = client.get(&format!("{zone}/rrsets?name=api.example.com.&type=A")).ok();
    assert_eq!(found["rrsets"][0]["rrdatas"], json!(["10.0.0.2"]));
}

#[test]
fn a_record_lies_within_its_zone_and_a_cname_stands_alone() {
    let (client, zone) = with_zone();
    let alias = |name: &str| {
        client.post(
            &format!("{zone}/rrsets"),
            json!({ "name": name, "type": "CNAME", "rrdatas": ["a.test."] }),
        )
    };
    alias("notexample.com.").refused(400, "invalid", "notexample.com.");
    alias("example.com.").refused(400, "cnameResourceRecordSetConflict", "CNAME");
    alias("www.example.com.").ok();
}

#[test]
fn a_planted_zone_and_record_read_like_any_other() {
    let client = Client::start();
    client.plant("projects/p/managedZones/z", json!({ "dnsName": "example.com." }));
    client.plant(
        "projects/p/managedZones/z/rrsets/a.example.com./A",
        json!({ "rrdatas": ["10.0.0.1"] }),
    );

    let zone = client.get(&format!("{ZONES}?dnsName=example.com.")).ok()["managedZones"][0].clone();
    let by_number = format!("{ZONES}/{}/rrsets/a.example.com./A", zone["id"].as_str().unwrap());
    assert_eq!(client.get(&by_number).ok()["name"], "a.example.com.");
    assert_eq!(client.get(&format!("{ZONES}?dnsName=other.com.")).ok()["managedZones"], json!([]));
}
