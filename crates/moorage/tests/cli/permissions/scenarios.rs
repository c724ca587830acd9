//! The life of a deployment of each kind, with every command that reaches a cloud.

use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    fixture,
    sets::{
        Deployment,
        Job::{Adopt, Apply, Destroy, Plan, Roll},
        Set,
    },
    trial::{Seen, Trial},
};
use crate::{
    aws::others::short,
    from_kops::{
        aws_layout, gce_layout,
        store::{BUCKET, Kept},
    },
    gce::lab::{Lab, MANIFEST, PROJECT},
    harness::Site,
};

const NAME: &str = "lab.example.com";

/// Which side of each `«before|after»` in a deployment is written.
#[derive(Clone, Copy)]
enum Edition {
    Before,
    After,
}

fn write(site: &Site, file: &str, edition: Edition) {
    let side = match edition {
        Edition::Before => "$1",
        Edition::After => "$2",
    };
    let text = fixture(&format!("deployments/{file}"));
    site.write(file, &*Regex::new(r"«(.*?)\|(.*?)»").unwrap().replace_all(&text, side));
}

fn terraform_state(resources: Value) -> String {
    json!({"version": 4, "lineage": "a-b", "resources": resources}).to_string()
}

pub fn gke(seen: &mut Seen) {
    let site = Site::empty();
    let project = site.cloud.call(Method::GET, &format!("compute/v1/{PROJECT}"), None);
    let account = project["defaultServiceAccount"].as_str().unwrap();
    site.cloud.put(&format!("{PROJECT}/serviceAccounts/{account}"), json!({}));
    let (mut trial, state) = (Trial::new(&site, Deployment::Gke, seen), "--state gs://state/gke");

    write(&site, "gke.tf", Edition::Before);
    trial.run(Apply, &format!("apply --yes {state}"));
    write(&site, "gke.tf", Edition::After);
    trial.run(Plan, &format!("plan {state}"));
    trial.run(Apply, &format!("plan -out saved -replace=google_container_node_pool.spare {state}"));
    trial.run(Apply, &format!("apply saved --yes {state}"));
    trial.run(Plan, &format!("why google_compute_network.main {state}"));
    trial.run(Plan, &format!("kubeconfig {state}"));

    trial.run(Adopt, &format!("release --yes {state}"));
    site.write("terraform.tfstate", terraform_state(json!([])));
    let shown = trial.run(Plan, &format!("adopt --json {state}")).json();
    let include = |it: &Value| format!(" --include {}", it["address"].as_str().unwrap());
    let doubtful = shown["resources"].as_array().unwrap().iter();
    let doubtful = doubtful.filter(|it| it["standing"] == "likely" || it["standing"] == "share");
    trial.run(Adopt, &format!("adopt --yes {state}{}", String::from_iter(doubtful.map(include))));
    trial.run(Destroy, &format!("destroy --yes --delete-data {state}"));
}

/// A cluster is deleted by hand, and each kind of sweep takes some of its load balancer.
pub fn gke_leftovers(seen: &mut Seen) {
    const CLUSTER: &str = "projects/acme-lab/locations/europe-west4/clusters/lab";
    let site = Site::case("leftovers");
    site.run("apply --yes --cloud-only").succeeds();
    let mut trial = Trial::new(&site, Deployment::Gke, seen);

    let authority = &site.cloud.body(CLUSTER)["masterAuth"]["clusterCaCertificate"];
    let cluster = json!({"project": "acme-lab", "location": "europe-west4", "name": "lab",
                         "master_auth": [{"cluster_ca_certificate": authority}]});
    let block = json!({"mode": "managed", "type": "google_container_cluster", "name": "lab",
                       "instances": [{"attributes": cluster}]});
    site.write("theirs.tfstate", terraform_state(json!([block])));
    trial.note(Set::Sweep, "sweep --terraform-state theirs.tfstate --yes").succeeds();

    let deletion = json!({"mode": "managed", "type": "google_compute_network", "name": "lab",
        "address": "google_compute_network.lab",
        "change": {"actions": ["delete"], "before": {"project": "acme-lab", "name": "lab-net"}}});
    let plan = json!({"format_version": "1.2", "resource_changes": [deletion]});
    site.write("plan.json", plan.to_string());
    trial.note(Set::Of(Deployment::Gke, Plan), "check plan.json").exits(2);

    site.cloud.call(Method::DELETE, &format!("container/v1/{CLUSTER}"), None);
    let audit =
        trial.note(Set::Audit, "audit --project acme-lab --network lab-net --json").exits(2);
    let rule = audit.found("leftover").into_iter().find(|id| id.contains("/forwardingRules/"));
    let sweep = format!("sweep --project acme-lab --yes --include {}", rule.unwrap());
    trial.note(Set::Sweep, &sweep).succeeds();
    trial.run(Destroy, "sweep --yes --cloud-only");
}

