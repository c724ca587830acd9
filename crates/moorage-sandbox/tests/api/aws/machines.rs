use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Aws;
use crate::client::Client;

const RUN: &str = "RunInstances MinCount=1 MaxCount=1 ImageId=ami-1 SubnetId=subnet-a";
const VOLUME: &str = "CreateVolume AvailabilityZone=us-test-1a";

#[test]
fn each_type_of_volume_has_its_own_limits() {
    let aws = Aws::start();
    for (settings, code) in [
        ("Size=20 Iops=3000", "InvalidParameterCombination"),
        ("Size=20 VolumeType=io1", "InvalidParameterCombination"),
        ("Size=20 VolumeType=io1 Iops=1001", "InvalidParameterValue"),
        ("Size=20 VolumeType=io2 Iops=100 Throughput=125", "InvalidParameterCombination"),
        ("Size=20 VolumeType=gp3 Iops=2999", "InvalidParameterValue"),
        ("Size=20 VolumeType=gp3 Throughput=751", "InvalidParameterValue"),
        ("Size=20 VolumeType=st1", "InvalidParameterValue"),
        ("Size=20 KmsKeyId=alias/mine", "InvalidParameterDependency"),
        ("VolumeType=gp3", "MissingParameter"),
    ] {
        aws.ec2(&format!("{VOLUME} {settings}")).refused(code);
    }
    let small =
        aws.ec2(&format!("{VOLUME} Size=1 VolumeType=gp3 Encrypted=true KmsKeyId=alias/mine"));
    assert_eq!([small.first("iops"), small.first("throughput")], ["3000", "125"]);
    assert!(small.first("kmsKeyId").starts_with("arn:aws:kms:us-test-1:123456789012:key/"));
}

#[test]
fn a_volume_grows_and_changes_its_type_but_never_shrinks() {
    let aws = Aws::start();
    let volume = aws.ec2(&format!("{VOLUME} Size=20 VolumeType=gp3")).first("volumeId");
    let modify = |change: &str| aws.ec2(&format!("ModifyVolume VolumeId={volume} {change}"));
    modify("Size=19").refused("InvalidParameterValue");
    assert_eq!(modify("Size=50 VolumeType=gp2").first("originalSize"), "20");
    let changed = aws.ec2("DescribeVolumes");
    assert_eq!(
        [changed.all("size"), changed.all("iops"), changed.all("throughput")],
        [&["50"][..], &["150"], &[]]
    );
}

