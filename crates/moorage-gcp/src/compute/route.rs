//! A static route of a VPC network. Nothing about one can change.

use moorage_core::{Field, Fields, Invalid, Type, Value};

use super::{Compute, Link, Table};
use crate::{
    names::{self, Collection, NETWORKS, Scope},
    rows::{between, number, output, reference, text},
};

pub(super) static ROUTE: Compute<Route> = Compute::new();

const GATEWAYS: Collection = Collection { name: "gateways", scope: Scope::Global };
const HOPS: [&str; 5] =
    ["next_hop_gateway", "next_hop_ilb", "next_hop_instance", "next_hop_ip", "next_hop_vpn_tunnel"];
const INSTANCE: &str = "next_hop_instance";
const ZONE: &str = "next_hop_instance_zone";

pub(super) struct Route;

impl Table for Route {
    const KIND: &'static str = "gcp.compute.route";
    const COLLECTION: Collection = Collection { name: "routes", scope: Scope::Global };
    const LINKS: &'static [Link] = &[Link("network", NETWORKS), Link("next_hop_gateway", GATEWAYS)];

    fn rows() -> Vec<Field> {
        let mut rows = vec![
            reference("network", Type::Text).required(),
            text("dest_range").required().check(names::check_range),
            number("priority").default(1000).absent_means(1000).check(between::<0, 65535>),
            Field::new("tags", Type::text_set()).zero_dropped(),
            text(ZONE).local(),
            output("next_hop_network"),
            output("creation_timestamp"),
        ];
        rows.extend(HOPS.map(|hop| reference(hop, Type::Text)));
        rows
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        let mut problems = Vec::from_iter(spell_hops(fields));
        let mut known = HOPS.into_iter().filter(|hop| fields.text(hop).is_some());
        if let (Some(one), Some(other)) = (known.next(), known.next()) {
            problems.push(Invalid::new(other, format!("cannot be in one route with `{one}`")));
        } else if !HOPS.iter().any(|hop| fields.contains_key(*hop)) {
            problems.push(Invalid::new(HOPS[0], "or another `next_hop_` field is required"));
        }
        problems
    }
}

/// Compute gives each hop back as a link, so each is sent as a relative name.
fn spell_hops(fields: &mut Fields) -> Option<Invalid> {
    if let Some(name) = fields.text(INSTANCE).filter(|name| !name.contains('/')) {
        let Some(zone) = fields.get(ZONE) else {
            return Some(Invalid::new(ZONE, format!("is required when `{INSTANCE}` is a name")));
        };
        let link = zone.as_text().map(|zone| format!("zones/{zone}/instances/{name}").into());
        fields.set(INSTANCE, link.unwrap_or(Value::Unknown));
    }
    for hop in [INSTANCE, "next_hop_ilb", "next_hop_vpn_tunnel"] {
        let Some(written) = fields.text(hop) else { continue };
        if written.starts_with("zones/") || written.starts_with("regions/") {
            let link = fields.text("project").map(|p| format!("projects/{p}/{written}").into());
            fields.set(hop, link.unwrap_or(Value::Unknown));
        } else if hop == "next_hop_vpn_tunnel" && !written.contains('/') {
            return Some(Invalid::new(hop, "must be an id or a self link, which tells the region"));
        }
    }
    None
}
