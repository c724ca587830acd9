//! `moorage why`.

use insta::assert_snapshot;
use serde_json::json;

use super::lab::{self, CLUSTER, NETWORK, PROJECT, link};
use crate::harness::Site;

#[track_caller]
fn verdict(site: &Site, id: &str) -> String {
    let run = site.run(&format!("why {id} --json")).succeeds().writes_nothing();
    run.json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn each_verdict_comes_with_its_evidence() {
    let site = lab::applied();
    let foreign = format!("{PROJECT}/global/firewalls/allow-office");
    site.cloud.put(&foreign, json!({"network": link(NETWORK)}));
    let cases = [
        (NETWORK.to_owned(), "owned"),
        (lab::find(&site, "/forwardingRules/"), "derived"),
        (lab::find(&site, "/k8s-fw-"), "derived"),
        (lab::plant_likely_rule(&site), "likely"),
        (foreign, "foreign"),
    ];
    let explain = |(id, expected): (String, &str)| {
        assert_eq!(verdict(&site, &id), expected);
        site.run(&format!("why {id} --cloud-only")).succeeds().stdout
    };
    assert_snapshot!(lab::unmarked(&cases.map(explain).join("\n")));
}

#[test]
fn a_resource_may_be_given_by_its_address_or_url() {
    let site = lab::applied();
    assert_eq!(verdict(&site, "google_container_cluster.this"), "owned");
    assert_eq!(verdict(&site, &format!("https://container.googleapis.com/v1/{CLUSTER}")), "owned");
    assert_eq!(verdict(&site, &link(&lab::find(&site, "/forwardingRules/"))), "derived");
}

#[test]
fn a_verdict_outlives_the_cluster() {
    let site = lab::applied();
    lab::delete_cluster_by_hand(&site);
    for part in lab::balancer(&site) {
        assert_eq!(verdict(&site, &part), "derived");
    }
    site.run(&format!("why {CLUSTER}")).refuses().says("is not in the cloud");
}

#[test]
fn a_listing_that_fails_gives_no_verdict() {
    let site = lab::applied();
    let rule = lab::find(&site, "/forwardingRules/");
    site.cloud.inject(json!({"path": "/firewalls$", "effect": {"status": 403}}));
    site.run(&format!("why {rule}")).refuses().says("firewalls").never_says("foreign");
}
