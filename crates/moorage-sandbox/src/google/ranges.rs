//! IPv4 address ranges.

use ipnet::Ipv4Net;
use serde_json::Value;

use super::cloud::Cloud;
use super::compute::subnetwork;
use crate::document::Document;

/// A range in CIDR notation, with no bits set beyond its prefix.
pub fn parse(text: &str) -> Option<Ipv4Net> {
    text.parse::<Ipv4Net>().ok().filter(|range| *range == range.trunc())
}

pub fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

/// A subnetwork's primary and secondary ranges.
pub fn of_subnetwork(subnetwork: &Value) -> impl Iterator<Item = Ipv4Net> {
    let holders = std::iter::once(subnetwork).chain(subnetwork.items("secondaryIpRanges"));
    holders.filter_map(|holder| parse(holder.text("ipCidrRange")))
}

/// The ranges of all subnetworks of a network.
pub fn of_network(cloud: &Cloud, network: &str) -> Vec<Ipv4Net> {
    subnetwork::all_in(cloud, network).values().flat_map(|body| of_subnetwork(body)).collect()
}

/// A free private range of the given size. It is sought from the top, as people number their own
/// ranges from the bottom.
pub fn find_free(prefix_length: u8, taken: &[Ipv4Net]) -> Option<Ipv4Net> {
    let size = 1_u32.checked_shl(32_u32.checked_sub(prefix_length.into())?)?;
    let (floor, ceiling) = (u32::from_be_bytes([10, 0, 0, 0]), u32::from_be_bytes([10, 128, 0, 0]));
    let mut start = ceiling.checked_sub(size)?;
    while start >= floor {
        let candidate = Ipv4Net::new(start.into(), prefix_length).ok()?.trunc();
        match taken.iter().find(|&&range| overlap(range, candidate)) {
            Some(range) => {
                start = u32::from(range.network().min(candidate.network())).checked_sub(size)?
            }
            None => return Some(candidate),
        }
    }
    None
}
