//! What keeps a resource from being deleted.

use super::kind::{Kind, names};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};

/// Where either generation of load balancer names what it uses.
const BALANCER_PATHS: &[&str] =
    &["SecurityGroups", "Subnets", "AvailabilityZones.SubnetId", "VpcId", "VPCId"];

/// Whether any resource of these kinds has `id` at the kind's path, or a load balancer uses it.
///
/// Interfaces are not enough to go by, since a planted balancer, gateway or instance has none.
pub fn is_held(cloud: &Cloud, call: &Call, id: &str, holders: &[(&Kind, &str)]) -> bool {
    let mut balancers = cloud.list(&call.arn("elasticloadbalancing", "loadbalancer/"));
    holders.iter().any(|(kind, path)| !kind.naming(cloud, call, path, id).is_empty())
        || balancers.any(|(_, body)| BALANCER_PATHS.iter().any(|path| names(body, path, id)))
}

pub fn refuse_if(is_held: bool, kind: &Kind, id: &str) -> Result<()> {
    let message = format!("The {} '{id}' has dependencies and cannot be deleted.", kind.noun);
    require(!is_held, "DependencyViolation", message)
}
