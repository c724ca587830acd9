//! A cluster's subnets, as written.

use ipnet::IpNet;

use super::{refuse_repeats, required_text};
use crate::{
    Cloud, Egress, Ipv6Range, Route, RouteTarget, Subnet, SubnetKind, Written,
    field::Field,
    report::{Report, did_you_mean, listed, quoted},
    syntax::{self, Parsed},
};

pub(super) fn read(spec: &Field<'_>, cloud: Cloud) -> Vec<Subnet> {
    let list = spec.get("subnets");
    let blocks = list.items();
    if blocks.is_empty() && !list.is_rejected() {
        list.error("has no subnet", "list at least one, with its `name` and `type`");
    }
    let is_shared = |block: &Field<'_>| block.get("id").is_set();
    if let Some(odd) = blocks.iter().find(|block| is_shared(block) != is_shared(&blocks[0])) {
        odd.error("mixes subnets that exist with ones to make", "give all an `id`, or none");
    }
    if let Some(shared) = blocks.iter().find(|block| is_shared(block))
        && !spec.get("networkID").is_set()
    {
        shared.get("id").error("needs a `networkID`", "name the network that the subnet is in");
    }
    let subnets: Vec<_> = blocks.iter().map(|block| subnet(block, cloud)).collect();
    refuse_repeats(subnets.iter().map(|subnet| &subnet.name), "subnet", spec.report);
    subnets
}

/// The subnet of that name, or an error.
pub(super) fn find<'a>(
    subnets: &'a [Subnet],
    name: &Written<String>,
    report: &Report,
) -> Option<&'a Subnet> {
    let found = subnets.iter().find(|subnet| *subnet.name == **name);
    let names = || subnets.iter().map(|subnet| subnet.name.as_str());
    let all_are_named = !subnets.is_empty() && !names().any(str::is_empty);
    if found.is_none() && all_are_named && !name.is_empty() {
        let hint = did_you_mean(name, names())
            .unwrap_or_else(|| format!("the cluster has {}", listed(names().take(12), "and")));
        report.error(&name.place, format!("the cluster has no subnet {}", quoted(name)), hint);
    }
    found
}

pub(super) fn region(spec: &Field<'_>, cloud: Cloud, subnets: &[Subnet]) -> Written<String> {
    let regions: Vec<Written<String>> = match cloud {
        Cloud::Aws => {
            let blocks = spec.get("subnets").items();
            if let Some(first) = blocks.first().filter(|first| first.get("id").is_set())
                && !blocks.iter().any(|block| block.get("zone").is_set())
            {
                first.get("zone").required("write at least one, from which the region is known");
            }
            let zones = subnets.iter().filter_map(|subnet| subnet.zone.as_ref());
            zones.filter_map(|zone| Some(zone.with(aws_region(zone)?.to_owned()))).collect()
        }
        Cloud::Gce => {
            let fields = spec.get("subnets").items().into_iter().map(|block| block.get("region"));
            let hint = "write one such as `europe-west4`";
            fields.filter_map(|field| field.required(hint).parse(syntax::gce_name)).collect()
        }
    };
    let Some(first) = regions.first() else { return spec.default(String::new()) };
    for other in regions.iter().filter(|region| region.value != first.value) {
        let message =
            format!("this subnet is in {other}, and the one at {} in {first}", first.place);
        spec.report.error(&other.place, message, "keep a cluster in one region");
    }
    first.clone()
}

/// A region's name ends at its number: `us-west-2` for `us-west-2a` and `us-west-2-lax-1a`.
fn aws_region(zone: &str) -> Option<&str> {
    let number = zone.find(|letter: char| letter.is_ascii_digit())?;
    let end = number + zone[number..].find(|letter: char| !letter.is_ascii_digit())?;
    zone[..number].ends_with('-').then(|| &zone[..end])
}

fn subnet(block: &Field<'_>, cloud: Cloud) -> Subnet {
    let kind = block.get("type");
    let kind =
        kind.required("write `Public`, `Private` or `Utility`").keyword_or(SubnetKind::Private);
    let zone = block.get("zone");
    if cloud == Cloud::Aws && !block.get("id").is_set() {
        zone.required("write the subnet's availability zone");
    }
    let subnet = Subnet {
        place: block.place.clone(),
        name: required_text(&block.get("name"), "name the subnet", syntax::name),
        kind,
        zone: zone.parse(|text| {
            let is_valid = syntax::gce_name(text).is_ok() && aws_region(text).is_some();
            syntax::accept(text, is_valid, "write an availability zone such as `eu-west-1a`")
        }),
        id: block.get("id").parse(|text| match cloud {
            Cloud::Aws => syntax::aws_id("subnet")(text),
            Cloud::Gce => syntax::gce_name(text),
        }),
        cidr: block.get("cidr").parse(syntax::ipv4_cidr),
        ipv6_cidr: block.get("ipv6CIDR").parse(ipv6_range),
        egress: block.get("egress").parse(|text| egress(text, cloud)),
        public_ip: block.get("publicIP").parse(syntax::ipv4_address),
        additional_routes: block.get("additionalRoutes").items().iter().filter_map(route).collect(),
    };
    check_routing(block, &subnet);
    subnet
}

