//! The sorts of resource that a listing has, and how each is asked for.

use moorage_core::KindName;
use serde_json::json;

use crate::{
    autoscaling,
    client::{Request, Service},
    elb,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Address,
    ClassicBalancer,
    EgressOnlyGateway,
    Endpoint,
    Group,
    Instance,
    Interface,
    InternetGateway,
    LaunchTemplate,
    LoadBalancer,
    NatGateway,
    NetworkAcl,
    Peering,
    RouteTable,
    Rule,
    SecurityGroup,
    Snapshot,
    Subnet,
    TargetGroup,
    Volume,
}

/// A sort, its kind, the path of a page's items, and that of an item's id.
type Row = (Sort, &'static str, &'static str, &'static str);

const TABLE: [Row; 20] = [
    (Sort::Address, "ec2.eip", "addressesSet", "allocationId"),
    (
        Sort::ClassicBalancer,
        "elb.classic_load_balancer",
        "LoadBalancerDescriptions",
        "LoadBalancerName",
    ),
    (
        Sort::EgressOnlyGateway,
        "ec2.egress_only_internet_gateway",
        "egressOnlyInternetGatewaySet",
        "egressOnlyInternetGatewayId",
    ),
    (Sort::Endpoint, "ec2.vpc_endpoint", "vpcEndpointSet", "vpcEndpointId"),
    (Sort::Group, "autoscaling.group", "AutoScalingGroups", "AutoScalingGroupARN"),
    (Sort::Instance, "ec2.instance", "reservationSet", "instanceId"),
    (Sort::Interface, "ec2.network_interface", "networkInterfaceSet", "networkInterfaceId"),
    (Sort::InternetGateway, "ec2.internet_gateway", "internetGatewaySet", "internetGatewayId"),
    (Sort::LaunchTemplate, "ec2.launch_template", "launchTemplates", "launchTemplateId"),
    (Sort::LoadBalancer, "elb.load_balancer", "LoadBalancers", "LoadBalancerArn"),
    (Sort::NatGateway, "ec2.nat_gateway", "natGatewaySet", "natGatewayId"),
    (Sort::NetworkAcl, "ec2.network_acl", "networkAclSet", "networkAclId"),
    (
        Sort::Peering,
        "ec2.vpc_peering_connection",
        "vpcPeeringConnectionSet",
        "vpcPeeringConnectionId",
    ),
    (Sort::RouteTable, "ec2.route_table", "routeTableSet", "routeTableId"),
    (Sort::Rule, "ec2.security_group_rule", "securityGroupRuleSet", "securityGroupRuleId"),
    (Sort::SecurityGroup, "ec2.security_group", "securityGroupInfo", "groupId"),
    (Sort::Snapshot, "ec2.snapshot", "snapshotSet", "snapshotId"),
    (Sort::Subnet, "ec2.subnet", "subnetSet", "subnetId"),
    (Sort::TargetGroup, "elb.target_group", "TargetGroups", "TargetGroupArn"),
    (Sort::Volume, "ec2.volume", "volumeSet", "volumeId"),
];

impl Sort {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    pub fn kind(self) -> KindName {
        KindName::new(format!("aws.{}", self.row().1))
    }

    pub fn items_path(self) -> &'static str {
        self.row().2
    }

    pub fn id_path(self) -> &'static str {
        self.row().3
    }

    pub fn listing(self) -> Request {
        let in_pages_of = |size: Option<u16>, action| {
            Request::new(Service::Ec2, action, json!({"MaxResults": size}))
        };
        let paged = |action| in_pages_of(Some(1000), action);
        match self {
            Self::Address => in_pages_of(None, "DescribeAddresses"),
            Self::ClassicBalancer => Request::new(Service::Elb, "DescribeLoadBalancers", json!({})),
            Self::EgressOnlyGateway => in_pages_of(Some(255), "DescribeEgressOnlyInternetGateways"),
            Self::Endpoint => paged("DescribeVpcEndpoints"),
            Self::Group => autoscaling::listing(),
            Self::Instance => paged("DescribeInstances"),
            Self::Interface => paged("DescribeNetworkInterfaces"),
            Self::InternetGateway => paged("DescribeInternetGateways"),
            Self::LaunchTemplate => in_pages_of(Some(200), "DescribeLaunchTemplates"),
            Self::LoadBalancer => elb::LOAD_BALANCERS.listing(),
            Self::NatGateway => paged("DescribeNatGateways"),
            Self::NetworkAcl => paged("DescribeNetworkAcls"),
            Self::Peering => paged("DescribeVpcPeeringConnections"),
            Self::RouteTable => in_pages_of(Some(100), "DescribeRouteTables"),
            Self::Rule => paged("DescribeSecurityGroupRules"),
            Self::SecurityGroup => paged("DescribeSecurityGroups"),
            Self::Snapshot => paged("DescribeSnapshots").with("Owner", vec!["self"]),
            Self::Subnet => paged("DescribeSubnets"),
            Self::TargetGroup => elb::TARGET_GROUPS.listing(),
            Self::Volume => in_pages_of(Some(500), "DescribeVolumes"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sort_finds_its_own_row() {
        Sort::all().for_each(|sort| assert_eq!(sort.row().0, sort));
    }
}
