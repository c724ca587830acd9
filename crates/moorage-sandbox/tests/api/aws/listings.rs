use serde_json::json;

use super::{Aws, EC2, tagged};

#[test]
fn filters_are_all_required_and_their_values_are_patterns() {
    let aws = Aws::start();
    for (id, name, size) in [("vol-1", "a.example.com", 1), ("vol-2", "a*", 1), ("vol-3", "ab", 2)]
    {
        aws.seed(
            &format!("volume/{id}"),
            json!({ "Size": size, "Tags": [{ "Key": "Name", "Value": name }] }),
        );
    }
    for (filters, expected) in [
        ("Filter.1.Value.1=a*", &["vol-1", "vol-2", "vol-3"][..]),
        (r"Filter.1.Value.1=a\*", &["vol-2"]),
        ("Filter.1.Value.1=a?", &["vol-2", "vol-3"]),
        ("Filter.1.Value.1=example.com Filter.1.Value.2=ab", &["vol-3"]),
        ("Filter.1.Value.1=A*", &[]),
        ("Filter.1.Value.1=* Filter.2.Name=size Filter.2.Value.1=1", &["vol-1", "vol-2"]),
    ] {
        let reply = aws.ec2(&format!("DescribeVolumes Filter.1.Name=tag:Name {filters}")).ok();
        assert_eq!(reply.all("volumeId"), expected, "{filters}");
    }
    aws.ec2("DescribeVolumes Filter.1.Name=vpc-id Filter.1.Value.1=x")
        .refused("InvalidParameterValue");
    aws.ec2("DescribeVolumes VolumeId.1=vol-1 VolumeId.2=vol-9").refused("InvalidVolume.NotFound");
}

#[test]
fn pages_skip_nothing_when_resources_go_between_them() {
    let aws = Aws::start();
    (1..=7).for_each(|n| aws.seed(&format!("vpc/vpc-{n}"), json!({})));
    let first = aws.ec2("DescribeVpcs MaxResults=5");
    assert_eq!(first.all("vpcId").len(), 5);
    aws.delete(&format!("_sandbox/resources/{EC2}:vpc/vpc-1")).ok();
    let token = first.first("nextToken");
    let second = aws.ec2(&format!("DescribeVpcs MaxResults=5 NextToken={token}"));
    assert_eq!((second.all("vpcId"), second.all("nextToken")), (vec!["vpc-6", "vpc-7"], vec![]));

    aws.ec2(&format!("DescribeSubnets NextToken={token}")).refused("InvalidPaginationToken");
    aws.ec2("DescribeVpcs MaxResults=4").refused("InvalidParameterValue");
    aws.ec2("DescribeVpcs MaxResults=5 VpcId.1=vpc-2").refused("InvalidParameterCombination");
}

#[test]
fn tags_have_limits() {
    let aws = Aws::start().with_network();
    let tag = |parameters: &str| aws.ec2(&format!("CreateTags ResourceId.1=vpc-1 {parameters}"));
    tag("Tag.1.Key=aws:mine").refused("InvalidParameterValue");
    tag(&format!("Tag.1.Key={}", "k".repeat(129))).refused("InvalidParameterValue");
    tag(&(1..=50).map(|n| format!("Tag.{n}.Key=k{n} ")).collect::<String>()).ok();
    tag("Tag.1.Key=k1 Tag.1.Value=again").ok();
    tag("Tag.1.Key=more").refused("TagLimitExceeded");
    aws.ec2(&format!("CreateInternetGateway {}", tagged("vpc", "k", "v")))
        .refused("InvalidParameterValue");
}

#[test]
fn a_tag_is_deleted_only_if_a_value_that_is_given_matches() {
    let aws = Aws::start().with_network();
    aws.ec2("CreateTags ResourceId.1=vpc-1 ResourceId.2=sg-1 Tag.1.Key=k Tag.1.Value=v").ok();
    aws.ec2("DeleteTags ResourceId.1=vpc-1 Tag.1.Key=k Tag.1.Value=").ok();
    aws.ec2("DeleteTags ResourceId.1=sg-1 Tag.1.Key=k Tag.1.Value=v").ok();
    assert_eq!(aws.ec2("DescribeTags").all("resourceId"), ["vpc-1"]);
}

#[test]
fn a_public_image_exists_under_any_name_and_keeps_its_id() {
    let search = "DescribeImages Filter.1.Name=name Filter.1.Value.1=debian-13-arm64-*";
    let found = Aws::start().ec2(&format!("{search} Owner.1=136693071363"));
    assert_eq!(found.all("name"), ["debian-13-arm64-20250101"]);
    assert_eq!(found.first("imageOwnerId"), "136693071363");

    let other = Aws::start();
    let by_id = other.ec2(&format!("DescribeImages ImageId.1={}", found.first("imageId")));
    assert_eq!(
        [by_id.first("architecture"), by_id.first("rootDeviceName")],
        ["arm64", "/dev/xvda"]
    );
    assert_eq!(other.ec2(&format!("{search} Owner.1=self")).ok().all("imageId"), [""; 0]);

    other.plant("arn:aws:ec2:us-test-1::image/ami-own", json!({ "Name": "debian-13-arm64-1" }));
    assert_eq!(other.ec2(search).all("imageId"), ["ami-own"]);
}

#[test]
fn an_instance_type_is_read_from_its_name() {
    let aws = Aws::start();
    for (name, expected) in [
        ("t3.micro", ["x86_64", "2", "1024"]),
        ("c7gd.2xlarge", ["arm64", "8", "16384"]),
        ("r6i.large", ["x86_64", "2", "16384"]),
    ] {
        let info = aws.ec2(&format!("DescribeInstanceTypes InstanceType.1={name}"));
        assert!(info.all("item").contains(&expected[0]), "{name}");
        assert_eq!([info.first("defaultVCpus"), info.first("sizeInMiB")], expected[1..]);
    }
    aws.ec2("DescribeInstanceTypes InstanceType.1=e2-medium").refused("InvalidInstanceType");
}
