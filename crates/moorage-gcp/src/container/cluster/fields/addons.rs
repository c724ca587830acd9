//! The addons that GKE runs in the cluster, and those that it once did.

use moorage_core::{Field, Value, Wire};
use serde_json::json;

use super::desired;
use crate::container::{
    rows::{block, choice, flag, text, toggle, tracked_flag},
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    let addons = [
        flag("http_load_balancing.disabled").required(),
        flag("horizontal_pod_autoscaling.disabled").required(),
        on_when_present("network_policy_config", "networkPolicyConfig"),
        on_when_present("cloudrun_config", "cloudRunConfig"),
        choice("cloudrun_config.load_balancer_type", &["LOAD_BALANCER_TYPE_INTERNAL"])
            .api("cloudRunConfig.loadBalancerType"),
        toggle("config_connector_config"),
        toggle("dns_cache_config"),
        // Every cluster starts with it on.
        toggle("gce_persistent_disk_csi_driver_config").after_create(),
        toggle("gcp_filestore_csi_driver_config"),
        toggle("gcs_fuse_csi_driver_config"),
        toggle("gke_backup_agent_config"),
        toggle("lustre_csi_driver_config"),
        flag("lustre_csi_driver_config.enable_legacy_lustre_port"),
        flag("lustre_csi_driver_config.disable_multi_nic"),
        toggle("parallelstore_csi_driver_config"),
        toggle("pod_snapshot_config"),
        toggle("ray_operator_config"),
        toggle("ray_operator_config.ray_cluster_logging_config"),
        toggle("ray_operator_config.ray_cluster_monitoring_config"),
        toggle("slice_controller_config"),
        toggle("stateful_ha_config"),
    ];
    rows.changed_by(desired("desiredAddonsConfig", "addonsConfig"), block("addons_config", addons));

    let istio = "GKE has removed its Istio addon; Cloud Service Mesh took its place";
    let dashboard = "GKE has removed its Kubernetes Dashboard addon";
    let kalm = "GKE has removed its Application Manager addon";
    let policies =
        "Kubernetes 1.25 removed PodSecurityPolicy; Pod Security Admission took its place";
    rows.fixed([
        tracked_flag("addons_config.istio_config.disabled").required().retired(true, istio),
        // Only ever written beside `disabled`, which gives the warning or the error.
        text("addons_config.istio_config.auth").local(),
        tracked_flag("addons_config.kubernetes_dashboard.disabled").retired(true, dashboard),
        tracked_flag("addons_config.kalm_config.enabled").retired(false, kalm),
        tracked_flag("pod_security_policy_config.enabled").retired(false, policies),
    ]);
}

/// The `disabled` of an addon that is off when the reply does not mention it, and on when the
/// reply has `{}` for it.
fn on_when_present(block: &str, api: &str) -> Field {
    let wire = Wire::Custom {
        encode: |disabled| json!({"disabled": disabled.to_json()}),
        decode: |addon| Some(Value::Bool(addon.is_null() || addon["disabled"] == true)),
    };
    tracked_flag(&format!("{block}.disabled")).api(api).wire(wire).required()
}
