//! The `Cluster` and `SSHCredential` objects.

use std::{fmt, net::Ipv4Addr, ops::RangeInclusive};

use moorage_core::Place;

use super::{Access, Addons, Components, EtcdSettings, Iam, Network, Networking, Subnet, Volume};
use crate::{Labels, Written, keyword::keyword};

/// A `Cluster`. What belongs to the other cloud is empty or at its default.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub place: Place,
    /// A DNS name in lower case, with at least one dot.
    pub name: Written<String>,
    pub cloud: Written<Cloud>,
    /// The one region that all subnets are in.
    pub region: Written<String>,
    /// Always there on GCE.
    pub project: Option<Written<String>>,
    pub kubernetes_version: Option<Written<KubernetesVersion>>,
    /// `configBase`: where the cluster's machines find their configuration.
    pub config_base: Option<Written<BucketPath>>,
    pub network: Network,
    /// At least one.
    pub subnets: Vec<Subnet>,
    pub networking: Written<Networking>,
    pub dns: Dns,
    pub api: Api,
    pub bastion: Bastion,
    pub ssh_access: Vec<Written<Access>>,
    pub ssh_key: Written<SshKey>,
    pub node_port_access: Vec<Written<Access>>,
    /// `kubeAPIServer.serviceNodePortRange`.
    pub node_port_range: Written<RangeInclusive<u16>>,
    /// At least `main`.
    pub etcd_clusters: Vec<EtcdCluster>,
    pub iam: Iam,
    pub cloud_labels: Labels,
    pub cloud_config: CloudConfig,
    pub addons: Addons,
    pub components: Components,
}

impl Cluster {
    pub fn subnet(&self, name: &str) -> Option<&Subnet> {
        self.subnets.iter().find(|subnet| *subnet.name == name)
    }

    /// Whether pods and services have IPv6 addresses alone.
    pub fn is_ipv6_only(&self) -> bool {
        self.network.non_masquerade_cidr.addr().is_ipv6()
    }
}

keyword! {
    Cloud {
        Aws = "aws",
        Gce = "gce",
    }
}

impl Cloud {
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::Gce => "GCE",
        }
    }
}

/// A release of Kubernetes, such as `1.34`, `v1.34.3` or `1.36.0-rc.1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubernetesVersion {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
    pub pre_release: Option<String>,
}

impl fmt::Display for KubernetesVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.iter().try_for_each(|patch| write!(f, ".{patch}"))?;
        self.pre_release.iter().try_for_each(|label| write!(f, "-{label}"))
    }
}

/// A folder in a bucket: `SCHEME://BUCKET/PREFIX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BucketPath {
    pub scheme: BucketScheme,
    /// Empty for [`BucketScheme::File`].
    pub bucket: String,
    /// Without a slash at either end. May be empty.
    pub prefix: String,
}

impl fmt::Display for BucketPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.prefix.is_empty() { "" } else { "/" };
        write!(f, "{}://{}{slash}{}", self.scheme, self.bucket, self.prefix)
    }
}

keyword! {
    BucketScheme {
        S3 = "s3",
        Gcs = "gs",
        File = "file",
        /// kOps's store in memory, which stands for a bucket in its examples.
        Memory = "memfs",
    }
}

#[derive(Clone, Debug)]
pub struct Dns {
    /// `topology.dns.type`. Always `None` for a name under `k8s.local`.
    pub kind: Written<DnsKind>,
    /// `dnsZone`: a zone's name, without a final dot, or its id.
    /// If absent, the zone is the one that fits the cluster's name best.
    pub zone: Option<Written<String>>,
}

keyword! {
    DnsKind {
        Public = "Public",
        Private = "Private",
        None = "None",
    }
}

/// How the Kubernetes API is reached.
#[derive(Clone, Debug)]
pub struct Api {
    /// `kubernetesApiAccess`.
    pub access: Vec<Written<Access>>,
    /// `masterPublicName`, or `api.CLUSTER`.
    pub public_name: Written<String>,
    /// If absent, clients reach the control plane's machines directly.
    pub load_balancer: Option<ApiLoadBalancer>,
}

/// On AWS, always a network load balancer.
#[derive(Clone, Debug)]
pub struct ApiLoadBalancer {
    pub place: Place,
    pub kind: Written<LoadBalancerKind>,
    pub use_for_internal_api: Written<bool>,
    pub cross_zone: Written<bool>,
    pub security_group_override: Option<Written<String>>,
    pub additional_security_groups: Vec<Written<String>>,
    pub ssl_certificate: Option<Written<String>>,
    /// Only beside a certificate.
    pub ssl_policy: Option<Written<String>>,
    /// Subnets of the cluster. If empty, the model chooses.
    pub subnets: Vec<LoadBalancerSubnet>,
    pub access_log: Option<AccessLog>,
}

keyword! {
    LoadBalancerKind {
        Public = "Public",
        Internal = "Internal",
    }
}

#[derive(Clone, Debug)]
pub struct LoadBalancerSubnet {
    pub name: Written<String>,
    /// Only for an internal load balancer.
    pub private_ipv4_address: Option<Written<Ipv4Addr>>,
    /// Only for a public load balancer.
    pub allocation_id: Option<Written<String>>,
}

#[derive(Clone, Debug)]
pub struct AccessLog {
    pub bucket: Written<String>,
    pub prefix: Option<Written<String>>,
}

/// `topology.bastion`. There is a bastion only if a group has that role.
#[derive(Clone, Debug)]
pub struct Bastion {
    pub place: Place,
    pub public_name: Option<Written<String>>,
    pub load_balancer: Written<LoadBalancerKind>,
    pub additional_security_groups: Vec<Written<String>>,
}

/// `sshKeyName`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SshKey {
    /// Left out: the key of the `SSHCredential`, if there is one.
    Credential,
    /// A key pair that exists already.
    Named(String),
    /// Written empty: no key.
    None,
}

/// An `SSHCredential`.
#[derive(Clone, Debug)]
pub struct SshCredential {
    pub place: Place,
    pub name: Written<String>,
    /// One line of an `authorized_keys` file, with no line end.
    pub public_key: Written<String>,
    /// The decoded key, from which fingerprints are made.
    pub blob: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct EtcdCluster {
    pub place: Place,
    /// `main`, `events`, `cilium` or `leases`.
    pub name: Written<String>,
    /// An odd number, one for each control-plane group.
    pub members: Vec<EtcdMember>,
    /// `backups.backupStore`: where kOps kept its backups. moorage's are in the state store.
    pub backup_store: Option<Written<BucketPath>>,
    pub settings: EtcdSettings,
}

#[derive(Clone, Debug)]
pub struct EtcdMember {
    pub place: Place,
    pub name: Written<String>,
    /// A control-plane group, which has exactly one zone.
    pub instance_group: Written<String>,
    pub volume: Volume,
}

#[derive(Clone, Debug)]
pub struct CloudConfig {
    /// An account that exists already, or `default`, for all machines.
    pub gce_service_account: Option<Written<String>>,
    pub use_ip_based_node_names: Written<bool>,
    /// `nlbSecurityGroupMode: Managed`.
    pub manages_nlb_security_groups: Written<bool>,
}
