//! The regional forwarding rule of a passthrough load balancer.

use moorage_core::{Field, Type};

use super::{
    Compute, Link, Table,
    address::ADDRESSES,
    backend_service::{BACKEND_SERVICES, SCHEMES},
    table::SET_LABELS,
};
use crate::{
    labels,
    names::{Collection, NETWORKS, SUBNETWORKS, Scope},
    rows::{one_of, optional, reference, text},
};

pub(super) static FORWARDING_RULE: Compute<ForwardingRule> = Compute::new();

pub(super) struct ForwardingRule;

impl Table for ForwardingRule {
    const KIND: &'static str = "gcp.compute.forwarding_rule";
    const COLLECTION: Collection = Collection { name: "forwardingRules", scope: Scope::Regional };
    const LINKS: &'static [Link] = &[
        Link("backend_service", BACKEND_SERVICES),
        Link("network", NETWORKS),
        Link("subnetwork", SUBNETWORKS),
        Link("_reservation", ADDRESSES),
    ];

    fn rows() -> Vec<Field> {
        vec![
            one_of("load_balancing_scheme", SCHEMES).required(),
            one_of("ip_protocol", &["TCP"]).api("IPProtocol").required(),
            Field::new("ports", Type::text_set()).required(),
            // A reserved address is sent as its link, and a reply gives only its number.
            text("ip_address").api("IPAddress").create_only(),
            text("_reservation").local(),
            reference("backend_service", Type::Text).required(),
            reference("network", Type::Text),
            reference("subnetwork", Type::Text),
            optional(Field::new("labels", Type::Map).check(labels::check), SET_LABELS),
        ]
    }
}