fn check_routing(block: &Field<'_>, subnet: &Subnet) {
    let has_nat = match *subnet.kind {
        SubnetKind::Private | SubnetKind::DualStack => true,
        SubnetKind::Public => subnet.ipv6_cidr.is_some(),
        SubnetKind::Utility => false,
    };
    if !has_nat && subnet.egress.as_deref().is_some_and(|egress| *egress != Egress::External) {
        let hint = "remove it, or write `External` to route the subnet yourself";
        block.get("egress").error("is for private subnets, and public ones with IPv6", hint);
    }
    if subnet.public_ip.is_some() && (!has_nat || subnet.egress.is_some()) {
        block
            .get("publicIP")
            .warn("has no effect: it is for a NAT gateway that `egress` leaves to us");
    }
    let routes = block.get("additionalRoutes");
    if !subnet.additional_routes.is_empty() {
        if subnet.id.is_some() {
            routes.error(
                "cannot be added to a shared subnet",
                "add them to its route table yourself",
            );
        } else if *subnet.kind != SubnetKind::Private {
            routes.error("is for private subnets", "move the routes to one");
        }
    }
    let destinations: Vec<_> =
        subnet.additional_routes.iter().map(|route| route.cidr.map(IpNet::to_string)).collect();
    refuse_repeats(&destinations, "route to", block.report);
}

fn ipv6_range(text: &str) -> Parsed<Ipv6Range> {
    let hint = "write an IPv6 range, or `/64#N` for part N, in hexadecimal, of the VPC's";
    let Some(part) = text.strip_prefix('/') else {
        return match syntax::cidr(text).map_err(|_| hint)? {
            IpNet::V6(range) => Ok(Ipv6Range::Fixed(range)),
            IpNet::V4(_) => Err(hint.into()),
        };
    };
    let (prefix_len, index) = part.split_once('#').ok_or(hint)?;
    let prefix_len = prefix_len.parse().ok().filter(|length| *length <= 128).ok_or(hint)?;
    Ok(Ipv6Range::Part { prefix_len, index: u64::from_str_radix(index, 16).map_err(|_| hint)? })
}

fn egress(text: &str, cloud: Cloud) -> Parsed<Egress> {
    let id = |prefix| syntax::aws_id(prefix)(text);
    match text.split('-').next() {
        _ if text == "External" => Ok(Egress::External),
        _ if cloud == Cloud::Gce => Err("write `External`, or leave it out for a Cloud NAT".into()),
        Some("nat") => id("nat").map(Egress::NatGateway),
        Some("eipalloc") => id("eipalloc").map(Egress::ElasticIp),
        Some("i") => id("i").map(Egress::NatInstance),
        Some("tgw") => id("tgw").map(Egress::TransitGateway),
        _ => Err("write `External`, or an id: `nat-…`, `eipalloc-…`, `i-…` or `tgw-…`".into()),
    }
}

fn route(block: &Field<'_>) -> Option<Route> {
    let cidr = block.get("cidr").required("write the range to route").parse(syntax::cidr);
    let target = block.get("target").required("write the id to route to").parse(|text| {
        let id = |prefix| syntax::aws_id(prefix)(text);
        match text.split('-').next() {
            Some("pcx") => id("pcx").map(RouteTarget::PeeringConnection),
            Some("i") => id("i").map(RouteTarget::Instance),
            Some("nat") => id("nat").map(RouteTarget::NatGateway),
            Some("tgw") => id("tgw").map(RouteTarget::TransitGateway),
            Some("igw") => id("igw").map(RouteTarget::InternetGateway),
            Some("eigw") => id("eigw").map(RouteTarget::EgressOnlyGateway),
            _ => Err("write an id: `pcx-…`, `i-…`, `nat-…`, `tgw-…`, `igw-…` or `eigw-…`".into()),
        }
    });
    Some(Route { cidr: cidr?, target: target? })
}
