//! What only an audit lists. None of it holds anything that a controller makes.

use std::collections::HashSet;

use futures::{future::try_join_all, join, try_join};
use moorage_core::{
    Json, KindName, ResourceId, STAMP_KEY, Uid, Value,
    inventory::{Entry, Role},
};
use moorage_engine::Freshness::Fresh;
use serde_json::json;

use super::traces;
use crate::{
    arn::{Arn, last_segment},
    client::{ApiError, Client, Reply, Request, Service, found},
    tags::{self, Tags},
};

const VPC: &str = "aws.ec2.vpc";
const KEY_PAIR: &str = "aws.ec2.key_pair";
const QUEUE: &str = "aws.sqs.queue";
const RULE: &str = "aws.events.rule";

/// kOps keeps at least this much of a cluster's name in that of a queue or a rule.
const UNCUT: usize = 33;

/// How the names of the termination handler's queue and rules end.
const HANDLER_ENDINGS: [&str; 6] = [
    "-nth",
    "-ASGLifecycle",
    "-InstanceScheduledChange",
    "-InstanceStateChange",
    "-RebalanceRecommendation",
    "-SpotInterruption",
];

/// A kind, and all of it.
type Listing = (&'static str, Result<Vec<Entry>, ApiError>);

pub(super) async fn vpcs(client: &Client, place: Arn<'_>) -> Listing {
    let request = Request::new(Service::Ec2, "DescribeVpcs", json!({"MaxResults": 1000}));
    (VPC, of_ec2(client, place, &request, VPC, ["vpcSet", "vpcId", "vpc"]).await)
}

/// What kOps deletes by name, as far as it could be one of the clusters' in `known`.
pub(super) async fn claimable(client: &Client, place: Arn<'_>, known: &[Entry]) -> [Listing; 3] {
    let names = known.iter().flat_map(|entry| &entry.traces).filter_map(|it| it.name.as_deref());
    let starts: HashSet<_> = names.map(|name| start_of(name, UNCUT)).collect();
    // Each of these takes a request of its own, so those of no cluster are left out.
    let matters = |name: &str| {
        HANDLER_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || (1..=UNCUT).any(|length| starts.contains(&start_of(name, length)))
    };
    let request = Request::new(Service::Ec2, "DescribeKeyPairs", json!({}));
    let (keys, queues, rules) = join!(
        of_ec2(client, place, &request, KEY_PAIR, ["keySet", "keyName", "key-pair"]),
        queues(client, place, &matters),
        rules(client, &matters),
    );
    [(KEY_PAIR, keys), (QUEUE, queues), (RULE, rules)]
}

fn start_of(name: &str, length: usize) -> String {
    name.get(..length).unwrap_or(name).replace('.', "-")
}

fn entry(kind: &str, id: ResourceId, name: &str, tags: &Tags, created: Option<&str>) -> Entry {
    Entry {
        created: created.map(str::to_owned),
        stamp: tags.get(STAMP_KEY).map(|owner| Uid::new(owner.as_str())),
        traces: traces::in_tags(tags),
        ..Entry::plain(KindName::new(kind), id, name)
    }
}

async fn of_ec2(
    client: &Client,
    place: Arn<'_>,
    request: &Request,
    kind: &str,
    [items, name, in_arn]: [&str; 3],
) -> Result<Vec<Entry>, ApiError> {
    let read = |body: &Json| {
        let name = body.required(name)?;
        let resource = format!("{in_arn}/{name}");
        let id = Arn { service: "ec2", ..place.beside(&resource) }.id();
        Ok(entry(kind, id, name, &tags::decode(body.items("tagSet")), body.text("createTime")))
    };
    client.list(request, items, Fresh).await?.iter().map(read).collect()
}

async fn queues(
    client: &Client,
    place: Arn<'_>,
    matters: &impl Fn(&str) -> bool,
) -> Result<Vec<Entry>, ApiError> {
    let call = |action, parameters| Request::new(Service::Sqs, action, parameters);
    let read = async |url: &str| {
        let (dating, tagging) = (
            json!({"QueueUrl": url, "AttributeNames": ["CreatedTimestamp"]}),
            call("ListQueueTags", json!({"QueueUrl": url})),
        );
        let dating = call("GetQueueAttributes", dating);
        let replies = found(try_join!(client.send(&dating), client.send(&tagging)))?;
        Ok::<_, ApiError>(replies.map(|(queue, tagging)| {
            let name = last_segment(url);
            let id = Arn { service: "sqs", ..place.beside(name) }.id();
            let tags = tags::of(Value::from_json(&tagging["Tags"]).as_ref());
            entry(QUEUE, id, name, &tags, queue.text("Attributes.CreatedTimestamp"))
        }))
    };
    let all = call("ListQueues", json!({"MaxResults": 1000}));
    let all = client.list(&all, "QueueUrls", Fresh).await?;
    let urls = all.iter().filter_map(Json::as_str).filter(|url| matters(last_segment(url)));
    Ok(try_join_all(urls.map(read)).await?.into_iter().flatten().collect())
}

async fn rules(client: &Client, matters: &impl Fn(&str) -> bool) -> Result<Vec<Entry>, ApiError> {
    let call = |action, parameters| Request::new(Service::Events, action, parameters);
    let read = async |arn: &str| {
        let tagging = call("ListTagsForResource", json!({"ResourceARN": arn}));
        Ok::<_, ApiError>(found(client.send(&tagging).await)?.map(|tagging| {
            let tags = tags::decode(tagging.items("Tags"));
            entry(RULE, ResourceId::new(arn), last_segment(arn), &tags, None)
        }))
    };
    let all = client.list(&call("ListRules", json!({"Limit": 100})), "Rules", Fresh).await?;
    let arns = all.iter().filter_map(|rule| rule.text("Arn"));
    let read = arns.filter(|arn| matters(last_segment(arn))).map(read);
    Ok(try_join_all(read).await?.into_iter().flatten().collect())
}

/// A long name is cut and hashed, so these are known by their tags.
pub(crate) async fn service_account_roles(client: &Client) -> Result<Vec<Role>, ApiError> {
    let role = |body: &Json| {
        let tags = tags::decode(body.items("Tags"));
        let part = |part| tags.get(&format!("service-account.kops.k8s.io/{part}"));
        let inline = body.texts("RolePolicyList", "PolicyName").into_iter();
        let policies = inline.chain(body.texts("AttachedManagedPolicies", "PolicyArn"));
        Some(Role {
            service_account: format!("{}/{}", part("namespace")?, part("name")?),
            cluster: traces::in_tags(&tags).pop()?.name?,
            id: ResourceId::new(body.text("Arn")?),
            created: body.text("CreateDate").map(str::to_owned),
            policies: policies.map(str::to_owned).collect(),
        })
    };
    let all = json!({"Filter": ["Role"], "MaxItems": 1000});
    let request = Request::new(Service::Iam, "GetAccountAuthorizationDetails", all);
    let mut roles = Vec::new();
    let read = |page: Json| {
        roles.extend(page.records("RoleDetailList")?.iter().filter_map(role));
        Ok(())
    };
    client.each_page(&request, read).await?;
    Ok(roles)
}
