use serde_json::json;

use super::{Aws, Xml};

const SSH: &str = "IpProtocol=tcp FromPort=22 ToPort=22";

fn ingress(aws: &Aws, verb: &str, group: &str, permission: &str) -> Xml {
    let parameters: String =
        permission.split(' ').map(|it| format!(" IpPermissions.1.{it}")).collect();
    aws.ec2(&format!("{verb}SecurityGroupIngress GroupId={group}{parameters}"))
}

#[test]
fn a_new_group_lets_everything_out_and_takes_its_name() {
    let aws = Aws::start().with_network();
    let create = |name: &str| {
        aws.ec2(&format!("CreateSecurityGroup VpcId=vpc-1 GroupDescription=d GroupName={name}"))
    };
    create("nodes").ok();
    let rules = aws.ec2("DescribeSecurityGroupRules");
    assert_eq!(
        ["isEgress", "ipProtocol", "cidrIpv4"].map(|it| rules.first(it)),
        ["true", "-1", "0.0.0.0/0"]
    );
    create("Nodes").refused("InvalidGroup.Duplicate");
    create("sg-nodes").refused("InvalidParameterValue");
}

#[test]
fn rules_are_compared_in_their_canonical_form() {
    let aws = Aws::start().with_network();
    let authorize = |permission: &str| ingress(&aws, "Authorize", "sg-1", permission);
    authorize(&format!("{SSH} IpRanges.1.CidrIp=10.1.2.3/8")).ok();
    authorize("IpProtocol=6 FromPort=22 ToPort=22 IpRanges.1.CidrIp=10.0.0.0/8")
        .refused("InvalidPermission.Duplicate");
    let any_port = authorize("IpProtocol=50 FromPort=0 ToPort=0 IpRanges.1.CidrIp=10.0.0.0/8");
    assert_eq!(any_port.first("toPort"), "-1");
    for traffic in ["IpProtocol=esp", "IpProtocol=tcp", "IpProtocol=udp FromPort=9 ToPort=1"] {
        authorize(&format!("{traffic} IpRanges.1.CidrIp=10.0.0.0/8"))
            .refused("InvalidParameterValue");
    }
    ingress(&aws, "Revoke", "sg-1", &format!("{SSH} IpRanges.1.CidrIp=10.0.0.0/9"))
        .refused("InvalidPermission.NotFound");
}

#[test]
fn a_rule_holds_the_group_that_it_names_unless_that_is_its_own() {
    let aws = Aws::start().with_network();
    aws.seed("security-group/sg-2", json!({ "VpcId": "vpc-1" }));
    aws.seed("security-group/sg-far", json!({ "VpcId": "vpc-2" }));
    let from = |verb, group, peer: &str| {
        ingress(&aws, verb, group, &format!("{SSH} Groups.1.GroupId={peer}"))
    };
    from("Authorize", "sg-1", "sg-far").refused("InvalidGroup.NotFound");
    from("Authorize", "sg-1", "sg-2").ok();
    from("Authorize", "sg-2", "sg-2").ok();
    aws.ec2("DeleteSecurityGroup GroupId=sg-2").refused("DependencyViolation");
    from("Revoke", "sg-1", "sg-2").ok();
    aws.ec2("DeleteSecurityGroup GroupId=sg-2").ok();
}

#[test]
fn a_planted_rule_has_an_id_and_is_as_it_was_once_its_neighbour_is_revoked() {
    let aws = Aws::start();
    let permission = json!({
        "IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{ "CidrIp": "10.0.0.0/8" }],
    });
    aws.seed("security-group/sg-1", json!({ "IpPermissions": [permission] }));
    let before = aws.resources();
    let planted = aws.ec2("DescribeSecurityGroupRules").first("securityGroupRuleId");
    let added = ingress(&aws, "Authorize", "sg-1", &format!("{SSH} Ipv6Ranges.1.CidrIpv6=::/0"));
    let revoke = |id: &str| {
        aws.ec2(&format!("RevokeSecurityGroupIngress GroupId=sg-1 SecurityGroupRuleId.1={id}"))
    };
    revoke(&added.first("securityGroupRuleId")).ok();
    assert_eq!(aws.resources(), before);
    revoke(&planted).ok();
    revoke(&planted).refused("InvalidSecurityGroupRuleId.NotFound");
}
