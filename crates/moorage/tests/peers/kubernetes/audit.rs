//! An audit of clusters whose own APIs have something to show.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::json;

use super::{
    kubectl::Kubectl,
    lab::{self, CLUSTER},
};
use crate::harness::Site;

#[test]
fn nothing_that_a_busy_cluster_made_is_left_over_until_it_is_deleted_and_then_all_is() {
    let site = lab::with_kubernetes(Site::case("leftovers"));
    site.apply();
    let kubectl = Kubectl::configured(&site, "");
    lab::publish(&kubectl);
    kubectl.expose("newer", json!({"cloud.google.com/l4-rbs": "enabled"}), None);
    let disk = lab::claim_volume(&kubectl, "orders");
    let run = site.audit("--project acme-lab").succeeds();
    assert_eq!(run.json()["undecided"], json!([]));

    site.cloud.call(Method::DELETE, &format!("container/v1/{CLUSTER}"), None);
    let is_made = |id: &String| ["/k8s", "s/a", "/pvc-"].iter().any(|part| id.contains(part));
    let made = site.cloud.ids().into_iter().filter(|id| is_made(&id.replace("/acme-lab", "")));
    let run = site.audit("--project acme-lab");
    assert_eq!(run.found("leftover"), BTreeSet::from_iter(made));
    site.follow(&run.json()["clusters"][0]["command"]);
    assert_eq!(site.audit("--project acme-lab").found("leftover"), [disk].into());
}
