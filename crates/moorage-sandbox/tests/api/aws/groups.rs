use std::time::Duration;

use moorage_sandbox::Options;
use serde_json::{Value, json};

use super::{Aws, Xml};
use crate::client::Client;

const TEMPLATE: &str = "LaunchTemplate.LaunchTemplateId=lt-1 LaunchTemplate.Version=$Latest";
const CREATE: &str = "MinSize=2 MaxSize=4 VPCZoneIdentifier=subnet-a,subnet-b";
const PROFILE: &str = "arn:aws:iam::123456789012:instance-profile/nodes";

impl Aws {
    /// Plants `lt-1`, which names the instance profile `nodes`.
    fn with_template(self) -> Self {
        let data = json!({
            "ImageId": "ami-1", "InstanceType": "t3.large", "IamInstanceProfile": { "Name": "nodes" },
            "NetworkInterfaces": [{ "DeviceIndex": 0, "Groups": ["sg-1"] }],
            "TagSpecifications": [{ "ResourceType": "volume", "Tags": [{ "Key": "k", "Value": "disk" }] }],
        });
        let versions = json!([{ "VersionNumber": 1, "LaunchTemplateData": data }]);
        self.seed("launch-template/lt-1", json!({ "Versions": versions }));
        self.plant(PROFILE, json!({}));
        self.with_network()
    }

    /// Makes the group `g`, of two instances.
    fn with_group(self) -> Self {
        let aws = self.with_template();
        aws.group("CreateAutoScalingGroup", &format!("{CREATE} {TEMPLATE}")).ok();
        aws
    }

    fn group(&self, action: &str, parameters: &str) -> Xml {
        self.scaling(&format!("{action} AutoScalingGroupName=g {parameters}"))
    }

    fn described(&self) -> Xml {
        self.scaling("DescribeAutoScalingGroups").ok()
    }

    /// One member of every instance, sorted.
    fn of_instances(&self, member: &str) -> Vec<Value> {
        let mut all: Vec<_> =
            self.bodies("aws.ec2.instance").iter().map(|it| it[member].clone()).collect();
        all.sort_by_key(Value::to_string);
        all
    }
}

#[test]
fn a_group_spreads_its_instances_and_gives_them_tags_interfaces_and_volumes() {
    let aws = Aws::start().with_template();
    let tags = "Tags.member.1.Key=shared Tags.member.1.PropagateAtLaunch=true \
                Tags.member.2.Key=own Tags.member.2.PropagateAtLaunch=false";
    aws.group("CreateAutoScalingGroup", &format!("{CREATE} {TEMPLATE} {tags}")).ok();
    assert_eq!(aws.described().all("LifecycleState"), ["InService"; 2]);
    assert_eq!(aws.of_instances("SubnetId"), ["subnet-a", "subnet-b"]);
    let found =
        aws.ec2("DescribeInstances Filter.1.Name=tag:aws:autoscaling:groupName Filter.1.Value.1=g");
    assert!(found.all("key").contains(&"shared") && !found.all("key").contains(&"own"));
    assert_eq!(aws.ec2("DescribeNetworkInterfaces").all("groupId"), ["sg-1"; 2]);
    assert_eq!(aws.ec2("DescribeVolumes").all("value"), ["disk"; 2]);
    aws.group("CreateAutoScalingGroup", &format!("{CREATE} {TEMPLATE}")).refused("AlreadyExists");
}

#[test]
fn a_group_is_refused_unless_it_could_launch() {
    let aws = Aws::start().with_template();
    let refusal = |parameters: &str| {
        aws.group("CreateAutoScalingGroup", parameters).refused("ValidationError").first("Message")
    };
    for (parameters, cause) in [
        (format!("{CREATE} LaunchTemplate.LaunchTemplateId=lt-9"), "lt-9"),
        (format!("{CREATE},subnet-c {TEMPLATE}"), "subnet-c"),
        (format!("{CREATE} {TEMPLATE} DesiredCapacity=5"), "max size:4"),
        (format!("{CREATE} {TEMPLATE} MaxInstanceLifetime=60"), "86400"),
        (format!("{CREATE} {TEMPLATE} TargetGroupARNs.member.1=arn:none"), "arn:none"),
        (format!("{CREATE} {TEMPLATE} LoadBalancerNames.member.1=classic"), "classic"),
    ] {
        assert!(refusal(&parameters).contains(cause), "{parameters}");
    }
    aws.delete(&format!("_sandbox/resources/{PROFILE}")).ok();
    assert!(refusal(&format!("{CREATE} {TEMPLATE}")).contains("Invalid IAM Instance Profile name"));
}

#[test]
fn during_the_lag_a_group_has_its_instances_but_cannot_be_changed() {
    let aws =
        Aws::with(Options::default().with_consistency_lag(Duration::from_secs(3600))).with_group();
    assert_eq!(aws.described().all("AutoScalingGroupName"), [""; 0]);
    aws.group("SetDesiredCapacity", "DesiredCapacity=3").refused("ValidationError");
    assert_eq!(aws.bodies("aws.ec2.instance").len(), 2);
}

