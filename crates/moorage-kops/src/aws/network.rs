//! The VPC and its subnets, ours or shared.

use std::collections::BTreeMap;

use ipnet::{Ipv4Net, Ipv6Net};
use moorage_core::{Address, Problem, Value};
use moorage_manifest::{Ipv6Range, Manager, Subnet, SubnetKind, Written};

use super::{
    facts::Facts,
    site::{Site, Tags},
};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

pub(super) struct Network {
    pub id: Term,
    pub is_ours: bool,
    /// The routes of our subnets. What has a public address, or starts by fetching, comes after.
    pub ways_out: Vec<Handle>,
    subnets: BTreeMap<String, Placed>,
}

/// A subnet as it is in the cloud.
pub(super) struct Placed {
    pub id: Term,
    pub has_ipv4: bool,
    pub has_ipv6: bool,
}

impl Network {
    pub fn subnet(&self, subnet: &Subnet) -> &Placed {
        &self.subnets[subnet.name.as_str()]
    }
}

struct Vpc {
    id: Term,
    is_ours: bool,
    /// Absent if it has none.
    ipv6_range: Option<Term>,
    /// Its further ranges, which a subnet may lie in.
    ranges: Vec<Handle>,
}

pub(super) fn declare(graph: &mut Graph, site: &Site, facts: &Facts) -> Network {
    let vpc = match site.cluster.network.id.as_ref().zip(facts.vpc.as_ref()) {
        Some((id, found)) => {
            let ipv6_range = found.text("ipv6_cidr_block").map(Term::from);
            Vpc { id: id.into(), is_ours: false, ipv6_range, ranges: Vec::new() }
        }
        None => own_vpc(graph, site),
    };
    let mut subnets = BTreeMap::new();
    for subnet in &site.cluster.subnets {
        let placed = match subnet.id.as_ref().zip(facts.subnets.get(subnet.name.as_str())) {
            Some((id, found)) => {
                tag_shared(graph, site, subnet, id.into());
                let [has_ipv4, has_ipv6] =
                    ["cidr_block", "ipv6_cidr_block"].map(|path| found.contains_key(path));
                Placed { id: id.into(), has_ipv4, has_ipv6 }
            }
            None => own_subnet(graph, site, &vpc, subnet),
        };
        subnets.insert(subnet.name.to_string(), placed);
    }
    Network { id: vpc.id, is_ours: vpc.is_ours, ways_out: Vec::new(), subnets }
}

fn own_vpc(graph: &mut Graph, site: &Site) -> Vpc {
    let (network, place) = (&site.cluster.network, &site.cluster.place);
    let has_ipv6 = site.cluster.subnets.iter().any(|subnet| subnet.ipv6_cidr.is_some());
    let vpc = Block::new("aws.ec2.vpc", "network", place)
        .set_some("cidr_block", network.cidr.as_ref())
        .set_some("assign_generated_ipv6_cidr_block", has_ipv6.then_some(true))
        .set("enable_dns_support", true)
        .set("enable_dns_hostnames", true)
        .set("tags", site.tags(site.name));
    let vpc = graph.resource(vpc);
    let id = vpc.get("id");

    let ranges = network.additional_cidrs.iter().map(|range| {
        check_is_associable(graph, network.cidr.as_ref(), range);
        let address = keyed("network.range", range);
        let block = Block::new("aws.ec2.vpc_ipv4_cidr_block_association", address, &range.place);
        graph.resource(block.set("vpc_id", &id).set("cidr_block", range))
    });
    let ranges = ranges.collect();

    let domain = match site.region {
        "us-east-1" => "ec2.internal".to_owned(),
        region => format!("{region}.compute.internal"),
    };
    let options = Block::new("aws.ec2.vpc_dhcp_options", "dhcp_options", place)
        .set("domain_name", domain)
        .set("domain_name_servers", vec!["AmazonProvidedDNS"])
        .set("tags", site.tags(site.name));
    let options = graph.resource(options).get("id");
    let tie = Block::new("aws.ec2.vpc_dhcp_options_association", "dhcp_options.association", place);
    graph.resource(tie.set("vpc_id", &id).set("dhcp_options_id", options));

    Vpc { id, is_ours: true, ipv6_range: has_ipv6.then(|| vpc.get("ipv6_cidr_block")), ranges }
}

