//! An audit of a project with GKE clusters, and the sweep of what it finds. Neither has a state.

use std::{collections::BTreeSet, fs};

use regex::Regex;
use serde_json::json;

use super::lab::{self, CLUSTER, NETWORK, PROJECT, REGION, SUBNETWORK, find, link};
use crate::harness::Site;

const HERE: &str = "--project acme-lab";
const SERVICE: &str = r#"{"kubernetes.io/service-name":"default/web"}"#;

fn without_files(site: Site) -> Site {
    for entry in fs::read_dir(site.path("")).unwrap().map(Result::unwrap) {
        fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path())).unwrap();
    }
    site
}

/// The cluster is gone, and so are its files and state. Returns what it left.
fn abandoned() -> (Site, Vec<String>) {
    let site = without_files(lab::applied());
    lab::delete_cluster_by_hand(&site);
    let left = lab::balancer(&site);
    (site, left)
}

/// An external load balancer whose firewall rule, if it has one, targets `tag`.
fn plant_balancer(site: &Site, digit: &str, tag: Option<&str>) -> BTreeSet<String> {
    let name = format!("a{}", digit.repeat(31));
    let [rule, pool] = ["forwardingRules", "targetPools"].map(|it| format!("{REGION}/{it}/{name}"));
    site.cloud.put(&pool, json!({"description": SERVICE}));
    site.cloud.put(&rule, json!({"description": SERVICE, "target": link(&pool)}));
    let firewall = tag.map(|tag| {
        let id = format!("{PROJECT}/global/firewalls/k8s-fw-{name}");
        let body = json!({"description": SERVICE, "network": link(NETWORK), "targetTags": [tag]});
        site.cloud.put(&id, body);
        id
    });
    [rule, pool].into_iter().chain(firewall).collect()
}

#[test]
fn a_healthy_cluster_has_no_finding_and_a_deleted_one_has_left_its_load_balancer() {
    let site = without_files(lab::applied());
    site.audit(HERE).succeeds();
    let rule = find(&site, "/forwardingRules/");
    let asked = site.audit(&format!("{HERE} --network lab-net")).finding(&rule);
    assert_eq!((&asked["rule"], &asked["blocks"]), (&json!("blocker"), &json!([NETWORK])));
    let deletion = "kubectl delete service --namespace anthos-identity-service gke-oidc-envoy";
    assert_eq!(asked["command"], deletion);

    lab::delete_cluster_by_hand(&site);
    let run = site.audit(HERE);
    assert_eq!(run.found("leftover"), BTreeSet::from_iter(lab::balancer(&site)));
    let finding = run.finding(&rule);
    assert_eq!(finding["blocks"], json!([NETWORK, SUBNETWORK]));
    assert!(finding["age_seconds"].is_u64() && finding["verdict"] == "derived", "{finding}");
    assert_eq!(fs::read_dir(site.path("")).unwrap().count(), 0);

    let table = lab::unmarked(&site.run(&format!("audit {HERE}")).exits(2).stdout);
    let table = Regex::new(r"leftover  \w+ +").unwrap().replace_all(&table, "leftover  AGE  ");
    insta::assert_snapshot!(Regex::new("AGE +ID").unwrap().replace(&table, "AGE  ID"));
}

#[test]
fn each_suggested_command_in_turn_frees_the_network() {
    let (site, left) = abandoned();
    let kept: Vec<_> = site.cloud.ids().into_iter().filter(|id| !left.contains(id)).collect();
    for finding in site.audit(HERE).findings("leftover") {
        assert_eq!(site.follow(&finding["command"]).writes().len(), 1);
    }
    assert_eq!(site.cloud.ids(), kept);
    site.audit(HERE).succeeds();
}

#[test]
fn a_sweep_shows_its_plan_and_takes_the_leftovers_that_hold_what_it_was_given() {
    let (site, _) = abandoned();
    let [rule, service] = ["/forwardingRules/", "/backendServices/"].map(|part| find(&site, part));
    site.run(&format!("sweep --include {service}")).refuses().says(&rule).says("2 to delete");

    let run = site.run(&format!("sweep --include {service} --yes --json")).succeeds();
    let writes: Vec<_> = run.writes().iter().map(|write| lab::unmarked(write)).collect();
    assert_eq!(writes, ["DELETE forwardingRules/[MARK]", "DELETE backendServices/[MARK]"]);
    assert_eq!(lab::listed(&run, "changes"), [service, rule]);
}

