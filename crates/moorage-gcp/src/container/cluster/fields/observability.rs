//! Logs, metrics, costs and notifications.

use super::desired;
use crate::container::{
    rows::{block, choice, choices, flag, open_choice, optional_text, text, toggle},
    table::Rows,
};

const LOG_SOURCES: &[&str] = &[
    "SYSTEM_COMPONENTS",
    "WORKLOADS",
    "APISERVER",
    "SCHEDULER",
    "CONTROLLER_MANAGER",
    "KCP_SSHD",
    "KCP_CONNECTION",
    "KCP_HPA",
    "KCP_VPA",
];

const METRIC_SOURCES: &[&str] = &[
    "SYSTEM_COMPONENTS",
    "APISERVER",
    "SCHEDULER",
    "CONTROLLER_MANAGER",
    "STORAGE",
    "HPA",
    "POD",
    "DAEMONSET",
    "DEPLOYMENT",
    "STATEFULSET",
    "CADVISOR",
    "KUBELET",
    "DCGM",
    "JOBSET",
];

const EVENTS: &[&str] =
    &["UPGRADE_AVAILABLE_EVENT", "UPGRADE_EVENT", "SECURITY_BULLETIN_EVENT", "UPGRADE_INFO_EVENT"];

const RELAY: &str = "monitoringConfig.advancedDatapathObservabilityConfig.enableRelay";
const RELAY_MODE: &str = "monitoringConfig.advancedDatapathObservabilityConfig.relayMode";

pub(super) fn add(rows: &mut Rows) {
    let loggers = &["logging.googleapis.com/kubernetes", "none"];
    let monitors = &["monitoring.googleapis.com/kubernetes", "none"];
    // The one update that takes two fields: GKE wants both services, even to change one.
    rows.changed_by(
        desired("desiredLoggingService", "loggingService")
            .sends("monitoringService", "update.desiredMonitoringService"),
        [choice("logging_service", loggers), choice("monitoring_service", monitors)],
    );
    let components = |sources| choices("enable_components", sources).under("", "componentConfig");
    rows.desired_block(
        "desiredLoggingConfig",
        "logging_config",
        [components(LOG_SOURCES).required()],
    );
    let relays = &["DISABLED", "INTERNAL_VPC_LB", "EXTERNAL_LB"];
    rows.changed_by(
        // `relayMode` is the older form of `enableRelay`, and would contradict a change to it.
        desired("desiredMonitoringConfig", "monitoringConfig")
            .without(RELAY_MODE)
            .rivals(&[&[RELAY_MODE], &[RELAY]]),
        block(
            "monitoring_config",
            [
                components(METRIC_SOURCES),
                flag("enabled").required().under("managed_prometheus", "managedPrometheusConfig"),
                choice("auto_monitoring_config.scope", &["ALL", "NONE"])
                    .absent_means("NONE")
                    .required()
                    .under("managed_prometheus", "managedPrometheusConfig"),
                flag("advanced_datapath_observability_config.enable_metrics").required(),
                flag("advanced_datapath_observability_config.enable_relay"),
                choice("advanced_datapath_observability_config.relay_mode", relays)
                    .absent_means("DISABLED"),
            ],
        ),
    );
    rows.desired_block(
        "desiredClusterTelemetry",
        "cluster_telemetry",
        [choice("type", &["DISABLED", "ENABLED", "SYSTEM_ONLY"]).required()],
    );
    let scopes = &["SCOPE_UNSPECIFIED", "NONE", "COLLECTION_AND_INSTRUMENTATION_COMPONENTS"];
    rows.desired_block(
        "desiredManagedOpentelemetryConfig",
        "managed_opentelemetry_config",
        [open_choice("scope", scopes)],
    );
    rows.desired_block(
        "desiredManagedMachineLearningDiagnosticsConfig",
        "managed_machine_learning_diagnostics_config",
        [flag("enabled")],
    );
    rows.desired_block(
        "desiredNotificationConfig",
        "notification_config",
        [
            toggle("pubsub"),
            optional_text("pubsub.topic"),
            choices("pubsub.filter.event_type", EVENTS).required(),
        ],
    );
    rows.desired_block(
        "desiredCostManagementConfig",
        "cost_management_config",
        [flag("enabled").required()],
    );
    rows.desired_block(
        "desiredResourceUsageExportConfig",
        "resource_usage_export_config",
        [
            text("bigquery_destination.dataset_id").required(),
            flag("enable_network_egress_metering"),
            flag("enable_resource_consumption_metering")
                .api("consumptionMeteringConfig.enabled")
                .default(true),
        ],
    );
}