fn own_subnet(graph: &mut Graph, site: &Site, vpc: &Vpc, subnet: &Subnet) -> Placed {
    let (has_ipv4, has_ipv6) = (subnet.cidr.is_some(), subnet.ipv6_cidr.is_some());
    check_range_is_free(graph, vpc, subnet);
    let mut tags = site.tags(&site.named(&subnet.name));
    tags.extend(role_tags(site, subnet));
    let translates = has_ipv6 && site.cluster.is_ipv6_only();
    let block = Block::new("aws.ec2.subnet", keyed("subnet", &subnet.name), &subnet.place)
        .after(&vpc.ranges)
        .set("vpc_id", &vpc.id)
        .set_some("availability_zone", subnet.zone.as_ref())
        .set_some("cidr_block", subnet.cidr.as_ref())
        .set_some("ipv6_cidr_block", ipv6_range(graph, vpc, subnet))
        .set_some("ipv6_native", (!has_ipv4).then(|| Term::at(&subnet.place, true)))
        .set_some("assign_ipv6_address_on_creation", has_ipv6.then_some(true))
        .set_some("enable_dns64", translates.then_some(true))
        .set("tags", tags);
    Placed { id: graph.resource(block).get("id"), has_ipv4, has_ipv6 }
}

/// A subnet that is renamed, or takes over part of another's range, would be made while the other
/// still has that range.
fn check_range_is_free(graph: &mut Graph, vpc: &Vpc, subnet: &Subnet) {
    let (Some(wanted), Some(vpc), world) = (&subnet.cidr, vpc.id.text(), graph.world) else {
        return;
    };
    let (subnets, own) = (Address::new("subnet"), Address::new(keyed("subnet", &subnet.name)));
    let recorded = world.recorded().map(|(address, _)| address);
    let mut others = recorded.filter(|other| other.is_within(&subnets) && !other.is_within(&own));
    let holder = others.find_map(|other| {
        let fields = &world.found_at(other)?.fields;
        let held: Ipv4Net = fields.text("cidr_block")?.parse().ok()?;
        let overlaps = held.contains(&**wanted) || wanted.contains(&held);
        (overlaps && fields.text("vpc_id") == Some(vpc)).then_some((other, held))
    });
    if let Some((other, held)) = holder {
        let message = format!("{own} cannot have {wanted} while {other} has {held}");
        let hint = "choose another range, or free this one in an apply of its own; \
                    a subnet cannot be renamed";
        graph.cannot_apply(Problem::new(message).hint(hint).at(&wanted.place));
    }
}

fn ipv6_range(graph: &mut Graph, vpc: &Vpc, subnet: &Subnet) -> Option<Term> {
    let written = subnet.ipv6_cidr.as_ref()?;
    let whole = vpc.ipv6_range.as_ref().and_then(|whole| whole.text()?.parse::<Ipv6Net>().ok());
    let part = match **written {
        Ipv6Range::Fixed(range) if vpc.is_ours && !whole.is_some_and(|it| it.contains(&range)) => {
            let (part, index) = same_part_as(range);
            let message = format!(
                "AWS chooses the VPC's IPv6 block, so {range} becomes the same part of that block"
            );
            let hint = format!("write /{}#{index}", range.prefix_len());
            graph.warn(Problem::new(message).hint(hint).at(&written.place));
            part
        }
        part => part,
    };
    let range = vpc.ipv6_range.as_ref().and_then(|whole| {
        let value = match whole.text() {
            Some(whole) => part.within(whole.parse().ok()?)?.to_string().into(),
            None => Value::Unknown,
        };
        Some(Term::at(&written.place, Term { value, ..whole.clone() }))
    });
    if range.is_none() {
        let problem =
            Problem::new(format!("the VPC has no IPv6 range for the subnet {}", subnet.name));
        let hint = "give the VPC an IPv6 block, and the subnet a part of it such as /64#1";
        graph.cannot_apply(problem.hint(hint).at(&written.place));
    }
    range.or_else(|| Some(Term::unknown()))
}

