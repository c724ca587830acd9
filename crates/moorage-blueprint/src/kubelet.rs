//! The kubelet's configuration and flags, and its node's labels and taints.

use std::collections::BTreeMap;

use moorage_manifest::{Cloud, InstanceGroup, Manager, Manifests, Networking, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Machine, Version,
    host::containerd,
    paths,
    settings::{configured, flags, written_flags},
};

/// The labels in Kubernetes's own domains that a kubelet may set, beside those of its two domains.
const SELF_SET_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kubelet {
    /// A `KubeletConfiguration`.
    pub configuration: Value,
    /// By name, without dashes.
    pub flags: BTreeMap<String, String>,
}

impl Kubelet {
    pub(crate) fn of(manifests: &Manifests, group: &InstanceGroup, version: &Version) -> Self {
        let mut all = flags([
            ("cloud-provider", "external"),
            ("config", paths::KUBELET_CONFIGURATION),
            ("kubeconfig", paths::KUBELET_KUBECONFIG),
            ("v", "2"),
        ]);
        if *manifests.cluster.cloud == Cloud::Aws {
            all.extend(flags([
                ("image-credential-provider-bin-dir", paths::CREDENTIAL_PROVIDERS),
                ("image-credential-provider-config", paths::CREDENTIAL_PROVIDER_CONFIGURATION),
            ]));
        }
        let own = labels(group).into_iter().filter(|(key, _)| !is_reserved(key));
        let own: Vec<_> = own.map(|(key, value)| format!("{key}={value}")).collect();
        all.extend((!own.is_empty()).then(|| ("node-labels".to_owned(), own.join(","))));
        all.extend(written_flags(&group.node.kubelet, version.minor));
        let defaults = defaults(manifests, group);
        Self { configuration: configured(defaults, &group.node.kubelet, version.minor), flags: all }
    }

    /// The file at [`paths::KUBELET_CONFIGURATION`].
    pub fn configuration_file(&self, machine: &Machine) -> String {
        let mut configuration = self.configuration.clone();
        configuration["providerID"] = machine.provider_id.as_str().into();
        format!("{configuration:#}\n")
    }

    /// All of its command line.
    pub fn arguments(&self, machine: &Machine) -> Vec<String> {
        let mut flags = self.flags.clone();
        flags.insert("hostname-override".into(), machine.node_name.clone());
        flags.insert("node-ip".into(), machine.address.to_string());
        flags.iter().map(|(name, value)| format!("--{name}={value}")).collect()
    }
}

fn defaults(manifests: &Manifests, group: &InstanceGroup) -> Value {
    let components = &manifests.cluster.components;
    let mut defaults = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {
            "anonymous": {"enabled": false},
            "webhook": {"enabled": true},
            "x509": {"clientCAFile": paths::AUTHORITY},
        },
        "authorization": {"mode": "Webhook"},
        "cgroupDriver": "systemd",
        "clusterDNS": components.dns_address.as_slice(),
        "clusterDomain": *components.dns_domain,
        "containerRuntimeEndpoint": containerd::endpoint(group),
        "evictionHard": {
            "memory.available": "100Mi",
            "nodefs.available": "10%",
            "nodefs.inodesFree": "5%",
            "imagefs.available": "10%",
            "imagefs.inodesFree": "5%",
        },
        "readOnlyPort": 0,
        "registerWithTaints": taints(group),
        "rotateCertificates": true,
        "staticPodPath": paths::STATIC_PODS,
        "tlsCertFile": paths::KUBELET_SERVING_CERTIFICATE,
        "tlsPrivateKeyFile": paths::KUBELET_SERVING_KEY,
    });
    // The kubelet refuses a period for critical pods that is longer than a written whole.
    // With the VPC's own pod network, kOps leaves graceful shutdown off.
    let whole = moorage_manifest::Target::Configuration("shutdownGracePeriod");
    if *manifests.cluster.networking != Networking::AmazonVpc
        && group.node.kubelet.get(whole).is_none()
    {
        defaults["shutdownGracePeriod"] = "30s".into();
        defaults["shutdownGracePeriodCriticalPods"] = "10s".into();
    }
    defaults
}

fn role_label(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "node-role.kubernetes.io/control-plane",
        Role::ApiServer => "node-role.kubernetes.io/api-server",
        Role::Node | Role::Bastion => "node-role.kubernetes.io/node",
    }
}

fn taints(group: &InstanceGroup) -> Vec<Value> {
    let written = group.node.taints.iter();
    let mut taints: BTreeMap<_, _> =
        written.map(|it| ((it.key.as_str(), it.effect.as_str()), it.value.as_str())).collect();
    if group.role.runs_api_server() {
        taints.entry((role_label(*group.role), "NoSchedule")).or_default();
    }
    if *group.manager == Manager::Karpenter {
        taints.entry(("karpenter.sh/unregistered", "NoExecute")).or_default();
    }
    let taint = |((key, effect), value)| json!({"key": key, "value": value, "effect": effect});
    taints.into_iter().map(taint).collect()
}

fn labels(group: &InstanceGroup) -> BTreeMap<String, String> {
    let mut labels = group.node.labels.clone();
    labels.insert(role_label(*group.role).into(), String::new());
    labels.insert("kops.k8s.io/instancegroup".into(), group.name.to_string());
    if group.role.runs_api_server() {
        let key = "node.kubernetes.io/exclude-from-external-load-balancers";
        labels.entry(key.into()).or_default();
    }
    labels
}

/// Whether a kubelet that is told to set this label refuses to start.
fn is_reserved(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    let is_under = |parent: &str| domain == parent || domain.ends_with(&format!(".{parent}"));
    (is_under("kubernetes.io") || is_under("k8s.io"))
        && !is_under("kubelet.kubernetes.io")
        && !is_under("node.kubernetes.io")
        && !SELF_SET_LABELS.contains(&key)
}

pub(crate) fn reserved_labels(group: &InstanceGroup) -> BTreeMap<String, String> {
    labels(group).into_iter().filter(|(key, _)| is_reserved(key)).collect()
}

pub(crate) fn written_reserved_labels(group: &InstanceGroup) -> BTreeMap<String, String> {
    group.node.labels.clone().into_iter().filter(|(key, _)| is_reserved(key)).collect()
}
