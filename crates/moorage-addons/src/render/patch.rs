//! Our settings, put into manifests that take no values.

use moorage_core::Json;
use moorage_engine::CloudError;

use super::refusal;

pub(super) fn apply(objects: &mut [Json], patch: &Json) -> Result<(), CloudError> {
    let (kind, name) = (&patch["kind"], &patch["metadata"]["name"]);
    let target =
        objects.iter_mut().find(|it| it["kind"] == *kind && it["metadata"]["name"] == *name);
    let target = target.ok_or_else(|| {
        refusal(format!("it has no {kind} {name} to take the manifest's settings"))
            .hint("check that its files are those of the pinned version")
    })?;
    merge(target, patch);
    Ok(())
}

fn merge(target: &mut Json, patch: &Json) {
    let are_named =
        |items: &[Json]| !items.is_empty() && items.iter().all(|it| it["name"].is_string());
    match (target, patch) {
        (Json::Object(fields), Json::Object(changes)) => {
            for (key, change) in changes {
                match change {
                    Json::Null => _ = fields.remove(key),
                    _ => merge(fields.entry(key).or_insert(Json::Null), change),
                }
            }
        }
        (Json::Array(items), Json::Array(changes)) if are_named(items) && are_named(changes) => {
            for change in changes {
                match items.iter_mut().find(|item| item["name"] == change["name"]) {
                    Some(item) => merge(item, change),
                    None => items.push(change.clone()),
                }
            }
        }
        (target, _) => *target = patch.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn named_items_are_merged_other_lists_replaced_and_null_removes() {
        let mut target =
            json!({"gone": 1, "containers": [{"name": "a", "image": "v1", "args": ["x"]}]});
        merge(
            &mut target,
            &json!({"gone": null, "containers": [{"name": "a", "args": ["y"]}, {"name": "b"}]}),
        );
        assert_eq!(
            target,
            json!({"containers": [{"name": "a", "image": "v1", "args": ["y"]}, {"name": "b"}]})
        );
    }
}