#[test]
fn a_sweep_refuses_what_is_no_finding_or_is_held_or_holds_data() {
    let site = without_files(lab::applied());
    let sweep = |id: &str| site.run(&format!("sweep --yes --include {id}"));
    let service = find(&site, "/backendServices/");
    sweep(&service).refuses().says("that cluster lives");

    lab::delete_cluster_by_hand(&site);
    sweep(SUBNETWORK).refuses().says("is no leftover");
    sweep(&format!("{service}-2")).refuses().says("names no leftover");
    sweep(&format!("{service} --project other")).refuses().says("another project");
    let theirs = format!("{REGION}/forwardingRules/billing");
    site.cloud.put(&theirs, json!({"backendService": link(&service)}));
    sweep(&service).refuses().says(&theirs);
    let run = site.audit(HERE);
    assert_eq!(run.found("blocker"), [theirs].into());
    // The firewall rules stay too, as they are all that ties what is held to the cluster.
    assert_eq!(site.follow(&run.json()["clusters"][0]["command"]).writes().len(), 1);

    let disk = format!("{PROJECT}/zones/europe-west4-a/disks/pvc-1");
    let labels =
        json!({"goog-k8s-cluster-name": "lab", "goog-k8s-cluster-location": "europe-west4"});
    site.cloud.put(&disk, json!({"labels": labels}));
    sweep(&disk).refuses().says("--delete-data");
    let command = &site.audit(HERE).finding(&disk)["command"];
    assert_eq!(site.follow(command).writes(), ["DELETE disks/pvc-1"]);
}

#[test]
fn a_sweep_looks_again_before_it_deletes_and_after() {
    let (site, _) = abandoned();
    let line = format!("sweep --yes --json --include {}", find(&site, "/forwardingRules/"));
    site.cloud.inject(json!({"path": "/clusters$", "nth": 2, "effect": {"status": 403}}));
    site.run(&line).refuses().says("cannot tell what is in use");

    site.cloud.inject(json!({"method": "DELETE", "times": 1, "effect": "ignore"}));
    let run = site.run(&line).succeeds();
    assert_eq!((run.writes().len(), lab::listed(&run, "changes").len()), (2, 1));
}

#[test]
fn a_listing_that_fails_is_said_and_makes_no_living_cluster_look_gone() {
    let site = lab::applied();
    for collections in ["clusters", "firewalls", "instances", "clusters|instances|instanceGroups"] {
        let path = format!("/({collections})$");
        site.cloud.inject(json!({"path": path, "effect": {"status": 403}}));
        let run = site.audit(HERE);
        let unseen = collections.split('|').map(|it| format!("{PROJECT}/{it}")).collect();
        assert_eq!((run.found("unseen"), run.found("leftover")), (unseen, [].into()), "{run}");
        assert_eq!(run.json()["complete"], false);
        site.cloud.clear_faults();
    }
    site.cloud.inject(json!({"effect": {"status": 403}}));
    site.run(&format!("audit {HERE}")).refuses().says("cannot list acme-lab");
}

#[test]
fn beside_a_living_cluster_only_what_is_tied_to_a_dead_one_is_left_over() {
    let site = lab::applied();
    let namesake = plant_balancer(&site, "1", Some("gke-lab-0badc0de-node"));
    let untied = plant_balancer(&site, "2", None);
    let by_kubeadm = plant_balancer(&site, "3", Some("workers"));
    let machine = format!("{PROJECT}/zones/europe-west4-a/instances/worker");
    site.cloud.put(&machine, json!({"tags": {"items": ["workers"]}}));
    let run = site.audit(HERE);
    assert_eq!(run.found("leftover"), namesake);
    assert_eq!(run.json()["undecided"], json!(untied));

    lab::delete_cluster_by_hand(&site);
    assert!(site.audit(HERE).found("leftover").is_disjoint(&by_kubeadm));
    site.cloud.remove(&machine);
    assert!(site.audit(HERE).found("leftover").is_superset(&(&untied | &by_kubeadm)));
}

