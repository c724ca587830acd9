//! What the cluster gives to pools that do not say otherwise.

use super::desired;
use crate::container::{
    pool::{cgroup_mode, containerd, kernel_module_policy, logging_variant},
    rows::{block, block_at, flag, map, read_only_port, text_set},
    table::Rows,
};

const PATH: &str = "node_pool_defaults.node_config_defaults";
const API: &str = "nodePoolDefaults.nodeConfigDefaults";

pub(super) fn add(rows: &mut Rows) {
    for (slot, part, inside) in [
        (
            "desiredNodeKubeletConfig",
            "nodeKubeletConfig",
            block_at("", "nodeKubeletConfig", [read_only_port()]),
        ),
        ("desiredNodePoolLoggingConfig", "loggingConfig", vec![logging_variant()]),
        ("desiredGcfsConfig", "gcfsConfig", block("gcfs_config", [flag("enabled").required()])),
        ("desiredContainerdConfig", "containerdConfig", containerd()),
    ] {
        rows.changed_by(desired(slot, &format!("{API}.{part}")), block_at(PATH, API, inside));
    }

    // These apply to the pools that Autopilot or auto-provisioning makes.
    rows.desired_block(
        "desiredNodePoolAutoConfigKubeletConfig",
        "node_pool_auto_config.node_kubelet_config",
        [read_only_port()],
    );
    rows.desired_block(
        "desiredNodePoolAutoConfigLinuxNodeConfig",
        "node_pool_auto_config.linux_node_config",
        [cgroup_mode().after_create(), kernel_module_policy().after_create()],
    );
    rows.desired_block(
        "desiredNodePoolAutoConfigNetworkTags",
        "node_pool_auto_config.network_tags",
        [text_set("tags").resets()],
    );
    let api = "nodePoolAutoConfig.resourceManagerTags";
    rows.changed_by(
        desired("desiredNodePoolAutoConfigResourceManagerTags", api),
        [map("node_pool_auto_config.resource_manager_tags").api(&format!("{api}.tags"))],
    );
}
