//! EventBridge: rules on the default bus, and where they send what they match.

mod rule;
mod target;

use std::sync::Arc;

use futures::try_join;
use moorage_core::{Json, ServerId};
use moorage_engine::Freshness;
use serde_json::json;

use crate::{
    arn::last_segment,
    client::{ApiError, Client, Reply, Request, Service, found},
    kind::Kind,
    tags::{self, INTENT_KEY, Tags},
};

pub(crate) const KINDS: &[&dyn Kind] = &[&rule::Rule, &target::Target];

fn call(action: &'static str, parameters: Json) -> Request {
    Request::new(Service::Events, action, parameters)
}

/// What is on a rule, which no listing of rules shows.
struct Belongings {
    server_id: ServerId,
    tags: Tags,
    targets: Arc<[Json]>,
}

impl Belongings {
    async fn of(
        client: &Client,
        rule: &str,
        freshness: Freshness,
    ) -> Result<Option<Self>, ApiError> {
        let tagging = call("ListTagsForResource", json!({"ResourceARN": rule}));
        let targets = call("ListTargetsByRule", json!({"Rule": last_segment(rule)}));
        let replies = try_join!(
            client.read(&tagging, freshness),
            client.list(&targets, "Targets", freshness)
        );
        Ok(found(replies)?.map(|(tagging, targets)| {
            let tags = tags::decode(tagging.items("Tags"));
            // A rule has neither an id nor a date. Only the tag of its create tells it from another.
            let server_id = ServerId::new(tags.get(INTENT_KEY).map_or(rule, String::as_str));
            Self { server_id, tags, targets }
        }))
    }
}
