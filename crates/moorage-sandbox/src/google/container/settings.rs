//! A cluster's defaults, and the settings that follow from other settings.

use serde_json::{Value, json};

use super::{node_config, versions};
use crate::document::{Document, entries};
use crate::google::error::{ApiError, Result};
use crate::google::{id, token};

/// By path. A default for a whole message applies only when that message is absent, as a plain
/// `false` inside it cannot be told from nothing.
fn defaults(cluster: &Value) -> Value {
    let recent = versions::minor(cluster.text("currentMasterVersion")) >= 35;
    json!({
        "addonsConfig.dnsCacheConfig": { "enabled": true },
        "addonsConfig.gcePersistentDiskCsiDriverConfig": { "enabled": true },
        "addonsConfig.kubernetesDashboard": { "disabled": true },
        "addonsConfig.networkPolicyConfig": { "disabled": !cluster.flag("networkPolicy.enabled") },
        "addonsConfig.nodeReadinessConfig": recent.then(|| json!({})),
        "anonymousAuthenticationConfig.mode": if recent { "LIMITED" } else { "ENABLED" },
        "autopilot": {},
        "autoscaling.autoprovisioningNodePoolDefaults.imageType": "COS_CONTAINERD",
        "autoscaling.autoprovisioningNodePoolDefaults.management": { "autoRepair": true, "autoUpgrade": true },
        "autoscaling.autoprovisioningNodePoolDefaults.oauthScopes": node_config::default_scopes(),
        "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount": "default",
        "autoscaling.autoscalingProfile": "BALANCED",
        "clusterTelemetry.type": "ENABLED",
        "controlPlaneEgress.mode": "VIA_CONTROL_PLANE",
        "databaseEncryption.state": "DECRYPTED",
        "defaultMaxPodsConstraint.maxPodsPerNode": "110",
        "enterpriseConfig.clusterTier": "STANDARD",
        "ipAllocationPolicy.networkTierConfig.networkTier": "NETWORK_TIER_DEFAULT",
        "ipAllocationPolicy.podCidrOverprovisionConfig": {},
        "ipAllocationPolicy.stackType": "IPV4",
        "legacyAbac": {},
        "loggingConfig.componentConfig": { "enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"] },
        "master": {},
        "masterAuth.clientCertificateConfig": {},
        "monitoringConfig.advancedDatapathObservabilityConfig": {},
        "monitoringConfig.componentConfig": { "enableComponents": [
            "SYSTEM_COMPONENTS", "STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT", "STATEFULSET",
            "CADVISOR", "KUBELET", "DCGM", "JOBSET",
        ] },
        "monitoringConfig.managedPrometheusConfig": { "enabled": true },
        "networkConfig.defaultSnatStatus": {},
        "networkConfig.serviceExternalIpsConfig": {},
        "nodeCreationConfig.nodeCreationMode": recent.then_some("VIA_KUBELET"),
        "nodePoolAutoConfig.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant": "DEFAULT",
        "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig": { "insecureKubeletReadonlyPortEnabled": false },
        "notificationConfig.pubsub": {},
        "podAutoscaling.hpaProfile": "PERFORMANCE",
        "protectConfig.workloadConfig.auditMode": "BASIC",
        "protectConfig.workloadVulnerabilityMode": "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED",
        "rbacBindingConfig.enableInsecureBindingSystemAuthenticated": true,
        "rbacBindingConfig.enableInsecureBindingSystemUnauthenticated": true,
        "securityPostureConfig.mode": "BASIC",
        "securityPostureConfig.vulnerabilityMode": "VULNERABILITY_MODE_UNSPECIFIED",
        "shieldedNodes": { "enabled": true },
        "userManagedKeysConfig": {},
    })
}

pub fn complete_new(id: &str, cluster: &mut Value) -> Result<()> {
    for telemetry in [LOGGING, MONITORING] {
        if cluster.text(telemetry.service) == "none" {
            cluster.fill(telemetry.components, json!({}));
        }
    }
    check_basic_auth(cluster.at("masterAuth"))?;
    cluster.fill_all(&defaults(cluster));
    if cluster.flag("masterAuth.clientCertificateConfig.issueClientCertificate") {
        // "placeholder" in Base64. No API server accepts it.
        for field in ["masterAuth.clientCertificate", "masterAuth.clientKey"] {
            cluster.set(field, "cGxhY2Vob2xkZXI=");
        }
    }
    let fields: Vec<_> = entries(cluster).map(|(field, _)| field.clone()).collect();
    let derived = ["maintenancePolicy", "resourceLabels"];
    fields
        .iter()
        .map(String::as_str)
        .chain(derived)
        .try_for_each(|field| follow(id, cluster, field))
}

