//! Ctrl-C, and a second run while the first is under way.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::{
    harness::{Running, Site},
    snippets::{NETWORK_AND_SUBNETWORK, NETWORK_ID, SUBNETWORK_ID},
};

/// An apply whose first create is done and never answered.
fn stuck_apply<'a>(site: &'a Site, flags: &str) -> Running<'a> {
    site.cloud.inject(json!({"method": "POST", "path": "/networks$", "nth": 1, "effect": "hang"}));
    let mut running = site.moorage(&format!("apply --yes {flags}")).spawn();
    running.wait_until(|run| run.requests().iter().any(|r| r.summary() == "POST networks"));
    running
}

#[test]
fn one_ctrl_c_starts_nothing_new_and_records_what_is_under_way() {
    for signal in [Signal::INT, Signal::TERM] {
        // The run must end without waiting for the operation.
        let site =
            Site::with(NETWORK_AND_SUBNETWORK).with_operation_time(Duration::from_secs(3600));
        let mut running = site.moorage("apply --yes --json").spawn();
        running.wait_for_writes(1);
        running.signal(signal);
        let run = running.finish().fails().says("interrupted");
        assert_eq!(run.writes(), ["POST networks"]);
        assert_eq!(run.changes(), [""; 0]);
        assert_eq!(site.run("state list").stdout, "google_compute_network.main\n");
    }
}

#[test]
fn the_run_after_one_ctrl_c_finishes() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    let running = stuck_apply(&site, "");
    running.signal(Signal::INT);
    running.finish().fails();
    assert_eq!(site.apply().writes(), ["POST subnetworks"]);
    site.destroy();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn a_second_ctrl_c_exits_though_the_store_does_not_answer() {
    let site = Site::with(NETWORK_AND_SUBNETWORK);
    // The intent is written, and then the record of the create is stuck.
    site.cloud.inject(
        json!({"method": "PUT", "path": "state.+json$", "nth": 2, "times": 99, "effect": "hang"}),
    );
    let mut running = site.moorage("apply --yes --state gs://bucket/x").spawn();
    running.wait_until(|run| {
        run.requests().iter().filter(|r| r.summary() == "PUT default/state.json").count() >= 2
    });
    // Two signals of one kind may merge into one.
    running.signal(Signal::INT);
    running.signal(Signal::TERM);
    running.finish().fails();

    site.cloud.clear_faults();
    site.run("apply --yes --state gs://bucket/x").succeeds();
    site.run("destroy --yes --state gs://bucket/x").succeeds();
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn of_two_applies_at_once_the_second_is_refused_until_the_first_dies() {
    for state in ["--state elsewhere", "--state gs://bucket/x", "--state s3://bucket/x"] {
        let site = Site::with(NETWORK_AND_SUBNETWORK);
        let first = stuck_apply(&site, state);
        for command in ["apply --yes", "destroy --yes", "state rm google_compute_network.main"] {
            site.run(&format!("{command} {state}")).fails().says("locked");
        }
        site.run(&format!("plan {state}")).succeeds();
        assert_eq!(site.cloud.ids(), [NETWORK_ID]);

        first.kill();
        site.run(&format!("apply --yes {state}")).succeeds();
        assert_eq!(site.cloud.ids(), [NETWORK_ID, SUBNETWORK_ID]);
    }
}

#[test]
fn unlock_takes_the_lock_from_a_stuck_run() {
    for state in ["", "--state gs://bucket/x"] {
        let site = Site::with(NETWORK_AND_SUBNETWORK);
        site.run(&format!("state unlock {state}")).succeeds().says("not locked");
        let _stuck = stuck_apply(&site, state);
        site.run(&format!("state unlock {state}")).succeeds().says("Took the lock from");
        site.run(&format!("apply --yes {state}")).succeeds();
        assert_eq!(site.cloud.ids(), [NETWORK_ID, SUBNETWORK_ID]);
    }
}
