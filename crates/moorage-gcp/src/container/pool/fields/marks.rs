//! Labels, taints and tags. GKE adds some of its own, which are never a difference.

use moorage_core::{Json, Order, Value};

use super::{config_part, node_config};
use crate::container::{
    change::{Change, Edit, json_at_mut},
    rows::{choice, map, optional_text, repeated, text, text_set},
    table::Rows,
};

/// GKE derives the labels and taints of these domains from the pool's other settings, and refuses
/// them in a request.
const DERIVED: [&str; 2] = ["sandbox.gke.io/", "kubernetes.io/"];

pub(super) fn add(rows: &mut Rows) {
    let taint = [
        text("key").required(),
        optional_text("value").required(),
        choice("effect", &["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"]).required(),
    ];
    let taints =
        |path| repeated(path, Order::Keyed(&["key", "effect"]), taint.clone()).api("taints");
    rows.fixed(node_config([taints("effective_taints").computed()]));

    let wrapped = |name, slot| Change::update(name).sends(&format!("config.{name}"), slot);
    for (change, row) in [
        (
            wrapped("labels", "labels.labels").adjust(drop_derived_labels),
            map("labels").stays_if_omitted(),
        ),
        (wrapped("taints", "taints.taints").adjust(drop_derived_taints), taints("taint").resets()),
        (wrapped("tags", "tags.tags"), text_set("tags").resets()),
        (
            wrapped("resourceLabels", "resourceLabels.labels"),
            map("resource_labels").check(crate::labels::check),
        ),
        (
            config_part("resourceManagerTags"),
            map("resource_manager_tags").api("resourceManagerTags.tags"),
        ),
    ] {
        rows.changed_by(change, node_config([row]));
    }
}

fn is_derived(key: &str) -> bool {
    DERIVED.iter().any(|domain| key.starts_with(domain))
}

fn drop_derived_labels(draft: &mut Json, edit: &Edit) {
    let declared = edit.declared.get("node_config.labels").and_then(Value::as_map);
    if let Some(Json::Object(labels)) = json_at_mut(draft, "config.labels") {
        labels.retain(|key, _| !is_derived(key) || declared.is_some_and(|d| d.contains_key(key)));
    }
}

fn drop_derived_taints(draft: &mut Json, edit: &Edit) {
    let declared = edit.declared.list("node_config.taint").iter();
    let declared: Vec<_> = declared.filter_map(|taint| taint.as_map()?.text("key")).collect();
    if let Some(Json::Array(taints)) = json_at_mut(draft, "config.taints") {
        let is_sent = |key| !is_derived(key) || declared.contains(&key);
        let kept = taints.iter().filter(|taint| taint["key"].as_str().is_none_or(is_sent));
        *taints = kept.cloned().collect();
    }
}
