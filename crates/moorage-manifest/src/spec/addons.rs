//! Which addons are on, and the settings that shape their cloud resources.

use moorage_core::Place;

use crate::{Written, keyword::keyword};

/// An addon that is off, or of the other cloud, is `None` or false.
#[derive(Clone, Debug)]
pub struct Addons {
    /// On by default on AWS, unless Karpenter is.
    pub node_termination_handler: Option<NodeTerminationHandler>,
    pub load_balancer_controller: Option<LoadBalancerController>,
    pub cert_manager: Option<CertManager>,
    /// What publishes DNS records. Absent if the cluster has no DNS.
    pub external_dns: Option<Written<DnsProvider>>,
    pub cluster_autoscaler: Written<bool>,
    pub karpenter: Written<bool>,
    /// On AWS, unless `managed` is false: then the user installs it.
    pub ebs_csi_driver: Written<bool>,
    /// On by default on GCE.
    pub pd_csi_driver: Written<bool>,
    pub snapshot_controller: Written<bool>,
    pub pod_identity_webhook: Written<bool>,
    pub metrics_server: Written<bool>,
    pub node_problem_detector: Written<bool>,
}

#[derive(Clone, Debug)]
pub struct NodeTerminationHandler {
    pub place: Place,
    /// `enableSQSTerminationDraining`: whether it has a queue.
    pub queue_mode: Written<bool>,
    pub managed_asg_tag: Written<String>,
    pub spot_interruption_draining: Written<bool>,
    pub scheduled_event_draining: Written<bool>,
    pub rebalance_monitoring: Written<bool>,
    pub rebalance_draining: Written<bool>,
}

#[derive(Clone, Debug)]
pub struct LoadBalancerController {
    pub place: Place,
    pub waf: Written<bool>,
    pub waf_v2: Written<bool>,
    pub shield: Written<bool>,
}

#[derive(Clone, Debug)]
pub struct CertManager {
    pub place: Place,
    /// If false, the user installs it.
    pub managed: Written<bool>,
    /// Zones in which it answers DNS challenges.
    pub hosted_zone_ids: Vec<Written<String>>,
}

keyword! {
    DnsProvider {
        DnsController = "dns-controller",
        ExternalDns = "external-dns",
    }
}
