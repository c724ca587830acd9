//! The calls that change a group in place.

use moorage_core::{Json, STAMP_KEY};
use moorage_engine::Update;
use serde_json::json;

use super::{
    NAME,
    group_fields::{LOAD_BALANCERS, METRICS, SCHEMA, SUSPENDED, TARGET_GROUPS, UPDATE},
    launch, name_in, on_group,
};
use crate::{
    client::{Request, Service},
    membership::Membership,
    rows,
    tags::{self, INTENT_KEY, Tags},
};

/// The most load balancers or target groups that one call takes.
const BATCH: usize = 10;

/// Each set, the parameter that lists its members, and the calls by which they join and leave.
const SETS: [(&str, &str, &str, &str); 4] = [
    (
        TARGET_GROUPS,
        "TargetGroupARNs",
        "AttachLoadBalancerTargetGroups",
        "DetachLoadBalancerTargetGroups",
    ),
    (LOAD_BALANCERS, "LoadBalancerNames", "AttachLoadBalancers", "DetachLoadBalancers"),
    (METRICS, "Metrics", "EnableMetricsCollection", "DisableMetricsCollection"),
    (SUSPENDED, "ScalingProcesses", "SuspendProcesses", "ResumeProcesses"),
];

/// The settings come last, so that any machines they launch get the new tags and attachments.
pub(super) fn requests(update: &Update<'_>) -> Vec<Request> {
    let arn = update.proof.id().as_str();
    let mut requests = retagging(update, name_in(arn));
    for (path, parameter, join, leave) in SETS {
        let Membership { joining, leaving } = Membership::at(update, path);
        // No call is made with an empty list, which would mean every metric or process.
        let call = |action, members: &[&str]| on_group(action, arn).with(parameter, members);
        let granularity = (path == METRICS).then_some("1Minute");
        let joins = joining.chunks(BATCH).map(|members| call(join, members));
        requests.extend(joins.map(|join| join.with("Granularity", granularity).idempotent()));
        requests.extend(leaving.chunks(BATCH).map(|members| call(leave, members)));
    }
    requests.extend(settings(update, name_in(arn)));
    requests
}

fn settings(update: &Update<'_>, name: &str) -> Option<Request> {
    let changed = rows::changed_by(&SCHEMA, update, UPDATE);
    if changed.is_empty() {
        return None;
    }
    let mut parameters = SCHEMA.encode(&changed);
    let paths: Vec<_> =
        changed.keys().map(String::as_str).filter(|p| launch::is_about(p)).collect();
    if !paths.is_empty() {
        launch::encode_into(&mut parameters, update.fields, &paths);
    }
    Some(Request::new(Service::AutoScaling, UPDATE.0, parameters).with(NAME, name).idempotent())
}

fn retagging(update: &Update<'_>, name: &str) -> Vec<Request> {
    let tags::Retagging { set, removed } = tags::changes(update);
    let mut gone = tags::of(update.live.fields.get("tags"));
    gone.retain(|key, _| removed.contains(key));
    let calls = [("DeleteTags", gone), ("CreateOrUpdateTags", set)].into_iter();
    let request = |(action, tags)| {
        Request::new(Service::AutoScaling, action, json!({"Tags": encode_tags(name, &tags)}))
    };
    calls.filter(|(_, tags)| !tags.is_empty()).map(request).map(Request::idempotent).collect()
}

pub(super) fn encode_tags(group: &str, tags: &Tags) -> Json {
    let tag = |(key, value): (&String, &String)| {
        json!({
            "ResourceType": "auto-scaling-group",
            "ResourceId": group,
            "Key": key,
            "Value": value,
            "PropagateAtLaunch": is_for_machines(key),
        })
    };
    tags.iter().map(tag).collect()
}

/// The marks of the group's own create must not be copied to anything else.
pub(super) fn is_for_machines(key: &str) -> bool {
    ![STAMP_KEY, INTENT_KEY].contains(&key)
}
