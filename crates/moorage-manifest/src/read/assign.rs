//! Ranges for what has none, chosen as kOps chooses them.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use super::overlap::overlaps;
use crate::{Networking, Subnet, SubnetKind, Written, field::Field, report::Report};

pub(super) const AWS_NETWORK: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(172, 20, 0, 0), 16);
pub(super) const NON_MASQUERADE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);
pub(super) const SERVICES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 13);
pub(super) const IPV6_SERVICES: Ipv6Net =
    Ipv6Net::new_assert(Ipv6Addr::new(0xfd00, 0x5e4f, 0xce, 0, 0, 0, 0, 0), 108);
const GCE_POOL: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8);

/// The upper half of an IPv4 range.
pub(super) fn pods(non_masquerade: &Written<IpNet>) -> Option<Written<IpNet>> {
    let IpNet::V4(range) = **non_masquerade else { return None };
    let half = split(range, 1).pop().unwrap_or(range);
    Some(Written::default_at(half.into(), &non_masquerade.place))
}

fn split(range: Ipv4Net, bits: u8) -> Vec<Ipv4Net> {
    range.subnets(range.prefix_len() + bits).map(Iterator::collect).unwrap_or_default()
}

fn lacks_range(subnet: &Subnet) -> bool {
    let is_ipv6_only = subnet.ipv6_cidr.is_some() && *subnet.kind == SubnetKind::Private;
    subnet.cidr.is_none() && subnet.id.is_none() && !is_ipv6_only
}

/// Cuts the VPC into up to eight equal parts. Utility subnets take an eighth each of the first
/// free part, and the others a part each, in order of zone.
pub(super) fn aws_subnets(network: Option<&Ipv4Net>, subnets: &mut [Subnet], report: &Report) {
    let Some(&network) = network else {
        for subnet in subnets.iter().filter(|subnet| lacks_range(subnet)) {
            let message = format!("the subnet `{}` has no `cidr`", subnet.name);
            report.error(&subnet.place, message, "write one, or the shared VPC's `networkCIDR`");
        }
        return;
    };
    let mut inside: Vec<_> = subnets
        .iter_mut()
        .filter(|subnet| subnet.cidr.as_ref().is_none_or(|cidr| network.contains(&cidr.addr())))
        .collect();
    inside.sort_by(|a, b| a.zone.as_deref().cmp(&b.zone.as_deref()));
    let taken: Vec<IpNet> =
        inside.iter().filter_map(|subnet| Some(subnet.cidr.as_ref()?.value.into())).collect();
    let (small, large): (Vec<_>, Vec<_>) =
        inside.into_iter().partition(|subnet| *subnet.kind == SubnetKind::Utility);
    let wanted = large.len() + usize::from(!small.is_empty());
    let parts = split(network, wanted.next_power_of_two().ilog2().min(3) as u8);
    let mut free =
        parts.into_iter().filter(|part| !taken.iter().any(|it| overlaps(*it, (*part).into())));
    let for_small = if small.is_empty() { None } else { free.next() };
    hand_out(small, for_small.into_iter().flat_map(|part| split(part, 3)), report);
    hand_out(large, free, report);
}

fn hand_out(subnets: Vec<&mut Subnet>, mut free: impl Iterator<Item = Ipv4Net>, report: &Report) {
    for subnet in subnets.into_iter().filter(|subnet| lacks_range(subnet)) {
        subnet.cidr = free.next().map(|range| Written::default_at(range, &subnet.place));
        if subnet.cidr.is_none() {
            let message = format!("no range is left for the subnet `{}`", subnet.name);
            report.error(&subnet.place, message, "write its `cidr`");
        }
    }
}

pub(super) struct GceRanges<'a> {
    pub non_masquerade: &'a mut Option<Written<IpNet>>,
    pub pods: &'a mut Option<Written<IpNet>>,
    pub services: &'a mut Option<Written<IpNet>>,
}

/// Takes the first free ranges of 10.0.0.0/8, never the one at its very start.
pub(super) fn gce(
    spec: &Field<'_>,
    networking: Networking,
    subnets: &mut [Subnet],
    GceRanges { non_masquerade, pods, services }: GceRanges<'_>,
) {
    let written = subnets.iter().filter_map(|subnet| Some(subnet.cidr.as_ref()?.value.into()));
    let mut taken: Vec<IpNet> =
        written.chain(pods.iter().chain(&*services).map(|range| range.value)).collect();
    let mut take = |field: Field<'_>, prefix_len: u8| {
        let mut candidates = GCE_POOL.subnets(prefix_len).into_iter().flatten().skip(1);
        let Some(range) =
            candidates.find(|new| !taken.iter().any(|it| overlaps(*it, (*new).into())))
        else {
            field.error(format!("is missing, and {GCE_POOL} has no room for it"), "write it");
            return None;
        };
        if spec.get("networkID").is_set() {
            field.warn(format!("is taken as {range}, which may be in use in the shared network"));
        }
        taken.push(range.into());
        Some(field.default(range))
    };
    let has_aliases = networking.uses_alias_ranges();
    if has_aliases {
        if pods.is_none() {
            *pods = take(spec.get("podCIDR"), 14).map(|it| it.map(|range| (*range).into()));
        }
        if services.is_none() {
            let range = take(spec.get("serviceClusterIPRange"), 16);
            *services = range.map(|it| it.map(|range| (*range).into()));
        }
        non_masquerade.get_or_insert_with(|| spec.default(GCE_POOL.into()));
    }
    for (block, subnet) in spec.get("subnets").items().iter().zip(subnets) {
        if lacks_range(subnet) {
            subnet.cidr = take(block.get("cidr"), if has_aliases { 19 } else { 20 });
        }
    }
}
