//! What each resource keeps from being deleted.

use std::collections::{BTreeSet, HashMap};

use moorage_core::{Json, ResourceId};

use super::{listing::Item, sort::Sort};
use crate::{arn::Arn, client::Reply, ec2};

pub(super) struct Holds<'a> {
    place: Arn<'a>,
    /// By the holder's native id, the holds that only the reply of what is held shows.
    shown_by_held: HashMap<&'a str, Vec<&'a ResourceId>>,
    /// By VPC. A gateway cannot be detached while anything there has a public address.
    gateways: HashMap<&'a str, &'a ResourceId>,
}

impl<'a> Holds<'a> {
    pub fn of(items: &'a [Item], place: Arn<'a>) -> Self {
        let mut holds = Self { place, shown_by_held: HashMap::new(), gateways: HashMap::new() };
        for item in items {
            let holders = match item.sort {
                Sort::Address => at(&item.body, &["instanceId", "networkInterfaceId"]),
                Sort::Interface => at(&item.body, &["attachment.instanceId"]),
                Sort::RouteTable => at(&item.body, &["associationSet/subnetId"]),
                Sort::TargetGroup => at(&item.body, &["LoadBalancerArns/"]),
                Sort::Volume => at(&item.body, &["attachmentSet/instanceId"]),
                _ => Vec::new(),
            };
            for holder in holders {
                holds.shown_by_held.entry(holder).or_default().push(&item.id);
            }
            if item.sort == Sort::InternetGateway {
                let vpcs = item.body.texts("attachmentSet", "vpcId");
                holds.gateways.extend(vpcs.into_iter().map(|vpc| (vpc, &item.id)));
            }
        }
        holds
    }

    pub fn held_by(&self, item: &Item) -> BTreeSet<ResourceId> {
        let named = at(&item.body, paths(item.sort)).into_iter().chain(addresses_of_balancer(item));
        let arn = |id: &str| match id.starts_with("arn:") {
            true => Some(ResourceId::new(id)),
            false => ec2::arn(self.place, id),
        };
        let shown = self.shown_by_held.get(item.native_id.as_str()).into_iter().flatten();
        let gateway = item.vpc().filter(|_| is_public(item)).and_then(|vpc| self.gateways.get(vpc));
        named.filter_map(arn).chain(shown.chain(gateway).map(|&id| id.clone())).collect()
    }
}

/// Where a reply names what it holds. `LIST/INNER` is a path in each item of a list.
fn paths(sort: Sort) -> &'static [&'static str] {
    match sort {
        Sort::ClassicBalancer => &["VPCId", "Subnets/", "SecurityGroups/"],
        Sort::EgressOnlyGateway | Sort::InternetGateway => &["attachmentSet/vpcId"],
        Sort::Endpoint => &["vpcId", "subnetIdSet/", "groupSet/groupId", "routeTableIdSet/"],
        // AWS would let the target group go, and the group's launches would then fail.
        Sort::Group => &["TargetGroupARNs/"],
        Sort::Instance | Sort::Interface => &["vpcId", "subnetId", "groupSet/groupId"],
        Sort::LoadBalancer => &["VpcId", "AvailabilityZones/SubnetId", "SecurityGroups/"],
        Sort::NatGateway => &["vpcId", "subnetId", "natGatewayAddressSet/allocationId"],
        Sort::NetworkAcl | Sort::SecurityGroup | Sort::Subnet => &["vpcId"],
        Sort::Peering => &["requesterVpcInfo.vpcId", "accepterVpcInfo.vpcId"],
        // AWS would let the gateway go, and leave the table's subnets with no way out.
        Sort::RouteTable => &["vpcId", "routeSet/natGatewayId"],
        Sort::Rule => &["referencedGroupInfo.groupId"],
        Sort::Address
        | Sort::LaunchTemplate
        | Sort::Snapshot
        | Sort::TargetGroup
        | Sort::Volume => &[],
    }
}

fn at<'j>(body: &'j Json, paths: &[&str]) -> Vec<&'j str> {
    let texts = |path: &&str| match path.split_once('/') {
        Some((list, inner)) => body.texts(list, inner),
        None => Vec::from_iter(body.text(path)),
    };
    paths.iter().flat_map(texts).collect()
}

fn addresses_of_balancer(item: &Item) -> impl Iterator<Item = &str> {
    let zones = item.body.items("AvailabilityZones").iter();
    zones.flat_map(|zone| zone.texts("LoadBalancerAddresses", "AllocationId"))
}

fn is_public(item: &Item) -> bool {
    let addresses = ["ipAddress", "association.publicIp", "natGatewayAddressSet/publicIp"];
    item.text("Scheme") == "internet-facing" || !at(&item.body, &addresses).is_empty()
}
