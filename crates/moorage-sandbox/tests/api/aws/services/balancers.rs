use serde_json::json;

use super::{Aws, Xml};

const API: &str = "CreateLoadBalancer Name=api Type=network Subnets.member.1=subnet-a";
const GROUP: &str = "CreateTargetGroup Name=api Protocol=TCP Port=443 VpcId=vpc-1";

fn elb(aws: &Aws, line: &str) -> Xml {
    aws.call("elasticloadbalancing", "us-test-1", &format!("{line} Version=2015-12-01"))
}

fn classic(aws: &Aws, line: &str) -> Xml {
    aws.call("elasticloadbalancing", "us-test-1", &format!("{line} Version=2012-06-01"))
}

fn listen(aws: &Aws, balancer: &str, group: &str, settings: &str) -> Xml {
    let action = "DefaultActions.member.1";
    let forward = format!("{action}.Type=forward {action}.TargetGroupArn={group}");
    elb(aws, &format!("CreateListener LoadBalancerArn={balancer} {forward} {settings}"))
}

#[test]
fn a_repeated_create_returns_what_exists_without_tagging_it() {
    let aws = Aws::start().with_network();
    let balancer = elb(&aws, API).first("LoadBalancerArn");
    let again = elb(&aws, &format!("{API} Tags.member.1.Key=mine"));
    assert_eq!(again.first("LoadBalancerArn"), balancer);
    assert!(
        elb(&aws, &format!("DescribeTags ResourceArns.member.1={balancer}")).all("Key").is_empty()
    );
    elb(&aws, &format!("{API} Scheme=internal")).refused("DuplicateLoadBalancerName");

    let group = elb(&aws, GROUP).first("TargetGroupArn");
    assert_eq!(elb(&aws, GROUP).first("TargetGroupArn"), group);
    elb(&aws, &format!("{GROUP} HealthyThresholdCount=2")).refused("DuplicateTargetGroupName");

    let listener = || listen(&aws, &balancer, &group, "Protocol=TCP Port=443").first("ListenerArn");
    assert_eq!(listener(), listener());
    let secure = "Protocol=TLS Port=443 Certificates.member.1.CertificateArn=arn:aws:acm:r:1:c/1";
    listen(&aws, &balancer, &group, secure).refused("DuplicateListener");
}

#[test]
fn a_balancer_needs_a_good_name_and_a_place_that_suits_it() {
    let aws = Aws::start().with_network();
    aws.seed("subnet/subnet-c", json!({ "VpcId": "vpc-2", "CidrBlock": "10.2.0.0/24" }));
    let refusals = [
        ("Name=a.b", "ValidationError"),
        ("Name=api-", "ValidationError"),
        ("Name=internal-api", "ValidationError"),
        ("Name=a23456789012345678901234567890123", "ValidationError"),
        ("Type=application", "ValidationError"),
        ("IpAddressType=dualstack", "ValidationError"),
        ("Subnets.member.2=subnet-a", "InvalidConfigurationRequest"),
        ("Subnets.member.2=subnet-none", "SubnetNotFound"),
        ("Subnets.member.1=subnet-c", "InvalidSubnet"),
        ("SecurityGroups.member.1=sg-none", "InvalidSecurityGroup"),
    ];
    for (setting, code) in refusals {
        elb(&aws, &format!("{API} {setting}")).refused(code);
    }
    assert!(aws.bodies("aws.ec2.network_interface").is_empty());

    let bare = elb(&aws, API).first("LoadBalancerArn");
    elb(&aws, &format!("SetSecurityGroups LoadBalancerArn={bare} SecurityGroups.member.1=sg-1"))
        .refused("InvalidConfigurationRequest");
}

#[test]
fn a_deleted_balancer_is_gone_at_once_but_lets_go_slowly() {
    let aws = Aws::slow().with_network();
    let balancer =
        elb(&aws, &format!("{API} SecurityGroups.member.1=sg-1")).first("LoadBalancerArn");
    let group = elb(&aws, GROUP).first("TargetGroupArn");
    let listener = listen(&aws, &balancer, &group, "Protocol=TCP Port=443").first("ListenerArn");
    assert_eq!(elb(&aws, "DescribeLoadBalancers").all("Code"), ["provisioning"]);

    for _ in 0..2 {
        elb(&aws, &format!("DeleteLoadBalancer LoadBalancerArn={balancer}")).ok();
    }
    elb(&aws, "DescribeLoadBalancers Names.member.1=api").refused("LoadBalancerNotFound");
    elb(&aws, &format!("DeleteListener ListenerArn={listener}")).refused("ListenerNotFound");
    elb(&aws, &format!("DeleteTargetGroup TargetGroupArn={group}")).refused("ResourceInUse");
    aws.ec2("DeleteSecurityGroup GroupId=sg-1").refused("DependencyViolation");
    aws.ec2("DeleteSubnet SubnetId=subnet-a").refused("DependencyViolation");
}

