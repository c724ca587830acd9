//! The tags of groups.

use serde_json::{Value, json};

use super::group::{self, Group};
use super::{check, invalid, page};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result};
use crate::aws::{ec2, tags};
use crate::document::Document;

const RESOURCE_TYPE: &str = "auto-scaling-group";

pub fn complete(tag: &mut Value, group: &str) {
    tag.fill_all(
        &json!({ "ResourceId": group, "ResourceType": RESOURCE_TYPE, "PropagateAtLaunch": true }),
    );
}

pub fn add(group: &mut Group, given: &[Value]) -> Result<()> {
    let mut added = given.to_vec();
    for tag in &mut added {
        complete(tag, group.name());
        check(tag["ResourceId"] == group.name(), "A tag's ResourceId must be the group's name")?;
    }
    ec2::tagging::add(&mut group.body, &added).map_err(|error| match error.code.as_str() {
        "TagLimitExceeded" => ApiError::new("LimitExceeded", error.message),
        _ => invalid(error.message),
    })
}

fn owner(cloud: &Cloud, call: &Call, tag: &Value) -> Result<Group> {
    check(tag["ResourceType"] == RESOURCE_TYPE, "A tag's ResourceType must be auto-scaling-group")?;
    Group::find(cloud, call, tag.text("ResourceId"))
}

/// Instances that are running do not get the new tags.
pub fn create_or_update(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    for tag in call.input.items("Tags") {
        let mut group = owner(cloud, call, tag)?;
        add(&mut group, std::slice::from_ref(tag))?;
        group.store(cloud)?;
    }
    Ok(json!({}))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    for named in call.input.items("Tags") {
        let mut group = owner(cloud, call, named)?;
        tags::remove(&mut group.body, |tag| tag["Key"] == named["Key"]);
        group.store(cloud)?;
    }
    Ok(json!({}))
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let groups = group::listed(cloud, call);
    let mut all: Vec<_> = groups.iter().flat_map(|group| group.items("Tags")).collect();
    for filter in call.input.items("Filters") {
        let member = match filter.text("Name") {
            "auto-scaling-group" => "ResourceId",
            "key" => "Key",
            "propagate-at-launch" => "PropagateAtLaunch",
            "value" => "Value",
            other => return Err(unknown_filter(other)),
        };
        all.retain(|tag| is_among(&tag[member], filter));
    }
    let key = |tag: &Value| format!("{} {}", tag.text("ResourceId"), tag.text("Key"));
    page(call, "Tags", all.into_iter().map(|tag| (key(tag), tag.clone())).collect())
}

/// Tells whether a tag gets its group through a filter. Unlike EC2's, these have no wildcards.
pub fn group_filter(filter: &Value) -> Result<impl Fn(&Value) -> bool> {
    let (key, member) = match filter.text("Name") {
        "tag-key" => (None, "Key"),
        "tag-value" => (None, "Value"),
        name => (Some(name.strip_prefix("tag:").ok_or_else(|| unknown_filter(name))?), "Value"),
    };
    Ok(move |tag: &Value| key.is_none_or(|key| tag["Key"] == key) && is_among(&tag[member], filter))
}

fn is_among(value: &Value, filter: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    filter.texts("Values").contains(&text.as_str())
}

fn unknown_filter(name: &str) -> ApiError {
    invalid(format!("Filter type {name} is not correct."))
}
