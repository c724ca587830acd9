//! How many times a plan has to wait for the cloud.

use std::time::Duration;

use moorage_sandbox::Options;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use crate::harness::{Cloud, Site};

/// Long enough for all of a round's requests to arrive before the first is answered.
const LATENCY: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize)]
struct Logged {
    seq: usize,
    path: String,
    /// How many requests had arrived when this one was answered.
    answered: Option<usize>,
}

/// The paths of each round. A request's round follows those of all that were answered before it came.
fn rounds(log: &[Logged]) -> Vec<Vec<&str>> {
    let (mut depths, mut rounds) = (Vec::<usize>::new(), Vec::<Vec<_>>::new());
    for request in log {
        let earlier = log.iter().zip(&depths);
        let awaited = earlier.filter(|(it, _)| it.answered.is_some_and(|at| at < request.seq));
        let depth = awaited.map(|(_, depth)| depth + 1).max().unwrap_or(0);
        depths.push(depth);
        rounds.resize(rounds.len().max(depth + 1), Vec::new());
        rounds[depth].push(request.path.as_str());
    }
    rounds
}

#[test]
fn a_plan_with_no_changes_takes_at_most_three_rounds_of_requests() {
    let mut site = Site::case("neighbours");
    let data = Options::default().with_dir(site.path("sandbox"));
    site.cloud = Cloud::with(data.clone());
    let network = "projects/acme-prod/global/networks/company-net";
    site.cloud.put(network, json!({ "autoCreateSubnetworks": false }));
    site.run("apply cluster.yaml --yes --cloud-only").succeeds();

    // A stalled machine can split a round in two, but never join two: the best attempt counts.
    for patience in [1, 2, 8] {
        site.cloud = Cloud::start(Duration::ZERO);
        site.cloud = Cloud::with(data.clone().with_latency(LATENCY * patience));
        site.run("plan cluster.yaml --cloud-only --detailed-exitcode").succeeds();
        let log = site.cloud.call(Method::GET, "_sandbox/requests", None);
        let log: Vec<Logged> = serde_json::from_value(log).unwrap();
        let rounds = rounds(&log);
        if (1..=3).contains(&rounds.len()) {
            return;
        }
        assert!(patience < 8, "{} rounds: {rounds:#?}", rounds.len());
    }
}
