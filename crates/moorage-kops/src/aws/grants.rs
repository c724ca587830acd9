//! The calls that each component of a cluster makes.

use super::policy::Grant;

/// Finding its own volumes, address and peers, and checking the machines that ask to join.
pub(super) const CONTROL_PLANE: Grant = Grant {
    anywhere: &[
        "autoscaling: DescribeAutoScalingGroups",
        "ec2: DescribeInstances DescribeNetworkInterfaces DescribeVolumes",
        "iam: GetInstanceProfile",
    ],
    on_ours: &["ec2: AttachNetworkInterface AttachVolume"],
    ..Grant::NONE
};

/// Ending the launch hook that holds a machine until it is ready for the warm pool.
pub(super) const WARM_POOL: Grant = Grant {
    anywhere: &["autoscaling: DescribeAutoScalingInstances DescribeLifecycleHooks"],
    on_ours: &["autoscaling: CompleteLifecycleAction"],
    ..Grant::NONE
};

/// A machine takes a prefix for its pods.
pub(super) const IPV6_PODS: Grant =
    Grant { anywhere: &["ec2: AssignIpv6Addresses"], ..Grant::NONE };

pub(super) const REGISTRY: Grant = Grant {
    anywhere: &["ecr: BatchCheckLayerAvailability BatchGetImage DescribeRepositories \
                 GetAuthorizationToken GetDownloadUrlForLayer GetRepositoryPolicy ListImages"],
    ..Grant::NONE
};

pub(super) const REGISTRY_MIRRORS: Grant = Grant {
    anywhere: &["ecr: BatchImportUpstreamImage CreateRepository ReplicateImage TagResource"],
    ..Grant::NONE
};

/// A pod network that hands out the VPC's own addresses.
pub(super) const POD_INTERFACES: Grant = Grant {
    anywhere: &["ec2: AssignPrivateIpAddresses AttachNetworkInterface CreateNetworkInterface \
                 DeleteNetworkInterface DescribeInstanceTypes DescribeInstances \
                 DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups \
                 DescribeSubnets DescribeTags DescribeVpcs DetachNetworkInterface \
                 ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses"],
    ..Grant::NONE
};

/// A pod network that routes without an overlay turns off the source and destination check.
pub(super) const SOURCE_CHECK: Grant = Grant {
    anywhere: &["ec2: DescribeInstances"],
    on_ours: &["ec2: ModifyInstanceAttribute ModifyNetworkInterfaceAttribute"],
    ..Grant::NONE
};

pub(super) const CLOUD_CONTROLLER: Grant = Grant {
    anywhere: &[
        "autoscaling: DescribeAutoScalingGroups DescribeTags",
        "ec2: DescribeAvailabilityZones DescribeInstanceTopology DescribeInstances DescribeRegions \
         DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVpcs",
        "elasticloadbalancing: DescribeListeners DescribeLoadBalancerAttributes \
         DescribeLoadBalancerPolicies DescribeLoadBalancers DescribeTargetGroupAttributes \
         DescribeTargetGroups DescribeTargetHealth",
    ],
    on_ours: &[
        "ec2: AuthorizeSecurityGroupIngress DeleteSecurityGroup ModifyInstanceAttribute \
         RevokeSecurityGroupIngress",
        "elasticloadbalancing: AddTags ApplySecurityGroupsToLoadBalancer \
         AttachLoadBalancerToSubnets ConfigureHealthCheck CreateLoadBalancerListeners \
         CreateLoadBalancerPolicy DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners \
         DeleteTargetGroup DeregisterInstancesFromLoadBalancer DeregisterTargets \
         DetachLoadBalancerFromSubnets ModifyListener ModifyLoadBalancerAttributes \
         ModifyTargetGroup ModifyTargetGroupAttributes RegisterInstancesWithLoadBalancer \
         RegisterTargets SetLoadBalancerPoliciesForBackendServer SetLoadBalancerPoliciesOfListener",
    ],
    making_ours: &[
        "ec2: CreateSecurityGroup",
        "elasticloadbalancing: CreateListener CreateLoadBalancer CreateTargetGroup",
    ],
};

pub(super) const CLOUD_ROUTES: Grant =
    Grant { on_ours: &["ec2: CreateRoute DeleteRoute"], ..Grant::NONE };

pub(super) const BALANCER_SECURITY_GROUPS: Grant =
    Grant { on_ours: &["elasticloadbalancing: SetSecurityGroups"], ..Grant::NONE };

