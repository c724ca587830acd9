//! Compute Engine. A kind that is one member of one collection is a [`Table`], and [`Compute`]
//! supplies its model and its calls.

mod address;
mod backend_service;
mod calls;
mod disk;
mod firewall;
mod forwarding_rule;
mod group_manager;
mod health_check;
mod instance_template;
pub(crate) mod managed_instances;
mod network;
mod per_instance_config;
mod route;
mod router;
pub(crate) mod router_nat;
mod subnetwork;
mod table;
mod target_pool;

pub(crate) use calls::members;
pub(crate) use group_manager::{MACHINES, of_group as manager_of_group};
pub(crate) use network::NETWORK;
pub(crate) use subnetwork::SUBNETWORK;
use table::{Change, Compute, Link, PATCH, Stamp, Table};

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

/// Those that only kOps manifests declare.
pub(crate) static KOPS_KINDS: &[&dyn Kind] = &[
    &backend_service::BACKEND_SERVICE,
    &disk::DISK,
    &forwarding_rule::FORWARDING_RULE,
    &group_manager::GROUP_MANAGER,
    &health_check::HEALTH_CHECK,
    &instance_template::INSTANCE_TEMPLATE,
    &per_instance_config::PerInstanceConfig,
    &target_pool::HTTP_HEALTH_CHECK,
    &target_pool::TARGET_POOL,
];
