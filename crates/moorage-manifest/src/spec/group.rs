//! The `InstanceGroup` object.

use std::{fmt, time::Duration};

use moorage_core::Place;

use crate::{Cloud, Labels, NodeSetup, RollingUpdate, Written, keyword::keyword};

/// An `InstanceGroup`. What belongs to the other cloud is empty or at its default.
#[derive(Clone, Debug)]
pub struct InstanceGroup {
    pub place: Place,
    /// A DNS name in lower case.
    pub name: Written<String>,
    pub role: Written<Role>,
    pub manager: Written<Manager>,
    /// 1 for the control plane.
    pub min_size: Written<u32>,
    /// At least `min_size`.
    pub max_size: Written<u32>,
    /// If absent, the model chooses.
    pub image: Option<Written<String>>,
    pub machine_type: Written<String>,
    /// Names of the cluster's subnets, all public or all private. At least one; on GCE, one.
    pub subnets: Vec<Written<String>>,
    /// On GCE, at least one. On AWS, those that its subnets name. One for the control plane.
    pub zones: Vec<Written<String>>,
    /// On AWS, always false in private subnets.
    pub associate_public_ip: Written<bool>,
    pub root_volume: Volume,
    pub cloud_labels: Labels,
    pub node_labels: Labels,
    pub taints: Vec<Written<Taint>>,
    pub additional_user_data: Vec<UserData>,
    /// Whether the cluster autoscaler, if it is on, may resize the group.
    pub autoscale: Written<bool>,
    /// For its `priority` expander.
    pub autoscale_priority: Option<Written<u32>>,
    pub node: NodeSetup,
    pub rolling_update: RollingUpdate,
    pub aws: AwsGroup,
    pub gce: GceGroup,
}

keyword! {
    Role {
        ControlPlane = "Master" | "ControlPlane",
        ApiServer = "APIServer",
        Node = "Node",
        Bastion = "Bastion",
    }
}

impl Role {
    pub fn default_machine_type(self, cloud: Cloud) -> &'static str {
        match (cloud, self) {
            (Cloud::Aws, Self::Bastion) => "t3.micro",
            (Cloud::Aws, _) => "t3.medium",
            (Cloud::Gce, Self::Bastion) => "e2-micro",
            (Cloud::Gce, _) => "e2-medium",
        }
    }

    pub fn runs_api_server(self) -> bool {
        matches!(self, Self::ControlPlane | Self::ApiServer)
    }
}

keyword! {
    /// What makes a group's machines.
    Manager {
        CloudGroup = "CloudGroup",
        /// The group has no cloud resources of its own, and its sizes mean nothing to the cloud.
        Karpenter = "Karpenter",
    }
}