#[test]
fn the_rules_of_a_cluster_in_another_project_are_no_leftovers_of_the_shared_networks() {
    let site = Site::empty();
    let rule = format!("{PROJECT}/global/firewalls/gke-far-0badc0de-all");
    site.cloud
        .put(&rule, json!({"network": link(NETWORK), "targetTags": ["gke-far-0badc0de-node"]}));
    assert_eq!(site.audit(HERE).found("leftover"), [rule].into());

    site.cloud.inject(json!({"path": "/acme-lab$", "effect": {"status": 403}}));
    let run = site.audit(HERE);
    assert_eq!(run.found("leftover"), [].into());
    assert_eq!(run.json()["clusters"][0]["state"], "unknown");
}

#[test]
fn a_pool_whose_read_only_port_is_open_or_unset_is_reported() {
    let site = Site::empty();
    let pool = |name, port: Option<bool>| {
        let kubelet = json!({"insecureKubeletReadonlyPortEnabled": port});
        json!({"name": name, "config": {"kubeletConfig": port.and(Some(kubelet))}})
    };
    let pools = [pool("open", Some(true)), pool("closed", Some(false)), pool("unset", None)];
    site.cloud.put(CLUSTER, json!({"nodePools": pools}));
    let [open, unset] = ["open", "unset"].map(|name| format!("{CLUSTER}/nodePools/{name}"));
    let run = site.audit(HERE);
    assert_eq!(
        run.finding(&open)["command"],
        "gcloud container node-pools update --project acme-lab --location europe-west4 \
         --cluster lab --no-enable-insecure-kubelet-readonly-port open"
    );
    assert_eq!(run.found("read-only-kubelet-port"), [open, unset].into());
}

#[test]
fn a_hostile_name_stays_text_and_its_command_removes_it_alone() {
    let site = Site::empty();
    let name = "x'; touch pwned; $(touch pwned) <img src=x onerror=alert(1)> \u{1b}[2J\u{202e}";
    let id = format!("{PROJECT}/global/firewalls/{name}");
    let body = json!({"network": link(NETWORK), "targetTags": ["gke-old-0badc0de-node"]});
    site.cloud.call(
        reqwest::Method::PUT,
        "_sandbox/resources",
        Some(json!([{"id": id, "body": body}])),
    );

    let run = site.run(&format!("audit {HERE} --html page.html")).exits(2);
    let page = site.read("page.html");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img"));
    assert!(![&run.stdout, &page].iter().any(|text| text.contains(['\u{1b}', '\u{202e}'])));

    let script = run.stdout.lines().find(|line| line.contains("moorage sweep")).unwrap();
    let script = format!("moorage() {{ printf '%s\\0' \"$@\"; }}; {script}");
    let mut shell = std::process::Command::new("bash");
    let words = shell.args(["-c", &script]).current_dir(site.path("")).output().unwrap().stdout;
    let words = String::from_utf8(words).unwrap();
    let sweep = words.split_terminator('\0').fold(site.moorage(""), |line, word| line.arg(word));
    let run = sweep.arg("--yes").run().succeeds().never_says("\u{1b}[2J");
    assert_eq!(run.writes(), [format!("DELETE firewalls/{name}")]);
    assert!(!site.path("pwned").exists());
}

#[test]
fn an_audit_refuses_flags_that_it_could_not_act_on() {
    let site = Site::empty();
    for (flags, cause) in [
        ("", "--project"),
        ("--project a --region b", "cannot be used with"),
        ("--project ../a", "not the name of a project"),
        ("--region EU", "not the name of an AWS region"),
        ("--project a --network nowhere", "no network \"nowhere\""),
        ("--project a --manifest cluster.yaml", "add --kubeconfig"),
        ("--project a --kubeconfig missing", "does not exist"),
        ("--project a --html no/such/page.html", "cannot write"),
    ] {
        site.run(&format!("audit {flags}")).refuses().says(cause);
    }
}
