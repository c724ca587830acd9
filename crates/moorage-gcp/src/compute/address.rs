//! A reserved IP address or range, regional or global.

use moorage_core::{Field, Fields, Succession, Type};

use super::{Compute, Link, Table, table::SET_LABELS};
use crate::{
    labels,
    names::{Collection, NETWORKS, SUBNETWORKS, Scope},
    rows::{between, number, one_of, optional, output, reference, text},
};

pub(super) static REGIONAL: Compute<Address> = Compute::new();
pub(super) static GLOBAL: Compute<GlobalAddress> = Compute::new();

pub(super) const ADDRESSES: Collection = Collection { name: "addresses", scope: Scope::Regional };

const PURPOSES: &[&str] = &[
    "GCE_ENDPOINT",
    "SHARED_LOADBALANCER_VIP",
    "VPC_PEERING",
    "IPSEC_INTERCONNECT",
    "PRIVATE_SERVICE_CONNECT",
    "DNS_RESOLVER",
];

pub(super) struct Address;

impl Table for Address {
    const KIND: &'static str = "gcp.compute.address";
    const COLLECTION: Collection = ADDRESSES;
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("network", NETWORKS), Link("subnetwork", SUBNETWORKS)];

    fn rows() -> Vec<Field> {
        let mut rows = rows_of_both();
        rows.extend([
            reference("subnetwork", Type::Text),
            one_of("network_tier", &["PREMIUM", "STANDARD"]),
            one_of("ipv6_endpoint_type", &["VM", "NETLB"]),
            Field::new("users", Type::texts()).computed(),
        ]);
        rows
    }

    fn succession(fields: &Fields) -> Succession {
        succession(fields)
    }
}

pub(super) struct GlobalAddress;

impl Table for GlobalAddress {
    const KIND: &'static str = "gcp.compute.global_address";
    const COLLECTION: Collection = Collection { scope: Scope::Global, ..ADDRESSES };
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("network", NETWORKS)];

    fn rows() -> Vec<Field> {
        rows_of_both()
    }

    fn succession(fields: &Fields) -> Succession {
        succession(fields)
    }
}

fn rows_of_both() -> Vec<Field> {
    vec![
        text("address"),
        one_of("address_type", &["EXTERNAL", "INTERNAL"])
            .default("EXTERNAL")
            .absent_means("EXTERNAL"),
        one_of("ip_version", &["IPV4", "IPV6"]).absent_means("IPV4"),
        one_of("purpose", PURPOSES),
        number("prefix_length").zero_dropped().check(between::<0, 128>),
        reference("network", Type::Text),
        optional(Field::new("labels", Type::Map).check(labels::check), SET_LABELS),
        Field::new("effective_labels", Type::Map).api("labels").zero_dropped().computed(),
        output("label_fingerprint"),
        output("creation_timestamp"),
    ]
}

/// Two reservations cannot hold one address.
fn succession(fields: &Fields) -> Succession {
    if fields.contains_key("address") { Succession::DeleteFirst } else { Succession::CreateFirst }
}
