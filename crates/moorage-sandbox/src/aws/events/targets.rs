//! A rule's targets. What a target names need not exist.

use serde_json::{Value, json};

use super::{INVALID, PAGING, check_name, check_unmanaged, find, rule_arn};
use crate::aws::arn::{Arn, tail};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

const MAX_PER_RULE: usize = 5;

/// A target replaces the one that has its id.
pub fn put(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, rule) = find(cloud, call, "Rule")?;
    check_unmanaged(&rule, call)?;
    let mut targets = rule.items("Targets").to_vec();
    for target in call.input.items("Targets") {
        check_name(target.text("Id"))?;
        let message = format!("Parameter {} is not a valid ARN.", target.text("Arn"));
        require(Arn::parse(target.text("Arn")).is_some(), INVALID, message)?;
        match targets.iter_mut().find(|old| old["Id"] == target["Id"]) {
            Some(old) => old.clone_from(target),
            None => targets.push(target.clone()),
        }
    }
    let message = "The requested resource exceeds the maximum number allowed.";
    require(targets.len() <= MAX_PER_RULE, "LimitExceededException", message)?;
    Ok(store(cloud, &arn, targets))
}

pub fn remove(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, rule) = find(cloud, call, "Rule")?;
    check_unmanaged(&rule, call)?;
    let mut targets = rule.items("Targets").to_vec();
    targets.retain(|target| !call.input.items("Ids").contains(&target["Id"]));
    Ok(store(cloud, &arn, targets))
}

fn store(cloud: &mut Cloud, arn: &str, targets: Vec<Value>) -> Value {
    cloud.edit(arn, |rule| rule.set_items("Targets", targets));
    json!({ "FailedEntryCount": 0, "FailedEntries": [] })
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, rule) = find(cloud, call, "Rule")?;
    let targets = rule.items("Targets").iter().map(|it| (it.text("Id").to_owned(), it.clone()));
    PAGING.reply(call, "Targets", targets.collect())
}

pub fn list_rules(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let is_wanted = |target: &Value| target["Arn"] == call.input["TargetArn"];
    let names = (cloud.list_seen(&rule_arn(call, "")?))
        .filter(|(_, rule)| rule.items("Targets").iter().any(is_wanted))
        .map(|(arn, _)| (arn.to_owned(), tail(arn).into()));
    PAGING.reply(call, "RuleNames", names.collect())
}