pub fn gce(seen: &mut Seen) {
    let site = Site::empty();
    let zone = json!({"name": "main", "dnsName": "example.com.", "description": ""});
    site.cloud.call(Method::POST, &format!("dns/v1/{PROJECT}/managedZones"), Some(zone));
    let mut trial = Trial::new(&site, Deployment::Gce, seen);
    kops_cycle(&site, &mut trial, "gce.yaml", "gs://state", r#"group["control"].member"#);
}

pub fn aws(seen: &mut Seen) {
    let site = Site::empty();
    let elsewhere = json!({"VPCId": "vpc-0000cafe", "VPCRegion": "eu-west-1"});
    let zone =
        json!({"Name": "example.com.", "Config": {"PrivateZone": true}, "VPCs": [elsewhere]});
    site.cloud.put("arn:aws:route53:::hostedzone/Z0LAB", zone);
    let mut trial = Trial::new(&site, Deployment::Aws, seen);
    kops_cycle(&site, &mut trial, "aws.yaml", "s3://state", r#"group["nodes"]"#);
}

fn kops_cycle(site: &Site, trial: &mut Trial, file: &str, bucket: &str, replaced: &str) {
    let files = format!("{file} --state {bucket}/a --cloud-only");
    let stored = format!("--name {NAME} --state {bucket}/a");
    write(site, file, Edition::Before);
    trial.run(Apply, &format!("apply --yes {files}"));

    write(site, file, Edition::After);
    trial.run(Apply, &format!("replace -f {file} {stored}"));
    trial.run(Apply, &format!("update cluster --yes --cloud-only {stored}"));
    let no_pause = "--control-plane-interval 0s --node-interval 0s --validate-count 1";
    trial.run(Roll, &format!("rolling-update cluster --yes --cloudonly {no_pause} {stored}"));
    trial
        .run(Apply, &format!("apply --yes -replace={replaced} --allow-replace {replaced} {files}"));
    let table = trial.run(Plan, &format!("get instances --cloud-only {stored}")).stdout;
    let machine = table.lines().last().unwrap().split(' ').next().unwrap();
    trial.run(Roll, &format!("delete instance {machine} --yes --cloudonly {stored}"));
    for line in ["validate cluster --cloud-only", "upgrade cluster", "export kubeconfig"] {
        trial.run(Plan, &format!("{line} {stored}"));
    }
    trial.run(Plan, &format!("plan {files}"));

    // A second ledger, rebuilt from the stamps, can be released while the first is kept to destroy.
    let stamp = Regex::new(r#"moorage-owner\W+(?:Value\W+)?([0-9a-f]{32})"#).unwrap();
    let cloud = site.cloud.call(Method::GET, "_sandbox/resources", None).to_string();
    let owner = &stamp.captures(&cloud).unwrap()[1];
    let rebuilt = format!("{file} --state {bucket}/b --cloud-only");
    trial.run(Adopt, &format!("adopt --yes --owner {owner} {rebuilt}"));
    trial.run(Adopt, &format!("release --yes {rebuilt}"));
    trial.run(Apply, &format!("delete instancegroup nodes --yes --cloud-only {stored}"));
    trial.run(Destroy, &format!("delete cluster --yes --delete-data --cloud-only {stored}"));
}

pub fn gce_from_kops(seen: &mut Seen) {
    let lab = Lab::small();
    let text = lab.read(MANIFEST).replace("{dns: {}}", "{loadBalancer: {type: Public}}");
    let kept = Kept::store(&lab, &text);
    gce_layout::plant(&lab, &kept.manifests);
    let mut trial = Trial::new(&lab, Deployment::Gce, seen);
    trial.note(Set::Audit, "audit --project acme-prod").succeeds();
    adopt_and_delete(&mut trial, &kept);
}

pub fn aws_from_kops(seen: &mut Seen) {
    let site = Site::empty();
    let kept = Kept::store(&site, &aws_layout::manifests("web.example.com", 1, ""));
    let others = aws_layout::Layout::plant(&kept).aws;
    let of_a_dead_cluster = [("kubernetes.io/cluster/gone.example.com", "owned")];
    let group = others.security_group("k8s-elb-a1", &of_a_dead_cluster);
    let balancer = others.classic_balancer("a1", &group, &of_a_dead_cluster);

    let mut trial = Trial::new(&site, Deployment::Aws, seen);
    trial.note(Set::Audit, &format!("audit --region eu-west-1 --network {}", others.vpc)).exits(2);
    let sweep = format!("sweep --region eu-west-1 --yes --include {balancer} --include {group}");
    trial.note(Set::Sweep, &sweep).succeeds();
    let create = "create cluster a.k8s.local --zones eu-west-1a --dry-run -o yaml";
    trial.run(Plan, &format!("{create} --subnets {}", short(&others.subnet)));
    adopt_and_delete(&mut trial, &kept);
}

fn adopt_and_delete(trial: &mut Trial, kept: &Kept) {
    let stored = format!("--name {} --state {BUCKET}", kept.name);
    trial.run(Adopt, &format!("adopt --yes {stored}"));
    trial.run(Destroy, &format!("delete cluster --yes --delete-data {stored}"));
}
