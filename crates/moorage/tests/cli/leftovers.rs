//! A cluster with the identity service on, whose parts name each other by plain strings.

use serde_json::json;

use crate::harness::Site;

#[test]
fn it_applies_and_then_plans_nothing() {
    let site = Site::case("leftovers");
    let run = site.apply();
    let cluster = &run.sent("POST clusters")["cluster"];
    assert_eq!(cluster["identityServiceConfig"], json!({"enabled": true}));
    assert_eq!(cluster["resourceLabels"]["team"], "research");
    site.assert_settled();
    site.apply().writes_nothing();
}

#[test]
fn an_accelerator_with_a_count_of_zero_is_not_sent() {
    let run = Site::case("leftovers").apply();
    let accelerators = |name| {
        let mut pools = run.requests.iter().map(|request| &request.body["nodePool"]);
        pools.find(|pool| pool["name"] == name).unwrap()["config"]["accelerators"].clone()
    };
    assert!(accelerators("pool-0").as_array().is_none_or(Vec::is_empty));
    assert_eq!(
        accelerators("pool-1"),
        json!([{"acceleratorCount": "1", "acceleratorType": "nvidia-tesla-t4"}])
    );
}

#[test]
fn one_destroy_leaves_nothing() {
    let site = Site::case("leftovers");
    site.apply();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}
