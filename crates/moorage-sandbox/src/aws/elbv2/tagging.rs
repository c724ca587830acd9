//! Tags on load balancers, target groups and listeners.

use serde_json::{Value, json};

use super::{BALANCER, Family, INVALID, LISTENER, TAGS, check_count, listener};
use crate::aws::arn::Arn;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::tag_rules::remove_keys;
use crate::document::Document;

pub fn add(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    for (arn, _) in tagged(cloud, call)? {
        cloud.edit(arn, |body| TAGS.add(body, call.input.items("Tags"))).transpose()?;
    }
    Ok(Value::Null)
}

pub fn remove(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    for (arn, _) in tagged(cloud, call)? {
        cloud.edit(arn, |body| remove_keys(body, &call.input.texts("TagKeys")));
    }
    Ok(Value::Null)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let describe =
        |(arn, body): (_, Value)| json!({ "ResourceArn": arn, "Tags": body.items("Tags") });
    Ok(
        json!({ "TagDescriptions": tagged(cloud, call)?.into_iter().map(describe).collect::<Value>() }),
    )
}

fn tagged<'a>(cloud: &Cloud, call: &'a Call) -> Result<Vec<(&'a str, Value)>> {
    let arns = call.input.texts("ResourceArns");
    require(!arns.is_empty(), INVALID, "At least one resource ARN must be specified")?;
    check_count(arns.len())?;
    let find = |arn| match Arn::parse(arn).as_ref().and_then(Family::of).unwrap_or(&BALANCER) {
        family if family.kind == LISTENER.kind => listener::find(cloud, arn),
        family => family.find(cloud, arn),
    };
    arns.into_iter().map(|arn| Ok((arn, find(arn)?))).collect()
}
