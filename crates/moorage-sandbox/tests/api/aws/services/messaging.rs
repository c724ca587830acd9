use serde_json::{Value, json};

use super::Aws;

const PATTERN: &str = r#"{"source": ["aws.ec2"]}"#;

fn sqs(aws: &Aws, action: &str, body: Value) -> Value {
    aws.json("sqs", &format!("AmazonSQS.{action}"), body)
}

fn events(aws: &Aws, action: &str, body: Value) -> Value {
    aws.json("events", &format!("AWSEvents.{action}"), body)
}

#[test]
fn creating_a_queue_again_returns_it_unless_the_settings_differ() {
    let aws = Aws::start();
    let create = |attributes: Value| {
        sqs(&aws, "CreateQueue", json!({ "QueueName": "drain", "Attributes": attributes }))
    };
    let made = create(json!({ "MessageRetentionPeriod": "300" }));
    assert_eq!(made["QueueUrl"], "https://sqs.us-test-1.amazonaws.com/123456789012/drain");
    assert_eq!(create(json!({ "VisibilityTimeout": "30" })), made);

    for (attributes, code) in [
        (json!({ "MessageRetentionPeriod": "600" }), "QueueNameExists"),
        (json!({ "MessageRetentionPeriod": "59" }), "InvalidAttributeValue"),
        (json!({ "Policy": "{}" }), "InvalidAttributeValue"),
        (json!({ "QueueArn": "mine" }), "InvalidAttributeName"),
    ] {
        assert_eq!(create(attributes)["__type"], format!("com.amazonaws.sqs#{code}"));
    }
    assert!(sqs(&aws, "CreateQueue", json!({ "QueueName": "a.b" }))["__type"].is_string());
}

#[test]
fn the_name_of_a_deleted_queue_is_not_free_at_once() {
    let (aws, name) = (Aws::slow(), json!({ "QueueName": "drain" }));
    sqs(&aws, "DeleteQueue", sqs(&aws, "CreateQueue", name.clone()));
    assert_eq!(sqs(&aws, "CreateQueue", name)["__type"], "com.amazonaws.sqs#QueueDeletedRecently");
}

#[test]
fn a_planted_queue_is_seen_at_once_and_a_new_one_late() {
    let aws = Aws::lagging();
    aws.plant("arn:aws:sqs:us-test-1:123456789012:old", json!({ "Tags": { "team": "web" } }));
    let new = sqs(&aws, "CreateQueue", json!({ "QueueName": "new" }));
    assert_eq!(sqs(&aws, "ListQueueTags", new)["__type"], "com.amazonaws.sqs#QueueDoesNotExist");
    assert_eq!(sqs(&aws, "ListQueues", json!({ "QueueNamePrefix": "n" })), json!({}));

    let old = sqs(&aws, "GetQueueUrl", json!({ "QueueName": "old" }));
    assert_eq!(sqs(&aws, "ListQueueTags", old), json!({ "Tags": { "team": "web" } }));
}

#[test]
fn putting_a_rule_again_replaces_its_settings_and_leaves_its_tags() {
    let aws = Aws::start();
    let tags = |value: &str| json!([{ "Key": "owner", "Value": value }]);
    let first =
        json!({ "Name": "spot", "EventPattern": PATTERN, "Description": "a", "Tags": tags("a") });
    let arn = events(&aws, "PutRule", first)["RuleArn"].take();
    events(
        &aws,
        "PutRule",
        json!({ "Name": "spot", "ScheduleExpression": "rate(1 day)", "Tags": tags("b") }),
    );

    let rule = events(&aws, "DescribeRule", json!({ "Name": "spot" }));
    assert!(rule["EventPattern"].is_null() && rule["Description"].is_null(), "{rule}");
    assert_eq!(
        events(&aws, "ListTagsForResource", json!({ "ResourceARN": arn }))["Tags"],
        tags("a")
    );
    let flat = json!({ "Name": "spot", "EventPattern": r#"{"source": "aws.ec2"}"# });
    assert_eq!(events(&aws, "PutRule", flat)["__type"], "InvalidEventPatternException");
}

#[test]
fn a_rule_with_targets_cannot_be_deleted() {
    let (aws, name) = (Aws::start(), json!({ "Name": "spot" }));
    let targets = json!({ "Rule": "spot", "Targets": [{ "Id": "1", "Arn": "arn:aws:sqs:r:1:q" }] });
    assert_eq!(events(&aws, "PutTargets", targets.clone())["__type"], "ResourceNotFoundException");
    events(&aws, "PutRule", json!({ "Name": "spot", "EventPattern": PATTERN }));
    assert_eq!(events(&aws, "PutTargets", targets)["FailedEntryCount"], 0);
    assert_eq!(events(&aws, "DeleteRule", name.clone())["__type"], "ValidationException");

    events(&aws, "RemoveTargets", json!({ "Rule": "spot", "Ids": ["1"] }));
    for _ in 0..2 {
        assert_eq!(events(&aws, "DeleteRule", name.clone()), json!({}));
    }
    assert!(aws.resources().is_empty());
}
