//! A cloud that throttles, fails, or says that it did what it did not.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    harness::Site,
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID, SUBNETWORK_ID},
};

#[test]
fn throttling_and_outages_are_waited_out() {
    for status in [429, 503] {
        let site = Site::example("gke");
        let strike_now_and_then = || {
            // At uneven gaps, or a cycle of retries could meet a fault every time round.
            for nth in (0..90).filter(|n| [1, 2, 6, 11].contains(&(n % 13))) {
                site.cloud.inject(json!({"nth": nth, "effect": {"status": status}}));
            }
        };
        strike_now_and_then();
        site.apply();
        site.cloud.clear_faults();
        site.assert_settled();
        strike_now_and_then();
        site.destroy();
        assert_eq!(site.cloud.ids(), [""; 0]);
    }
}

#[test]
fn a_refusal_is_not_retried_and_stops_what_depends_on_it() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.cloud.inject(json!({"mutating": true, "effect": {"status": 403}}));
    let run = site.run("apply --yes").fails();
    assert_eq!(run.writes(), ["POST networks"]);
    assert_snapshot!(run);

    site.cloud.clear_faults();
    assert_eq!(site.apply().writes(), ["POST networks", "POST subnetworks"]);
}

#[test]
fn a_create_that_was_answered_but_not_done_fails_the_run() {
    let site = Site::with(NETWORK);
    site.cloud.inject(json!({"mutating": true, "effect": "ignore"}));
    site.run("apply --yes").fails().says("google_compute_network.main");

    site.cloud.clear_faults();
    site.apply();
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
}

#[test]
fn a_delete_that_was_answered_but_not_done_fails_the_run() {
    let site = Site::with(NETWORK);
    site.apply();
    site.cloud.inject(json!({"mutating": true, "effect": "ignore"}));
    site.run("destroy --yes").fails().says("google_compute_network.main");

    site.cloud.clear_faults();
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn what_cannot_be_read_is_not_taken_for_gone() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    site.apply();
    site.cloud.inject(json!({"path": "/subnetworks", "effect": {"status": 403}}));
    site.run("apply --yes").refuses();
    site.run("destroy --yes").refuses();

    site.cloud.clear_faults();
    site.assert_settled();
    assert_eq!(site.cloud.ids(), [NETWORK_ID, SUBNETWORK_ID]);
}
