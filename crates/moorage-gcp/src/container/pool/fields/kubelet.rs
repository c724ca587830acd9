//! The kubelet's settings.

use moorage_core::{Field, Json, json_at};

use super::{config_part, node_config};
use crate::container::{
    change::{Edit, json_at_mut, remove_json},
    pool::wire::CLUSTER_DEFAULTS,
    rows::{block, duration, int32, int64, read_only_port, text, text_set, tracked_flag},
    table::Rows,
};

const SIGNALS: [&str; 6] = [
    "memory_available",
    "nodefs_available",
    "nodefs_inodes_free",
    "imagefs_available",
    "imagefs_inodes_free",
    "pid_available",
];

/// What GKE fills in for `maxParallelImagePulls`.
const USUAL_PULLS: i64 = 2;

pub(super) fn add(rows: &mut Rows) {
    let change = config_part("kubeletConfig")
        .without("config.kubeletConfig.reservedResourcesConfig.effectiveCpuReservedMillicore")
        .without("config.kubeletConfig.reservedResourcesConfig.effectiveMemoryReservedMib")
        .adjust(drop_what_gke_filled_in);
    let all = [
        settings(),
        block("eviction_soft", SIGNALS.map(text)),
        block("eviction_soft_grace_period", SIGNALS.map(duration)),
        block("eviction_minimum_reclaim", SIGNALS.map(text)),
    ];
    rows.changed_by(change, node_config(block("kubelet_config", all.concat())));
}

fn settings() -> Vec<Field> {
    vec![
        read_only_port(),
        text("cpu_manager_policy").absent_means("none"),
        tracked_flag("cpu_cfs_quota").absent_means(true),
        duration("cpu_cfs_quota_period"),
        text("memory_manager.policy"),
        text("topology_manager.policy"),
        text("topology_manager.scope"),
        int64("pod_pids_limit"),
        int32("max_parallel_image_pulls"),
        text("container_log_max_size"),
        int32("container_log_max_files"),
        int32("image_gc_low_threshold_percent"),
        int32("image_gc_high_threshold_percent"),
        duration("image_minimum_gc_age"),
        duration("image_maximum_gc_age"),
        text_set("allowed_unsafe_sysctls"),
        tracked_flag("single_process_oom_kill"),
        int32("eviction_max_pod_grace_period_seconds"),
    ]
}

/// The request replaces all of the kubelet's settings, so it carries those that someone else chose.
/// Those that GKE would fill in again are left out: nobody asked for them.
fn drop_what_gke_filled_in(draft: &mut Json, edit: &Edit) {
    let port = "insecureKubeletReadonlyPortEnabled";
    let inherited = format!("{CLUSTER_DEFAULTS}.nodeKubeletConfig.{port}");
    let inherited = json_at(&edit.live.body, &inherited).cloned();
    let Some(kubelet) = json_at_mut(draft, "config.kubeletConfig") else { return };
    for (name, api, filled_in) in [
        ("insecure_kubelet_readonly_port_enabled", port, inherited),
        ("max_parallel_image_pulls", "maxParallelImagePulls", Some(USUAL_PULLS.into())),
    ] {
        let is_declared = edit.declared.contains_key(&format!("node_config.kubelet_config.{name}"));
        if !is_declared && kubelet.get(api) == filled_in.as_ref() {
            remove_json(kubelet, api);
        }
    }
}
