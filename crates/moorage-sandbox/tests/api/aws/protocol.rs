use serde_json::json;

use super::{Aws, EC2, is_id, tagged};

const CREATE: &str = "CreateVpc CidrBlock=10.0.0.0/16";

#[test]
fn the_signature_chooses_the_service_the_region_and_the_partition() {
    let aws = Aws::start();
    let identity = aws.call("sts", "us-gov-west-1", "GetCallerIdentity");
    assert_eq!(identity.first("Arn"), "arn:aws-us-gov:iam::123456789012:user/sandbox");
    let vpc = aws.call("ec2", "cn-north-1", CREATE).first("vpcId");
    assert!(is_id("vpc", &vpc), "{vpc}");
    let arn = format!("arn:aws-cn:ec2:cn-north-1:123456789012:vpc/{vpc}");
    assert!(aws.resources().iter().any(|it| it["id"] == arn && it["kind"] == "aws.ec2.vpc"));
    assert_eq!(aws.ec2("DescribeVpcs").ok().all("vpcId"), [""; 0]);
    aws.call("ec2", "nowhere", "DescribeVpcs").refused("SignatureDoesNotMatch");
    aws.call("lambda", "us-test-1", "Invoke").refused("InvalidAction");
}

#[test]
fn a_request_that_does_not_fit_the_schema_is_refused() {
    let aws = Aws::start();
    for (line, code) in [
        ("CreateVpx", "InvalidAction"),
        ("CreateVpc CidrBlok=10.0.0.0/16", "UnknownParameter"),
        ("DescribeVpcs Filter.1.Name=state Filter.1.Values.1=available", "UnknownParameter"),
        ("DescribeVpcs VpcId.0=vpc-1", "UnknownParameter"),
        ("DescribeVpcs MaxResults=many", "InvalidParameterValue"),
        ("CreateVpc CidrBlock=10.0.0.0/16 InstanceTenancy=shared", "InvalidParameterValue"),
        ("CreateVpc Ipv4IpamPoolId=ipam-pool-1", "UnsupportedOperation"),
        ("DeleteVpc", "MissingParameter"),
        ("DeleteVpc VpcId=main", "InvalidVpcID.Malformed"),
        ("DeleteVpc VpcId=vpc-1", "InvalidVpcID.NotFound"),
        ("CreateVpc CidrBlock=10.0.0.0/16 DryRun=true", "DryRunOperation"),
        ("CreateVpc CidrBlock=10.0.0.0/16 ClientToken=t", "UnknownParameter"),
    ] {
        aws.ec2(line).refused(code);
    }
    let refusal =
        aws.scaling("DescribeAutoScalingGroups Names.member.1=a").refused("ValidationError");
    assert_eq!(refusal.first("Type"), "Sender");
    assert!(aws.resources().is_empty());
}

#[test]
fn text_is_escaped_in_replies() {
    let reply = Aws::start().ec2(&format!("{CREATE} {}", tagged("vpc", "k", "<a&b>")));
    assert_eq!(reply.first("value"), "&lt;a&amp;b&gt;");
}

#[test]
fn the_log_shows_each_call_with_its_parameters() {
    let aws = Aws::start();
    aws.ec2(CREATE).ok();
    aws.ec2("DescribeVpcs").ok();
    let log = aws.get("_sandbox/requests").ok();
    let parameters =
        json!({ "Action": "CreateVpc", "Version": "2016-11-15", "CidrBlock": "10.0.0.0/16" });
    assert_eq!(log[0]["body"], parameters);
    let facts = |n: usize| json!([log[n]["action"], log[n]["mutating"], log[n]["answered"]]);
    assert_eq!(facts(0), json!(["ec2:CreateVpc", true, 1]));
    assert_eq!(facts(1), json!(["ec2:DescribeVpcs", false, 2]));
    assert_eq!(aws.get("_sandbox/requests?after=1").ok(), json!([log[1]]));
    assert_eq!(aws.get("_sandbox/requests?after=9").ok(), json!([]));
    assert_eq!(aws.get("_sandbox/requests?after=x").status, 400);
}

