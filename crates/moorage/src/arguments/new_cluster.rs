//! The flags of `create cluster`.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};

use super::{
    kops::{ClusterName, DryRun, Settings, TERRAFORM_TARGET, Yes},
    pflag::{Pflag, Unsupported, refuse},
};

const UNSUPPORTED: &[Unsupported] = &[
    Unsupported::new(
        &["channel"],
        "moorage reads no channel; give --kubernetes-version and --image",
    )
    .unless("stable"),
    Unsupported::new(&["container-runtime"], "containerd is the only runtime").unless("containerd"),
    Unsupported::new(&["config-base"], "state is kept where --state says"),
    Unsupported::new(&["add"], "put the objects in a file for `moorage create -f`"),
    Unsupported::new(&["discovery-service"], "use --discovery-store"),
    Unsupported::new(
        &["etcd-count", "etcd-size", "scheduler-count", "scheduler-size", "kcm-count", "kcm-size"],
        "these components run on the control plane",
    ),
    Unsupported::new(
        &[
            "azure-admin-user",
            "azure-resource-group-name",
            "azure-route-table-name",
            "azure-subscription-id",
            "azure-tenant-id",
            "os-dns-servers",
            "os-ext-net",
            "os-ext-subnet",
            "os-kubelet-ignore-az",
            "os-lb-floating-subnet",
            "os-network",
            "os-octavia",
            "os-octavia-provider",
            "spotinst-orientation",
            "spotinst-product",
        ],
        "moorage works with GCE and AWS alone",
    ),
];

#[derive(Args)]
#[command(args = refuse(&TERRAFORM_TARGET).chain(refuse(UNSUPPORTED)))]
pub struct NewCluster {
    #[command(flatten)]
    pub name: ClusterName,
    #[command(flatten)]
    pub yes: Yes,
    #[command(flatten)]
    pub dry_run: DryRun,
    #[command(flatten)]
    pub settings: Settings,
    /// [default: the one whose zones are named as --zones are]
    #[arg(long)]
    pub cloud: Option<Cloud>,
    /// Where the cluster runs
    #[arg(long, list("ZONE"), required = true)]
    pub zones: Vec<String>,
    /// GCE's project [env: CLOUDSDK_CORE_PROJECT]
    #[arg(long, value_name = "ID")]
    pub project: Option<String>,
    /// The service account of every machine on GCE [default: one is made for each role]
    #[arg(long, value_name = "EMAIL")]
    pub gce_service_account: Option<String>,
    /// Such as 1.35.7
    #[arg(long, value_name = "VERSION")]
    pub kubernetes_version: Option<String>,
    /// NAME or +NAME turns one on, and -NAME off
    #[arg(long, list("GATE"), allow_hyphen_values = true)]
    pub kubernetes_feature_gates: Vec<String>,
    /// How the API decides what a user may do
    #[arg(long, value_name = "MODE", default_value = "rbac", ignore_case = true)]
    pub authorization: Authorization,
    /// Labels or tags for what is made, as in "Team=Shop,Stage=Test"
    #[arg(long, value_name = "PAIRS")]
    pub cloud_labels: Option<String>,
    /// A public bucket for service accounts' OIDC documents. On AWS, it gives them IAM roles
    #[arg(long, value_name = "URL")]
    pub discovery_store: Option<String>,
    #[command(flatten)]
    pub machines: Machines,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub access: Access,
}

