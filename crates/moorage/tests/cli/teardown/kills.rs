//! A teardown that is killed anywhere is finished by the next run.

use std::time::Duration;

use serde_json::json;

use super::lab::{self, ROUNDS, at_each};
use crate::harness::Site;

const DESTROY: &str = "destroy --yes --cloud-only";

/// The cluster, the six parts of its load balancer, the account, the subnetwork and the network.
const WRITES: usize = 10;

/// Long enough that the next run meets the killed run's operation.
const SLOW: Duration = Duration::from_millis(300);

fn kill_at_write(site: &Site, line: &str, nth: usize) {
    site.cloud.inject(json!({"mutating": true, "nth": nth, "effect": "hang"}));
    let mut running = site.moorage(line).spawn();
    running.wait_for_writes(nth);
    assert_eq!(running.kill().code, None);
    site.cloud.clear_faults();
}

fn destroy_is_finished_after_a_kill_at_each_write(operation_time: Duration) {
    at_each(WRITES, |nth| {
        let site = Site::case("leftovers").with_operation_time(operation_time);
        site.apply();
        kill_at_write(&site, DESTROY, nth);
        site.run(DESTROY).succeeds();
        lab::assert_nothing_is_left(&site);
    });
}

#[test]
fn a_destroy_killed_at_any_write_is_finished_by_the_next() {
    assert_eq!(lab::applied().run(DESTROY).succeeds().writes().len(), WRITES);
    destroy_is_finished_after_a_kill_at_each_write(Duration::ZERO);
}

#[test]
fn a_destroy_killed_at_any_write_is_finished_while_its_operation_still_runs() {
    destroy_is_finished_after_a_kill_at_each_write(SLOW);
}

#[test]
fn a_destroy_killed_in_any_round_of_listing_is_finished_by_the_next() {
    at_each(ROUNDS, |nth| {
        let (site, path) = (lab::applied(), "/aggregated/forwardingRules");
        site.cloud.inject(json!({"path": path, "nth": nth, "effect": "hang"}));
        let mut running = site.moorage(DESTROY).spawn();
        running.wait_until(|run| {
            run.requests().iter().filter(|request| request.path.ends_with(path)).count() >= nth
        });
        assert_eq!(running.kill().code, None);
        site.run(DESTROY).succeeds();
        lab::assert_nothing_is_left(&site);
    });
}

#[test]
fn an_apply_after_a_killed_destroy_keeps_only_the_new_load_balancer() {
    at_each(WRITES, |nth| {
        let site = Site::case("leftovers").with_operation_time(SLOW);
        site.apply();
        let old = lab::balancer(&site);
        kill_at_write(&site, DESTROY, nth);
        site.apply();
        assert!(lab::balancer(&site).iter().all(|part| !old.contains(part)));
        site.assert_settled();
    });
}

#[test]
fn a_destroy_outlives_any_lost_reply() {
    at_each(WRITES, |nth| {
        let site = lab::applied();
        site.cloud.inject(json!({"mutating": true, "nth": nth, "effect": "lose-reply"}));
        site.run(DESTROY).succeeds();
        lab::assert_nothing_is_left(&site);
    });
}