/// The place of `range` within the /56 around it, which is the size of Amazon's blocks.
fn same_part_as(range: Ipv6Net) -> (Ipv6Range, u64) {
    let prefix_len = range.prefix_len();
    let inside = u128::from(range.network()) & (u128::MAX >> 56);
    let index = inside.checked_shr(u32::from(128 - prefix_len)).unwrap_or(0);
    let index = u64::try_from(index).unwrap_or(u64::MAX);
    (Ipv6Range::Part { prefix_len, index }, index)
}

/// AWS gives a VPC no further range from a private block other than its first range's.
fn check_is_associable(
    graph: &mut Graph,
    first: Option<&Written<Ipv4Net>>,
    further: &Written<Ipv4Net>,
) {
    let block = |range: &Ipv4Net| range.network().is_private().then(|| range.network().octets()[0]);
    if let Some(first) =
        first.filter(|first| block(further).is_some() && block(further) != block(first))
    {
        let message = format!(
            "AWS does not let a VPC of {first} have {further} too, which is in another private block"
        );
        let hint = "choose a range in the same block as networkCIDR, or in 100.64.0.0/10";
        graph.cannot_apply(Problem::new(message).hint(hint).at(&further.place));
    }
}

/// Each tag is an entry of its own, so one that was there before stays.
fn tag_shared(graph: &mut Graph, site: &Site, subnet: &Subnet, id: Term) {
    let mut tags = role_tags(site, subnet);
    if *site.cluster.network.tag_subnets {
        tags.insert(site.cluster_tag(), "shared".into());
    }
    for (key, value) in tags {
        let address = keyed(&format!("{}.tag", keyed("subnet", &subnet.name)), &key);
        let tag = Block::new("aws.ec2.tag", address, &subnet.place).set("resource_id", &id);
        graph.resource(tag.set("key", key).set("value", value));
    }
}

/// What tells controllers where to put load balancers and machines.
fn role_tags(site: &Site, subnet: &Subnet) -> Tags {
    let cluster = site.cluster;
    if !*cluster.network.tag_subnets {
        return Tags::new();
    }
    let is_for_internal_balancers = match *subnet.kind {
        SubnetKind::DualStack => true,
        SubnetKind::Private => !cluster
            .subnets
            .iter()
            .any(|s| *s.kind == SubnetKind::DualStack && zone_of(s) == zone_of(subnet)),
        // AWS puts no internal load balancer where IPv6 is routed to an internet gateway.
        _ => cluster.subnets.iter().all(|other| other.kind.is_public()) && !cluster.is_ipv6_only(),
    };
    let roles = [("elb", subnet.kind.is_public()), ("internal-elb", is_for_internal_balancers)];
    let roles = roles.into_iter().filter(|(_, has)| *has);
    let mut tags: Tags =
        roles.map(|(role, _)| (format!("kubernetes.io/role/{role}"), "1".into())).collect();
    tags.insert("SubnetType".to_owned(), Term::spelt(&subnet.kind));
    for group in site.manifests.groups.iter().filter(|group| *group.manager == Manager::Karpenter) {
        if group.subnets.iter().any(|name| name.value == subnet.name.value) {
            tags.insert(format!("kops.k8s.io/instance-group/{}", group.name), "true".into());
        }
    }
    tags
}

pub(super) fn zone_of(subnet: &Subnet) -> &str {
    subnet.zone.as_ref().map_or("", |zone| zone.as_str())
}
