//! EventBridge: rules on the default bus. No event is ever sent.
//!
//! A rule's body also holds its `Targets` and `Tags`.

mod targets;

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::arn::{ACCOUNT, tail};
use super::call::Call;
use super::cloud::Cloud;
use super::error::{ApiError, Result, require};
use super::page::Paging;
use super::schema::Schema;
use super::service::Service;
use super::tag_rules::{TagRules, remove_keys};
use crate::document::{Document, entries};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("events.schema")));

pub static SERVICE: Service = Service {
    signing_name: "events",
    schema: &SCHEMA,
    throttling: "ThrottlingException",
    kind: |arn| (arn.noun() == "rule").then_some("aws.events.rule"),
    actions: &[
        ("PutRule", put),
        ("DescribeRule", |cloud, call| Ok(find(cloud, call, "Name")?.1)),
        ("ListRules", list),
        ("EnableRule", |cloud, call| set_state(cloud, call, "ENABLED")),
        ("DisableRule", |cloud, call| set_state(cloud, call, "DISABLED")),
        ("DeleteRule", delete),
        ("PutTargets", targets::put),
        ("RemoveTargets", targets::remove),
        ("ListTargetsByRule", targets::list),
        ("ListRuleNamesByTarget", targets::list_rules),
        ("TagResource", tag),
        ("UntagResource", untag),
        ("ListTagsForResource", list_tags),
    ],
};

const INVALID: &str = "ValidationException";
const NOT_FOUND: &str = "ResourceNotFoundException";
const TAGS: TagRules = TagRules { invalid: INVALID, duplicate: INVALID, too_many: INVALID };
const PAGING: Paging = Paging {
    token: "NextToken",
    next_token: "NextToken",
    limit: "Limit",
    default_limit: 100,
    bad_token: "InvalidToken",
};

/// Makes a rule, or replaces all the settings of one that exists and leaves its tags alone.
fn put(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = rule_arn(call, call.input.text("Name"))?;
    check_trigger(&call.input)?;
    let settle = |rule: &mut Value| {
        for member in ["EventPattern", "ScheduleExpression", "Description", "RoleArn"] {
            rule.set(member, call.input.given(member));
        }
        rule.set("State", call.input.given("State").unwrap_or("ENABLED"));
    };
    if let Some(rule) = cloud.get(&arn) {
        check_unmanaged(rule, call)?;
        cloud.edit(&arn, settle);
    } else {
        let mut rule = complete(&arn, json!({}));
        settle(&mut rule);
        TAGS.add(&mut rule, call.input.items("Tags"))?;
        cloud.create(&arn, rule);
    }
    Ok(json!({ "RuleArn": arn }))
}

fn check_trigger(input: &Value) -> Result<()> {
    let (pattern, schedule) = (input.given("EventPattern"), input.given("ScheduleExpression"));
    let message = "Parameter(s) EventPattern or ScheduleExpression must be specified.";
    require(pattern.or(schedule).is_some(), INVALID, message)?;
    let is_schedule = |text: &str| matches!(text.split_once('('), Some(("rate" | "cron", _)));
    require(schedule.is_none_or(is_schedule), INVALID, "ScheduleExpression is not valid.")?;
    let is_valid = |text| serde_json::from_str(text).is_ok_and(|pattern| is_pattern(&pattern));
    let message = "Event pattern is not valid. Reason: each value must be an object or an array";
    require(pattern.is_none_or(is_valid), "InvalidEventPatternException", message)
}

fn is_pattern(pattern: &Value) -> bool {
    let is_filter = |value: &Value| value.as_array().is_some_and(|it| !it.is_empty());
    entries(pattern).next().is_some()
        && entries(pattern).all(|(_, value)| is_filter(value) || is_pattern(value))
}

fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let rules = (cloud.list_seen(&rule_arn(call, call.input.text("NamePrefix"))?))
        .map(|(arn, rule)| (arn.to_owned(), complete(arn, rule.into_owned())));
    PAGING.reply(call, "Rules", rules.collect())
}

fn set_state(cloud: &mut Cloud, call: &Call, state: &str) -> Result<Value> {
    let (arn, rule) = find(cloud, call, "Name")?;
    check_unmanaged(&rule, call)?;
    cloud.edit(&arn, |rule| rule.set("State", state));
    Ok(Value::Null)
}

/// Succeeds if there is no such rule.
fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = rule_arn(call, call.input.text("Name"))?;
    if let Some(rule) = cloud.get(&arn) {
        check_unmanaged(rule, call)?;
        let message = "Rule can't be deleted since it has targets.";
        require(rule.items("Targets").is_empty(), INVALID, message)?;
        cloud.remove(&arn);
    }
    Ok(Value::Null)
}

fn tag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = at(cloud, call.input.text("ResourceARN"))?;
    cloud.edit(&arn, |rule| TAGS.add(rule, call.input.items("Tags"))).transpose()?;
    Ok(Value::Null)
}

fn untag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = at(cloud, call.input.text("ResourceARN"))?;
    cloud.edit(&arn, |rule| remove_keys(rule, &call.input.texts("TagKeys")));
    Ok(Value::Null)
}

fn list_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(json!({ "Tags": at(cloud, call.input.text("ResourceARN"))?.1.items("Tags") }))
}

/// The rule that a member of the request names.
fn find(cloud: &Cloud, call: &Call, member: &str) -> Result<(String, Value)> {
    at(cloud, &rule_arn(call, call.input.text(member))?)
}

fn at(cloud: &Cloud, arn: &str) -> Result<(String, Value)> {
    let rule = cloud.seen(arn).filter(|_| arn.contains(":rule/")).ok_or_else(|| {
        ApiError::new(NOT_FOUND, format!("Rule {} does not exist on EventBus default.", tail(arn)))
    })?;
    Ok((arn.to_owned(), complete(arn, rule.into_owned())))
}

fn rule_arn(call: &Call, name: &str) -> Result<String> {
    let bus = tail(call.input.given("EventBusName").unwrap_or("default"));
    require(bus == "default", NOT_FOUND, format!("Event bus {bus} does not exist."))?;
    check_name(name)?;
    Ok(call.arn("events", &format!("rule/{name}")))
}

fn check_name(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    let message = format!(r"Value '{name}' must satisfy the pattern [\.\-_A-Za-z0-9]+");
    require(name.chars().all(is_allowed), INVALID, message)
}

fn check_unmanaged(rule: &Value, call: &Call) -> Result<()> {
    let message = format!("The rule is managed by {}.", rule.text("ManagedBy"));
    require(!rule.has("ManagedBy") || call.input.flag("Force"), "ManagedRuleException", message)
}

fn complete(arn: &str, mut rule: Value) -> Value {
    rule.fill_all(&json!({
        "Name": tail(arn),
        "Arn": arn,
        "State": "ENABLED",
        "EventBusName": "default",
        "CreatedBy": ACCOUNT,
    }));
    rule
}
