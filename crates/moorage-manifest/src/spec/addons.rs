//! Which addons are on, and their settings.

use std::fmt;

use moorage_core::Place;
use serde_json::Value;

use crate::{Written, keyword::keyword};

/// The addons that moorage knows by name. A user's own must be called otherwise.
pub const CATALOGUE: [&str; 19] = [
    "aws-cloud-controller-manager",
    "gcp-cloud-controller-manager",
    "amazon-vpc-cni",
    "calico",
    "cilium",
    "flannel",
    "coredns",
    "cert-manager",
    "aws-ebs-csi-driver",
    "aws-load-balancer-controller",
    "cluster-autoscaler",
    "external-dns",
    "gcp-pd-csi-driver",
    "karpenter",
    "metrics-server",
    "node-termination-handler",
    "pod-identity-webhook",
    "snapshot-controller",
    "additional-objects",
];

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
    pub settings: Settings,
    /// `spec.addons`, each after those of them that it needs.
    pub own: Vec<OwnAddon>,
}

/// What is only handed on to the addons, by its path under `spec`. Each value has its field's type.
#[derive(Clone)]
pub struct Settings(pub(crate) Value);

impl Settings {
    /// `None` if it is left out, or is empty text.
    pub fn get(&self, path: &str) -> Option<&Value> {
        let value = path.split('.').try_fold(&self.0, |block, key| block.get(key))?;
        (!value.is_null() && value != "").then_some(value)
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }

    pub fn flag(&self, path: &str) -> Option<bool> {
        self.get(path)?.as_bool()
    }

    pub fn list(&self, path: &str) -> &[Value] {
        self.get(path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}

// A webhook's URL is a credential.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}

/// An entry of `spec.addons`.
#[derive(Clone)]
pub struct OwnAddon {
    pub place: Place,
    /// Fit for a Helm release, and not in the [`CATALOGUE`].
    pub name: Written<String>,
    pub source: AddonSource,
    /// Always there for a chart in a repository.
    pub version: Option<String>,
    pub namespace: String,
    /// A map, which is empty unless the source is a chart.
    pub values: Value,
    /// Each is in the catalogue or in `spec.addons`.
    pub needs: Vec<Written<String>>,
}

// People put passwords in values.
impl fmt::Debug for OwnAddon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnAddon").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AddonSource {
    Chart {
        repository: String,
        chart: String,
    },
    Url {
        url: String,
        sha256: String,
    },
    /// A chart or manifests, as written: it may be relative.
    Path(String),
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

/// A Kubernetes object that is written beside the cluster's manifests.
#[derive(Clone)]
pub struct AdditionalObject {
    /// With its kind, group and namespace.
    pub name: Written<String>,
    pub object: Value,
}

// It may be a Secret.
impl fmt::Debug for AdditionalObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AdditionalObject").field("name", &self.name).finish_non_exhaustive()
    }
}
