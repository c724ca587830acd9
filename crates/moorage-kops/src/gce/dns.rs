//! The API's names in Cloud DNS. The zone is someone else's, and is only looked up.

use moorage_core::{Fields, Place, Problem, Value};
use moorage_manifest::{Dns, DnsKind};

use super::{Site, balancer::Addresses, block, network::Network};
use crate::{
    graph::{Block, Graph, keyed},
    term::Term,
};

const TTL_SECONDS: u32 = 60;

#[derive(Default)]
pub(super) struct Published {
    /// Whether the name for clients has a record.
    pub public_name: bool,
    /// Whether `api.internal` has one that machines can look up.
    pub is_seen_inside: bool,
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    endpoints: &Addresses,
) -> Published {
    let (cluster, mut published) = (site.cluster, Published::default());
    if *cluster.dns.kind == DnsKind::None {
        return published;
    }
    let question = Block::new("gcp.dns.managed_zones", "dns", &cluster.dns.kind.place);
    let Some(answer) = graph.look_up(question) else { return published };
    let zones: Vec<_> = answer.list("managed_zones").iter().filter_map(Value::as_map).collect();

    let public = &cluster.api.public_name;
    let internal = cluster.name.map(|name| format!("api.internal.{name}"));
    let records =
        [("api", public, &endpoints.for_clients), ("internal", &internal, &endpoints.for_machines)];
    for (key, name, addresses) in records {
        let host = format!("{}.", name.trim_end_matches('.').to_ascii_lowercase());
        let Some(zone) = choose(graph, &cluster.dns, network, &zones, &host, &name.place) else {
            continue;
        };
        match key {
            "api" => published.public_name = true,
            _ => {
                published.is_seen_inside =
                    *cluster.dns.kind == DnsKind::Public || is_seen_inside(network, zone)
            }
        }
        let targets = addresses.iter().map(|address| block([("address", address.clone())]));
        graph.resource(
            Block::new("gcp.dns.record_set", keyed("dns", key), &name.place)
                .set("managed_zone", text(zone, "name"))
                .set("name", Term::at(&name.place, host))
                .set("type", "A")
                .set("ttl", TTL_SECONDS)
                .set("targets", Term::list(targets)),
        );
    }
    published
}

/// The zone with the longest name that holds `host`, among those that the manifest allows.
fn choose<'z>(
    graph: &mut Graph,
    dns: &Dns,
    network: &Network,
    zones: &[&'z Fields],
    host: &str,
    place: &Place,
) -> Option<&'z Fields> {
    let visibility = if *dns.kind == DnsKind::Private { "private" } else { "public" };
    let is_allowed = |zone: &&Fields| {
        let (domain, is_named) = (text(zone, "dns_name"), |name: &str| {
            ["name", "id", "dns_name"]
                .iter()
                .any(|path| text(zone, path).trim_end_matches('.') == name)
        });
        text(zone, "visibility") == visibility
            && format!(".{host}").ends_with(&format!(".{domain}"))
            && dns.zone.as_ref().is_none_or(|name| is_named(name))
    };
    let rank = |zone: &Fields| (is_seen_inside(network, zone), text(zone, "dns_name").len());
    let mut fitting: Vec<_> = zones.iter().copied().filter(is_allowed).collect();
    let best = fitting.iter().map(|zone| rank(zone)).max();
    fitting.retain(|zone| Some(rank(zone)) == best);

    let missing = format!("the project has no {visibility} Cloud DNS zone");
    match (&fitting[..], &dns.zone) {
        ([zone], _) => {
            if *dns.kind == DnsKind::Private && !is_seen_inside(network, zone) {
                let message =
                    format!("zone {} is not visible in the cluster's network", text(zone, "name"));
                let hint = "add the network to the zone, or machines cannot look up the API";
                graph.warn(Problem::new(message).hint(hint).at(&dns.kind.place));
            }
            return Some(zone);
        }
        ([], None) => graph.warn(
            Problem::new(format!("{missing} for {host}, so that name gets no record"))
                .hint("create the zone and update again, or set topology.dns.type to None")
                .at(place),
        ),
        ([], Some(name)) => graph.cannot_apply(
            Problem::new(format!("{missing} {name} that can hold {host}")).at(&name.place),
        ),
        (several, _) => {
            let names: Vec<_> = several.iter().map(|zone| text(zone, "name")).collect();
            let message = format!("{host} could be in any of the zones {}", names.join(", "));
            graph.cannot_apply(Problem::new(message).hint("write one as `dnsZone`").at(place));
        }
    }
    None
}

/// Whether a private zone answers in the cluster's network.
fn is_seen_inside(network: &Network, zone: &Fields) -> bool {
    let mut links = zone.list("networks").iter().flat_map(Value::texts);
    links.any(|link| network.id.text().is_some_and(|id| link.ends_with(id)))
}

fn text<'a>(zone: &'a Fields, path: &str) -> &'a str {
    zone.text(path).unwrap_or_default()
}
