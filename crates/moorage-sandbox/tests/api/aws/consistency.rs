//! What takes time, and what outlives a restart.

use std::fs;
use std::time::{Duration, Instant};

use moorage_sandbox::Options;
use serde_json::json;
use tempfile::TempDir;

use super::Aws;

const HOUR: Duration = Duration::from_secs(3600);
const VOLUME: &str = "CreateVolume AvailabilityZone=us-test-1a Size=20";

#[test]
fn during_the_lag_a_new_resource_conflicts_and_holds_but_is_not_seen() {
    let aws = Aws::with(Options::default().with_consistency_lag(HOUR)).with_network();
    aws.seed("vpc/vpc-2", json!({ "CidrBlock": "10.0.0.0/16" }));
    let create = "CreateSubnet VpcId=vpc-2 CidrBlock=10.0.9.0/24";
    let subnet = aws.ec2(create).first("subnetId");
    assert_eq!(aws.ec2("DescribeSubnets").all("subnetId"), ["subnet-a", "subnet-b"]);
    for action in
        ["DescribeSubnets SubnetId.1", "CreateNetworkInterface SubnetId", "DeleteSubnet SubnetId"]
    {
        aws.ec2(&format!("{action}={subnet}")).refused("InvalidSubnetID.NotFound");
    }
    aws.ec2(create).refused("InvalidSubnet.Conflict");
    aws.ec2("DeleteVpc VpcId=vpc-2").refused("DependencyViolation");
    assert_eq!(aws.bodies("aws.ec2.subnet").len(), 3);
}

#[test]
fn during_the_lag_reads_show_the_tags_from_before() {
    let aws = Aws::with(Options::default().with_consistency_lag(HOUR));
    aws.seed("vpc/vpc-1", json!({ "Tags": [{ "Key": "a", "Value": "old" }] }));
    aws.ec2("CreateTags ResourceId.1=vpc-1 Tag.1.Key=a Tag.1.Value=new Tag.2.Key=b").ok();
    aws.ec2("CreateTags ResourceId.1=vpc-1 Tag.1.Key=c").ok();
    assert_eq!(aws.ec2("DescribeVpcs").all("value"), ["old"]);
    assert_eq!(
        aws.ec2("DescribeVpcs Filter.1.Name=tag-key Filter.1.Value.1=b").all("vpcId"),
        [""; 0]
    );
    assert_eq!(aws.bodies("aws.ec2.vpc")[0]["Tags"].as_array().unwrap().len(), 3);
}

#[test]
fn the_lag_passes() {
    let aws = Aws::with(Options::default().with_consistency_lag(Duration::from_millis(20)));
    aws.seed("vpc/vpc-1", json!({}));
    aws.ec2("CreateTags ResourceId.1=vpc-1 Tag.1.Key=k").ok();
    aws.ec2("CreateVpc CidrBlock=10.0.0.0/16").ok();
    let deadline = Instant::now() + Duration::from_secs(60);
    while aws.ec2("DescribeVpcs").all("vpcId").len() < 2 {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(aws.ec2("DescribeVpcs").all("key"), ["k"]);
}

#[test]
fn a_client_token_repeats_the_first_reply_even_after_a_restart() {
    let dir = TempDir::new().unwrap();
    let aws = Aws::with(Options::default().with_dir(dir.path()));
    let volume = aws.ec2(&format!("{VOLUME} ClientToken=t")).first("volumeId");

    let copy = TempDir::new().unwrap();
    fs::copy(dir.path().join("sandbox.json"), copy.path().join("sandbox.json")).unwrap();
    let restarted = Aws::with(Options::default().with_dir(copy.path()));
    assert_eq!(restarted.ec2(&format!("{VOLUME} ClientToken=t")).first("volumeId"), volume);
    restarted.ec2(&format!("{VOLUME}0 ClientToken=t")).refused("IdempotentParameterMismatch");
    assert_eq!(restarted.ec2("DescribeVolumes").all("status"), ["available"]);
    assert_ne!(restarted.ec2(&format!("{VOLUME} ClientToken=u")).first("volumeId"), volume);
}

#[test]
fn the_second_format_opens_and_its_pending_steps_are_taken() {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("sandbox.json"), include_str!("../../samples/sandbox-v2.json"))
        .unwrap();
    let aws = Aws::with(Options::default().with_dir(dir.path()));
    assert_eq!(aws.ec2("DescribeVolumes").all("status"), ["available"]);
    assert_eq!(aws.ec2("DescribeNatGateways").all("natGatewayId"), ["nat-listed"]);
    assert_eq!(aws.ec2("DescribeVpcs").all("value"), ["old"]);
    assert_eq!(aws.ec2("DescribeImages ImageId.1=ami-1").first("name"), "remembered");
    let kinds: Vec<_> = aws.resources().iter().map(|it| it["kind"].clone()).collect();
    assert_eq!(kinds, ["aws.ec2.volume", "aws.ec2.vpc"]);
}
