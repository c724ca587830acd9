//! The wording of each mark that ties something to a cluster. Ledgers keep these texts, so none
//! may change.

use moorage_core::Identity;

/// The tag that a cluster's controllers are told to put on all that they make.
pub(super) const UID_KEY: &str = "moorage-cluster";

pub(crate) fn uid(uid: &str) -> Identity {
    Identity::new(format!("the tag {UID_KEY}={uid}"))
}

/// A likeness: an earlier cluster may have had the name, and so may one in another VPC.
pub(crate) fn name(cluster: &str) -> Identity {
    Identity::new(format!("the cluster name {cluster}"))
}

/// An identity only of a cluster that made the VPC.
pub(crate) fn name_in_vpc(cluster: &str, vpc: &str) -> Identity {
    Identity::new(format!("the cluster name {cluster} in {vpc}"))
}

/// For a rule, the group that it is in.
pub(crate) fn security_group(id: &str) -> Identity {
    Identity::new(format!("security group {id}"))
}

/// The name that a Service's load balancer has, if the cloud controller makes it one.
pub(crate) fn service(uid: &str) -> Identity {
    let letters = "a".chars().chain(uid.chars().filter(|c| *c != '-'));
    load_balancer(&letters.take(32).collect::<String>())
}

/// The cloud controller names a load balancer after its Service's uid.
pub(super) fn load_balancer(name: &str) -> Identity {
    Identity::new(format!("load balancer name {name}"))
}

pub(super) fn address(allocation: &str) -> Identity {
    Identity::new(format!("address {allocation}"))
}
