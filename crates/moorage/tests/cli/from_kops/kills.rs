//! An adoption, and the destroy that follows it, killed at their writes.

use serde_json::json;

use super::{
    aws_layout::{Layout, ZONE, manifests},
    store::{Kept, stock},
};
use crate::harness::Site;

/// Kills the run once a request has been carried out and is not answered.
fn kill_at(kops: &Kept, line: &str, method: &str, path: &str) {
    kops.site.cloud.inject(json!({"method": method, "path": path, "effect": "hang"}));
    let mut running = kops.moorage(line).spawn();
    let pattern = regex::Regex::new(path).unwrap();
    running.wait_until(|running| {
        running.requests().iter().any(|request| {
            let name = request.body["Action"].as_str().unwrap_or(&request.path);
            request.method == method && pattern.is_match(name)
        })
    });
    running.kill();
    kops.site.cloud.clear_faults();
}

#[test]
fn the_next_run_finishes_an_adoption_and_a_destroy_that_were_killed() {
    let site = Site::empty();
    let kops = Kept::store(&site, &manifests("web.example.com", 1, ""));
    Layout::plant(&kops);
    let before = stock(&site);

    let writes = [("POST", "DescribeVpcs$"), ("PUT", "/secrets/"), ("PUT", "state.json$")];
    for (method, path) in writes {
        kill_at(&kops, "adopt --yes", method, path);
        // Until the manifests are stored, no command takes the cluster for a new one.
        kops.run("update cluster --yes").refuses();
    }
    kill_at(&kops, "adopt --yes", "PUT", "manifests.json$");
    kops.adopt();
    assert_eq!(stock(&site), before);

    for action in ["DeleteAutoScalingGroup$", "DeleteVpc$"] {
        kill_at(&kops, "delete cluster --yes", "POST", action);
    }
    kops.run("delete cluster --yes").succeeds();
    assert_eq!(stock(&site).iter().map(|it| it.id.as_str()).collect::<Vec<_>>(), [ZONE]);
}
