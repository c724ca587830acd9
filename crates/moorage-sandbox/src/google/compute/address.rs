//! Reserved addresses, regional and global.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::Ipv4Net;
use serde_json::json;

use super::collection::{Collection, Draft, InUse, no_parts};
use super::write::label_fingerprint;
use super::{errors, link};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{id, ranges};

pub(super) const ADDRESSES: Collection = Collection {
    name: "addresses",
    links: &[("network", "networks"), ("subnetwork", "subnetworks")],
    fixed: &[],
    output: &["status", "users"],
    fingerprinted: false,
    in_use: InUse::AtOnce,
    admit,
    parts: no_parts,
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
            let length = |body: &serde_json::Value| {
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
        .filter(|(_, body)| body.given("subnetwork").map(id::from_link) == subnetwork)
        .filter_map(|(_, body)| body.given("address").or(body.given("IPAddress"))?.parse().ok())
        .collect();
    let range = subnetwork.and_then(|id| range_of(cloud, id)).unwrap_or(EXTERNAL);
    // The first host is the gateway.
    range.hosts().skip(1).map(IpAddr::from).find(|host| !taken.contains(host))
}
