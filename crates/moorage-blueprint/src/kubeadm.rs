//! kubeadm's documents.

use moorage_core::Problem;
use moorage_manifest::{InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Api, Facts, Kubelet, Machine};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kubeadm {
    /// An `InitConfiguration`, without the machine's name and address.
    pub init: Value,
    /// A `ClusterConfiguration`.
    pub cluster: Value,
    /// A `KubeProxyConfiguration`. Absent if the cluster runs no kube-proxy.
    pub proxy: Option<Value>,
}

impl Kubeadm {
    pub(crate) fn of(
        _: &Manifests,
        _: &InstanceGroup,
        _: &Api,
        _: &Facts,
    ) -> Result<Self, Problem> {
        let document = |kind| json!({"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": kind});
        let (init, cluster) = (document("InitConfiguration"), document("ClusterConfiguration"));
        Ok(Self { init, cluster, proxy: None })
    }

    pub(crate) fn documents(&self, kubelet: &Kubelet, machine: &Machine) -> String {
        let mut init = self.init.clone();
        init["nodeRegistration"]["name"] = machine.node_name.as_str().into();
        init["localAPIEndpoint"]["advertiseAddress"] = machine.address.to_string().into();
        let documents =
            [&init, &self.cluster, &kubelet.configuration].into_iter().chain(&self.proxy);
        documents.map(|document| format!("---\n{document:#}\n")).collect()
    }
}
