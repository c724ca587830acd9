//! The subnets of a new Cluster.

use moorage_core::{Json, Problem};
use moorage_manifest::{Cloud, Cluster, SubnetKind};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Draft, Existing};
use crate::Result;

#[derive(Clone, Serialize)]
pub struct Subnet {
    pub name: String,
    #[serde(rename = "type", serialize_with = "as_word")]
    pub kind: SubnetKind,
    pub zone: Option<String>,
    region: Option<String>,
    id: Option<String>,
    cidr: Option<String>,
    #[serde(rename = "ipv6CIDR")]
    ipv6_cidr: Option<String>,
    /// Whether it is all of a further `--network-cidr`. Workers go there.
    #[serde(skip)]
    pub is_further: bool,
}

fn as_word<S: Serializer>(kind: &SubnetKind, to: S) -> std::result::Result<S::Ok, S::Error> {
    to.serialize_str(kind.as_str())
}

impl Subnet {
    fn new(name: String, kind: SubnetKind, zone: Option<&str>) -> Self {
        let zone = zone.map(String::from);
        Self {
            name,
            kind,
            zone,
            region: None,
            id: None,
            cidr: None,
            ipv6_cidr: None,
            is_further: false,
        }
    }
}

pub fn subnets(draft: &Draft, existing: &Existing) -> Result<Vec<Subnet>> {
    let network = &draft.flags.network;
    let kind = if draft.is_private { SubnetKind::Private } else { SubnetKind::Public };
    if draft.cloud == Cloud::Gce {
        let region = draft.region().to_owned();
        return Ok(vec![Subnet {
            region: Some(region.clone()),
            id: network.subnets.first().cloned(),
            cidr: network.network_cidr.first().cloned(),
            ..Subnet::new(region, kind, None)
        }]);
    }

    let in_each_zone = |prefix: &str, kind| {
        let subnet = |zone: &&str| Subnet::new(format!("{prefix}{zone}"), kind, Some(zone));
        draft.zones.iter().map(subnet).collect::<Vec<_>>()
    };
    let mut all = share(in_each_zone("", kind), "--subnets", &network.subnets, existing)?;
    let further = network.network_cidr.iter().skip(1).zip(draft.flags.zones.iter().cycle());
    all.extend(further.zip(1..).map(|((cidr, zone), number)| Subnet {
        cidr: Some(cidr.clone()),
        is_further: true,
        ..Subnet::new(format!("{zone}-{number}"), kind, Some(zone))
    }));
    if draft.is_private && network.ipv6 {
        all.extend(in_each_zone("dualstack-", SubnetKind::DualStack));
    }
    // Shared private subnets have their way out already, and may do without.
    if draft.is_private && network.subnets.is_empty() == network.utility_subnets.is_empty() {
        let utility = in_each_zone("utility-", SubnetKind::Utility);
        all.extend(share(utility, "--utility-subnets", &network.utility_subnets, existing)?);
    }
    for (index, subnet) in all.iter_mut().enumerate().filter(|_| network.ipv6) {
        subnet.ipv6_cidr = subnet.id.is_none().then(|| format!("/64#{index:x}"));
    }
    Ok(all)
}

/// Gives each subnet the one of `ids` that is in its zone.
fn share(
    mut subnets: Vec<Subnet>,
    flag: &str,
    ids: &[String],
    existing: &Existing,
) -> Result<Vec<Subnet>> {
    if ids.is_empty() {
        return Ok(subnets);
    }
    let given = || ids.iter().filter_map(|id| Some((id, existing.subnets.get(id)?)));
    for subnet in &mut subnets {
        if let Some((id, found)) = given().find(|(_, it)| Some(&it.zone) == subnet.zone.as_ref()) {
            (subnet.id, subnet.cidr) = (Some(id.clone()), found.cidr.clone());
        }
    }
    if ids.len() == subnets.len() && subnets.iter().all(|subnet| subnet.id.is_some()) {
        return Ok(subnets);
    }
    let places: Vec<_> = given().map(|(id, found)| format!("{id} is in {}", found.zone)).collect();
    let message = format!("{flag} needs one subnet in each of the cluster's zones");
    Err(Problem::new(message).hint(places.join(", ")).into())
}

/// Writes down the ranges that were left to default, since adding a subnet would move them.
pub fn pin_ranges(read: &Cluster, spec: &mut Json) {
    if let Some(range) = &read.network.cidr {
        spec["networkCIDR"] = json!(range.to_string());
    }
    spec["nonMasqueradeCIDR"] = json!(read.network.non_masquerade_cidr.to_string());
    for subnet in spec["subnets"].as_array_mut().into_iter().flatten() {
        let read = subnet["name"].as_str().and_then(|name| read.subnet(name));
        if let Some(range) = read.and_then(|read| read.cidr.as_ref()) {
            subnet["cidr"] = json!(range.to_string());
        }
    }
}