#[test]
fn a_terminated_instance_takes_its_root_volume_and_frees_the_others() {
    let aws = Aws::start().with_network();
    let before = aws.resources();
    let instance = aws.ec2(&format!("{RUN} SecurityGroupId.1=sg-1")).first("instanceId");
    let volume = aws.ec2(&format!("{VOLUME} Size=20")).first("volumeId");
    let attach = format!("AttachVolume VolumeId={volume} InstanceId={instance}");
    aws.ec2(&format!("{attach} Device=/dev/sda1")).refused("InvalidParameterValue");
    aws.ec2(&format!("{attach} Device=/dev/xvdu")).ok();
    aws.ec2(&format!("DeleteVolume VolumeId={volume}")).refused("VolumeInUse");

    aws.ec2(&format!("TerminateInstances InstanceId.1={instance}")).ok();
    assert_eq!(aws.ec2("DescribeInstances").all("name"), ["terminated"]);
    assert_eq!(aws.ec2("DescribeVolumes").all("status"), ["available"]);
    aws.ec2(&format!("DeleteVolume VolumeId={volume}")).ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn an_instance_holds_its_subnet_and_groups_while_it_shuts_down() {
    let aws = Aws(Client::slow()).with_network();
    let instance = aws.ec2(&format!("{RUN} SecurityGroupId.1=sg-1")).first("instanceId");
    aws.ec2(&format!("TerminateInstances InstanceId.1={instance}")).ok();
    assert_eq!(aws.ec2("DescribeInstances").all("name"), ["shutting-down"]);
    aws.ec2("DeleteSecurityGroup GroupId=sg-1").refused("DependencyViolation");
    aws.ec2("DeleteSubnet SubnetId=subnet-a").refused("DependencyViolation");
}

#[test]
fn a_launch_checks_all_that_it_names() {
    let aws = Aws::start().with_network();
    let root = "BlockDeviceMapping.1.DeviceName=/dev/sda1 BlockDeviceMapping.1.Ebs";
    for (settings, code) in [
        ("InstanceType=m7g.large", "InvalidParameterValue"),
        ("KeyName=nobody", "InvalidKeyPair.NotFound"),
        ("IamInstanceProfile.Name=nothing", "InvalidParameterValue"),
        ("SecurityGroupId.1=sg-9", "InvalidGroup.NotFound"),
        ("SecurityGroupId.1=sg-1 NetworkInterface.1.DeviceIndex=0", "InvalidParameterCombination"),
        ("Ipv6AddressCount=1", "InvalidParameterValue"),
        ("PrivateIpAddress=10.0.0.3", "InvalidParameterValue"),
        ("UserData=%", "InvalidUserData.Malformed"),
        (&format!("{root}.VolumeSize=4"), "InvalidBlockDeviceMapping"),
    ] {
        aws.ec2(&format!("{RUN} {settings}")).refused(code);
    }
    assert_eq!(aws.ec2(RUN).first("privateIpAddress"), "10.0.0.4");
    aws.ec2(&format!("{RUN} PrivateIpAddress=10.0.0.4")).refused("InvalidIPAddress.InUse");
}

#[test]
fn a_template_numbers_its_versions_and_keeps_its_default() {
    let aws = Aws::start();
    let create = "CreateLaunchTemplate LaunchTemplateName=nodes LaunchTemplateData.ImageId=ami-1";
    aws.ec2(create).ok();
    aws.ec2(create).refused("InvalidLaunchTemplateName.AlreadyExistsException");
    let add = "CreateLaunchTemplateVersion LaunchTemplateName=nodes LaunchTemplateData.KeyName=k";
    assert_eq!(aws.ec2(add).ok().all("imageId"), [""; 0]);
    assert_eq!(aws.ec2(&format!("{add} SourceVersion=1")).all("imageId"), ["ami-1"]);
    let too_long = STANDARD.encode([0; 16_385]);
    aws.ec2(&format!("{add} LaunchTemplateData.UserData={too_long}"))
        .refused("InvalidUserData.Malformed");

    let both = "DescribeLaunchTemplateVersions LaunchTemplateVersion.1=$Latest LaunchTemplateVersion.2=$Default";
    assert_eq!(aws.ec2(both).all("versionNumber"), ["3", "1"]);
    aws.ec2("DeleteLaunchTemplateVersions LaunchTemplateName=nodes LaunchTemplateVersion.1=1 LaunchTemplateVersion.2=3").ok();
    assert_eq!(aws.ec2(both).all("versionNumber"), ["2", "1"]);
    assert_eq!(aws.ec2(add).first("versionNumber"), "4");
}

#[test]
fn an_imported_rsa_key_has_the_fingerprint_of_its_der_form() {
    let key = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQC7U3IqbaOA+S7+7qQFawkYjJV9rlAmoTMgzgZYTIUF3Vp3kKGYo60B\
               qIx5hpNVAVerHa7gbSGwracM5KPCOqnq6wiqd4IaKFMbPbCqyFUuOMnoqiSMo40Z+RdaK/4jO7quLqxIco94wzD/+f\
               lMZmpmIe5H/YwO+EpfO+krNcU4DQ== someone";
    let aws = Aws::start();
    let import = |key: &str| {
        aws.ec2(&format!("ImportKeyPair KeyName=k PublicKeyMaterial={}", STANDARD.encode(key)))
    };
    import("ssh-rsa AAAA").refused("InvalidKey.Format");
    assert_eq!(
        import(key).first("keyFingerprint"),
        "a3:b8:68:b5:fd:58:a2:1f:ea:3d:bc:f9:62:6e:41:4b"
    );
    import(key).refused("InvalidKeyPair.Duplicate");
    aws.ec2("DeleteKeyPair KeyName=k").ok();
    aws.ec2("DeleteKeyPair KeyName=k").ok();
    aws.ec2("DescribeKeyPairs KeyName.1=k").refused("InvalidKeyPair.NotFound");
}
