//! Scaling of pods, and the pools that GKE makes by itself.

use moorage_core::{Field, Order, Type};

use super::desired;
use crate::container::{
    pool::{keep_one_strategy, shielded_instance, upgrade_settings},
    rows::{
        block, block_at, check_disk_size, choice, flag, int32, int64, optional_text, output,
        repeated, text, text_set,
    },
    scopes, spelling,
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    let limit = [text("resource_type").required(), int64("minimum").resets(), int64("maximum")];
    let settings = vec![
        flag("enabled").api("enableNodeAutoprovisioning"),
        repeated("resource_limits", Order::Unordered, limit),
        text_set("auto_provisioning_locations").api("autoprovisioningLocations"),
        choice("autoscaling_profile", &["BALANCED", "OPTIMIZE_UTILIZATION"])
            .absent_means("BALANCED")
            .default("BALANCED"),
        flag("default_compute_class_enabled").api("defaultComputeClassConfig.enabled"),
    ];
    let (path, api) = (
        "cluster_autoscaling.auto_provisioning_defaults",
        "autoscaling.autoprovisioningNodePoolDefaults",
    );
    rows.changed_by(
        desired("desiredClusterAutoscaling", "autoscaling")
            .without(&format!("{api}.management.upgradeOptions"))
            .adjust(|draft, edit| {
                let api = "autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings";
                keep_one_strategy(draft, api, edit);
            }),
        [
            block_at("cluster_autoscaling", "autoscaling", settings),
            block_at(path, api, pool_defaults()),
        ]
        .concat(),
    );
    rows.fixed([optional_text("boot_disk_kms_key").under(path, api)]);

    rows.desired_block(
        "desiredVerticalPodAutoscaling",
        "vertical_pod_autoscaling",
        [flag("enabled").required()],
    );
    rows.desired_block(
        "desiredPodAutoscaling",
        "pod_autoscaling",
        [choice("hpa_profile", &["NONE", "PERFORMANCE"]).required()],
    );
}

fn pool_defaults() -> Vec<Field> {
    let machines = vec![
        scopes::row(),
        text("service_account").absent_means("default").default("default"),
        int32("disk_size").api("diskSizeGb").default(100).check(check_disk_size),
        text("disk_type").default("pd-standard"),
        text("image_type").canonical(spelling::upper_case).default("COS_CONTAINERD"),
        Field::new("min_cpu_platform", Type::Text).absent_means("automatic"),
    ];
    let management = block(
        "management",
        [
            flag("auto_repair"),
            flag("auto_upgrade"),
            output("upgrade_options.auto_upgrade_start_time"),
            output("upgrade_options.description"),
        ],
    );
    [machines, management, shielded_instance(), upgrade_settings()].concat()
}