/// Completes the setting at `path` after an update, and leaves all others as they are.
pub fn complete_changed(id: &str, cluster: &mut Value, path: &str) -> Result<()> {
    for (field, default) in entries(&defaults(cluster)) {
        if field.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) {
            cluster.fill(field, default.clone());
        }
    }
    follow(id, cluster, path.split('.').next().unwrap_or(path))
}

/// Checks one top-level field, and sets what follows from it.
fn follow(id: &str, cluster: &mut Value, field: &str) -> Result<()> {
    match field {
        "loggingConfig" => LOGGING.follow_components(cluster),
        "monitoringConfig" => MONITORING.follow_components(cluster),
        "maintenancePolicy" => return complete_maintenance(cluster),
        "resourceLabels" => {
            cluster.set("labelFingerprint", token::short_fingerprint(cluster.at(field)))
        }
        "networkPolicy" | "resourceUsageExportConfig" if cluster[field] == json!({}) => {
            drop(cluster.unset(field))
        }
        "networkPolicy"
            if cluster.flag("networkPolicy.enabled")
                && cluster.text("networkConfig.datapathProvider") == "ADVANCED_DATAPATH" =>
        {
            return Err(ApiError::invalid(
                "Enabling NetworkPolicy for clusters with DatapathProvider=ADVANCED_DATAPATH is not allowed.",
            ));
        }
        "databaseEncryption" => {
            let state = cluster.text("databaseEncryption.state");
            if state != "DECRYPTED" && !cluster.has("databaseEncryption.keyName") {
                return Err(ApiError::invalid("Database encryption needs a key name."));
            }
            cluster.set("databaseEncryption.currentState", format!("CURRENT_STATE_{state}"));
        }
        "enterpriseConfig" => {
            let tier =
                cluster.given("enterpriseConfig.desiredTier").unwrap_or("STANDARD").to_owned();
            cluster.set("enterpriseConfig.clusterTier", tier);
        }
        "fleet" => {
            let (region, name) = (crate::google::geography::region_of(id::place(id)), id::name(id));
            let membership = cluster
                .given("fleet.project")
                .map(|project| format!("//gkehub.googleapis.com/projects/{project}/locations/{region}/memberships/{name}"));
            cluster.set("fleet.membership", membership);
        }
        _ => {}
    }
    Ok(())
}

fn complete_maintenance(cluster: &mut Value) -> Result<()> {
    const DAILY: &str = "maintenancePolicy.window.dailyMaintenanceWindow";
    if let Some(daily) = cluster.at_mut(DAILY) {
        let start = daily.text("startTime");
        if start.len() != 5 || jiff::civil::Time::strptime("%H:%M", start).is_err() {
            return Err(ApiError::invalid(format!(
                "The maintenance window's start time \"{start}\" is not of the form HH:MM."
            )));
        }
        daily.set("duration", "PT4H0M0S");
    }
    if *cluster.at("maintenancePolicy.window") == json!({}) {
        cluster.unset("maintenancePolicy.window");
    }
    cluster.unset("maintenancePolicy.resourceVersion");
    cluster.set(
        "maintenancePolicy.resourceVersion",
        token::short_fingerprint(cluster.at("maintenancePolicy")),
    );
    Ok(())
}

pub fn check_basic_auth(auth: &Value) -> Result<()> {
    if auth.has("username") || auth.has("password") {
        return Err(ApiError::invalid(
            "Basic authentication was removed for GKE cluster versions >= 1.19.",
        ));
    }
    Ok(())
}

/// Logging and monitoring are each told twice: as a service's name, and as a list of components.
pub struct Telemetry {
    pub service: &'static str,
    components: &'static str,
    when_on: &'static str,
}

pub const LOGGING: Telemetry = Telemetry {
    service: "loggingService",
    components: "loggingConfig.componentConfig",
    when_on: "logging.googleapis.com/kubernetes",
};

pub const MONITORING: Telemetry = Telemetry {
    service: "monitoringService",
    components: "monitoringConfig.componentConfig",
    when_on: "monitoring.googleapis.com/kubernetes",
};

impl Telemetry {
    fn is_on(&self, cluster: &Value) -> bool {
        !cluster.at(self.components).items("enableComponents").is_empty()
    }

    fn follow_components(&self, cluster: &mut Value) {
        cluster.set(self.service, if self.is_on(cluster) { self.when_on } else { "none" });
    }

    pub fn set_service(&self, cluster: &mut Value, service: &str) -> Result<()> {
        if service == "none" {
            cluster.set(self.components, json!({}));
        } else if service != self.when_on {
            return Err(ApiError::invalid(format!(
                "The service \"{service}\" is not supported: use \"{}\" or \"none\".",
                self.when_on
            )));
        } else if !self.is_on(cluster) {
            cluster.set(self.components, defaults(cluster)[self.components].take());
        }
        self.follow_components(cluster);
        Ok(())
    }
}
