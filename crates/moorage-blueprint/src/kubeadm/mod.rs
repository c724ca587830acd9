//! kubeadm's documents: v1beta3 up to Kubernetes 1.30, and v1beta4 from 1.31.
//!
//! kubeadm makes the control plane's certificates, kubeconfigs and static pods, and kube-proxy.
//! etcd, the kubelet, DNS and joining are not left to it.

mod api_server;
mod controllers;
mod pod;

use std::{collections::BTreeSet, net::SocketAddr};

use moorage_core::Problem;
use moorage_manifest::{InstanceGroup, Manifests, Networking, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Api, Facts, File, Kubelet, Machine, etcd, host::containerd, paths, settings::configured,
};

const FIRST_WITH_V1BETA4: u32 = 31;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kubeadm {
    /// An `InitConfiguration`, without the machine's name and address.
    pub init: Value,
    /// A `ClusterConfiguration`.
    pub cluster: Value,
    /// A `KubeProxyConfiguration`. Absent if the cluster runs no kube-proxy, and in a group that
    /// runs only API servers.
    pub proxy: Option<Value>,
}

/// The group that documents are made for.
struct Site<'a> {
    manifests: &'a Manifests,
    group: &'a InstanceGroup,
    api: &'a Api,
    facts: &'a Facts,
}

impl Kubeadm {
    /// Also returns the files that the documents name.
    pub(crate) fn of(
        manifests: &Manifests,
        group: &InstanceGroup,
        api: &Api,
        facts: &Facts,
    ) -> Result<(Self, Vec<File>), Problem> {
        let site = Site { manifests, group, api, facts };
        let mut pods = vec![api_server::pod(&site)?];
        if site.is_member() {
            pods.extend([controllers::manager(&site), controllers::scheduler(&site)]);
        }
        let mut cluster = site.cluster_configuration()?;
        let mut files = Vec::new();
        for pod in pods {
            cluster[pod.section] = pod.to_section(site.minor());
            files.extend(pod.into_files(site.minor()));
        }
        cluster["apiServer"]["certSANs"] = json!(site.certificate_names());
        let proxy = site.proxy_configuration();
        let mut init = site.init_configuration(proxy.is_some());
        if files.iter().any(|file| file.path.starts_with(paths::KUBEADM_PATCHES)) {
            init["patches"] = json!({"directory": paths::KUBEADM_PATCHES});
        }
        Ok((Self { init, cluster, proxy }, files))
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

impl Site<'_> {
    fn minor(&self) -> u32 {
        self.facts.version.minor
    }

    /// Whether it runs etcd and the controllers, beside an API server.
    fn is_member(&self) -> bool {
        *self.group.role == Role::ControlPlane
    }

    fn api_version(&self) -> &'static str {
        match self.minor() {
            FIRST_WITH_V1BETA4.. => "kubeadm.k8s.io/v1beta4",
            _ => "kubeadm.k8s.io/v1beta3",
        }
    }

    fn init_configuration(&self, has_proxy: bool) -> Value {
        let mut skipped =
            vec!["etcd", "kubelet-start", "bootstrap-token", "mark-control-plane", "addon/coredns"];
        skipped.extend((!has_proxy).then_some("addon/kube-proxy"));
        if !self.is_member() {
            skipped.extend(["control-plane/controller-manager", "control-plane/scheduler"]);
        }
        json!({
            "apiVersion": self.api_version(),
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"bindPort": self.api.port},
            "nodeRegistration": {"criSocket": containerd::endpoint(self.group)},
            "skipPhases": skipped,
        })
    }

    fn cluster_configuration(&self) -> Result<Value, Problem> {
        let cluster = &self.manifests.cluster;
        Ok(json!({
            "apiVersion": self.api_version(),
            "kind": "ClusterConfiguration",
            "certificatesDir": paths::PKI,
            "clusterName": *cluster.name,
            "controlPlaneEndpoint": format!("{}:{}", self.api.name, self.api.port),
            "etcd": {"external": {
                "endpoints": self.etcd_endpoints("main")?,
                "caFile": paths::ETCD_AUTHORITY,
                "certFile": paths::ETCD_CLIENT_CERTIFICATE,
                "keyFile": paths::ETCD_CLIENT_KEY,
            }},
            "imageRepository": containerd::image_repository(self.manifests),
            "kubernetesVersion": format!("v{}", self.facts.version),
            // The pod range is a flag of the controller manager's: kubeadm's own rule for its size
            // would refuse ranges that the cloud hands out.
            "networking": {
                "dnsDomain": *cluster.components.dns_domain,
                "serviceSubnet": cluster.network.service_cidr.to_string(),
            },
        }))
    }

    /// A member's API server talks to its own machine alone. Empty if there is no such cluster.
    fn etcd_endpoints(&self, name: &str) -> Result<Vec<String>, Problem> {
        let clusters = &self.manifests.cluster.etcd_clusters;
        let Some(cluster) = clusters.iter().find(|etcd| *etcd.name == name) else {
            return Ok(Vec::new());
        };
        let addresses = match self.is_member() {
            true => vec![[127, 0, 0, 1].into()],
            false => etcd::peers(cluster, self.facts)?.iter().map(|peer| peer.address).collect(),
        };
        let (port, _) = etcd::ports(name);
        Ok(addresses
            .into_iter()
            .map(|it| format!("https://{}", SocketAddr::new(it, port)))
            .collect())
    }

    fn certificate_names(&self) -> BTreeSet<String> {
        let cluster = &self.manifests.cluster;
        let written = cluster.components.additional_names.iter().chain([&cluster.api.public_name]);
        let own = self.facts.members.get(self.group.name.as_str());
        (written.map(ToString::to_string))
            .chain(self.facts.api_names.iter().map(|name| name.to_lowercase()))
            .chain(own.map(|member| member.address.to_string()))
            .chain([self.api.name.clone(), "127.0.0.1".into(), "localhost".into()])
            .collect()
    }

    fn proxy_configuration(&self) -> Option<Value> {
        let cluster = &self.manifests.cluster;
        let written = cluster.components.proxy.as_ref().filter(|_| self.is_member())?;
        let mut defaults = json!({
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
        });
        // With the VPC's own addresses, no range tells pods from machines.
        let pods = cluster.network.pod_cidr.as_ref();
        if let Some(pods) = pods.filter(|_| *cluster.networking != Networking::AmazonVpc) {
            defaults["clusterCIDR"] = pods.to_string().into();
        }
        Some(configured(defaults, written, self.minor()))
    }
}