#[test]
fn a_new_version_reaches_only_the_instances_that_are_launched_later() {
    let aws = Aws::start().with_group();
    aws.ec2("CreateLaunchTemplateVersion LaunchTemplateId=lt-1 SourceVersion=1 LaunchTemplateData.InstanceType=m5.large").ok();
    aws.group("UpdateAutoScalingGroup", TEMPLATE).ok();
    assert_eq!(aws.of_instances("InstanceType"), ["t3.large"; 2]);
    aws.ec2(&format!("TerminateInstances InstanceId.1={}", aws.described().first("InstanceId")))
        .ok();
    assert_eq!(aws.of_instances("InstanceType"), ["m5.large", "t3.large"]);
}

#[test]
fn new_bounds_pull_the_desired_capacity_along() {
    let aws = Aws::start().with_group();
    let size = || (aws.described().first("DesiredCapacity"), aws.bodies("aws.ec2.instance").len());
    aws.group("UpdateAutoScalingGroup", "MinSize=3").ok();
    assert_eq!(size(), ("3".into(), 3));
    aws.group("UpdateAutoScalingGroup", "MinSize=0 MaxSize=1").ok();
    assert_eq!(size(), ("1".into(), 1));
    aws.group("SuspendProcesses", "ScalingProcesses.member.1=Terminate").ok();
    aws.group("SetDesiredCapacity", "DesiredCapacity=0").ok();
    assert_eq!(size(), ("0".into(), 1));
    aws.group("ResumeProcesses", "").ok();
    assert_eq!(size(), ("0".into(), 0));
}

#[test]
fn a_policy_overrides_the_type_and_mixes_in_spot_instances() {
    let aws = Aws::start().with_template();
    let (template, shares) =
        ("MixedInstancesPolicy.LaunchTemplate", "MixedInstancesPolicy.InstancesDistribution");
    let policy = format!(
        "{template}.LaunchTemplateSpecification.LaunchTemplateId=lt-1 \
         {template}.Overrides.member.1.InstanceType=c5.large \
         {shares}.OnDemandBaseCapacity=1 {shares}.OnDemandPercentageAboveBaseCapacity=0"
    );
    aws.group("CreateAutoScalingGroup", &format!("{CREATE} {policy}")).ok();
    assert_eq!(aws.of_instances("InstanceType"), ["c5.large"; 2]);
    assert_eq!(aws.of_instances("InstanceLifecycle"), [json!("spot"), Value::Null]);
    assert_eq!(aws.described().first("SpotInstancePools"), "2");
    aws.group("PutWarmPool", "").refused("ValidationError");
}

#[test]
fn an_instance_that_leaves_is_replaced_unless_the_group_shrinks() {
    let aws = Aws::start().with_group();
    let instance = aws.described().first("InstanceId");
    let terminate = format!("TerminateInstanceInAutoScalingGroup InstanceId={instance}");
    aws.scaling(&format!("{terminate} ShouldDecrementDesiredCapacity=true"))
        .refused("ValidationError");
    aws.group(
        "DetachInstances",
        &format!("InstanceIds.member.1={instance} ShouldDecrementDesiredCapacity=false"),
    )
    .ok();
    assert_eq!(aws.described().all("InstanceId").len(), 2);
    aws.group("DeleteAutoScalingGroup", "ForceDelete=true").ok();
    assert_eq!(aws.of_instances("InstanceId"), [instance]);
}

#[test]
fn hooks_and_a_warm_pool_go_with_their_group() {
    let aws = Aws::start().with_template();
    let before = aws.resources();
    aws.group("CreateAutoScalingGroup", &format!("{CREATE} {TEMPLATE}")).ok();
    let hook = "LifecycleHookName=h LifecycleTransition=autoscaling:EC2_INSTANCE_TERMINATING";
    aws.group("PutLifecycleHook", &format!("{hook} DefaultResult=CONTINUE")).ok();
    aws.group("PutLifecycleHook", "LifecycleHookName=h HeartbeatTimeout=300").ok();
    let hooks = aws.group("DescribeLifecycleHooks", "");
    assert_eq!(
        [hooks.all("DefaultResult"), hooks.all("HeartbeatTimeout")],
        [["CONTINUE"], ["300"]]
    );
    aws.group("PutWarmPool", "MaxGroupPreparedCapacity=3").ok();
    assert_eq!(aws.group("DescribeWarmPool", "").all("LifecycleState"), ["Warmed:Stopped"]);
    aws.group("DeleteAutoScalingGroup", "ForceDelete=true").ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn a_group_with_instances_is_deleted_only_by_force_and_slowly() {
    let aws = Aws(Client::slow()).with_group();
    aws.group("DeleteAutoScalingGroup", "").refused("ResourceInUse");
    aws.group("DeleteAutoScalingGroup", "ForceDelete=true").ok();
    let group = aws.described();
    assert_eq!(group.first("Status"), "Delete in progress");
    assert_eq!(group.all("LifecycleState"), ["Terminating"; 2]);
    aws.group("UpdateAutoScalingGroup", "MaxSize=9").refused("ValidationError");
    aws.ec2("DeleteSecurityGroup GroupId=sg-1").refused("DependencyViolation");
}
