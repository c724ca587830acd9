//! A listing that fails is not an empty one, and its cost is in pages.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use super::lab::{self, CLUSTER, PROJECT, REGION, ROUNDS};
use crate::harness::{Request, Run, Site};

const DESTROY: &str = "destroy --yes --cloud-only";
const PAGE: usize = 500;

fn is_listing(request: &Request) -> bool {
    let parent = request.path.rsplit('/').nth(1);
    request.method == "GET" && matches!(parent, Some("aggregated" | "global" | "-"))
}

fn listed_paths(site: &Site) -> BTreeSet<String> {
    let plan = site.run("plan --destroy --cloud-only").succeeds();
    let paths: BTreeSet<_> = plan.requests.into_iter().filter(is_listing).map(|r| r.path).collect();
    assert_eq!(paths.len(), 20, "{paths:#?}");
    paths
}

/// Destroys while the `nth` request for `path` and all after it meet `effect`.
#[track_caller]
fn fails_from(site: &Site, path: &str, nth: usize, effect: &Value) -> Run {
    site.cloud
        .inject(json!({"path": format!("{path}$"), "nth": nth, "times": 1000, "effect": effect}));
    let collection = path.rsplit('/').next().unwrap();
    let run = site.run(DESTROY).fails().says(&format!("{collection}: ")).never_says("Done in");
    site.cloud.clear_faults();
    run
}

fn plant(site: &Site, collection: &str, count: usize) {
    let description = json!({"kubernetes.io/service-name": "default/web"}).to_string();
    // They sort before ours, which are then on the last page.
    let resource = |index| json!({"id": format!("{collection}/a{index:031x}"), "body": {"description": description}});
    site.cloud.call(Method::PUT, "_sandbox/resources", Some((0..count).map(resource).collect()));
}

#[test]
fn a_403_in_any_collection_stops_a_destroy_before_its_first_write() {
    let site = lab::applied();
    for path in listed_paths(&site) {
        fails_from(&site, &path, 1, &json!({"status": 403})).writes_nothing();
    }
}

#[test]
fn a_403_in_any_collection_stops_the_sweep_of_a_cluster_that_is_gone() {
    let site = lab::applied();
    lab::delete_cluster_by_hand(&site);
    for path in listed_paths(&site) {
        fails_from(&site, &path, 2, &json!({"status": 403}));
        lab::balancer(&site);
    }
    site.cloud.inject(json!({"path": "/forwardingRules$", "effect": {"status": 403}}));
    site.run("sweep --yes").refuses();
}

/// The listing of a `crowded` collection has two pages, and it is the second that fails.
fn assert_no_round_may_fail(path: &str, effect: &Value, crowded: Option<&str>) {
    let (foreign, pages) = if crowded.is_some() { (PAGE + 1, 2) } else { (0, 1) };
    lab::at_each(ROUNDS, |round| {
        let site = lab::applied();
        crowded.inspect(|collection| plant(&site, collection, foreign));
        fails_from(&site, path, round * pages, effect);
        assert_eq!(site.cloud.ids().iter().any(|id| id == CLUSTER), round <= 2, "round {round}");

        // Even with all else gone, the next run does not take the silence for an answer.
        fails_from(&site, path, pages, &json!({"status": 403})).writes_nothing();
        site.run(DESTROY).succeeds();
        assert_eq!(site.cloud.ids().len(), foreign);
    });
}

#[test]
fn a_403_in_any_round_fails_the_destroy() {
    assert_no_round_may_fail("aggregated/disks", &json!({"status": 403}), None);
}

#[test]
fn an_unreachable_zone_in_any_round_fails_the_destroy() {
    let effect = json!({"unreachable": "europe-west4-a"});
    assert_no_round_may_fail("aggregated/instanceGroups", &effect, None);
}

#[test]
fn a_zone_missing_from_the_list_of_clusters_fails_the_destroy() {
    let effect = json!({"unreachable": "europe-west4-a"});
    fails_from(&lab::applied(), "-/clusters", 1, &effect).writes_nothing();
}

#[test]
fn a_failed_second_page_of_forwarding_rules_in_any_round_fails_the_destroy() {
    let rules = format!("{REGION}/forwardingRules");
    assert_no_round_may_fail("aggregated/forwardingRules", &json!({"status": 400}), Some(&rules));
}

#[test]
fn a_failed_second_page_of_firewall_rules_fails_the_destroy() {
    let site = lab::applied();
    plant(&site, &format!("{PROJECT}/global/firewalls"), PAGE + 1);
    fails_from(&site, "global/firewalls", 2, &json!({"status": 400})).writes_nothing();
}

#[test]
fn ten_thousand_foreign_resources_cost_a_request_for_each_page() {
    let cost = |site: &Site| {
        let mut requests = site.run(DESTROY).succeeds().requests;
        requests.retain(|request| !request.path.contains("/operations/"));
        let listings = requests.iter().filter(|request| is_listing(request)).count();
        (listings, requests.len() - listings)
    };
    let (quiet_listings, quiet_others) = cost(&lab::applied());
    assert_eq!(quiet_listings, ROUNDS * 20);

    let site = lab::applied();
    let collections = [
        format!("{REGION}/forwardingRules"),
        format!("{REGION}/backendServices"),
        format!("{PROJECT}/global/firewalls"),
        format!("{PROJECT}/zones/europe-west4-a/disks"),
    ];
    collections.iter().for_each(|collection| plant(&site, collection, 2500));
    let (listings, others) = cost(&site);
    assert_eq!(others, quiet_others);
    assert_eq!(listings, 189);
    assert!(listings <= quiet_listings + ROUNDS * 10_000 / PAGE);
    assert_eq!(site.cloud.ids().len(), 10_000);
}
