//! Elastic Load Balancing: network load balancers, their listeners and target groups.

mod attributes;
mod listener;
mod load_balancer;
mod target_group;

use moorage_core::{Field, Json, Live, ResourceId, Schema, ServerId, Value};
use moorage_engine::{CloudError, Create, Freshness, Read, Update};
use serde_json::json;

use crate::{
    arn::{Arn, last_segment},
    client::{ApiError, Client, Reply, Request, Service, found},
    kind::Kind,
    rows::{self, text},
    tags,
};

pub(crate) const KINDS: &[&dyn Kind] =
    &[&load_balancer::LoadBalancer, &target_group::TargetGroup, &listener::Listener];

const SERVICE: &str = "elasticloadbalancing";
const LONGEST_NAME: usize = 32;

/// How the API speaks of one sort of resource.
pub(crate) struct Sort {
    describe: &'static str,
    pub items: &'static str,
    pub arn: &'static str,
}

pub(crate) const LOAD_BALANCERS: Sort =
    Sort { describe: "DescribeLoadBalancers", items: "LoadBalancers", arn: "LoadBalancerArn" };
pub(crate) const TARGET_GROUPS: Sort =
    Sort { describe: "DescribeTargetGroups", items: "TargetGroups", arn: "TargetGroupArn" };
const LISTENERS: Sort =
    Sort { describe: "DescribeListeners", items: "Listeners", arn: "ListenerArn" };

impl Sort {
    pub fn listing(&self) -> Request {
        call(self.describe, json!({"PageSize": 400}))
    }

    /// Finds what has the ARN that is read, or else the name that ends its provisional id.
    async fn find(
        &self,
        client: &Client,
        read: &Read<'_>,
        name_path: &str,
    ) -> Result<Option<Json>, CloudError> {
        let (path, parameter, wanted) = match read.id.provisional_name() {
            Some(_) => (name_path, "Names".to_owned(), last_segment(Arn::of(read.id)?.resource)),
            None => (self.arn, format!("{}s", self.arn), read.id.as_str()),
        };
        let request = match read.freshness {
            Freshness::Survey => self.listing(),
            _ => call(self.describe, json!({parameter: [wanted]})),
        };
        let items = found(client.list(&request, self.items, read.freshness).await)?;
        Ok(items.unwrap_or_default().iter().find(|item| item.text(path) == Some(wanted)).cloned())
    }

    /// `item` with its tags, unless it has gone since it was described.
    async fn live(
        &self,
        client: &Client,
        read: &Read<'_>,
        schema: &Schema,
        item: &Json,
    ) -> Result<Option<Live>, ApiError> {
        let arn = item.required(self.arn)?;
        let request = call("DescribeTags", json!({"ResourceArns": [arn]}));
        let Some(reply) = found(client.send(&request).await)? else { return Ok(None) };
        let mut live = Live::new(ServerId::new(arn), rows::decode(schema, item), item.clone());
        live.assigned = read.id.provisional_name().map(|_| ResourceId::new(arn));
        let tags = reply.items("TagDescriptions").first().map(|only| only.items("Tags"));
        tags::mark(&mut live, tags::decode(tags.unwrap_or_default()));
        Ok(Some(live))
    }

    /// A call whose subject is the resource at `arn`.
    pub fn on(&self, action: &'static str, arn: &str) -> Request {
        call(action, json!({self.arn: arn}))
    }
}

fn call(action: &'static str, parameters: Json) -> Request {
    Request::new(Service::ElbV2, action, parameters)
}

async fn create(
    client: &Client,
    action: &'static str,
    parameters: Json,
    create: &Create<'_>,
) -> Result<(), CloudError> {
    let request = call(action, parameters).with("Tags", tags::encode(&tags::for_create(create)));
    Ok(client.write(&request).await?)
}

async fn retag(client: &Client, update: &Update<'_>) -> Result<(), ApiError> {
    let subject = json!({"ResourceArns": [update.proof.id().as_str()]});
    let calls = ["AddTags", "RemoveTags"].map(|action| call(action, subject.clone()));
    tags::send_changes(client, update, calls).await
}

fn name_row(api: &str) -> Field {
    text("name").api(api).required().check(check_name)
}

fn check_name(value: &Value) -> Option<String> {
    let name = value.as_text()?;
    let is_valid = (1..=LONGEST_NAME).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && name.trim_matches('-') == name;
    (!is_valid).then(|| format!("must be 1 to {LONGEST_NAME} letters, digits or inner hyphens"))
}

/// `parameters` as replies spell them, with the one key that requests spell otherwise.
fn renamed(mut parameters: Json, in_replies: &str, in_requests: &str) -> Json {
    parameters[in_requests] = parameters[in_replies].take();
    parameters
}
