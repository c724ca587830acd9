//! Reserved addresses, regional and global.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::write::label_fingerprint;
use super::{errors, link, links};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{geography, id, ranges};

pub(super) const ADDRESSES: Collection = Collection {
    links: &[("network", "networks"), ("subnetwork", "subnetworks")],
    output: &["status", "users"],
    ..Collection::plain("addresses", admit)
};

/// Set aside for testing by RFC 2544, so these addresses are nobody's.
const EXTERNAL: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 15);

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let fingerprint = label_fingerprint(&draft.body);
    draft.body.set("labelFingerprint", fingerprint);
    if draft.before.is_some() {
        return Ok(());
    }
    let body = &mut draft.body;
    body.fill_all(&json!({ "addressType": "EXTERNAL", "description": "", "networkTier": "PREMIUM", "status": "RESERVED" }));
    if body.text("addressType") == "INTERNAL" && !body.has("network") {
        let default = link(&format!("{}/subnetworks/default", id::scope(draft.id)));
        body.fill_all(&json!({ "purpose": "GCE_ENDPOINT", "subnetwork": default }));
    }
    if body["addressType"] == "EXTERNAL" {
        let is_internal =
            matches!(body.text("purpose"), "GCE_ENDPOINT" | "SHARED_LOADBALANCER_VIP");
        if is_internal || (body.has("subnetwork") && body["ipVersion"] != "IPV6") {
            let why = "This purpose, or a subnetwork, needs the address type INTERNAL.";
            return Err(errors::invalid("addressType", &body["addressType"], why));
        }
    }
    let address = reserve(cloud, draft)?;
    draft.body.set("address", address.to_string());
    Ok(())
}

fn reserve(cloud: &Cloud, draft: &Draft) -> Result<IpAddr> {
    let body = &draft.body;
    let invalid = |why| errors::invalid("address", body.at("address"), why);
    let wanted = body
        .given("address")
        .map(str::parse::<IpAddr>)
        .transpose()
        .map_err(|_| invalid("Must be an IP address."))?;
    let peers = cloud.stored().filter(|(id, other)| {
        id::collection(id) == ADDRESSES.name
            && ["network", "subnetwork"].iter().all(|field| other[field] == body[field])
    });
    let peers: Vec<_> = peers
        .filter_map(|(_, other)| Some((other.text("address").parse::<IpAddr>().ok()?, other)))
        .collect();
    let taken: HashSet<_> = peers.iter().map(|&(address, _)| address).collect();
    if wanted.is_some_and(|wanted| taken.contains(&wanted)) {
        return Err(invalid("The IP address is already reserved."));
    }

    let found =
        if let Some(network) = body.given("network") {
            let length = |body: &Value| {
                body.at("prefixLength").as_u64().and_then(|n| n.try_into().ok()).unwrap_or(32)
            };
            let mut used = ranges::of_network(cloud, id::from_link(network));
            used.extend(peers.iter().filter_map(|(address, other)| {
                ranges::parse(&format!("{address}/{}", length(other)))
            }));
            wanted.or_else(|| Some(ranges::find_free(length(body), &used)?.network().into()))
        } else {
            let subnetwork = body.given("subnetwork").map(id::from_link);
            if wanted.zip(subnetwork).is_some_and(|(wanted, within)| !fits(cloud, within, wanted)) {
                return Err(invalid(
                    "Requested internal IP address is outside the subnetwork's range.",
                ));
            }
            wanted.or_else(|| free(cloud, subnetwork))
        };
    found.ok_or_else(|| invalid("The IP space is exhausted."))
}

/// The addresses that a reservation, a forwarding rule or an instance shows, each with its
/// subnetwork unless it is external.
pub(super) fn shown_by(body: &Value) -> impl Iterator<Item = (Option<&str>, &str)> {
    let nics = body.items("networkInterfaces");
    let holders = nics.iter().flat_map(|nic| nic.items("accessConfigs")).chain(nics).chain([body]);
    holders.filter_map(|holder| {
        let mut fields = ["address", "IPAddress", "networkIP", "natIP"].into_iter();
        let address = fields.find_map(|field| holder.get(field)?.as_str())?;
        Some((holder.given("subnetwork").map(id::from_link), address))
    })
}

/// The region whose addresses the resource `id` can use, or `global`.
pub(super) fn region(id: &str) -> &str {
    match id::segment(id, 2) {
        "global" => "global",
        _ => geography::region_of(id::place(id)),
    }
}

/// The address that `user` gives as it is, or as the URL of its reservation.
pub(super) fn literal(cloud: &Cloud, user: &str, reference: &str) -> Result<IpAddr> {
    reference.parse().or_else(|_| {
        let id = links::qualify(reference, id::project(user));
        let reserved = cloud.get(&id).filter(|_| id::collection(&id) == ADDRESSES.name);
        reserved
            .and_then(|body| body.text("address").parse().ok())
            .ok_or_else(|| errors::not_found(&id))
    })
}

fn showing<'a>(
    cloud: &'a Cloud,
    subnetwork: Option<&str>,
    address: IpAddr,
) -> impl Iterator<Item = (&'a str, &'a Value)> {
    cloud.stored().filter(move |(_, body)| {
        shown_by(body).any(|(within, shown)| within == subnetwork && shown.parse() == Ok(address))
    })
}

/// The reservation of an address, if `user` can reach it.
pub(super) fn reservation<'a>(
    cloud: &'a Cloud,
    user: &str,
    subnetwork: Option<&str>,
    address: IpAddr,
) -> Option<&'a Value> {
    showing(cloud, subnetwork, address)
        .find(|(id, _)| id::collection(id) == ADDRESSES.name && region(id) == region(user))
        .map(|(_, body)| body)
}

/// The forwarding rules and instances that have an address.
pub(super) fn occupants<'a>(
    cloud: &'a Cloud,
    subnetwork: Option<&str>,
    address: IpAddr,
) -> impl Iterator<Item = (&'a str, &'a Value)> {
    showing(cloud, subnetwork, address).filter(|(id, _)| id::collection(id) != ADDRESSES.name)
}

fn range_of(cloud: &Cloud, subnetwork: &str) -> Option<Ipv4Net> {
    ranges::parse(cloud.get(subnetwork)?.text("ipCidrRange"))
}

pub fn fits(cloud: &Cloud, subnetwork: &str, address: IpAddr) -> bool {
    range_of(cloud, subnetwork).is_none_or(|range| ipnet::IpNet::from(range).contains(&address))
}

/// An address in a subnetwork, or else an external one, that is neither reserved nor in use.
pub fn free(cloud: &Cloud, subnetwork: Option<&str>) -> Option<IpAddr> {
    let taken: HashSet<IpAddr> = cloud
        .stored()
        .flat_map(|(_, body)| shown_by(body))
        .filter_map(|(within, address)| address.parse().ok().filter(|_| within == subnetwork))
        .collect();
    let range = subnetwork.and_then(|id| range_of(cloud, id)).unwrap_or(EXTERNAL);
    // The first host is the gateway.
    range.hosts().skip(1).map(IpAddr::from).find(|host| !taken.contains(host))
}
