//! The places on a machine that a blueprint's documents name, and that the agent must fill.

/// kubeadm's folder of certificates.
pub const PKI: &str = "/etc/kubernetes/pki";
pub const AUTHORITY: &str = "/etc/kubernetes/pki/ca.crt";
pub const ETCD_AUTHORITY: &str = "/etc/kubernetes/pki/etcd/ca.crt";
/// With etcd external, kubeadm does not make this pair.
pub const ETCD_CLIENT_CERTIFICATE: &str = "/etc/kubernetes/pki/apiserver-etcd-client.crt";
pub const ETCD_CLIENT_KEY: &str = "/etc/kubernetes/pki/apiserver-etcd-client.key";
pub const STATIC_PODS: &str = "/etc/kubernetes/manifests";
pub const KUBEADM_PATCHES: &str = "/etc/kubernetes/patches";
pub const AUTHENTICATION_CONFIGURATION: &str = "/etc/kubernetes/authentication.json";

pub const KUBELET_CONFIGURATION: &str = "/var/lib/kubelet/config.yaml";
pub const KUBELET_KUBECONFIG: &str = "/etc/kubernetes/kubelet.conf";
/// The API server checks it against the cluster's authority, by the node's internal address.
pub const KUBELET_SERVING_CERTIFICATE: &str = "/var/lib/kubelet/pki/kubelet-serving.crt";
pub const KUBELET_SERVING_KEY: &str = "/var/lib/kubelet/pki/kubelet-serving.key";

pub const CONTAINERD_CONFIGURATION: &str = "/etc/containerd/config.toml";
pub const PROGRAMS: &str = "/usr/local/bin";
pub const CNI_PLUGINS: &str = "/opt/cni/bin";
pub const CREDENTIAL_PROVIDERS: &str = "/opt/kubernetes/credential-providers";
pub const CREDENTIAL_PROVIDER_CONFIGURATION: &str = "/etc/kubernetes/credential-providers.json";
