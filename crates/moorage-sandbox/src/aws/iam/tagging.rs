//! Tags on roles, instance profiles and OIDC providers.

use serde_json::Value;

use super::entity::{PROFILE, ROLE};
use super::{oidc, page};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::tag_rules::{TagRules, remove_keys};
use crate::document::Document;

const RULES: TagRules =
    TagRules { invalid: "ValidationError", duplicate: "InvalidInput", too_many: "LimitExceeded" };

/// Adds the request's tags. On a role, keys that differ only in case are the same key.
pub fn add(body: &mut Value, call: &Call) -> Result<()> {
    let mut added = call.input.items("Tags").to_vec();
    if call.input.has("RoleName") {
        let key = |tag: &Value| tag.text("Key").to_lowercase();
        for index in 0..added.len() {
            let message = "Duplicate tag keys found. Tag keys are case insensitive.";
            let is_first = !added[..index].iter().any(|it| key(it) == key(&added[index]));
            require(is_first, RULES.duplicate, message)?;
            if let Some(old) = body.items("Tags").iter().find(|it| key(it) == key(&added[index])) {
                added[index].set("Key", old.text("Key"));
            }
        }
    }
    RULES.add(body, &added)
}

pub fn tag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = tagged(cloud, call)?;
    cloud.edit(&arn, |body| add(body, call)).transpose()?;
    Ok(Value::Null)
}

pub fn untag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = tagged(cloud, call)?;
    cloud.edit(&arn, |body| remove_keys(body, &call.input.texts("TagKeys")));
    Ok(Value::Null)
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, body) = tagged(cloud, call)?;
    let tags = body.items("Tags").iter().map(|tag| (tag.text("Key").to_owned(), tag.clone()));
    page(call, "Tags", tags.collect())
}

fn tagged(cloud: &Cloud, call: &Call) -> Result<(String, Value)> {
    if call.input.has("RoleName") {
        ROLE.find(cloud, call)
    } else if call.input.has("InstanceProfileName") {
        PROFILE.find(cloud, call)
    } else {
        oidc::find(cloud, call)
    }
}
