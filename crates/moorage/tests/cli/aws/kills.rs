//! A run that is killed at any kind of write is finished by the next, though AWS does not yet
//! show what the killed run made.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;
use std::time::Duration;

use moorage_sandbox::Options;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Cloud, Site};

const APPLY: &str = "apply cluster.yaml --yes --cloud-only";
const DESTROY: &str = "destroy cluster.yaml --yes --cloud-only";

/// Long enough that the next run starts within it.
const LAG: Duration = Duration::from_millis(600);

/// The HTTP method and the pattern by which a fault picks one kind of write.
type Write = (String, String);

/// The manifest, in an account that has the zone, the key pair and the bucket that it names.
fn site(options: Options) -> Site {
    let mut site = Site::case("addon-off");
    site.cloud = Cloud::with(options);
    site.cloud.put("arn:aws:route53:::hostedzone/Z0EXAMPLE", json!({"Name": "example.com."}));
    site.cloud.put("arn:aws:ec2:eu-west-1:123456789012:key-pair/web-admin", json!({}));
    site.cloud.put("arn:aws:s3:::example-oidc", json!({}));
    site
}

/// The kind of each write after the first `skipped` requests, and whether it was done.
fn writes(site: &Site, skipped: usize) -> Vec<(Write, bool)> {
    let log = site.cloud.call(Method::GET, &format!("_sandbox/requests?after={skipped}"), None);
    let write = |request: &Value| {
        let text = |member: &str| request[member].as_str().map(str::to_owned);
        let pattern = format!("^{}$", text("action").or(text("path")).unwrap());
        ((text("method").unwrap(), pattern), request["status"].as_u64().unwrap() < 300)
    };
    log.as_array().unwrap().iter().filter(|it| it["mutating"] == true).map(write).collect()
}

fn kinds_of_write(site: &Site, line: &str) -> BTreeSet<Write> {
    let earlier = site.cloud.requests().len();
    site.run(line).succeeds();
    writes(site, earlier).into_iter().filter(|(_, done)| *done).map(|(kind, _)| kind).collect()
}

/// Kills run after run, each when a kind of write has been done for the first time and is not
/// answered. Every run carries on from the last, which is far cheaper than a cluster for each.
fn kill_at_each(site: &Site, line: &str, mut kinds: BTreeSet<Write>) {
    while !kinds.is_empty() {
        for (method, path) in &kinds {
            site.cloud.inject(json!({"method": method, "path": path, "effect": "hang"}));
        }
        let earlier = site.cloud.requests().len();
        let mut running = site.moorage(line).spawn();
        running.wait_until(|_| writes(site, earlier).iter().any(|(kind, _)| kinds.contains(kind)));
        wait_for_a_standstill(site, earlier);
        assert_eq!(running.kill().code, None);
        site.cloud.clear_faults();
        for (kind, _) in writes(site, earlier).iter().filter(|(_, done)| *done) {
            kinds.remove(kind);
        }
    }
}

/// Lets a run get stuck on as many writes as it will. The test holds wherever the kill lands, but
/// it needs fewer runs this way, and the next need not wait out a write that was never sent.
fn wait_for_a_standstill(site: &Site, earlier: usize) {
    let done = || writes(site, earlier).iter().filter(|(_, done)| *done).count();
    let mut before = None;
    while before.replace(done()) != before {
        thread::sleep(LAG * 2);
    }
}

/// How many there are of each kind.
fn census(site: &Site) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for resource in site.cloud.resources() {
        *counts.entry(resource.kind).or_default() += 1;
    }
    counts
}

#[test]
fn runs_killed_at_every_kind_of_write_make_nothing_twice_and_leave_nothing() {
    let undisturbed = site(Options::default());
    let to_create = kinds_of_write(&undisturbed, APPLY);
    let expected = census(&undisturbed);
    let to_delete = kinds_of_write(&undisturbed, DESTROY);
    for (kind, count) in [("vpc", 1), ("internet_gateway", 1), ("nat_gateway", 3)] {
        assert_eq!(expected[&format!("aws.ec2.{kind}")], count);
    }

    let site = site(Options::default().with_consistency_lag(LAG));
    let before = site.cloud.resources();
    kill_at_each(&site, APPLY, to_create);
    site.run(APPLY).succeeds();
    assert_eq!(census(&site), expected);
    site.run("plan cluster.yaml --cloud-only --detailed-exitcode").succeeds().writes_nothing();

    kill_at_each(&site, DESTROY, to_delete);
    site.run(DESTROY).succeeds();
    assert_eq!(site.cloud.resources(), before);
}
