//! The kubelet's configuration and flags.

use std::collections::BTreeMap;

use moorage_manifest::{InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Machine, Version, paths};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kubelet {
    /// A `KubeletConfiguration`.
    pub configuration: Value,
    /// By name, without dashes.
    pub flags: BTreeMap<String, String>,
}

impl Kubelet {
    pub(crate) fn of(_: &Manifests, _: &InstanceGroup, _: &Version) -> Self {
        let configuration =
            json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"});
        Self {
            configuration,
            flags: [("config".into(), paths::KUBELET_CONFIGURATION.into())].into(),
        }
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

pub(crate) fn reserved_labels(group: &InstanceGroup) -> BTreeMap<String, String> {
    [("kops.k8s.io/instancegroup".to_owned(), group.name.to_string())].into()
}
