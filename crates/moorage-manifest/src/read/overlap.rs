//! Which ranges must lie inside which, and which must stay apart.

use ipnet::IpNet;

use crate::{
    Cloud, Ipv6Range, Network, Networking, RouteTarget, Subnet, SubnetKind, Written, report::Report,
};

pub(super) fn overlaps(a: IpNet, b: IpNet) -> bool {
    a.contains(&b) || b.contains(&a)
}

/// A range, and what to call it.
struct Named {
    name: String,
    range: Written<IpNet>,
}

impl Named {
    fn new<T: Copy + Into<IpNet>>(name: &str, range: &Written<T>) -> Self {
        let default = if range.is_default { ", by default" } else { "" };
        let range = range.map(|range| (*range).into());
        Self { name: format!("{name} ({range}{default})"), range }
    }

    /// Reports the first of `others` that it overlaps, at a line where one of the two is written.
    fn keep_clear_of<'a>(&self, others: impl IntoIterator<Item = &'a Self>, report: &Report) {
        if let Some(other) = others.into_iter().find(|other| overlaps(*self.range, *other.range)) {
            let (here, there) = if self.range.is_default { (other, self) } else { (self, other) };
            let message = format!("{} overlaps {}", here.name, there.name);
            report.error(
                &here.range.place,
                message,
                "choose ranges that have no address in common",
            );
        }
    }
}

fn keep_apart(ranges: &[Named], report: &Report) {
    for (index, range) in ranges.iter().enumerate() {
        range.keep_clear_of(&ranges[..index], report);
    }
}

pub(super) fn check(
    network: &Network,
    cloud: Cloud,
    networking: Networking,
    subnets: &[Subnet],
    report: &Report,
) {
    let additional = network.additional_cidrs.iter().map(|it| ("`additionalNetworkCIDRs`", it));
    let blocks = network.cidr.iter().map(|cidr| ("`networkCIDR`", cidr)).chain(additional);
    let blocks: Vec<_> = blocks.map(|(name, cidr)| Named::new(name, cidr)).collect();
    let non_masquerade = Named::new("`nonMasqueradeCIDR`", &network.non_masquerade_cidr);
    let pods = network.pod_cidr.as_ref().map(|cidr| Named::new("`podCIDR`", cidr));
    let services = Named::new("`serviceClusterIPRange`", &network.service_cidr);
    let pods_use_the_vpc =
        matches!(networking, Networking::AmazonVpc | Networking::Cilium { eni: true, .. });

    keep_apart(&blocks, report);
    if !pods_use_the_vpc {
        non_masquerade.keep_clear_of(&blocks, report);
    }
    if let Some(pods) = &pods {
        let has_aliases = cloud == Cloud::Gce && networking.uses_alias_ranges();
        let is_free = pods.range.is_default || has_aliases && non_masquerade.range.is_default;
        if !is_free && !non_masquerade.range.contains(&*pods.range) {
            let message = format!("{} is outside {}", pods.name, non_masquerade.name);
            report.error(&pods.range.place, message, "widen the second, or move the first into it");
        }
        // kOps lets the two overlap where Kubernetes never allocates from the pod range.
        if !pods_use_the_vpc && (has_aliases || !pods.range.is_default) {
            services.keep_clear_of([pods], report);
        }
        let mask = &network.node_cidr_mask_size;
        if has_aliases && **mask < pods.range.prefix_len() {
            let message = format!("{} is smaller than one node's share, a /{mask}", pods.name);
            report.error(&pods.range.place, message, "widen it, or raise `nodeCIDRMaskSize`");
        }
    }

    let mut ranges = Vec::new();
    for subnet in subnets {
        let name = format!("the subnet `{}`", subnet.name);
        if let Some(cidr) = &subnet.cidr {
            let own = Named::new(&name, cidr);
            if network.cidr.is_some() && !blocks.iter().any(|it| it.range.contains(&*own.range)) {
                let message = format!("{} is outside {}", own.name, blocks[0].name);
                let hint = "move it inside, or add its range to `additionalNetworkCIDRs`";
                report.error(&cidr.place, message, hint);
            }
            ranges.push(own);
        }
        if let Some(cidr) = &subnet.ipv6_cidr
            && let Ipv6Range::Fixed(range) = **cidr
        {
            ranges.push(Named::new(&name, &cidr.with(range)));
        }
        check_routes(subnet, &blocks, report);
    }
    keep_apart(&ranges, report);
    for range in &ranges {
        range.keep_clear_of(pods.iter().filter(|_| !pods_use_the_vpc).chain([&services]), report);
    }
    check_ipv6(network, subnets, report);
}

fn check_routes(subnet: &Subnet, blocks: &[Named], report: &Report) {
    for route in &subnet.additional_routes {
        let is_peering = matches!(*route.target, RouteTarget::PeeringConnection(_));
        let clashes = |block: &&Named| {
            *block.range == *route.cidr || is_peering && block.range.contains(&*route.cidr)
        };
        if let Some(block) = blocks.iter().find(clashes) {
            let message = format!("{} is routed within the VPC, by {}", route.cidr, block.name);
            report.error(&route.cidr.place, message, "route a range outside the VPC");
        }
    }
}

fn check_ipv6(network: &Network, subnets: &[Subnet], report: &Report) {
    let is_ipv6_only = network.non_masquerade_cidr.addr().is_ipv6();
    let hint = "an IPv6 cluster has `nonMasqueradeCIDR: ::/0`";
    for (index, subnet) in subnets.iter().enumerate() {
        if !is_ipv6_only && *subnet.kind == SubnetKind::DualStack {
            report.error(&subnet.kind.place, "a `DualStack` subnet is for IPv6 clusters", hint);
        }
        let Some(range) = &subnet.ipv6_cidr else { continue };
        if !is_ipv6_only && subnet.cidr.is_none() && subnet.id.is_none() {
            let message = format!("the subnet `{}` has no `cidr`, in an IPv4 cluster", subnet.name);
            report.error(&subnet.place, message, format!("write one; {hint}"));
        }
        let clashes = |other: &&Subnet| {
            other.ipv6_cidr.as_ref().is_some_and(|other| parts_overlap(**range, **other))
        };
        if let Some(other) = subnets[..index].iter().find(clashes) {
            let message = format!("this IPv6 range overlaps that of the subnet `{}`", other.name);
            report.error(&range.place, message, "give each subnet a number of its own");
        }
    }
}

/// Whatever the VPC's range, two parts of it overlap if one's number starts with the other's.
fn parts_overlap(a: Ipv6Range, b: Ipv6Range) -> bool {
    let part = |range| match range {
        Ipv6Range::Part { prefix_len, index } => Some((prefix_len, index)),
        Ipv6Range::Fixed(_) => None,
    };
    part(a).zip(part(b)).is_some_and(|(a, b)| {
        let (wide, narrow) = (a.min(b), a.max(b));
        narrow.1.checked_shr((narrow.0 - wide.0).into()).unwrap_or(0) == wide.1
    })
}
