//! Deletes one thing that a listing showed.

use moorage_core::{KindName, Proof};
use moorage_engine::{CloudError, Fate, Freshness};
use serde_json::json;

use super::{listing::Item, sort::Sort};
use crate::{
    arn::{Arn, last_segment},
    client::{Client, Request, Service, found},
    machines,
};

/// The call that deletes a sort by its native id, and that id's parameter.
fn call(sort: Sort) -> Option<(Service, &'static str, &'static str)> {
    Some(match sort {
        Sort::Address => (Service::Ec2, "ReleaseAddress", "AllocationId"),
        Sort::ClassicBalancer => (Service::Elb, "DeleteLoadBalancer", "LoadBalancerName"),
        Sort::Instance => (Service::Ec2, "TerminateInstances", "InstanceId.1"),
        Sort::Interface => (Service::Ec2, "DeleteNetworkInterface", "NetworkInterfaceId"),
        Sort::LaunchTemplate => (Service::Ec2, "DeleteLaunchTemplate", "LaunchTemplateId"),
        Sort::LoadBalancer => (Service::ElbV2, "DeleteLoadBalancer", "LoadBalancerArn"),
        Sort::Rule => (Service::Ec2, "RevokeSecurityGroupIngress", "SecurityGroupRuleId.1"),
        Sort::SecurityGroup => (Service::Ec2, "DeleteSecurityGroup", "GroupId"),
        Sort::Snapshot => (Service::Ec2, "DeleteSnapshot", "SnapshotId"),
        Sort::TargetGroup => (Service::ElbV2, "DeleteTargetGroup", "TargetGroupArn"),
        Sort::Volume => (Service::Ec2, "DeleteVolume", "VolumeId"),
        _ => return None,
    })
}

/// Whether it is a sort that a cluster's controllers make.
pub(super) fn can_remove(sort: Sort) -> bool {
    call(sort).is_some()
}

pub(crate) async fn delete(
    client: &Client,
    kind: &KindName,
    proof: &Proof,
) -> Result<(), CloudError> {
    let sort = Sort::all().find(|sort| sort.kind() == *kind);
    let Some((sort, (service, action, parameter))) = sort.zip(sort.and_then(call)) else {
        let message = format!("a {kind} is not something that a cluster leaves behind");
        return Err(CloudError::new(Fate::Refused, message));
    };
    let (arn, id) = (Arn::of(proof.id())?, proof.server_id().as_str());
    let request = |action, id| Request::new(service, action, json!({parameter: id}));
    match sort {
        Sort::ClassicBalancer if !is_still_the_same(client, arn, proof).await? => {}
        Sort::ClassicBalancer => {
            client.remove(&request(action, last_segment(arn.resource))).await?
        }
        Sort::Instance => {
            client.remove(&request(action, id).idempotent()).await?;
            machines::outwait(client, "instance-id", id).await?;
        }
        Sort::Rule => {
            let mut segments = arn.resource.split('/').skip(1);
            let (group, is_egress) = (segments.next(), segments.next() == Some("egress"));
            let action = if is_egress { "RevokeSecurityGroupEgress" } else { action };
            client.remove(&request(action, id).with("GroupId", group).idempotent()).await?;
        }
        _ => client.remove(&request(action, id).idempotent()).await?,
    }
    Ok(())
}

/// A classic load balancer is deleted by name, and what has the name now may never have been judged.
async fn is_still_the_same(
    client: &Client,
    arn: Arn<'_>,
    proof: &Proof,
) -> Result<bool, CloudError> {
    let sort = Sort::ClassicBalancer;
    let request = sort.listing().with("LoadBalancerNames", vec![last_segment(arn.resource)]);
    let listed = found(client.list(&request, sort.items_path(), Freshness::Fresh).await)?;
    let Some(body) = listed.as_deref().and_then(<[_]>::first) else { return Ok(false) };
    Ok(Item::new(sort, body.clone(), arn)?.server_id() == *proof.server_id())
}
