//! Where each field of a `ClusterUpdate` lands.

use super::endpoints::{AUTHORIZED_NETWORKS, PRIVATE_NODES};

#[derive(Clone, Copy)]
pub enum Landing {
    /// Replaces what is at this path of the cluster.
    At(&'static str),
    /// Replaces the messages that it holds at this path, and leaves their siblings.
    Among(&'static str),
    /// One of its fields replaces what is at this path.
    Unwrapped(&'static str, &'static str),
    /// Is this field of an update to one pool.
    InPool(&'static str),
    /// Has rules of its own.
    Special(Special),
}

#[derive(Clone, Copy)]
pub enum Special {
    AddPodRanges,
    RemovePodRanges,
    BetaApis,
    Endpoints,
    Locations,
    LoggingService,
    MasterVersion,
    MonitoringService,
    PoolAutoscaling,
    PrivateCluster,
    PrivateEndpoint,
}

/// Fields that count as one change when they come together.
pub const COMPANIONS: &[&[&str]] = &[
    &["additionalPodRangesConfig", "removedAdditionalPodRangesConfig"],
    &["desiredControlPlaneEndpointsConfig", "desiredDefaultEnablePrivateNodes"],
    &["desiredImage", "desiredImageProject", "desiredImageType"],
    &["desiredLoggingConfig", "desiredMonitoringConfig"],
    &["desiredLoggingService", "desiredMonitoringService"],
    &["desiredMasterVersion", "desiredRollbackSafeUpgrade"],
];

/// Fields that are no change by themselves.
pub const QUALIFIERS: [&str; 2] = ["desiredNodePoolId", "etag"];

pub fn landing(field: &str) -> Option<Landing> {
    use Landing::{Among, At, InPool, Unwrapped};
    use Special::*;

    Some(match field {
        "additionalPodRangesConfig" => Landing::Special(AddPodRanges),
        "desiredAdditionalIpRangesConfig" => {
            Unwrapped("additionalIpRangesConfigs", "ipAllocationPolicy.additionalIpRangesConfigs")
        }
        "desiredAddonsConfig" => Among("addonsConfig"),
        "desiredAmbientNetworkingConfig" => At("networkConfig.ambientNetworkingConfig"),
        "desiredAnonymousAuthenticationConfig" => At("anonymousAuthenticationConfig"),
        "desiredAuthenticatorGroupsConfig" => At("authenticatorGroupsConfig"),
        "desiredAutoIpamConfig" => At("ipAllocationPolicy.autoIpamConfig"),
        "desiredAutopilotClusterPolicyConfig" => Among("autopilot.clusterPolicyConfig"),
        "desiredAutopilotWorkloadPolicyConfig" => Among("autopilot.workloadPolicyConfig"),
        "desiredBinaryAuthorization" => At("binaryAuthorization"),
        "desiredClusterAutoscaling" => At("autoscaling"),
        "desiredClusterTelemetry" => At("clusterTelemetry"),
        "desiredCompliancePostureConfig" => At("compliancePostureConfig"),
        "desiredContainerdConfig" => At("nodePoolDefaults.nodeConfigDefaults.containerdConfig"),
        "desiredControlPlaneEgress" => At("controlPlaneEgress"),
        "desiredControlPlaneEndpointsConfig" => Landing::Special(Endpoints),
        "desiredCostManagementConfig" => At("costManagementConfig"),
        "desiredDatabaseEncryption" => At("databaseEncryption"),
        "desiredDatapathProvider" => At("networkConfig.datapathProvider"),
        "desiredDefaultEnablePrivateNodes" => At(PRIVATE_NODES),
        "desiredDefaultSnatStatus" => At("networkConfig.defaultSnatStatus"),
        "desiredDisableL4LbFirewallReconciliation" => {
            At("networkConfig.disableL4LbFirewallReconciliation")
        }
        "desiredDnsConfig" => At("networkConfig.dnsConfig"),
        "desiredEmulatedVersion" => At("currentEmulatedVersion"),
        "desiredEnableCiliumClusterwideNetworkPolicy" => {
            At("networkConfig.enableCiliumClusterwideNetworkPolicy")
        }
        "desiredEnableFqdnNetworkPolicy" => At("networkConfig.enableFqdnNetworkPolicy"),
        "desiredEnableMultiNetworking" => At("networkConfig.enableMultiNetworking"),
        "desiredEnablePrivateEndpoint" => Landing::Special(PrivateEndpoint),
        "desiredEnterpriseConfig" => At("enterpriseConfig"),
        "desiredFleet" => At("fleet"),
        "desiredGatewayApiConfig" => At("networkConfig.gatewayApiConfig"),
        "desiredGcfsConfig" => At("nodePoolDefaults.nodeConfigDefaults.gcfsConfig"),
        "desiredHostMaintenancePolicy" => {
            At("nodePoolDefaults.nodeConfigDefaults.hostMaintenancePolicy")
        }
        "desiredIdentityServiceConfig" => At("identityServiceConfig"),
        "desiredImage" => InPool("image"),
        "desiredImageProject" => InPool("imageProject"),
        "desiredImageType" => InPool("imageType"),
        "desiredInTransitEncryptionConfig" => At("networkConfig.inTransitEncryptionConfig"),
        "desiredIntraNodeVisibilityConfig" => {
            Unwrapped("enabled", "networkConfig.enableIntraNodeVisibility")
        }
        "desiredK8sBetaApis" => Landing::Special(BetaApis),
        "desiredL4ilbSubsettingConfig" => {
            Unwrapped("enabled", "networkConfig.enableL4ilbSubsetting")
        }
        "desiredLocations" => Landing::Special(Locations),
        "desiredLoggingConfig" => At("loggingConfig"),
        "desiredLoggingService" => Landing::Special(LoggingService),
        "desiredManagedMachineLearningDiagnosticsConfig" => {
            At("managedMachineLearningDiagnosticsConfig")
        }
        "desiredManagedOpentelemetryConfig" => At("managedOpentelemetryConfig"),
        "desiredMaster" => At("master"),
        "desiredMasterAuthorizedNetworksConfig" => At(AUTHORIZED_NETWORKS),
        "desiredMasterVersion" => Landing::Special(MasterVersion),
        "desiredMeshCertificates" => At("meshCertificates"),
        "desiredMonitoringConfig" => Among("monitoringConfig"),
        "desiredMonitoringService" => Landing::Special(MonitoringService),
        "desiredNetworkPerformanceConfig" => At("networkConfig.networkPerformanceConfig"),
        "desiredNetworkTierConfig" => At("ipAllocationPolicy.networkTierConfig"),
        "desiredNodeCreationConfig" => At("nodeCreationConfig"),
        "desiredNodeKubeletConfig" => At("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig"),
        "desiredNodePoolAutoConfigKubeletConfig" => At("nodePoolAutoConfig.nodeKubeletConfig"),
        "desiredNodePoolAutoConfigLinuxNodeConfig" => At("nodePoolAutoConfig.linuxNodeConfig"),
        "desiredNodePoolAutoConfigNetworkTags" => At("nodePoolAutoConfig.networkTags"),
        "desiredNodePoolAutoConfigResourceManagerTags" => {
            At("nodePoolAutoConfig.resourceManagerTags")
        }
        "desiredNodePoolAutoscaling" => Landing::Special(PoolAutoscaling),
        "desiredNodePoolLoggingConfig" => At("nodePoolDefaults.nodeConfigDefaults.loggingConfig"),
        "desiredNodePoolUpgradeConcurrencyConfig" => At("nodePoolUpgradeConcurrencyConfig"),
        "desiredNodeVersion" => InPool("nodeVersion"),
        "desiredNotificationConfig" => At("notificationConfig"),
        "desiredParentProductConfig" => At("parentProductConfig"),
        "desiredPodAutoscaling" => At("podAutoscaling"),
        "desiredPodSecurityPolicyConfig" => At("podSecurityPolicyConfig"),
        "desiredPrivateClusterConfig" => Landing::Special(PrivateCluster),
        "desiredPrivateIpv6GoogleAccess" => At("networkConfig.privateIpv6GoogleAccess"),
        "desiredPrivilegedAdmissionConfig" => At("autopilot.privilegedAdmissionConfig"),
        "desiredProtectConfig" => Among("protectConfig"),
        "desiredRbacBindingConfig" => Among("rbacBindingConfig"),
        "desiredReleaseChannel" => At("releaseChannel"),
        "desiredResourceUsageExportConfig" => At("resourceUsageExportConfig"),
        "desiredRollbackSafeUpgrade" => At("rollbackSafeUpgrade"),
        "desiredScheduleUpgradeConfig" => At("scheduleUpgradeConfig"),
        "desiredSecretManagerConfig" => At("secretManagerConfig"),
        "desiredSecretSyncConfig" => At("secretSyncConfig"),
        "desiredSecurityPostureConfig" => Among("securityPostureConfig"),
        "desiredServiceExternalIpsConfig" => At("networkConfig.serviceExternalIpsConfig"),
        "desiredShieldedNodes" => At("shieldedNodes"),
        "desiredStackType" => At("ipAllocationPolicy.stackType"),
        "desiredTpuConfig" => At("tpuConfig"),
        "desiredUserManagedKeysConfig" => At("userManagedKeysConfig"),
        "desiredVerticalPodAutoscaling" => At("verticalPodAutoscaling"),
        "desiredWorkloadAltsConfig" => At("workloadAltsConfig"),
        "desiredWorkloadCertificates" => At("workloadCertificates"),
        "desiredWorkloadIdentityConfig" => At("workloadIdentityConfig"),
        "enableK8sBetaApis" => Landing::Special(BetaApis),
        "gkeAutoUpgradeConfig" => At("gkeAutoUpgradeConfig"),
        "privateClusterConfig" => Landing::Special(PrivateCluster),
        "removedAdditionalPodRangesConfig" => Landing::Special(RemovePodRanges),
        "userManagedKeysConfig" => At("userManagedKeysConfig"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::google::schema::Endpoint;

    #[test]
    fn every_field_of_an_update_lands_somewhere() {
        for root in ["/container/v1/", "/container/v1beta1/"] {
            for field in Endpoint::of(root).unwrap().0.schema().fields("ClusterUpdate") {
                assert!(landing(field).is_some() || QUALIFIERS.contains(&field), "{field}");
            }
        }
    }
}