pub(super) const LOAD_BALANCER_CONTROLLER: Grant = Grant {
    anywhere: &[
        "acm: DescribeCertificate ListCertificates",
        "cognito-idp: DescribeUserPoolClient",
        "ec2: DescribeAccountAttributes DescribeAvailabilityZones DescribeInstances \
         DescribeInternetGateways DescribeNetworkInterfaces DescribeRouteTables \
         DescribeSecurityGroups DescribeSubnets DescribeVpcPeeringConnections DescribeVpcs \
         GetSecurityGroupsForVpc",
        "elasticloadbalancing: DescribeCapacityReservation DescribeListenerAttributes \
         DescribeListenerCertificates DescribeListeners DescribeLoadBalancerAttributes \
         DescribeLoadBalancers DescribeRules DescribeTags DescribeTargetGroupAttributes \
         DescribeTargetGroups DescribeTargetHealth DescribeTrustStores SetRulePriorities",
    ],
    on_ours: &[
        "ec2: AuthorizeSecurityGroupIngress DeleteSecurityGroup RevokeSecurityGroupIngress",
        "elasticloadbalancing: AddListenerCertificates AddTags DeleteListener DeleteLoadBalancer \
         DeleteRule DeleteTargetGroup DeregisterTargets ModifyCapacityReservation ModifyListener \
         ModifyListenerAttributes ModifyLoadBalancerAttributes ModifyRule ModifyTargetGroup \
         ModifyTargetGroupAttributes RegisterTargets RemoveListenerCertificates RemoveTags \
         SetIpAddressType SetSecurityGroups SetSubnets",
    ],
    making_ours: &[
        "ec2: CreateSecurityGroup",
        "elasticloadbalancing: CreateListener CreateLoadBalancer CreateRule CreateTargetGroup",
    ],
};

pub(super) const WAF: Grant = Grant {
    anywhere: &[
        "elasticloadbalancing: SetWebAcl",
        "waf-regional: AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource",
    ],
    ..Grant::NONE
};

pub(super) const WAF_V2: Grant = Grant {
    anywhere: &[
        "elasticloadbalancing: SetWebAcl",
        "wafv2: AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource",
    ],
    ..Grant::NONE
};

pub(super) const SHIELD: Grant = Grant {
    anywhere: &[
        "shield: CreateProtection DeleteProtection DescribeProtection GetSubscriptionState",
    ],
    ..Grant::NONE
};

pub(super) const DISK_DRIVER: Grant = Grant {
    anywhere: &["ec2: DescribeAvailabilityZones DescribeInstanceTypes DescribeInstances \
                 DescribeTags DescribeVolumeStatus DescribeVolumes DescribeVolumesModifications"],
    on_ours: &["ec2: AttachVolume DeleteVolume DetachVolume ModifyVolume"],
    making_ours: &["ec2: CreateVolume"],
};

/// `CreateVolume` on a snapshot of ours restores it.
pub(super) const SNAPSHOTS: Grant = Grant {
    anywhere: &["ec2: DescribeSnapshots"],
    on_ours: &["ec2: CreateSnapshot CreateVolume DeleteSnapshot EnableFastSnapshotRestores"],
    making_ours: &["ec2: CreateSnapshot"],
};

pub(super) const AUTOSCALER: Grant = Grant {
    anywhere: &[
        "autoscaling: DescribeAutoScalingGroups DescribeAutoScalingInstances \
         DescribeLaunchConfigurations DescribeScalingActivities DescribeTags",
        "ec2: DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions \
         GetInstanceTypesFromInstanceRequirements",
    ],
    on_ours: &["autoscaling: SetDesiredCapacity TerminateInstanceInAutoScalingGroup"],
    ..Grant::NONE
};

pub(super) const TERMINATION_HANDLER: Grant = Grant {
    anywhere: &["autoscaling: DescribeAutoScalingInstances DescribeTags", "ec2: DescribeInstances"],
    on_ours: &["autoscaling: CompleteLifecycleAction"],
    ..Grant::NONE
};

pub(super) const KARPENTER: Grant = Grant {
    anywhere: &[
        "ec2: DescribeCapacityReservations DescribeImages DescribeInstanceStatus \
         DescribeInstanceTypeOfferings DescribeInstanceTypes DescribeInstances \
         DescribeLaunchTemplates DescribePlacementGroups DescribeSecurityGroups \
         DescribeSpotPriceHistory DescribeSubnets",
        "iam: GetInstanceProfile ListInstanceProfiles",
        "pricing: GetProducts",
    ],
    making_ours: &["ec2: CreateFleet CreateLaunchTemplate RunInstances"],
    ..Grant::NONE
};
