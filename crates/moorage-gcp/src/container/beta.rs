//! The fields that only GKE's `v1beta1` API has. A `google-beta` connection speaks it throughout.

use moorage_core::{Fields, Invalid};

use super::declared::is_within;
use crate::settings::is_beta;

/// Blocks of clusters and of pools.
const BLOCKS: [&str; 6] = [
    "cluster_telemetry",
    "protect_config",
    "tpu_config",
    "workload_alts_config",
    "node_config.ephemeral_storage_config",
    "node_config.host_maintenance_policy",
];

/// Whether the field at `path` of a cluster or a pool needs the `google-beta` provider.
pub fn needs_beta(path: &str) -> bool {
    BLOCKS.iter().any(|block| is_within(path, block))
}

/// Names each beta block that `fields` has, if the connection could not send it.
pub(super) fn check(fields: &Fields, settings: &Fields) -> Vec<Invalid> {
    if is_beta(settings) {
        return Vec::new();
    }
    let written = BLOCKS.iter().filter_map(|block| fields.keys().find(|at| is_within(at, block)));
    let refusal = |path: &String| {
        Invalid::new(path, "is only in GKE's beta API")
            .hint("write `provider = google-beta` in this resource, or remove the block")
    };
    written.map(refusal).collect()
}
