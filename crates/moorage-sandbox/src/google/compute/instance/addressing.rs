//! The addresses of an instance's network interfaces.

use std::net::IpAddr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::compute::{address, errors, link, subnetwork};
use crate::google::error::Result;
use crate::google::{geography, id, ranges};

/// Gives an interface of the instance `id` its subnetwork, its addresses and its alias ranges.
pub fn connect(cloud: &Cloud, id: &str, nic: &mut Value) -> Result<()> {
    let region = geography::region_of(id::place(id));
    let network = id::from_link(nic.text("network"));
    let automatic = format!(
        "projects/{}/regions/{region}/subnetworks/{}",
        id::project(network),
        id::name(network)
    );
    nic.fill_all(&json!({ "stackType": "IPV4_ONLY", "subnetwork": link(&automatic) }));
    let subnetwork = id::from_link(nic.text("subnetwork")).to_owned();
    let body = cloud.get(&subnetwork).ok_or_else(|| errors::not_found(&subnetwork))?;
    if id::place(&subnetwork) != region {
        let why = "The subnetwork must be in the same region as the instance.";
        return Err(errors::invalid("networkInterfaces.subnetwork", &nic["subnetwork"], why));
    }
    assign(cloud, id, nic, "networkIP", Some(&subnetwork))?;
    for config in nic.items_mut("accessConfigs") {
        assign(cloud, id, config, "natIP", None)?;
    }

    let others = cloud.stored().filter(|(other, _)| *other != id);
    let mut taken: Vec<_> = others
        .flat_map(|(_, other)| other.items("networkInterfaces"))
        .filter(|other| id::from_link(other.text("subnetwork")) == subnetwork)
        .flat_map(|other| other.items("aliasIpRanges"))
        .filter_map(|alias| ranges::parse(alias.text("ipCidrRange")))
        .collect();
    for alias in nic.items_mut("aliasIpRanges") {
        let range = alias_range(&body, alias, &taken)?;
        alias.set("ipCidrRange", range.to_string());
        taken.push(range);
    }
    Ok(())
}

/// Sets `field` to an address in `subnetwork`, or else to an external one.
fn assign(
    cloud: &Cloud,
    id: &str,
    holder: &mut Value,
    field: &str,
    subnetwork: Option<&str>,
) -> Result<()> {
    let invalid =
        |why| errors::invalid(&format!("networkInterfaces.{field}"), holder.at(field), why);
    let address: IpAddr = match holder.given(field) {
        None => {
            address::free(cloud, subnetwork).ok_or_else(|| invalid("The IP space is exhausted."))?
        }
        Some(wanted) => {
            let wanted = address::literal(cloud, id, wanted)?;
            if subnetwork.is_some_and(|subnetwork| !address::fits(cloud, subnetwork, wanted)) {
                return Err(invalid("Requested internal IP is outside the subnetwork CIDR range."));
            }
            if address::occupants(cloud, subnetwork, wanted).any(|(other, _)| other != id) {
                return Err(invalid("The IP address is already being used by another resource."));
            }
            wanted
        }
    };
    holder.set(field, address.to_string());
    Ok(())
}

/// An alias is asked for as a range, or by its size alone: `/24`.
fn alias_range(subnetwork: &Value, alias: &Value, taken: &[Ipv4Net]) -> Result<Ipv4Net> {
    let invalid = |field: &str, why| {
        errors::invalid(&format!("networkInterfaces.aliasIpRanges.{field}"), alias.at(field), why)
    };
    let pool = match alias.given("subnetworkRangeName") {
        Some(name) => subnetwork::secondary_range(subnetwork, name),
        None => subnetwork.given("ipCidrRange"),
    };
    let pool = pool
        .and_then(ranges::parse)
        .ok_or_else(|| invalid("subnetworkRangeName", "The subnetwork has no such range."))?;
    let is_free = |range: &Ipv4Net| !taken.iter().any(|&other| ranges::overlap(other, *range));
    let wanted = alias.text("ipCidrRange");
    let found = match wanted.strip_prefix('/') {
        Some(length) => {
            length.parse().ok().and_then(|length| pool.subnets(length).ok()?.find(is_free))
        }
        None => ranges::parse(wanted)
            .or_else(|| ranges::parse(&format!("{wanted}/32")))
            .filter(|range| pool.contains(range) && is_free(range)),
    };
    found.ok_or_else(|| invalid("ipCidrRange", "The subnetwork's range has no room for it."))
}