/// A disk.
#[derive(Clone, Debug)]
pub struct Volume {
    pub size_gb: Written<u32>,
    /// The cloud's name for the type: `gp3`, `pd-ssd`.
    pub kind: Written<String>,
    /// Absent if the type takes none.
    pub iops: Option<Written<u32>>,
    /// In MiB/s. Absent if the type takes none.
    pub throughput: Option<Written<u32>>,
    /// Always true on GCE.
    pub encrypted: Written<bool>,
    /// A KMS key. Only if the disk is encrypted.
    pub key: Option<Written<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    /// May be empty.
    pub value: String,
    pub effect: TaintEffect,
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

keyword! {
    TaintEffect {
        NoSchedule = "NoSchedule",
        PreferNoSchedule = "PreferNoSchedule",
        NoExecute = "NoExecute",
    }
}

/// One part of a machine's user data.
#[derive(Clone)]
pub struct UserData {
    /// A file name with no quote, slash or control character.
    pub name: Written<String>,
    /// A MIME type that cloud-init knows.
    pub content_type: Written<String>,
    pub content: Written<String>,
}

// People put tokens in their scripts.
impl fmt::Debug for UserData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserData").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug)]
pub struct GceGroup {
    pub provisioning_model: Written<ProvisioningModel>,
    pub accelerators: Vec<Accelerator>,
    pub volumes: Vec<AttachedVolume>,
}

keyword! {
    ProvisioningModel {
        Standard = "STANDARD",
        Spot = "SPOT",
    }
}

#[derive(Clone, Debug)]
pub struct Accelerator {
    pub kind: Written<String>,
    pub count: Written<u32>,
}

#[derive(Clone, Debug)]
pub struct AwsGroup {
    /// `rootVolumeOptimization`.
    pub ebs_optimized: Option<Written<bool>>,
    pub volumes: Vec<AttachedVolume>,
    /// In dollars an hour. If there, machines are spot machines.
    pub max_price: Option<Written<String>>,
    pub spot_duration_minutes: Option<Written<u32>>,
    pub interruption_behavior: Option<Written<InterruptionBehavior>>,
    pub mixed_instances: Option<MixedInstances>,
    pub capacity_rebalance: Written<bool>,
    pub cpu_credits: Option<Written<CpuCredits>>,
    pub tenancy: Option<Written<Tenancy>>,
    pub http_tokens: Written<HttpTokens>,
    pub http_put_response_hop_limit: Written<u32>,
    pub detailed_monitoring: Written<bool>,
    pub instance_protection: Written<bool>,
    /// Absent if there is no limit.
    pub max_instance_lifetime: Option<Written<Duration>>,
    pub suspend_processes: Vec<Written<String>>,
    /// The group's settings over the cluster's. Absent if there is to be none.
    pub warm_pool: Option<WarmPool>,
    /// From `externalLoadBalancers`: the names of classic load balancers.
    pub load_balancer_names: Vec<Written<String>>,
    /// From `externalLoadBalancers`.
    pub target_group_arns: Vec<Written<String>>,
    pub security_group_override: Option<Written<String>>,
    pub additional_security_groups: Vec<Written<String>>,
    /// `iam.profile`: the ARN of an instance profile that exists already.
    pub instance_profile: Option<Written<String>>,
}

#[derive(Clone, Debug)]
pub struct AttachedVolume {
    pub device: Written<String>,
    pub delete_on_termination: Written<bool>,
    pub volume: Volume,
}

keyword! {
    InterruptionBehavior {
        Terminate = "terminate",
        Stop = "stop",
        Hibernate = "hibernate",
    }
}

keyword! {
    CpuCredits {
        Standard = "standard",
        Unlimited = "unlimited",
    }
}

keyword! {
    Tenancy {
        Default = "default",
        Dedicated = "dedicated",
        Host = "host",
    }
}

keyword! {
    HttpTokens {
        Required = "required",
        Optional = "optional",
    }
}

#[derive(Clone, Debug)]
pub struct MixedInstances {
    pub place: Place,
    pub instances: Vec<Written<String>>,
    pub requirements: Option<InstanceRequirements>,
    pub on_demand_allocation_strategy: Option<Written<OnDemandStrategy>>,
    pub on_demand_base: Option<Written<u32>>,
    /// A percentage.
    pub on_demand_above_base: Option<Written<u32>>,
    pub spot_allocation_strategy: Option<Written<SpotStrategy>>,
    pub spot_instance_pools: Option<Written<u32>>,
}

#[derive(Clone, Debug)]
pub struct InstanceRequirements {
    pub place: Place,
    pub min_cpus: Written<u32>,
    pub max_cpus: Option<Written<u32>>,
    pub min_memory_mib: Written<u32>,
    pub max_memory_mib: Option<Written<u32>>,
    pub excluded_instance_types: Vec<Written<String>>,
}

keyword! {
    OnDemandStrategy {
        Prioritized = "prioritized",
        LowestPrice = "lowest-price",
    }
}

keyword! {
    SpotStrategy {
        LowestPrice = "lowest-price",
        Diversified = "diversified",
        CapacityOptimized = "capacity-optimized",
        CapacityOptimizedPrioritized = "capacity-optimized-prioritized",
        PriceCapacityOptimized = "price-capacity-optimized",
    }
}

#[derive(Clone, Debug)]
pub struct WarmPool {
    pub place: Place,
    pub min_size: Written<u32>,
    pub max_size: Option<Written<u32>>,
    pub enable_lifecycle_hook: Written<bool>,
    pub lifecycle_hook_timeout_seconds: Written<u32>,
}
