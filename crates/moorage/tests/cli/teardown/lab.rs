//! The `leftovers` case: one cluster whose identity service has an internal load balancer.

use std::{sync::LazyLock, thread};

use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Run, Site};

pub const PROJECT: &str = "projects/acme-lab";
pub const REGION: &str = "projects/acme-lab/regions/europe-west4";
pub const NETWORK: &str = "projects/acme-lab/global/networks/lab-net";
pub const SUBNETWORK: &str = "projects/acme-lab/regions/europe-west4/subnetworks/lab-nodes";
pub const CLUSTER: &str = "projects/acme-lab/locations/europe-west4/clusters/lab";
pub const ACCOUNT: &str =
    "projects/acme-lab/serviceAccounts/lab-nodes@acme-lab.iam.gserviceaccount.com";

/// How often a destroy lists: to plan, before the cluster goes, before and after the sweep,
/// and after the network has gone.
pub const ROUNDS: usize = 5;

pub fn applied() -> Site {
    let site = Site::case("leftovers");
    site.apply();
    site
}

pub fn delete_cluster_by_hand(site: &Site) {
    site.cloud.call(Method::DELETE, &format!("container/v1/{CLUSTER}"), None);
    assert!(!site.cloud.ids().iter().any(|id| id == CLUSTER));
}

pub fn link(id: &str) -> String {
    format!("https://www.googleapis.com/compute/v1/{id}")
}

/// The one id that holds `part`.
#[track_caller]
pub fn find(site: &Site, part: &str) -> String {
    let mut ids = site.cloud.ids();
    ids.retain(|id| id.contains(part));
    assert_eq!(ids.len(), 1, "expected one {part} in {ids:#?}");
    ids.remove(0)
}

/// The ids of what the controllers made for the identity service.
#[track_caller]
pub fn balancer(site: &Site) -> Vec<String> {
    let parts = ["/forwardingRules/a", "/backendServices/a", "/k8s-"];
    let mut ids = site.cloud.ids();
    ids.retain(|id| parts.iter().any(|part| id.contains(part)));
    assert_eq!(ids.len(), 6, "{ids:#?}");
    ids
}

/// Plants a rule that somebody wrote for the cluster's nodes, and returns its id.
pub fn plant_likely_rule(site: &Site) -> String {
    let id = format!("{PROJECT}/global/firewalls/allow-webhooks");
    let tags = site.cloud.body(&find(site, "-vms"))["targetTags"].take();
    site.cloud.put(&id, json!({"network": link(NETWORK), "targetTags": tags}));
    id
}

/// The ids in one of the lists of a run with `--json`, sorted.
pub fn listed(run: &Run, list: &str) -> Vec<String> {
    let id = |entry: &Value| entry["id"].as_str().unwrap().to_owned();
    let mut ids: Vec<_> = run.json()[list].as_array().unwrap().iter().map(id).collect();
    ids.sort();
    ids
}

/// Without the marks that differ from one cluster to the next.
pub fn unmarked(text: &str) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{8,}\b").unwrap());
    MARK.replace_all(text, "[MARK]").into_owned()
}

/// In the cloud, and in the ledger.
#[track_caller]
pub fn assert_nothing_is_left(site: &Site) {
    assert_eq!(site.cloud.ids(), [""; 0]);
    let state: Value = serde_json::from_str(&site.read(".moorage/default/state.json")).unwrap();
    for part in ["records", "estates"] {
        assert!(state[part].as_object().is_none_or(|part| part.is_empty()), "{state:#}");
    }
}

/// Runs `strike` for each number from 1 to `count`, all at once.
pub fn at_each(count: usize, strike: impl Fn(usize) + Sync) {
    let strike = &strike;
    thread::scope(|scope| {
        for nth in 1..=count {
            let named = thread::Builder::new().name(format!("struck at {nth}"));
            named.spawn_scoped(scope, move || strike(nth)).unwrap();
        }
    });
}
