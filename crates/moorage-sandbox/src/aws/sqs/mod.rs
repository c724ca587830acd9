//! The Simple Queue Service: queues, with no messages.
//!
//! A queue's body has the maps `Attributes` and `Tags`.

mod attributes;

use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::arn::ACCOUNT;
use super::call::Call;
use super::cloud::Cloud;
use super::error::{ApiError, Result};
use super::page::Paging;
use super::schema::Schema;
use super::service::Service;
use super::tag_rules::TagRules;
use crate::document::{Document, entries};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("sqs.schema")));

pub static SERVICE: Service = Service {
    signing_name: "sqs",
    schema: &SCHEMA,
    throttling: "RequestThrottled",
    kind: |_| Some("aws.sqs.queue"),
    actions: &[
        ("CreateQueue", create),
        ("GetQueueUrl", get_url),
        ("ListQueues", list),
        ("DeleteQueue", delete),
        ("GetQueueAttributes", attributes::get),
        ("SetQueueAttributes", attributes::set),
        ("TagQueue", tag),
        ("UntagQueue", untag),
        ("ListQueueTags", list_tags),
    ],
};

const INVALID: &str = "InvalidParameterValue";
const TAGS: TagRules = TagRules { invalid: INVALID, duplicate: INVALID, too_many: INVALID };
const PAGING: Paging = Paging {
    token: "NextToken",
    next_token: "NextToken",
    limit: "MaxResults",
    default_limit: 1000,
    bad_token: INVALID,
};

/// Returns the queue that has the name already, unless the request contradicts it.
fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text("QueueName");
    check_name(name, call.input.at("Attributes").text("FifoQueue") == "true")?;
    let arn = call.arn("sqs", name);
    let mut queue =
        json!({ "Attributes": { "CreatedTimestamp": call.now.as_second().to_string() } });
    attributes::apply(&mut queue, call)?;
    add_tags(&mut queue, call.input.at("tags"))?;

    if let Some(existing) = cloud.get(&arn) {
        let (old, new) = (attributes::all(&arn, existing), attributes::all(&arn, &queue));
        let differing = (entries(call.input.at("Attributes")).map(|(name, _)| name))
            .find(|&name| old[name] != new[name])
            .map(|name| format!("a different value for attribute {name}"))
            .or_else(|| {
                let differs = queue.has("Tags") && queue["Tags"] != existing["Tags"];
                differs.then(|| "different tags".to_owned())
            });
        if let Some(what) = differing {
            let message = format!("A queue already exists with the same name and {what}");
            return Err(error("QueueNameExists", "QueueAlreadyExists", message));
        }
    } else if is_recently_deleted(cloud, call, &arn) {
        let message = "You must wait 60 seconds after deleting a queue before you can create \
                       another with the same name.";
        let legacy = "AWS.SimpleQueueService.QueueDeletedRecently";
        return Err(error("QueueDeletedRecently", legacy, message));
    } else {
        cloud.create(&arn, queue);
    }
    Ok(json!({ "QueueUrl": url(call, name) }))
}

fn check_name(name: &str, is_fifo: bool) -> Result<()> {
    let stem = if is_fifo { name.strip_suffix(".fifo").unwrap_or_default() } else { name };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if stem.is_empty() || name.len() > 80 || !stem.chars().all(is_allowed) {
        let message = "Can only include alphanumeric characters, hyphens, or underscores. \
                       1 to 80 in length. A FIFO queue's name ends with .fifo";
        return Err(error("InvalidParameterValueException", INVALID, message));
    }
    Ok(())
}

fn get_url(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text("QueueName");
    let owner = call.input.given("QueueOwnerAWSAccountId").unwrap_or(ACCOUNT);
    find_named(cloud, call, owner, name)?;
    Ok(json!({ "QueueUrl": url(call, name) }))
}

fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let common = call.arn("sqs", "").len();
    let queues = (cloud.list_seen(&call.arn("sqs", call.input.text("QueueNamePrefix"))))
        .map(|(arn, _)| (arn.to_owned(), url(call, &arn[common..]).into()));
    let mut reply = PAGING.reply(call, "QueueUrls", queues.collect())?;
    reply.set_items("QueueUrls", reply.items("QueueUrls").to_vec());
    // Without a limit the list is cut short, and nothing says so.
    if !call.input.has("MaxResults") {
        reply.unset("NextToken");
    }
    Ok(reply)
}

fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = find(cloud, call)?;
    cloud.remove(&arn);
    cloud.set_note(&deletion_note(&arn), call.now.to_string().into());
    Ok(Value::Null)
}

/// The minute for which AWS keeps a name from being used again is the time of an operation here.
fn is_recently_deleted(cloud: &Cloud, call: &Call, arn: &str) -> bool {
    (cloud.note(&deletion_note(arn)).and_then(Value::as_str))
        .and_then(|time| time.parse::<Timestamp>().ok())
        .is_some_and(|time| call.now.duration_since(time).unsigned_abs() < call.operation_time)
}

fn deletion_note(arn: &str) -> String {
    format!("deleted {arn}")
}

fn tag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = find(cloud, call)?;
    cloud.edit(&arn, |queue| add_tags(queue, call.input.at("Tags"))).transpose()?;
    Ok(Value::Null)
}

fn untag(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, queue), keys) = (find(cloud, call)?, call.input.texts("TagKeys"));
    let mut tags = tag_list(queue.at("Tags"));
    tags.retain(|tag| !keys.contains(&tag.text("Key")));
    cloud.edit(&arn, |queue| queue.set("Tags", tag_map(&tags)));
    Ok(Value::Null)
}

fn list_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(json!({ "Tags": tag_map(&tag_list(find(cloud, call)?.1.at("Tags"))) }))
}

fn add_tags(queue: &mut Value, added: &Value) -> Result<()> {
    let mut listed = json!({ "Tags": tag_list(queue.at("Tags")) });
    TAGS.add(&mut listed, &tag_list(added))?;
    queue.set("Tags", tag_map(listed.items("Tags")));
    Ok(())
}

/// A planted queue may have its tags in a list, as other resources do.
fn tag_list(tags: &Value) -> Vec<Value> {
    let pairs = entries(tags).map(|(key, value)| json!({ "Key": key, "Value": value }));
    pairs.chain(tags.as_array().into_iter().flatten().cloned()).collect()
}

fn tag_map(tags: &[Value]) -> Option<Map<String, Value>> {
    let pairs = tags.iter().map(|tag| (tag.text("Key").into(), tag.text("Value").into()));
    (!tags.is_empty()).then(|| pairs.collect())
}

fn url(call: &Call, name: &str) -> String {
    format!("https://sqs.{}.amazonaws.com/{ACCOUNT}/{name}", call.region)
}

/// The queue at the request's `QueueUrl`, whose host does not matter.
fn find(cloud: &Cloud, call: &Call) -> Result<(String, Value)> {
    let mut segments = call.input.text("QueueUrl").rsplit('/');
    let name = segments.next().unwrap_or_default();
    find_named(cloud, call, segments.next().unwrap_or(ACCOUNT), name)
}

fn find_named(cloud: &Cloud, call: &Call, owner: &str, name: &str) -> Result<(String, Value)> {
    let arn = call.arn("sqs", name);
    let queue = cloud.seen(&arn).filter(|_| owner == ACCOUNT).ok_or_else(|| {
        let legacy = "AWS.SimpleQueueService.NonExistentQueue";
        error("QueueDoesNotExist", legacy, "The specified queue does not exist.")
    })?;
    Ok((arn, queue.into_owned()))
}

fn error(code: &str, query_code: &'static str, message: impl Into<String>) -> ApiError {
    ApiError::new(format!("com.amazonaws.sqs#{code}"), message).with_query_code(query_code)
}
