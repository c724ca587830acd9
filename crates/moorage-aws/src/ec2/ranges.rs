//! Address ranges. EC2 clears a range's host bits and shortens IPv6, so two spellings can be one.

use ipnet::IpNet;
use moorage_core::{Field, Json, Value};

use crate::{client::Reply, rows::text};

pub(super) fn ipv4(path: &str) -> Field {
    text(path).canonical(canonical).check(|value| {
        let is_range = matches!(parse(value), Some(IpNet::V4(_)));
        (!is_range).then(|| format!("is {value}, which is not an IPv4 range like 10.0.0.0/16"))
    })
}

pub(super) fn ipv6(path: &str) -> Field {
    text(path).canonical(canonical).check(|value| {
        let is_range = matches!(parse(value), Some(IpNet::V6(_)));
        (!is_range).then(|| format!("is {value}, which is not an IPv6 range like 2001:db8::/64"))
    })
}

fn parse(value: &Value) -> Option<IpNet> {
    value.as_text()?.parse().ok()
}

fn canonical(value: &Value) -> Value {
    value.as_text().map_or_else(|| value.clone(), |text| spelling(text).into())
}

/// A range as EC2 keeps it. Any other text stays as it is.
pub(super) fn spelling(text: &str) -> String {
    text.parse::<IpNet>().map_or_else(|_| text.to_owned(), |range| range.trunc().to_string())
}

/// The IPv4 blocks of a VPC that are, or are about to be, associated with it.
pub(super) fn ipv4_blocks(vpc: &Json) -> impl Iterator<Item = &Json> {
    vpc.items("cidrBlockAssociationSet").iter().filter(|block| is_held(state(block)))
}

/// As [`ipv4_blocks`], of a VPC or a subnet.
pub(super) fn ipv6_blocks(item: &Json) -> impl Iterator<Item = &Json> {
    item.items("ipv6CidrBlockAssociationSet").iter().filter(|block| is_held(state(block)))
}

pub(super) fn state(block: &Json) -> Option<&str> {
    block.text("cidrBlockState.state").or(block.text("ipv6CidrBlockState.state"))
}

fn is_held(state: Option<&str>) -> bool {
    !matches!(state, Some("disassociating" | "disassociated" | "failing" | "failed"))
}
