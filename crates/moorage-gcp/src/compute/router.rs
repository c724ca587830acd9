//! A Cloud Router. Its NATs are resources of their own, and no call here sends them.

use moorage_core::{Field, Json, Order, ResourceId, Type, Value, Wire};
use serde_json::json;

use super::{Change, Compute, Link, PATCH, Stamp, Table, router_nat};
use crate::{
    names::{self, Collection, NETWORKS, Scope},
    rows::{between, boolean, defaulting, number, one_of, optional, output, reference, text},
};

pub(super) static ROUTER: Compute<Router> = Compute::new();

pub(super) const ROUTERS: Collection = Collection { name: "routers", scope: Scope::Regional };

pub(super) struct Router;

impl Table for Router {
    const KIND: &'static str = "gcp.compute.router";
    const COLLECTION: Collection = ROUTERS;
    const STAMP: Stamp = Stamp::Description;
    const LINKS: &'static [Link] = &[Link("network", NETWORKS)];

    fn rows() -> Vec<Field> {
        let presence = Wire::Custom {
            encode: |_| json!({}),
            decode: |bgp| Some(bgp.get("asn").is_some().into()),
        };
        let groups = Type::List(Box::new(Type::Enum(&["ALL_SUBNETS"])));
        let ranges = vec![text("range").required(), text("description").zero_dropped().resets()];
        let bgp = [
            optional(number("asn"), PATCH).required().check(check_asn),
            defaulting(one_of("advertise_mode", &["DEFAULT", "CUSTOM"]), PATCH, "DEFAULT"),
            optional(Field::new("advertised_groups", groups), PATCH),
            optional(
                Field::new("advertised_ip_ranges", Type::blocks(Order::Unordered, ranges)),
                PATCH,
            ),
            defaulting(number("keepalive_interval"), PATCH, 20).check(between::<20, 60>),
            text("identifier_range").in_place(PATCH).check(names::check_range),
        ];
        let mut rows = vec![
            reference("network", Type::Text).required(),
            boolean("encrypted_interconnect_router").zero_dropped(),
            output("creation_timestamp"),
            optional(Field::new("bgp", Type::Block).wire(presence), PATCH),
        ];
        rows.extend(bgp.map(|row| row.under("bgp", "bgp")));
        rows
    }

    fn holders(id: &ResourceId, reply: &Json) -> Vec<ResourceId> {
        let nats = reply["nats"].as_array().into_iter().flatten();
        nats.filter_map(|nat| Some(router_nat::id(id, nat["name"].as_str()?))).collect()
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        change.widen("bgp");
        // Without a number there is no BGP, and a merge patch removes with `null`.
        if change.body["bgp"]["asn"] == 0 {
            change.body["bgp"] = Json::Null;
        }
        vec![change.body]
    }
}

fn check_asn(value: &Value) -> Option<String> {
    // Partner Interconnect requires Google's own number.
    let is_valid = matches!(value.as_int()?, 16550 | 64512..=65534 | 4_200_000_000..=4_294_967_294);
    (!is_valid).then(|| "must be private: 64512 to 65534, or 4200000000 to 4294967294".to_owned())
}
