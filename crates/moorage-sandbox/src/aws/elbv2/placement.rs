//! Where a load balancer of any generation stands: its subnets, its security groups, and the
//! network interfaces by which it holds them.

use serde_json::{Value, json};

use super::{INVALID, MISCONFIGURED};
use crate::aws::call::{Call, pick, stable_hex};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::ec2::{self, interface::INTERFACE};
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub const PUBLIC: &str = "internet-facing";
const MAX_SECURITY_GROUPS: usize = 5;

/// The subnets with these ids, which must be in one VPC and in different zones.
pub fn subnets(cloud: &Cloud, call: &Call, ids: &[&str], scheme: &str) -> Result<Vec<Value>> {
    require(!ids.is_empty(), INVALID, "At least one subnet must be specified")?;
    let mut subnets: Vec<Value> = Vec::new();
    for id in ids {
        let subnet = (ec2::find(cloud, call, id).filter(|_| id.starts_with("subnet-")))
            .ok_or_else(|| {
                ApiError::new("SubnetNotFound", format!("The subnet ID '{id}' is not valid"))
            })?;
        let message = format!("The subnet '{id}' has no IPv4 addresses");
        require(!subnet.flag("Ipv6Native"), "InvalidSubnet", message)?;
        for other in &subnets {
            require(
                is_in(&subnet, other.text("VpcId")),
                "InvalidSubnet",
                "The subnets must be in one VPC",
            )?;
            let message = "A load balancer cannot be attached to multiple subnets in the same \
                           Availability Zone";
            require(
                other["AvailabilityZone"] != subnet["AvailabilityZone"],
                MISCONFIGURED,
                message,
            )?;
        }
        subnets.push(subnet);
    }
    if let Some(vpc) = subnets[0].given("VpcId").filter(|_| scheme == PUBLIC) {
        let mut attachments = (cloud.list(&call.arn("ec2", "internet-gateway/")))
            .flat_map(|(_, gateway)| gateway.items("Attachments"));
        let has_gateway = attachments.any(|attachment| attachment.text("VpcId") == vpc);
        require(has_gateway, "InvalidSubnet", format!("VPC {vpc} has no internet gateway"))?;
    }
    Ok(subnets)
}

pub fn check_security_groups(cloud: &Cloud, call: &Call, ids: &[&str], vpc: &str) -> Result<()> {
    let message = format!("A load balancer can have at most {MAX_SECURITY_GROUPS} security groups");
    require(ids.len() <= MAX_SECURITY_GROUPS, MISCONFIGURED, message)?;
    for id in ids {
        let group = ec2::find(cloud, call, id).filter(|_| id.starts_with("sg-"));
        let message = format!("Security group '{id}' does not exist");
        let group = group.ok_or_else(|| ApiError::new("InvalidSecurityGroup", message))?;
        require(is_in(&group, vpc), MISCONFIGURED, "One or more security groups are invalid")?;
    }
    Ok(())
}

/// What was planted without a VPC fits any.
pub fn is_in(resource: &Value, vpc: &str) -> bool {
    vpc.is_empty() || resource.given("VpcId").is_none_or(|own| own == vpc)
}

/// The id of the hosted zone that a region's load balancers of one type have their names in.
pub fn hosted_zone(region: &str, balancer_type: &str) -> String {
    format!("Z{}", stable_hex(&format!("{region} {balancer_type}"), 13).to_uppercase())
}

/// A load balancer's network interfaces, which EC2 knows by their description.
pub struct Interfaces {
    description: String,
    is_network: bool,
}

impl Interfaces {
    pub fn of(balancer_arn: &str) -> Self {
        let name = balancer_arn.split_once('/').map_or("", |(_, name)| name);
        Self { description: format!("ELB {name}"), is_network: name.starts_with("net/") }
    }

    /// `mapping` has a `SubnetId`, and may have an `AllocationId` or a `PrivateIPv4Address`.
    pub fn add(
        &self,
        cloud: &mut Cloud,
        call: &Call,
        mapping: &Value,
        groups: &[&str],
    ) -> Result<()> {
        let mut request = pick(mapping, &["SubnetId", "AllocationId"]);
        request.fill_all(&json!({
            "PrivateIpAddress": mapping["PrivateIPv4Address"],
            "Groups": groups,
            "Description": self.description,
            "InterfaceType": if self.is_network { "network_load_balancer" } else { "interface" },
            "RequesterId": "amazon-elb",
        }));
        ec2::interface::lend(cloud, call, &request).map(drop)
    }

    pub fn set_groups(&self, cloud: &mut Cloud, call: &Call, groups: &[&str]) {
        let identify = |id: &&str| {
            pick(&ec2::find(cloud, call, id).unwrap_or_default(), &["GroupId", "GroupName"])
        };
        let groups: Value = groups.iter().map(identify).collect();
        for id in INTERFACE.ids_naming(cloud, call, "Description", &self.description) {
            INTERFACE.edit(cloud, call, &id, |interface| interface.set("Groups", groups.clone()));
        }
    }

    pub fn release_outside(&self, cloud: &mut Cloud, call: &Call, subnets: &[&str]) {
        let own = INTERFACE.naming(cloud, call, "Description", &self.description).into_iter();
        let outside = own.filter(|(_, interface)| !subnets.contains(&interface.text("SubnetId")));
        for id in outside.map(|(id, _)| id.to_owned()).collect::<Vec<_>>() {
            INTERFACE.later(cloud, call, &id, Step::Remove);
        }
    }

    /// They go on holding their subnets and security groups for as long as an operation takes.
    pub fn release(&self, cloud: &mut Cloud, call: &Call) {
        ec2::interface::recall(cloud, call, &self.description);
    }
}
