//! Google Kubernetes Engine.
//!
//! Each kind has a [`table::Table`]: its rows, by topic under `fields/`, and the
//! [`change::Change`] that updates each group of them.

mod beta;
mod calls;
mod change;
mod cluster;
mod declared;
mod engine_versions;
mod ids;
pub(crate) mod inside;
mod pool;
mod rows;
mod scopes;
mod spelling;
mod table;
#[cfg(test)]
mod tests;
mod version;

pub use beta::needs_beta;
pub(crate) use pool::wire::read_ahead;

use crate::kind::{Kind, LookUp};

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[
    ("google_container_cluster", &cluster::Cluster),
    ("google_container_node_pool", &pool::NodePool),
];

pub(crate) static DATA_SOURCES: &[(&str, &dyn LookUp)] =
    &[("google_container_engine_versions", &engine_versions::EngineVersions)];
