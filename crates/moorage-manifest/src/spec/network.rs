//! Networks, subnets, address ranges and the pod network.

use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use moorage_core::Place;

use crate::{Written, keyword::keyword};

#[derive(Clone, Debug)]
pub struct Network {
    /// `networkID`: a VPC or network that exists already, and is not ours.
    pub id: Option<Written<String>>,
    /// On GCE, the project of a `networkID` written as `PROJECT/NETWORK`.
    pub project: Option<Written<String>>,
    /// `networkCIDR`. Absent on GCE, and perhaps for a shared VPC.
    pub cidr: Option<Written<Ipv4Net>>,
    pub additional_cidrs: Vec<Written<Ipv4Net>>,
    pub non_masquerade_cidr: Written<IpNet>,
    /// Absent only in an IPv6 cluster.
    pub pod_cidr: Option<Written<IpNet>>,
    /// `serviceClusterIPRange`.
    pub service_cidr: Written<IpNet>,
    /// `kubeControllerManager.nodeCIDRMaskSize`: each node's share of the pod range.
    pub node_cidr_mask_size: Written<u8>,
    /// The opposite of `DisableSubnetTags`.
    pub tag_subnets: Written<bool>,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub place: Place,
    pub name: Written<String>,
    pub kind: Written<SubnetKind>,
    /// Never there on GCE. On AWS, absent only beside an `id`, and never for the control plane.
    pub zone: Option<Written<String>>,
    /// A subnet that exists already, and is not ours. All have one, or none has.
    pub id: Option<Written<String>>,
    /// Absent only beside an `id`, or in a private subnet that has an IPv6 range.
    pub cidr: Option<Written<Ipv4Net>>,
    pub ipv6_cidr: Option<Written<Ipv6Range>>,
    /// If absent, a private subnet gets a NAT of our making.
    pub egress: Option<Written<Egress>>,
    /// An elastic address that exists already, for that NAT gateway.
    pub public_ip: Option<Written<Ipv4Addr>>,
    pub additional_routes: Vec<Route>,
}

keyword! {
    SubnetKind {
        Public = "Public",
        Private = "Private",
        Utility = "Utility",
        DualStack = "DualStack",
    }
}

impl SubnetKind {
    /// Whether its machines can have public addresses.
    pub fn is_public(self) -> bool {
        matches!(self, Self::Public | Self::Utility)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ipv6Range {
    Fixed(Ipv6Net),
    /// `/64#N`: one of the equal parts of the VPC's range, counted from 0.
    Part {
        prefix_len: u8,
        index: u64,
    },
}

impl Ipv6Range {
    /// The range itself, given the VPC's. `None` if that has no such part.
    pub fn within(self, network: Ipv6Net) -> Option<Ipv6Net> {
        let (prefix_len, index) = match self {
            Self::Fixed(range) => return Some(range),
            Self::Part { prefix_len, index } => (prefix_len, u128::from(index)),
        };
        let spare_bits = prefix_len.checked_sub(network.prefix_len())?;
        if index.checked_shr(spare_bits.into()).unwrap_or(0) != 0 {
            return None;
        }
        let offset = index.checked_shl(128u8.checked_sub(prefix_len)?.into()).unwrap_or(0);
        Ipv6Net::new((u128::from(network.network()) | offset).into(), prefix_len).ok()
    }
}

/// A subnet's way out. Each id is of something that exists already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Egress {
    /// Someone else routes it. The only choice on GCE.
    External,
    NatGateway(String),
    /// The allocation to give a NAT gateway of our making.
    ElasticIp(String),
    NatInstance(String),
    TransitGateway(String),
}

#[derive(Clone, Debug)]
pub struct Route {
    pub cidr: Written<IpNet>,
    pub target: Written<RouteTarget>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RouteTarget {
    PeeringConnection(String),
    Instance(String),
    NatGateway(String),
    TransitGateway(String),
    InternetGateway(String),
    EgressOnlyGateway(String),
}

/// Who is let in. No list holds an entry twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Range(IpNet),
    /// On AWS, the id of a managed prefix list.
    PrefixList(String),
}

/// `networking`: what connects pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Networking {
    Kubenet,
    /// The user installs a plugin.
    Cni,
    AmazonVpc,
    Gce,
    Kindnet,
    Kopeio,
    KubeRouter,
    Flannel,
    Calico {
        /// Whether its agents turn off EC2's source and destination check.
        changes_source_check: bool,
    },
    Cilium {
        /// `ipam: eni`.
        eni: bool,
        etcd_managed: bool,
    },
}

impl Networking {
    /// Whether, on GCE, pods take their addresses from the subnet's alias ranges.
    pub fn uses_alias_ranges(self) -> bool {
        matches!(self, Self::Gce | Self::Kindnet)
    }
}