#[test]
fn a_fault_picks_an_action_and_answers_as_its_service_would() {
    let aws = Aws::start();
    let path = "^ec2:CreateVpc$|^autoscaling:";
    aws.post("_sandbox/faults", json!({ "path": path, "effect": { "status": 503 } })).ok();
    assert_eq!(aws.ec2(CREATE).refused("RequestLimitExceeded").status, 503);
    aws.scaling("DescribeAutoScalingGroups").refused("Throttling");
    assert_eq!(aws.ec2("DescribeVpcs").ok().all("vpcId"), [""; 0]);
}

#[test]
fn a_write_can_be_ignored_lose_its_reply_or_lose_a_member() {
    let aws = Aws::start();
    let fault = |effect| aws.post("_sandbox/faults", json!({ "nth": 1, "effect": effect })).ok();
    fault(json!("ignore"));
    assert!(is_id("vpc", &aws.ec2(CREATE).first("vpcId")));
    assert!(aws.resources().is_empty());

    fault(json!("lose-reply"));
    assert!(aws.request("ec2", "us-test-1", CREATE).send().is_err());
    assert_eq!(aws.bodies("aws.ec2.vpc").len(), 1);

    fault(json!({ "drop-field": "TagSpecifications" }));
    assert_eq!(aws.ec2(&format!("{CREATE} {}", tagged("vpc", "k", "v"))).ok().all("key"), [""; 0]);
}

#[test]
fn a_call_that_fails_halfway_changes_nothing() {
    let aws = Aws::start().with_network();
    let before = aws.resources();
    aws.ec2("CreateTags ResourceId.1=vpc-1 ResourceId.2=vpc-2 Tag.1.Key=k")
        .refused("InvalidVpcID.NotFound");
    assert_eq!(aws.resources(), before);
}

#[test]
fn a_planted_body_is_kept_as_given_and_completed_when_it_is_read() {
    let aws = Aws::start();
    let body = json!({ "CidrBlock": "172.20.0.0/16", "Tags": [] });
    aws.seed("vpc/vpc-12345678", body.clone());
    let reply = aws.ec2("DescribeVpcs VpcId.1=vpc-12345678");
    assert_eq!(reply.all("cidrBlock"), ["172.20.0.0/16"; 2]);
    assert_eq!(reply.first("instanceTenancy"), "default");

    aws.ec2("CreateTags ResourceId.1=vpc-12345678 Tag.1.Key=k Tag.1.Value=v").ok();
    aws.ec2("DeleteTags ResourceId.1=vpc-12345678 Tag.1.Key=k").ok();
    assert_eq!(aws.bodies("aws.ec2.vpc"), [body]);

    aws.delete(&format!("_sandbox/resources/{EC2}:vpc/vpc-12345678")).ok();
    assert!(aws.resources().is_empty());
    let unknown =
        aws.send("PUT", &format!("_sandbox/resources/{EC2}:cat/c"), json!({ "body": {} }));
    assert_eq!(unknown.status, 400);
}

#[test]
fn a_planted_body_of_any_shape_can_be_listed() {
    let aws = Aws::start();
    let nonsense = json!({
        "Tags": 3, "Attachments": "x", "Attachment": [], "Routes": [1], "Associations": [null],
        "IpPermissions": [[]], "CidrBlock": 7, "State": [], "Versions": ["x"],
    });
    for (resource, action) in [
        ("vpc/vpc-1", "Vpcs"),
        ("subnet/subnet-1", "Subnets"),
        ("route-table/rtb-1", "RouteTables"),
        ("security-group/sg-1", "SecurityGroups"),
        ("internet-gateway/igw-1", "InternetGateways"),
        ("network-interface/eni-1", "NetworkInterfaces"),
        ("volume/vol-1", "Volumes"),
        ("instance/i-1", "Instances"),
        ("launch-template/lt-1", "LaunchTemplates"),
    ] {
        aws.seed(resource, nonsense.clone());
        let (_, id) = resource.split_once('/').unwrap();
        assert!(aws.ec2(&format!("Describe{action}")).ok().body.contains(id), "{action}");
    }
}
