//! Kill it at any write, or lose any reply, and the next run finishes with no duplicate and no leak.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    harness::{Cloud, Site},
    snippets::{NETWORK, NETWORK_AND_SUBNETWORK, NETWORK_ID},
};

const APPLY: &str = "apply --yes";
const DESTROY: &str = "destroy --yes";
const REPLACE_POOL: &str = r#"apply --yes -var metadata={team="apps"}"#;

const INSTANT: Duration = Duration::ZERO;
/// Long enough that the next run meets the killed run's operation.
const SLOW: Duration = Duration::from_millis(300);

/// `struck` meets the mishap, and `next` must then end where it would have without one.
struct Story {
    site: fn() -> Site,
    before: Option<&'static str>,
    struck: &'static str,
    next: &'static str,
}

fn shared_vpc() -> Site {
    let site = Site::case("no-rebuild");
    site.write("terraform.tfvars", r#"metadata = { team = "platform" }"#);
    site
}

fn example() -> Site {
    Site::example("gke")
}

impl Story {
    fn repeating(site: fn() -> Site, command: &'static str) -> Self {
        Self { site, before: (command != APPLY).then_some(APPLY), struck: command, next: command }
    }

    fn killed_at_each_write(&self, operation_time: Duration) {
        self.at_each_write(operation_time, |site, nth| {
            site.cloud.inject(json!({"mutating": true, "nth": nth, "effect": "hang"}));
            let mut running = site.moorage(self.struck).spawn();
            running.wait_for_writes(nth);
            assert_eq!(running.kill().code, None);
            site.cloud.clear_faults();
            site.run(self.next).succeeds();
        });
    }

    /// The struck run itself must finish.
    fn with_each_reply_lost(&self) {
        self.at_each_write(INSTANT, |site, nth| {
            site.cloud.inject(json!({"mutating": true, "nth": nth, "effect": "lose-reply"}));
            site.run(self.struck).succeeds();
        });
    }

    fn at_each_write(&self, operation_time: Duration, mishap: impl Fn(&Site, usize) + Sync) {
        let undisturbed = self.begin(INSTANT);
        let writes = undisturbed.run(self.struck).succeeds().writes().len();
        assert!(writes >= 4, "only {writes} writes to strike at");
        undisturbed.run(self.next).succeeds();
        let expected = census(&undisturbed.cloud);

        let strike = |nth| {
            let site = self.begin(operation_time);
            mishap(&site, nth);
            assert_eq!(census(&site.cloud), expected);
            if self.next != DESTROY {
                site.run(self.next).succeeds().writes_nothing();
                // What is there but no longer known as ours shows as a leak here.
                site.destroy();
            }
            assert_eq!(census(&site.cloud), [""; 0]);
            let state = site.read(".moorage/default/state.json");
            assert_eq!(serde_json::from_str::<Value>(&state).unwrap()["records"], json!({}));
        };
        let test = thread::current().name().unwrap_or_default().to_owned();
        thread::scope(|scope| {
            for nth in 1..=writes {
                let named = thread::Builder::new().name(format!("{test}, write {nth}"));
                named.spawn_scoped(scope, move || strike(nth)).unwrap();
            }
        });
    }

    fn begin(&self, operation_time: Duration) -> Site {
        let site = (self.site)().with_operation_time(operation_time);
        if let Some(command) = self.before {
            site.run(command).succeeds();
        }
        site
    }
}

/// What exists, in terms that are the same from one run to the next. APIs stay on by design.
fn census(cloud: &Cloud) -> Vec<String> {
    let lines = cloud.resources().into_iter().filter_map(|resource| {
        let detail = match resource.kind.as_str() {
            "gcp.serviceusage.service" => return None,
            "gcp.compute.instance_group_manager" => return Some(resource.kind),
            // GKE's own rules have the cluster's random id in their names.
            "gcp.compute.firewall" if resource.id.contains("/gke-") => return Some(resource.kind),
            "gcp.iam.policy" => resource.body["bindings"].to_string(),
            "gcp.compute.router" => resource.body["nats"].to_string(),
            "gcp.container.node_pool" => resource.body["config"]["metadata"].to_string(),
            _ => String::new(),
        };
        Some(format!("{} {detail}", resource.id))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

#[test]
fn a_killed_apply_is_finished_by_the_next() {
    Story::repeating(shared_vpc, APPLY).killed_at_each_write(INSTANT);
}

#[test]
fn a_killed_apply_is_finished_while_its_operation_still_runs() {
    Story::repeating(shared_vpc, APPLY).killed_at_each_write(SLOW);
}

#[test]
fn a_killed_destroy_is_finished_by_the_next() {
    Story::repeating(shared_vpc, DESTROY).killed_at_each_write(INSTANT);
}

#[test]
fn a_killed_destroy_is_finished_while_its_operation_still_runs() {
    Story::repeating(shared_vpc, DESTROY).killed_at_each_write(SLOW);
}

#[test]
fn a_killed_replacement_of_a_pool_is_finished_by_the_next() {
    Story::repeating(shared_vpc, REPLACE_POOL).killed_at_each_write(INSTANT);
}

#[test]
fn a_killed_replacement_of_a_pool_is_finished_while_its_operation_still_runs() {
    Story::repeating(shared_vpc, REPLACE_POOL).killed_at_each_write(SLOW);
}

#[test]
fn a_killed_replacement_of_a_pool_can_be_taken_back() {
    Story { next: APPLY, ..Story::repeating(shared_vpc, REPLACE_POOL) }
        .killed_at_each_write(INSTANT);
}

#[test]
fn a_killed_apply_of_the_example_is_finished_by_the_next() {
    Story::repeating(example, APPLY).killed_at_each_write(SLOW);
}

#[test]
fn a_killed_destroy_of_the_example_is_finished_by_the_next() {
    Story::repeating(example, DESTROY).killed_at_each_write(SLOW);
}

#[test]
fn destroy_after_a_killed_apply_leaves_nothing() {
    Story { next: DESTROY, ..Story::repeating(shared_vpc, APPLY) }.killed_at_each_write(INSTANT);
}

#[test]
fn destroy_after_a_killed_apply_of_the_example_leaves_nothing() {
    Story { next: DESTROY, ..Story::repeating(example, APPLY) }.killed_at_each_write(SLOW);
}

#[test]
fn apply_after_a_killed_destroy_makes_everything_again() {
    Story { next: APPLY, ..Story::repeating(shared_vpc, DESTROY) }.killed_at_each_write(SLOW);
}

/// Compute shows a resource as sound until its deletion lands.
#[test]
fn a_delete_that_a_killed_run_began_does_not_undo_the_next_apply() {
    let operation_time = Duration::from_secs(1);
    let site = Site::with(NETWORK).with_operation_time(operation_time);
    site.apply();
    site.cloud.inject(json!({"method": "DELETE", "nth": 1, "effect": "hang"}));
    let mut destroy = site.moorage(DESTROY).spawn();
    destroy.wait_for_writes(1);
    destroy.kill();

    site.apply();
    thread::sleep(operation_time);
    assert_eq!(site.cloud.ids(), [NETWORK_ID]);
}

/// The network is read while it still lists the subnetwork, whose own read waits for its end.
#[test]
fn what_a_killed_run_was_deleting_is_not_in_the_way_of_the_next() {
    let site = Site::with(NETWORK_AND_SUBNETWORK).with_operation_time(Duration::from_secs(3));
    site.apply();
    site.cloud.inject(json!({"method": "DELETE", "nth": 1, "effect": "hang"}));
    let mut destroy = site.moorage(DESTROY).spawn();
    destroy.wait_for_writes(1);
    destroy.kill();

    site.run(DESTROY).succeeds().never_says("blocker");
    assert_eq!(site.cloud.ids(), [""; 0]);
}

#[test]
fn an_apply_outlives_any_lost_reply() {
    Story::repeating(example, APPLY).with_each_reply_lost();
}

#[test]
fn a_destroy_outlives_any_lost_reply() {
    Story::repeating(shared_vpc, DESTROY).with_each_reply_lost();
}

#[test]
fn a_replacement_outlives_any_lost_reply() {
    Story::repeating(shared_vpc, REPLACE_POOL).with_each_reply_lost();
}
