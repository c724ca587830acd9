//! Auto Scaling: groups of machines, with their lifecycle hooks and warm pools.

mod group;
mod group_fields;
mod group_update;
mod hook;
mod launch;
pub(crate) mod members;
mod warm_pool;

use moorage_core::Json;
use moorage_engine::Freshness;
use serde_json::json;

use crate::{
    client::{ApiError, Client, Reply, Request, Service},
    kind::Kind,
};

pub(crate) const KINDS: &[&dyn Kind] = &[&group::Group, &hook::Hook, &warm_pool::WarmPool];

/// The tag that AWS puts on a group's machines, and that nobody else can set.
pub(crate) const MEMBER_TAG: &str = "aws:autoscaling:groupName";

/// The field that holds a group's ARN.
const GROUP: &str = "autoscaling_group_arn";
/// In a group's ARN, this comes between the id that AWS chose and the name.
const BEFORE_NAME: &str = ":autoScalingGroupName/";
const NAME: &str = "AutoScalingGroupName";

pub(crate) fn listing() -> Request {
    Request::new(Service::AutoScaling, "DescribeAutoScalingGroups", json!({"MaxRecords": 100}))
}

fn name_in(arn: &str) -> &str {
    arn.split_once(BEFORE_NAME).map_or(arn, |(_, name)| name)
}

fn on_group(action: &'static str, arn: &str) -> Request {
    Request::new(Service::AutoScaling, action, json!({NAME: name_in(arn)}))
}

/// The group that has the name in `arn`, whether or not it has that ARN.
async fn namesake(
    client: &Client,
    arn: &str,
    freshness: Freshness,
) -> Result<Option<Json>, ApiError> {
    let name = name_in(arn);
    let request = match freshness {
        Freshness::Survey => listing(),
        _ => listing().with("AutoScalingGroupNames", vec![name]),
    };
    let groups = client.list(&request, "AutoScalingGroups", freshness).await?;
    Ok(groups.iter().find(|group| group.text(NAME) == Some(name)).cloned())
}

async fn group_at(
    client: &Client,
    arn: &str,
    freshness: Freshness,
) -> Result<Option<Json>, ApiError> {
    let group = namesake(client, arn, freshness).await?;
    Ok(group.filter(|group| group.text("AutoScalingGroupARN") == Some(arn)))
}

/// This service has no code for "not found", and says so in words.
fn unless_missing<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.has_code("ValidationError") && error.message.contains(" found") => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
