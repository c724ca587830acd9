//! `create cluster` from flags.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::SSH_KEY;
use crate::harness::{Run, Site};

fn dry_run(site: &Site, flags: &str) -> Run {
    let run = site.run(&format!("create cluster shop.example.com --dry-run {flags}"));
    assert!(!site.path(".moorage").exists());
    run.writes_nothing()
}

/// The `spec` of each object, by its name.
fn specs(site: &Site, flags: &str) -> Value {
    let objects = dry_run(site, &format!("-o json {flags}")).succeeds().json();
    let entry =
        |it: &Value| (it["metadata"]["name"].as_str().unwrap().to_owned(), it["spec"].clone());
    objects.as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn a_private_cluster_on_gce() {
    let flags = "-oyaml --zones europe-west4-a,europe-west4-b --project acme --node-count 3 \
        -t private --bastion=true --api-loadbalancer-type internal --networking gce \
        --admin-access 10.0.0.0/8 --node-size c4a-standard-4 --node-volume-size 50";
    let run = dry_run(&Site::empty(), flags).succeeds();
    assert!(run.requests.is_empty());
    assert_snapshot!(run.stdout);
}

#[test]
fn a_highly_available_cluster_on_aws() {
    let site = Site::empty();
    site.write("key.pub", SSH_KEY);
    let flags = "create cluster shop.example.com --dry-run -o yaml --zones eu-west-1a,eu-west-1b \
        --master-count 3 --topology private --dns-zone example.com --ssh-public-key=~/key.pub \
        --node-size m7g.large,m6g.large --discovery-store s3://acme-oidc --networking calico \
        --network-cidr 10.8.0.0/16 --set spec.kubelet.maxPods=50 --kubernetes-version 1.34 \
        --cloud-labels";
    assert_snapshot!(
        site.moorage(flags).arg(r#"Owner=Jo Lee, dn="a=b, c""#).run().succeeds().stdout
    );
}

#[test]
fn what_is_printed_can_be_stored() {
    let site = Site::empty();
    let printed = dry_run(&site, "--zones eu-west-1a --ipv6 -o yaml").succeeds().stdout;
    site.moorage("create -f -").stdin(&printed).run().succeeds();
    site.run("create cluster shop.example.com --zones eu-west-1b").refuses().says("already exists");
}

#[test]
fn the_api_is_behind_a_load_balancer_unless_dns_can_point_at_public_machines() {
    let site = Site::empty();
    let api = |flags| {
        specs(&site, &format!("--zones eu-west-1a {flags}"))["shop.example.com"]["api"].take()
    };
    assert_eq!(api("--dns public"), json!({"dns": {}}));
    for flags in ["", "--dns public -t private", "--dns public --api-loadbalancer-type public"] {
        assert_eq!(api(flags)["loadBalancer"]["type"], "Public", "{flags}");
    }
}

#[test]
fn flags_that_cannot_go_together_are_all_named() {
    let flags = "-o yaml --cloud gce --zones europe-west4-a,us-east1-b,eu-west-1a --bastion \
        --control-plane-count 2 --ipv6 --topology public --node-size a,b";
    assert_snapshot!(dry_run(&Site::empty(), flags).fails());
}

#[test]
fn a_kops_flag_that_cannot_be_acted_on_is_refused_by_name() {
    let site = super::stored();
    let refusals = [
        ("create cluster --zones eu-west-1a --target terraform", "--target=terraform is not"),
        ("create cluster --zones eu-west-1a --os-octavia", "--os-octavia is not"),
        ("create cluster --zones eu-west-1a --cloud azure", "'azure' for '--cloud"),
        ("update cluster --yes --phase network", "--phase is not"),
        ("delete cluster --yes --external", "--external is not"),
        ("get cluster --full", "--full is not"),
    ];
    for (line, complaint) in refusals {
        assert!(super::kops(&site, line).fails().says(complaint).requests.is_empty());
    }
    let harmless = "update cluster --target direct --create-kube-config=false --prune --yes=false";
    super::kops(&site, harmless).succeeds().writes_nothing();
}

#[test]
fn shared_subnets_on_aws_are_matched_to_their_zones_and_give_their_vpc() {
    let site = Site::empty();
    let plant =
        |id: &str, body| site.cloud.put(&format!("arn:aws:ec2:eu-west-1:123456789012:{id}"), body);
    plant("vpc/vpc-1", json!({"CidrBlock": "10.9.0.0/16"}));
    for (number, zone) in [(1, "eu-west-1b"), (2, "eu-west-1a")] {
        let range = format!("10.9.{number}.0/24");
        let body = json!({"VpcId": "vpc-1", "AvailabilityZone": zone, "CidrBlock": range});
        plant(&format!("subnet/subnet-{number}"), body);
    }
    let specs = specs(&site, "--zones eu-west-1a,eu-west-1b --subnets subnet-1,subnet-2");
    let spec = &specs["shop.example.com"];
    assert_eq!([&spec["networkID"], &spec["networkCIDR"]], ["vpc-1", "10.9.0.0/16"]);
    assert_eq!(
        [&spec["subnets"][0]["id"], &spec["subnets"][0]["zone"]],
        ["subnet-2", "eu-west-1a"]
    );
    let wrong_zone = dry_run(&site, "-oyaml --zones eu-west-1a --subnets subnet-1");
    wrong_zone.fails().says("subnet-1 is in eu-west-1b");
}
