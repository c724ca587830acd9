//! Compute Engine. A kind that is one member of one collection is a [`Table`], and [`Compute`]
//! supplies its model and its calls.

mod address;
mod calls;
mod firewall;
mod network;
mod route;
mod router;
pub(crate) mod router_nat;
mod subnetwork;
mod table;

pub(crate) use network::NETWORK;
pub(crate) use subnetwork::SUBNETWORK;
use table::{Change, Compute, Link, PATCH, Table};

use crate::kind::Kind;

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[
    ("google_compute_address", &address::REGIONAL),
    ("google_compute_firewall", &firewall::FIREWALL),
    ("google_compute_global_address", &address::GLOBAL),
    ("google_compute_network", &NETWORK),
    ("google_compute_route", &route::ROUTE),
    ("google_compute_router", &router::ROUTER),
    ("google_compute_router_nat", &router_nat::RouterNat),
    ("google_compute_subnetwork", &SUBNETWORK),
];
