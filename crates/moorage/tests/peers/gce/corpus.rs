//! kOps's own fixtures for GCE.

use std::{collections::BTreeMap, fs, ops::RangeInclusive};

use moorage_testbed::shared;
use regex::Regex;
use serde_json::json;

use crate::harness::{Resource, Site};

/// How many there are of each of Terraform's resource types.
type Counts = BTreeMap<String, i64>;

/// By how much our count of a type may exceed kOps's, and why. All other counts are equal.
const DIFFERENCES: [(&str, RangeInclusive<i64>, &str); 7] = [
    ("google_compute_address", 1..=6, "each member of the control plane keeps one or two"),
    ("google_compute_firewall", -4..=-2, "no rule is without a source, or for kops-controller"),
    ("google_compute_http_health_check", -1..=-1, "the public balancer has a backend service"),
    ("google_compute_region_health_check", -1..=-1, "the balancers share one"),
    ("google_compute_target_pool", -1..=-1, "the public balancer has a backend service"),
    ("google_dns_record_set", 2..=2, "kOps leaves the API's records to a controller"),
    ("google_project_iam_binding", 1..=6, "narrow roles stand in for container.serviceAgent"),
];

/// The first value of a key, at any depth.
fn value<'a>(manifest: &'a str, key: &str) -> Option<&'a str> {
    let line = Regex::new(&format!(r#"(?m)^\s+{key}: "?([^"\s]+)"#)).unwrap();
    Some(line.captures(manifest)?.get(1)?.as_str())
}

/// Puts in what the manifest takes for granted.
fn seed(site: &Site, manifest: &str) {
    let project = format!("projects/{}", value(manifest, "project").unwrap());
    let (_, parent) = value(manifest, "name").unwrap().split_once('.').unwrap();
    let domain = value(manifest, "dnsZone").unwrap_or(parent).trim_end_matches('.');
    site.cloud
        .put(&format!("{project}/managedZones/zone"), json!({ "dnsName": format!("{domain}.") }));
    if let Some(network) = value(manifest, "networkID") {
        let body = json!({ "autoCreateSubnetworks": false });
        site.cloud.put(&format!("{project}/global/networks/{network}"), body);
    }
}

/// The Terraform resources that would stand for one of the sandbox's.
fn as_terraform(resource: &Resource) -> Vec<String> {
    let each = |field: &str, name: &str| {
        vec![name.to_owned(); resource.body[field].as_array().map_or(0, Vec::len)]
    };
    let (api, noun) = resource.kind.trim_start_matches("gcp.").split_once('.').unwrap();
    let is_boot_disk = resource.body["sourceImage"].is_string();
    match noun {
        // A manager makes these.
        "instance" | "instance_group" => Vec::new(),
        "disk" if is_boot_disk => Vec::new(),
        "policy" => each("bindings", "google_project_iam_binding"),
        "router" => {
            [vec!["google_compute_router".to_owned()], each("nats", "google_compute_router_nat")]
                .concat()
        }
        "backend_service" | "health_check" => vec![format!("google_compute_region_{noun}")],
        "service_account" => vec![format!("google_{noun}")],
        _ => vec![format!("google_{api}_{noun}")],
    }
}

/// Applies a manifest, plans nothing, and destroys it. Returns what there was in between.
fn live_through(manifest: &str) -> Vec<Resource> {
    let site = Site::empty();
    site.write("cluster.yaml", manifest);
    seed(&site, manifest);
    let before = site.cloud.resources();

    site.run("apply cluster.yaml --yes --cloud-only").succeeds();
    site.run("plan cluster.yaml --cloud-only --detailed-exitcode").succeeds().writes_nothing();
    let mut made = site.cloud.resources();
    made.retain(|resource| !before.contains(resource));
    for manager in made.iter().filter(|it| it.kind == "gcp.compute.instance_group_manager") {
        assert_eq!(manager.body["status"]["isStable"], true, "{} lacks an instance", manager.id);
    }

    site.run("destroy cluster.yaml --yes --cloud-only").succeeds();
    assert_eq!(site.cloud.resources(), before);
    made
}

#[test]
fn each_manifest_applies_settles_and_leaves_what_was_there() {
    let folder = shared().unwrap().join("corpus/kops");
    let counts = fs::read(folder.join("resource-counts.json")).unwrap();
    let counts: BTreeMap<String, Counts> = serde_json::from_slice(&counts).unwrap();
    let (mut tried, mut unused) = (0, DIFFERENCES.to_vec());
    for (name, theirs) in counts {
        let manifest = fs::read_to_string(folder.join(format!("{name}.yaml"))).unwrap();
        if value(&manifest, "cloudProvider") != Some("gce") {
            continue;
        }
        let mut surplus: Counts = theirs.into_iter().map(|(kind, count)| (kind, -count)).collect();
        for kind in live_through(&manifest).iter().flat_map(as_terraform) {
            *surplus.entry(kind).or_default() += 1;
        }
        for (kind, surplus) in surplus.into_iter().filter(|(_, surplus)| *surplus != 0) {
            let row = DIFFERENCES.iter().find(|row| row.0 == kind && row.1.contains(&surplus));
            assert!(row.is_some(), "{name} has {surplus:+} {kind}, which nothing explains");
            unused.retain(|row| row.0 != kind);
        }
        tried += 1;
    }
    assert!(tried >= 9, "only {tried} manifests are for GCE");
    assert_eq!(unused, [], "differences that no manifest shows");
}

#[test]
fn the_docs_explain_each_difference() {
    let docs = include_str!("../../../../../docs/gce.md");
    for (kind, ..) in DIFFERENCES {
        let title = kind.replace("google_dns_record_set", "DNS records");
        assert!(docs.contains(&title), "docs/gce.md does not mention {title}");
    }
}