#[test]
fn interfaces_follow_the_subnets_and_security_groups() {
    let aws = Aws::start().with_network();
    aws.seed("security-group/sg-2", json!({ "VpcId": "vpc-1" }));
    let arn = elb(&aws, &format!("{API} SecurityGroups.member.1=sg-1")).first("LoadBalancerArn");
    elb(&aws, &format!("SetSubnets LoadBalancerArn={arn} Subnets.member.1=subnet-b")).ok();
    elb(&aws, &format!("SetSecurityGroups LoadBalancerArn={arn} SecurityGroups.member.1=sg-2"))
        .ok();

    let interfaces = aws.ec2("DescribeNetworkInterfaces");
    assert_eq!([interfaces.all("subnetId"), interfaces.all("groupId")], [["subnet-b"], ["sg-2"]]);
    assert!(arn.ends_with(interfaces.first("description").strip_prefix("ELB ").unwrap()));
}

#[test]
fn a_target_group_serves_one_balancer_in_a_protocol_that_fits() {
    let aws = Aws::start().with_network();
    let [first, second] =
        ["a", "b"].map(|name| elb(&aws, &format!("{API} Name={name}")).first("LoadBalancerArn"));
    let group = elb(&aws, GROUP).first("TargetGroupArn");
    listen(&aws, &first, &group, "Protocol=UDP Port=1").refused("IncompatibleProtocols");
    listen(&aws, &first, &group, "Protocol=HTTP Port=1").refused("UnsupportedProtocol");
    listen(&aws, &first, &group, "Protocol=TLS Port=1").refused("ValidationError");
    listen(&aws, &first, &group, "Protocol=TCP Port=1").ok();
    listen(&aws, &second, &group, "Protocol=TCP Port=1").refused("TargetGroupAssociationLimit");
    elb(&aws, &format!("{GROUP} Name=b HealthCheckPath=/")).refused("ValidationError");
}

#[test]
fn attributes_are_checked_and_protection_holds() {
    let aws = Aws::start().with_network();
    let arn = elb(&aws, API).first("LoadBalancerArn");
    let set = |key: &str, value: &str| {
        let attribute = format!("Attributes.member.1.Key={key} Attributes.member.1.Value={value}");
        elb(&aws, &format!("ModifyLoadBalancerAttributes LoadBalancerArn={arn} {attribute}"))
    };
    set("idle_timeout.timeout_seconds", "60").refused("ValidationError");
    set("deletion_protection.enabled", "yes").refused("ValidationError");
    set("access_logs.s3.enabled", "true").refused("InvalidConfigurationRequest");
    set("deletion_protection.enabled", "true").ok();
    elb(&aws, &format!("DeleteLoadBalancer LoadBalancerArn={arn}"))
        .refused("OperationNotPermitted");
}

#[test]
fn tags_are_read_twenty_at_a_time_and_one_unseen_resource_fails_the_call() {
    let aws = Aws::lagging().with_network();
    let planted = "arn:aws:elasticloadbalancing:us-test-1:123456789012:targetgroup/old/1";
    aws.plant(planted, json!({ "Tags": [{ "Key": "team", "Value": "web" }] }));
    let describe = |arns: &[&str]| {
        let numbered =
            arns.iter().zip(1..).map(|(arn, n)| format!(" ResourceArns.member.{n}={arn}"));
        elb(&aws, &format!("DescribeTags{}", numbered.collect::<String>()))
    };
    assert_eq!(describe(&[planted; 20]).first("Value"), "web");
    describe(&[planted; 21]).refused("ValidationError");

    let new = elb(&aws, GROUP).first("TargetGroupArn");
    describe(&[planted, &new]).refused("TargetGroupNotFound");
    assert_eq!(elb(&aws, "DescribeTargetGroups").all("TargetGroupName"), ["old"]);
}

#[test]
fn each_generation_lists_only_its_own() {
    let aws = Aws::start().with_network();
    let listener = ["Protocol=TCP", "LoadBalancerPort=80", "InstancePort=80"];
    let listener = listener.map(|it| format!("Listeners.member.1.{it}")).join(" ");
    let place = "Subnets.member.1=subnet-a SecurityGroups.member.1=sg-1";
    classic(&aws, &format!("CreateLoadBalancer LoadBalancerName=net {listener} {place}")).ok();
    elb(&aws, API).ok();
    assert_eq!(classic(&aws, "DescribeLoadBalancers").all("LoadBalancerName"), ["net"]);
    assert_eq!(elb(&aws, "DescribeLoadBalancers").all("LoadBalancerName"), ["api"]);

    aws.ec2("DeleteSecurityGroup GroupId=sg-1").refused("DependencyViolation");
    classic(&aws, "DeleteLoadBalancer LoadBalancerName=net").ok();
    aws.ec2("DeleteSecurityGroup GroupId=sg-1").ok();
}
