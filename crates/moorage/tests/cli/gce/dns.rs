//! The API's records, in a zone that is not ours.

use reqwest::Method;
use serde_json::{Value, json};

use super::lab::{Lab, PROJECT, REGION};

const API: &str = "api.lab.example.com.";

fn lab() -> Lab {
    let lab = Lab::small();
    lab.change("lab.k8s.local", "lab.example.com");
    lab.change("  api:", "  topology: {dns: {type: Public}}\n  api:");
    lab
}

fn add_zone(lab: &Lab, name: &str, domain: &str) {
    let zone = json!({"name": name, "dnsName": domain, "description": ""});
    lab.cloud.call(Method::POST, &format!("dns/v1/{PROJECT}/managedZones"), Some(zone));
}

fn record_id() -> String {
    format!("{PROJECT}/managedZones/main/rrsets/{API}/A")
}

fn reserved(lab: &Lab, thing: &str) -> Value {
    json!([lab.cloud.body(&format!("{REGION}/addresses/{thing}-lab-example-com"))["address"]])
}

#[test]
fn the_name_follows_the_api_once_there_is_a_zone_for_it() {
    let lab = lab();
    add_zone(&lab, "other", "b.example.com.");
    lab.update().says("no public Cloud DNS zone for api.lab.example.com.");
    add_zone(&lab, "main", "example.com.");
    lab.update();
    assert_eq!(lab.cloud.body(&record_id())["rrdatas"], reserved(&lab, "control-external"));

    lab.change("{dns: {}}", "{loadBalancer: {type: Public}}");
    lab.update();
    assert_eq!(lab.cloud.body(&record_id())["rrdatas"], reserved(&lab, "api"));
    lab.delete();
    assert!(lab.stock().iter().all(|id| !id.contains("lab.example.com")));
}

#[test]
fn a_record_that_is_there_already_is_never_overwritten() {
    let lab = lab();
    add_zone(&lab, "main", "example.com.");
    let theirs = json!({"name": API, "type": "A", "ttl": 300, "rrdatas": ["192.0.2.1"]});
    lab.cloud.call(
        Method::POST,
        &format!("dns/v1/{PROJECT}/managedZones/main/rrsets"),
        Some(theirs),
    );
    lab.command("apply --yes").refuses().says(API).says("already exists");
}

#[test]
fn addresses_that_others_put_in_our_records_stay() {
    let lab = lab();
    add_zone(&lab, "main", "example.com.");
    lab.update();
    let shared = record_id().replace("api.", "api.internal.");
    lab.cloud.drift(&shared, |set| set["rrdatas"].as_array_mut().unwrap().push("192.0.2.1".into()));
    lab.plan_nothing();
    lab.cloud.drift(&record_id(), |set| set["rrdatas"] = json!(["192.0.2.1"]));
    lab.command("apply --yes").refuses().says(API);
    lab.delete();
    for id in [record_id(), shared] {
        assert_eq!(lab.cloud.body(&id)["rrdatas"], json!(["192.0.2.1"]));
    }
}
