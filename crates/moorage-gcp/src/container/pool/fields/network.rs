//! The addresses of a pool's nodes and pods.

use moorage_core::{Field, Order};

use crate::container::{
    change::Change,
    rows::{
        block, choice, flag, int64, optional_text, range_or_size, repeated, text, tracked_flag,
    },
    spelling,
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    let named = |path| text(path).canonical(spelling::bare_name);
    let pod_network = [
        named("subnetwork"),
        text("secondary_pod_range"),
        int64("max_pods_per_node").api("maxPodsPerNode.maxPodsPerNode"),
    ];
    rows.fixed([int64("max_pods_per_node").api("maxPodsConstraint.maxPodsPerNode")]);
    rows.fixed(block(
        "network_config",
        [
            // GKE takes it, and never gives it back.
            flag("create_pod_range").create_only(),
            text("pod_range"),
            range_or_size("pod_ipv4_cidr_block"),
            named("subnetwork"),
            optional_text("accelerator_network_profile"),
            flag("pod_cidr_overprovision_config.disabled")
                .api("podCidrOverprovisionConfig.disable")
                .required(),
            repeated(
                "additional_node_network_configs",
                Order::Ordered,
                [named("network"), named("subnetwork")],
            ),
            repeated("additional_pod_network_configs", Order::Ordered, pod_network),
        ],
    ));
    rows.changed_by(
        Change::update("nodeNetworkConfig")
            .sends("networkConfig", "nodeNetworkConfig")
            .declared_only(),
        block(
            "network_config",
            [
                // Left out, it follows the cluster.
                tracked_flag("enable_private_nodes"),
                bandwidth_tier().under("network_performance_config", "networkPerformanceConfig"),
            ],
        ),
    );
}

pub(in crate::container) fn bandwidth_tier() -> Field {
    choice("total_egress_bandwidth_tier", &["TIER_UNSPECIFIED", "TIER_1"])
        .absent_means("TIER_UNSPECIFIED")
        .required()
}
