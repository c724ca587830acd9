//! What a field manager holds of an object, read from the object's `managedFields`.
//!
//! An apply states all that its manager wants, and the server removes the rest of what that
//! manager held. Every Terraform resource is the manager "Terraform" unless told otherwise, so an
//! apply has to repeat what the others wrote.

use moorage_core::{Json, json_at};
use serde_json::Map;

use crate::api::items;

/// Maps whose keys are held one by one. To hold the map itself is to hold none of them.
const MAPS: [&str; 3] = ["annotations", "labels", "data"];

/// The part of `object` that `manager` has applied.
pub(super) fn applied_by(object: &Json, manager: &str) -> Json {
    let own = items(&object["metadata"]["managedFields"]).iter().find(|entry| {
        entry["manager"] == manager
            && entry["operation"] == "Apply"
            && entry["subresource"].as_str().is_none_or(str::is_empty)
    });
    let set = own.and_then(|entry| entry["fieldsV1"].as_object());
    Json::Object(set.map(|set| fields_in(object, set)).unwrap_or_default())
}

/// Whether someone other than `manager`'s applies holds `key` of the map at the dotted `path`.
pub(super) fn is_held_by_another(object: &Json, manager: &str, path: &str, key: &str) -> bool {
    let path = format!("f:{}", path.replace('.', ".f:"));
    items(&object["metadata"]["managedFields"])
        .iter()
        .filter(|entry| entry["manager"] != manager || entry["operation"] != "Apply")
        .filter_map(|entry| json_at(&entry["fieldsV1"], &path))
        .any(|map| map.get(format!("f:{key}")).is_some())
}

fn fields_in(object: &Json, set: &Map<String, Json>) -> Map<String, Json> {
    let field = |(member, inner): (&String, &Json)| {
        let name = member.strip_prefix("f:")?;
        let (value, inner) = (object.get(name)?, inner.as_object()?);
        let is_bare_map = value.is_object() && inner.is_empty() && MAPS.contains(&name);
        (!is_bare_map).then(|| (name.to_owned(), part(value, inner)))
    };
    set.iter().filter_map(field).collect()
}

fn part(value: &Json, set: &Map<String, Json>) -> Json {
    match value {
        _ if set.is_empty() => value.clone(),
        Json::Array(list) => list.iter().filter_map(|item| item_in(item, set)).collect(),
        _ => Json::Object(fields_in(value, set)),
    }
}

/// A list's item is named by its value (`v:`), or by the fields that are its key (`k:`).
fn item_in(item: &Json, set: &Map<String, Json>) -> Option<Json> {
    set.iter().find_map(|(member, inner)| {
        let (sort, name) = member.split_once(':')?;
        match (sort, serde_json::from_str(name).ok()?) {
            ("v", value) => (*item == value).then_some(value),
            ("k", Json::Object(mut key)) if key.iter().all(|(k, v)| item[k] == *v) => {
                key.extend(fields_in(item, inner.as_object()?));
                Some(Json::Object(key))
            }
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn service() -> Json {
        json!({
            "metadata": {
                "annotations": {"a.io/ours": "1", "theirs": "2"},
                "labels": {"theirs": "3"},
                "finalizers": ["ours", "theirs"],
                "managedFields": [
                    {"manager": "Terraform", "operation": "Update", "fieldsV1": {
                        "f:metadata": {"f:annotations": {"f:theirs": {}}},
                    }},
                    {"manager": "Terraform", "operation": "Apply", "fieldsV1": {
                        "f:metadata": {
                            "f:annotations": {"f:a.io/ours": {}},
                            "f:labels": {},
                            "f:finalizers": {"v:\"ours\"": {}},
                        },
                        "f:spec": {
                            "f:selector": {},
                            "f:ports": {"k:{\"port\":80}": {".": {}, "f:name": {}}},
                        },
                    }},
                ],
            },
            "spec": {
                "selector": {"app": "web"},
                "ports": [{"port": 80, "name": "http", "nodePort": 30080}, {"port": 443}],
            },
        })
    }

    #[test]
    fn only_what_the_manager_applied_is_repeated() {
        let expected = json!({
            "metadata": {"annotations": {"a.io/ours": "1"}, "finalizers": ["ours"]},
            "spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "name": "http"}]},
        });
        assert_eq!(applied_by(&service(), "Terraform"), expected);
        assert_eq!(applied_by(&service(), "another"), json!({}));
    }

    #[test]
    fn a_plain_write_under_the_same_name_is_another_manager() {
        let held = |key| is_held_by_another(&service(), "Terraform", "metadata.annotations", key);
        assert!(held("theirs") && !held("a.io/ours"));
    }
}
