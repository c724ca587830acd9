//! What AWS knows of a machine that asks to join a cluster.

use std::net::IpAddr;

use moorage_core::Json;
use moorage_engine::CloudError;
use serde_json::json;

use crate::{
    Aws,
    client::{ApiError, Client, Reply, Request, Service, found},
};

/// A running instance, and the auto scaling group that lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Affiliation {
    pub group: String,
    /// The private addresses of its primary interface.
    pub addresses: Vec<IpAddr>,
    pub dns_name: Option<String>,
    /// The id of the role in its instance profile.
    pub role_id: Option<String>,
}

impl Aws {
    /// `None` unless the instance runs, and one of `groups` has it in service or on its way there.
    pub async fn affiliation(
        &self,
        region: &str,
        instance: &str,
        groups: &[&str],
    ) -> Result<Option<Affiliation>, CloudError> {
        Ok(affiliation(&self.client(region)?, instance, groups).await?)
    }
}

async fn affiliation(
    client: &Client,
    id: &str,
    groups: &[&str],
) -> Result<Option<Affiliation>, ApiError> {
    let request = Request::new(Service::Ec2, "DescribeInstances", json!({"InstanceId": [id]}));
    let reply = found(client.send(&request).await)?.unwrap_or_default();
    let mut instances =
        reply.items("reservationSet").iter().flat_map(|it| it.items("instancesSet"));
    let is_up = |it: &&Json| matches!(it.text("instanceState.name"), Some("pending" | "running"));
    let Some(instance) = instances.find(is_up) else { return Ok(None) };

    // The tag only says which group to ask.
    let is_hint = |tag: &&Json| tag.text("key") == Some("aws:autoscaling:groupName");
    let hint = instance.items("tagSet").iter().find(is_hint).and_then(|tag| tag.text("value"));
    let Some(group) = hint.filter(|group| groups.contains(group)) else { return Ok(None) };
    if !is_serving_in(client, group, id).await? {
        return Ok(None);
    }
    let addresses = ["privateIpAddress", "ipv6Address"].map(|path| instance.text(path));
    Ok(Some(Affiliation {
        group: group.to_owned(),
        addresses: addresses.into_iter().filter_map(|address| address?.parse().ok()).collect(),
        dns_name: instance.text("privateDnsName").map(str::to_owned),
        role_id: role_id(client, instance).await?,
    }))
}

/// A machine in the warm pool, or on its way out, is not to become a node.
async fn is_serving_in(client: &Client, group: &str, id: &str) -> Result<bool, ApiError> {
    let names = json!({"AutoScalingGroupNames": [group]});
    let reply = client
        .send(&Request::new(Service::AutoScaling, "DescribeAutoScalingGroups", names))
        .await?;
    let mut members = reply.items("AutoScalingGroups").iter().flat_map(|it| it.items("Instances"));
    let member = members.find(|member| member.text("InstanceId") == Some(id));
    let state = member.and_then(|member| member.text("LifecycleState"));
    Ok(state.is_some_and(|state| state == "InService" || state.starts_with("Pending")))
}

async fn role_id(client: &Client, instance: &Json) -> Result<Option<String>, ApiError> {
    let Some(profile) = instance.text("iamInstanceProfile.arn") else { return Ok(None) };
    let name = json!({"InstanceProfileName": profile.rsplit('/').next()});
    let reply = found(client.send(&Request::new(Service::Iam, "GetInstanceProfile", name)).await)?;
    let reply = reply.unwrap_or_default();
    Ok(reply.texts("InstanceProfile.Roles", "RoleId").first().map(|id| (*id).to_owned()))
}