#[derive(Args)]
#[command(next_help_heading = "Machines")]
pub struct Machines {
    /// [default: the first of --zones, or as many as the count needs]
    #[arg(long, alias = "master-zones", list("ZONE"))]
    pub control_plane_zones: Vec<String>,
    /// An odd number [default: one for each of --control-plane-zones]
    #[arg(long, alias = "master-count", value_name = "N", value_parser = value_parser!(u8).range(1..))]
    pub control_plane_count: Option<u8>,
    /// Machine type. On AWS, several may be mixed
    #[arg(long, alias = "master-size", list("TYPE"))]
    pub control_plane_size: Vec<String>,
    /// In place of --image
    #[arg(long, alias = "master-image", value_name = "IMAGE")]
    pub control_plane_image: Option<String>,
    /// Of the root volume
    #[arg(long, alias = "master-volume-size", value_name = "GB")]
    pub control_plane_volume_size: Option<u32>,
    /// Of the root volume
    #[arg(long, value_name = "TYPE")]
    pub control_plane_volume_type: Option<String>,
    /// Existing security groups to add, on AWS
    #[arg(long, alias = "master-security-groups", list("ID"))]
    pub control_plane_security_groups: Vec<String>,
    /// default or dedicated, on AWS
    #[arg(long, alias = "master-tenancy", value_name = "TENANCY")]
    pub control_plane_tenancy: Option<String>,
    /// Workers in all [default: one for each zone]
    #[arg(long, value_name = "N")]
    pub node_count: Option<u32>,
    /// Machine type. On AWS, several may be mixed
    #[arg(long, list("TYPE"))]
    pub node_size: Vec<String>,
    /// In place of --image
    #[arg(long, value_name = "IMAGE")]
    pub node_image: Option<String>,
    /// Of the root volume
    #[arg(long, value_name = "GB")]
    pub node_volume_size: Option<u32>,
    /// Of the root volume
    #[arg(long, value_name = "TYPE")]
    pub node_volume_type: Option<String>,
    /// Existing security groups to add, on AWS
    #[arg(long, list("ID"))]
    pub node_security_groups: Vec<String>,
    /// default or dedicated, on AWS
    #[arg(long, value_name = "TENANCY")]
    pub node_tenancy: Option<String>,
    /// What starts and stops workers
    #[arg(long, value_name = "MANAGER", default_value = "cloudgroups")]
    pub instance_manager: Manager,
    /// Machines that run only the API server
    #[arg(long, value_name = "N")]
    pub api_server_count: Option<u32>,
    /// Their machine type
    #[arg(long, list("TYPE"), requires = "api_server_count")]
    pub api_server_size: Vec<String>,
    /// Add a machine to reach the others through. It needs --topology private
    #[arg(long, switch())]
    pub bastion: bool,
    /// In place of --image
    #[arg(long, value_name = "IMAGE", requires = "bastion")]
    pub bastion_image: Option<String>,
    /// For every machine [default: Ubuntu 24.04]
    #[arg(long)]
    pub image: Option<String>,
    /// Whether machines in public subnets get a public address
    #[arg(long, optional_switch())]
    pub associate_public_ip: Option<bool>,
    /// Their names
    #[arg(long, list("NAME"), default_value = "main,events")]
    pub etcd_clusters: Vec<String>,
    /// The type of etcd's volumes
    #[arg(long, value_name = "TYPE")]
    pub etcd_storage_type: Option<String>,
    /// [default: true on AWS]
    #[arg(long, optional_switch())]
    pub encrypt_etcd_storage: Option<bool>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// How pods reach each other
    #[arg(long, value_name = "MODE", default_value = "cilium")]
    pub networking: Networking,
    /// Whether machines have public addresses [default: public, or private with --ipv6]
    #[arg(short, long)]
    pub topology: Option<Topology>,
    /// An existing network or VPC
    #[arg(long, alias = "vpc", value_name = "ID")]
    pub network_id: Option<String>,
    /// The range that subnets are cut from. On AWS, each further one becomes a subnet for workers
    #[arg(long, list("CIDR"))]
    pub network_cidr: Vec<String>,
    /// Existing subnets: one on GCE, or one in each zone on AWS
    #[arg(long, list("ID"))]
    pub subnets: Vec<String>,
    /// Existing subnets for load balancers and NAT, one in each zone on AWS
    #[arg(long, list("ID"))]
    pub utility_subnets: Vec<String>,
    /// Put no tags on existing subnets
    #[arg(long, switch())]
    pub disable_subnet_tags: bool,
    /// Give pods IPv6 addresses, on AWS
    #[arg(long, switch())]
    pub ipv6: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub struct Access {
    /// [default: none, or public with --dns-zone]
    #[arg(long, ignore_case = true)]
    pub dns: Option<Dns>,
    /// The hosted zone [default: the longest that the cluster's name ends in]
    #[arg(long, value_name = "ZONE")]
    pub dns_zone: Option<String>,
    /// Put the API behind a load balancer of this type
    #[arg(long, value_name = "TYPE")]
    pub api_loadbalancer_type: Option<Exposure>,
    /// The API's public DNS name
    #[arg(long, alias = "master-public-name", value_name = "NAME")]
    pub api_public_name: Option<String>,
    /// A certificate for the API's load balancer, on AWS
    #[arg(long, value_name = "ARN")]
    pub api_ssl_certificate: Option<String>,
    /// Who may reach the API
    #[arg(long, list("CIDR"), default_value = "0.0.0.0/0,::/0")]
    pub admin_access: Vec<String>,
    /// Who may reach SSH [default: as --admin-access]
    #[arg(long, list("CIDR"))]
    pub ssh_access: Vec<String>,
    /// The key that may log in
    #[arg(long, value_name = "FILE")]
    pub ssh_public_key: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Cloud {
    Aws,
    Gce,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Authorization {
    Rbac,
    #[value(name = "AlwaysAllow")]
    AlwaysAllow,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Manager {
    Cloudgroups,
    Karpenter,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Networking {
    #[value(alias = "amazon-vpc-routed-eni")]
    Amazonvpc,
    Calico,
    Cilium,
    CiliumEni,
    CiliumEtcd,
    Cni,
    External,
    #[value(alias = "flannel-vxlan")]
    Flannel,
    FlannelUdp,
    #[value(alias = "gcp")]
    Gce,
    Kindnet,
    #[value(alias = "kopeio-vxlan")]
    Kopeio,
    KubeRouter,
    Kubenet,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Topology {
    Public,
    Private,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Dns {
    Public,
    Private,
    None,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Exposure {
    Public,
    Internal,
}
